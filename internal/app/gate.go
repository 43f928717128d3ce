package app

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"drawdown/delegate"
	"drawdown/internal/budget"
	"drawdown/ledger"
)

// gate admits one run at a time, so that each sees the reserves of those before it.
type gate struct {
	app        *App
	overBudget bool
}

func (g gate) Admit(ctx context.Context, run *ledger.Record, start func() error) ([]string, error) {
	if len(budget.Guarding(g.app.Config.Plans, run)) == 0 {
		return nil, start()
	}
	lock, err := g.app.lock(ctx, "gate")
	if err != nil {
		return nil, orCancelled(ctx, delegate.Errorf(delegate.CodeLedgerUnwritable, "the run was not started, as the gate could not be locked: %s", err))
	}
	defer lock.Close()
	r, err := g.app.ReadFresh(ctx)
	if err != nil {
		return nil, orCancelled(ctx, err)
	}
	defer r.Close()
	admission, err := r.Admit(ctx, run)
	switch {
	case err != nil:
		return nil, orCancelled(ctx, err)
	case admission.Refusal == "":
		return admission.Warnings, start()
	case g.overBudget:
		return []string{"started over budget: " + admission.Refusal}, start()
	}
	return nil, delegate.Errorf(delegate.CodeOverBudget, "%s.", admission.Refusal)
}

func orCancelled(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return delegate.Errorf(delegate.CodeCancelled, "cancelled before the run began")
	}
	return err
}

// lock waits for one of this installation's named locks.
func (a *App) lock(ctx context.Context, name string) (*flock.Flock, error) {
	if err := os.MkdirAll(a.Paths.State, 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(a.Paths.State, name+".lock"))
	_, err := lock.TryLockContext(ctx, 5*time.Millisecond)
	return lock, err
}
