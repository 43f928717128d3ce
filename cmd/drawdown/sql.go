package main

import (
	"cmp"
	"context"
	"io"

	"github.com/spf13/cobra"

	"drawdown/internal/report"
	"drawdown/internal/tabular"
	"drawdown/internal/textfile"
)

func newSQL(e *env) *cobra.Command {
	var o output
	cmd := &cobra.Command{
		Use:   "sql QUERY",
		Short: "Query the views charges and runs with DuckDB, read-only",
		Long:  "Run one SELECT over the views charges and runs; - reads it from stdin. The query can reach no file and no network.",
		Example: `  drawdown sql "DESCRIBE charges"
  drawdown sql "SELECT month, model, sum(drawn) FROM charges GROUP BY ALL ORDER BY ALL" --format csv`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return runSQL(cmd.Context(), e, o, args[0]) },
	}
	o.register(cmd, "table", "csv", "json")
	return cmd
}

func runSQL(ctx context.Context, e *env, o output, query string) error {
	a, err := e.app()
	if err = cmp.Or(err, o.choose(e.json)); err != nil {
		return err
	}
	if query == "-" {
		text, err := textfile.ReadAll(e.stdin, "the query", 1<<20)
		if query = string(text); err != nil {
			return err
		}
	}
	r, err := a.ReadFresh(ctx)
	if err != nil {
		return err
	}
	defer r.Close()
	for _, warning := range r.Warnings() {
		e.remark("%s", warning.Message)
	}
	return o.write(e, func(w io.Writer, style report.Style) error {
		sinks := map[string]tabular.Sink{"table": report.NewTableSink(w, style), "csv": tabular.NewCSV(w), "json": tabular.NewJSON(w, true)}
		return r.Ask(ctx, query, sinks[o.format])
	})
}
