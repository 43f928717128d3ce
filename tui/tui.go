// Package tui is the dashboard. It draws statements and computes no figure.
package tui

import (
	"context"
	"errors"
	"time"

	tea "charm.land/bubbletea/v2"

	"drawdown/internal/budget"
	"drawdown/internal/jobs"
)

// Source is where the dashboard gets what it shows. Its methods may be called from several goroutines.
type Source interface {
	Now() time.Time
	Board(ctx context.Context, focus budget.Focus) (budget.Board, error)
	// Changes signals whenever the board may have changed.
	Changes(ctx context.Context) <-chan struct{}
	// Jobs is the runs that were started on this machine.
	Jobs() jobs.Store
	// ExportMonth writes the report of the month around an instant, and says where.
	ExportMonth(ctx context.Context, at time.Time) (path string, err error)
}

// framesPerSecond is low because the renderer wakes this often even when idle.
const framesPerSecond = 30

// Run shows the dashboard until the user leaves it.
func Run(ctx context.Context, source Source) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	m := newModel(ctx, source)
	m.changes = source.Changes(ctx)
	_, err := tea.NewProgram(m, tea.WithContext(ctx), tea.WithFPS(framesPerSecond)).Run()
	if errors.Is(err, tea.ErrInterrupted) {
		return nil
	}
	return err
}
