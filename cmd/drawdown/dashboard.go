package main

import (
	"context"

	"github.com/spf13/cobra"

	"drawdown/internal/app"
	"drawdown/internal/budget"
	"drawdown/ledger/statement"
	"drawdown/tui"
)

func newDashboard(e *env) *cobra.Command {
	return &cobra.Command{
		Use:     "dashboard",
		Short:   "Watch your pools run down (the default command)",
		Example: "  drawdown dashboard --ledger ./team-ledger",
		Args:    noArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return runDashboard(cmd.Context(), e) },
	}
}

func runDashboard(ctx context.Context, e *env) error {
	a, err := e.app()
	if err != nil {
		return err
	}
	return showDashboard(ctx, e, a)
}

func showDashboard(ctx context.Context, e *env, a *app.App) error {
	if e.json || !e.interactive() {
		return runStatus(ctx, e, a, selection{})
	}
	a.Remark, a.Progress = nil, nil // the screen is the dashboard's
	return tui.Run(ctx, func(ctx context.Context) (statement.Statement, error) { return a.Statement(ctx, budget.Request{}) })
}
