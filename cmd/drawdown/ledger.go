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
	contents, err := ledger.Read(paths.Ledger)
	if err != nil {
		return err
	}
	unreadable := 0
	for _, bad := range contents.Bad {
		if !bad.CutShort {
			unreadable++
		}
		if !e.json {
			_ = e.say("%s:%d: %s; %s", bad.File, bad.Line, bad.Problem, bad.Fix) // the summary reports a failure
		}
	}
	if e.json {
		err = e.writeJSON(map[string]any{
			"ledger": paths.Ledger, "files": contents.Files, "lines": contents.Lines, "records": len(contents.Standing),
			"unreadable_lines": unreadable, "bad_lines": append([]ledger.BadLine{}, contents.Bad...),
		})
	} else {
		err = e.say("%s in %s hold %s; %d unreadable, %d cut short", words.Plural(contents.Lines, "line"),
			words.Plural(contents.Files, "file"), words.Plural(len(contents.Standing), "record"), unreadable, len(contents.Bad)-unreadable)
	}
	if err == nil && unreadable > 0 {
		return exitCode(exitFailed)
	}
	return err
}
