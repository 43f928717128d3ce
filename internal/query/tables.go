package query

import (
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/duckdb/duckdb-go/v2"

	"drawdown/ledger"
	"drawdown/pricing"
)

// table holds the standing records of one kind. Times are Unix microseconds and amounts billionths of a dollar.
type table struct {
	name, columns string
	row           func(row []driver.Value, r *ledger.Record) []driver.Value
}

// ranks orders the bases, so that min() finds the weakest.
var ranks = []ledger.Basis{ledger.Unknown, ledger.Estimated, ledger.Reported}

const sharedColumns = `id VARCHAR, us BIGINT, void BOOLEAN, service VARCHAR, model VARCHAR, tier VARCHAR,
	project VARCHAR, "user" VARCHAR, conversation VARCHAR, agent VARCHAR, tags VARCHAR`

func sharedValues(row []driver.Value, r *ledger.Record) []driver.Value {
	tags := []byte("{}")
	if len(r.Tags) > 0 {
		tags, _ = json.Marshal(r.Tags) // strings always encode
	}
	return append(row, r.ID, r.At.UnixMicro(), r.Void, r.Service, r.Model, r.Tier, r.Project, r.User, r.Conversation, r.Agent, string(tags))
}

var chargeTable = table{
	name: "charge_lines",
	columns: sharedColumns + `, run VARCHAR, source VARCHAR, rank TINYINT, pending BOOLEAN, drawn BIGINT, billed BIGINT,
		input BIGINT, output BIGINT, cache_read BIGINT, cache_write BIGINT, cache_write_1h BIGINT, reasoning BIGINT,
		unsplit BIGINT, web_searches BIGINT, rates VARCHAR`,
	row: func(row []driver.Value, r *ledger.Record) []driver.Value {
		t, source := r.Tokens, r.Source
		if source == "" && r.Run != "" {
			source = "delegate"
		} else if source == "" {
			source = "ledger"
		}
		return append(sharedValues(row, r), r.Run, source, int8(slices.Index(ranks, r.Basis)), r.Pending, nullable(r.Drawn), nullable(r.Billed),
			t.Input, t.Output, t.CacheRead, t.CacheWrite, t.CacheWrite1h, t.Reasoning, t.Unsplit, r.WebSearches, r.Rates)
	},
}

var runTable = table{
	name: "run_lines",
	columns: sharedColumns + `, provider VARCHAR, mode VARCHAR, account VARCHAR, parent VARCHAR, error_code VARCHAR,
		written_status VARCHAR, deadline_us BIGINT, max_cost BIGINT, duration_ms BIGINT, stated_charges BIGINT, tool_calls BIGINT`,
	row: func(row []driver.Value, r *ledger.Record) []driver.Value {
		deadline := r.Deadline
		if deadline.IsZero() {
			deadline = r.At.Add(ledger.MaxRunTime)
		}
		return append(sharedValues(row, r), r.Provider, r.Mode, r.Account, r.Parent, r.ErrorCode,
			string(r.Status), deadline.UnixMicro(), nullable(r.MaxCost), nullable(r.DurationMS), nullable(r.Charges), r.ToolCalls)
	},
}

func nullable[N int64 | pricing.Money](n *N) driver.Value {
	if n == nil {
		return nil
	}
	return int64(*n)
}

func (t table) create() string { return fmt.Sprintf("CREATE TABLE %s (%s);", t.name, t.columns) }

func (t table) append(conn *sql.Conn, records []*ledger.Record) error {
	if len(records) == 0 {
		return nil
	}
	return conn.Raw(func(raw any) error {
		appender, err := duckdb.NewAppenderFromConn(raw.(driver.Conn), "", t.name)
		if err != nil {
			return err
		}
		var row []driver.Value
		for _, record := range records {
			row = t.row(row[:0], record)
			if err := appender.AppendRow(row...); err != nil {
				return errors.Join(err, appender.Close())
			}
		}
		return appender.Close()
	})
}
