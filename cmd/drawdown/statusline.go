package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"drawdown/internal/app"
	"drawdown/internal/budget"
	"drawdown/internal/report"
)

// stdinPatience bounds the wait for Claude Code's input, since tmux and prompts may leave a pipe open and silent.
const stdinPatience = 100 * time.Millisecond

type statuslineOptions struct {
	pool, format string
	refresh      bool
}

func newStatusline(e *env) *cobra.Command {
	var o statuslineOptions
	cmd := &cobra.Command{
		Use:   "statusline",
		Short: "Print one short line, for Claude Code, tmux or a prompt",
		Long: `Print one short line from a saved statement, which it refreshes in the background. A stale figure is marked.
It saves the quota windows that Claude Code sends on stdin.
A template may use .Pool .Remaining .Drawn .Billed .Used .Projected .Outlook .Live .Windows and .Stale.`,
		Example: `  drawdown statusline
  drawdown statusline --pool cursor --format '{{.Remaining}} left'`,
		Args: noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return runStatusline(cmd.Context(), e, o) },
	}
	cmd.Flags().StringVar(&o.pool, "pool", "", "show the pool with this `name` (default: the fullest)")
	cmd.Flags().StringVar(&o.format, "format", "", "a Go `template` for the line")
	cmd.Flags().BoolVar(&o.refresh, "refresh", false, "save a new statement now, and print nothing")
	return cmd
}

func runStatusline(ctx context.Context, e *env, o statuslineOptions) error {
	a, err := e.app()
	if err != nil {
		return err
	}
	var glance app.Glance
	switch {
	case e.options.AsOf != "": // a pretended instant is never saved
		glance.Now = a.Now()
		if glance.Statement, err = a.Statement(ctx, budget.Request{}); err != nil {
			return err
		}
	case o.refresh:
		return a.SaveGlance(ctx)
	default:
		glance = a.Glance(e.pipedJSON(), func() error {
			refresh, err := a.Self("statusline", "--refresh")
			if err != nil {
				return err
			}
			return refresh.Start()
		})
	}
	if e.json {
		return e.writeJSON(glance)
	}
	line, err := report.StatusLine(glance, o.pool, o.format)
	if err == nil {
		_, err = fmt.Fprintln(e.stdout, line)
	}
	return err
}

func (e *env) pipedJSON() []byte {
	if isTerminal(e.stdin) {
		return nil
	}
	input := make(chan json.RawMessage, 1)
	go func() {
		var value json.RawMessage
		_ = json.NewDecoder(io.LimitReader(e.stdin, 1<<20)).Decode(&value) // anything else is no input
		input <- value
	}()
	select {
	case value := <-input:
		return value
	case <-time.After(stdinPatience):
		return nil
	}
}
