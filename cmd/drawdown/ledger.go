package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"drawdown/internal/app"
	"drawdown/internal/words"
	"drawdown/ledger"
)

func newLedger(e *env) *cobra.Command {
	return parent(&cobra.Command{
		Use:     "ledger",
		Short:   "Look after the ledger's files",
		Example: "  drawdown ledger verify",
	}, &cobra.Command{
		Use:     "verify",
		Short:   "Name every bad line, and say how to mend it",
		Long:    "Name every bad line, and say how to mend it. It exits 1 when a line is unreadable, and changes nothing.",
		Example: "  drawdown ledger verify --ledger ./team-ledger",
		Args:    noArgs,
		RunE:    func(*cobra.Command, []string) error { return runVerify(e) },
	})
}

func runVerify(e *env) error {
	paths, err := app.Locate(e.options)
	if err != nil {
		return err
	}
	if _, err := os.Stat(paths.Ledger); err != nil {
		return fmt.Errorf("there is no ledger at %s", paths.Ledger)
	}
	s, err := ledger.Verify(paths.Ledger)
	if err != nil {
		return err
	}
	if e.json {
		err = e.writeJSON(s)
	} else {
		for _, bad := range s.Bad {
			_ = e.say("%s:%d: %s; %s", bad.File, bad.Line, bad.Problem, bad.Fix) // the summary reports a failure
		}
		err = e.say("%s in %s, for %s; %d unreadable, %d cut short", words.Plural(s.Lines, "line"),
			words.Plural(s.Files, "file"), words.Plural(s.Records, "record"), s.Unreadable, len(s.Bad)-s.Unreadable)
	}
	if err == nil && s.Unreadable > 0 {
		return exitCode(exitFailed)
	}
	return err
}
