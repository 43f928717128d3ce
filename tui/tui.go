// Package tui is the dashboard. It draws statements and computes nothing.
package tui

import (
	"context"
	"fmt"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"charm.land/lipgloss/v2"

	"drawdown/internal/words"
	"drawdown/ledger/statement"
)

// Run shows the dashboard until the user leaves it.
func Run(ctx context.Context, load func(context.Context) (statement.Statement, error)) error {
	fetch := func() tea.Msg {
		s, err := load(ctx)
		return loaded{s, err}
	}
	_, err := tea.NewProgram(model{fetch: fetch}, tea.WithContext(ctx)).Run()
	return err
}

type loaded struct {
	statement statement.Statement
	err       error
}

type model struct {
	loaded
	fetch tea.Cmd
	width int
}

func (m model) Init() tea.Cmd { return m.fetch }

func (m model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		m.width = msg.Width
	case loaded:
		m.loaded = msg
		return m, tea.Tick(2*time.Second, func(time.Time) tea.Msg { return m.fetch() })
	case tea.KeyPressMsg:
		if key := msg.String(); key == "q" || key == "ctrl+c" {
			return m, tea.Quit
		}
	}
	return m, nil
}

func (m model) View() tea.View {
	bold, faint := lipgloss.NewStyle().Bold(true), lipgloss.NewStyle().Faint(true)
	lines := []string{bold.Render("drawdown") + faint.Render("  q quits"), ""}
	if m.err != nil {
		lines = append(lines, words.Line(m.err.Error()))
	}
	for _, pool := range m.statement.Pools {
		lines = append(lines, bold.Render(words.Line(pool.Name))+faint.Render("  "+words.Plan(pool)+" · "+words.Period(pool.Period)))
		figures := fmt.Sprintf("drawn %s   billed %s", words.Drawn(pool.Usage), words.Billed(pool.Usage))
		if pool.UsedPercent != nil {
			width := max(m.width-20, 10)
			filled := int(min(*pool.UsedPercent, 100) / 100 * float64(width))
			lines = append(lines, strings.Repeat("█", filled)+faint.Render(strings.Repeat("░", width-filled))+" "+words.Used(pool))
			figures += "   remaining " + words.Remaining(pool) + "   " + words.Outlook(pool)
		}
		lines = append(lines, figures, faint.Render("cost is "+words.Coverage(pool.Usage)), "")
	}
	view := tea.NewView(strings.Join(lines, "\n"))
	view.AltScreen = true
	return view
}
