package query

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/duckdb/duckdb-go/v2"

	"drawdown/internal/budget"
	"drawdown/ledger"
)

// Moment is the point of view from which the ledger is read.
type Moment struct {
	// Now is in the user's time zone.
	Now time.Time
	// Pretend leaves out records later than Now. Otherwise they count, so that a fast clock hides nothing.
	Pretend bool
	// Abandoned lists runs that were started here and whose process is gone.
	Abandoned []string
	// Metered picks the charges that are billed what they draw.
	Metered []budget.Filter
}

// View is the ledger at one moment. It implements budget.Sums, and is for one goroutine.
type View struct {
	db     *DB
	conn   *sql.Conn
	moment Moment
}

// exportSources are the sources whose rows share no id with runs.
var exportSources = []string{"cursor-csv", "cursor-admin"}

// At derives the relations that every query uses: `counted` and `run_facts`.
func (db *DB) At(ctx context.Context, m Moment) (*View, error) {
	conn, err := db.sql.Conn(ctx)
	if err != nil {
		return nil, err
	}
	v := &View{db: db, conn: conn, moment: m}
	if _, err := conn.ExecContext(ctx, v.schema()); err != nil {
		return nil, errors.Join(explain(err), conn.Close())
	}
	return v, nil
}

// Close frees the view.
func (v *View) Close() error { return v.conn.Close() }

// Unreadable counts the lines that may hide spending.
func (v *View) Unreadable() int { return v.db.unreadable }

// Notes returns the standing source and quota records.
func (v *View) Notes() []ledger.Record {
	return slices.DeleteFunc(slices.Clone(v.db.notes), func(r ledger.Record) bool {
		return r.Void || v.moment.Pretend && r.At.After(v.moment.Now)
	})
}

const totalTokens = "(input + output + cache_read + cache_write + unsplit)"

func (v *View) schema() string {
	now := v.moment.Now.UnixMicro()
	seen := "true"
	if v.moment.Pretend {
		seen = fmt.Sprintf("us <= %d", now)
	}
	settled := "SELECT *, false AS aside FROM seen_charges WHERE NOT void"
	var overlaps string
	if v.db.exports {
		overlaps, settled = fmt.Sprintf(overlapsSQL, quoteAll(exportSources), now), settledSQL
	}
	return strings.NewReplacer(
		"$seen", seen, "$now", fmt.Sprint(now), "$abandoned", oneOf("id", v.moment.Abandoned, "false"),
		"$overlaps", overlaps, "$settled", settled, "$metered", anyFilter(v.moment.Metered),
	).Replace(schemaSQL)
}

// A void charge is out of every figure, but still counts as seen when a run's charges are counted.
const schemaSQL = `
CREATE OR REPLACE TEMP VIEW seen_charges AS SELECT * FROM charge_lines WHERE $seen;
CREATE OR REPLACE TEMP VIEW seen_runs AS
	SELECT *, CASE WHEN written_status = 'running' AND (deadline_us < $now OR $abandoned) THEN 'lost' ELSE written_status END AS status
	FROM run_lines WHERE $seen AND NOT void;
$overlaps
CREATE OR REPLACE TEMP VIEW placed_charges AS
	SELECT *, coalesce(billed, CASE WHEN $metered THEN drawn END) AS bill,
		CASE WHEN billed IS NOT NULL THEN 2 WHEN $metered THEN rank ELSE 0 END AS bill_rank
	FROM ($settled);
CREATE OR REPLACE TEMP VIEW counted AS SELECT * FROM placed_charges WHERE NOT aside;
CREATE OR REPLACE TEMP TABLE run_facts AS
	SELECT r.*, c.* EXCLUDE (run, rank, bill_rank),
		coalesce(written_status <> 'running' AND coalesce(n.seen, 0) >= stated_charges, false) AS complete,
		CASE WHEN complete THEN coalesce(c.rank, 2) ELSE 0 END AS rank,
		CASE WHEN complete THEN coalesce(c.bill_rank, 2) ELSE 0 END AS bill_rank
	FROM seen_runs r
	LEFT JOIN (SELECT run, count(*) AS seen FROM seen_charges WHERE run <> '' GROUP BY run) n ON n.run = r.id
	LEFT JOIN (
		SELECT run, min(rank) AS rank, min(bill_rank) AS bill_rank, sum(drawn) AS drawn, sum(bill) AS bill,
			sum(drawn) FILTER (rank = 1) AS estimated, ` + tokenSums + `
		FROM counted WHERE run <> '' GROUP BY run) c ON c.run = r.id;`

// overlapsSQL finds export rows that describe a delegated run's work. A row whose tokens equal the
// run's is that run, and stands in for its charges when it knows the dollars better. Any other row
// with a priced run's model and user, within its time, is set aside.
const overlapsSQL = `
CREATE OR REPLACE TEMP TABLE overlapping AS
	WITH spans AS (
		SELECT r.*, c.* EXCLUDE (run),
			CASE WHEN status = 'running' THEN %[2]d ELSE coalesce(r.us + duration_ms * 1000, c.last_us) END AS end_us
		FROM seen_runs r JOIN (
			SELECT run, sum` + totalTokens + ` AS tokens, sum(drawn) AS drawn, min(rank) AS rank, max(us) AS last_us, list(DISTINCT model) AS models
			FROM seen_charges WHERE run <> '' AND NOT void GROUP BY run) c ON c.run = r.id),
	exported AS (SELECT *, ` + totalTokens + ` AS tokens FROM seen_charges WHERE run = '' AND NOT void AND source IN (%[1]s)),
	twins AS (
		SELECT e.id, s.id AS run, e.rank > s.rank AS adopted, e.drawn > 0 AS priced, s.project, s."user", s.agent, s.conversation, s.tags
		FROM exported e JOIN spans s ON e.service = s.service AND e.tokens = s.tokens
		WHERE e.tokens > 0 AND e.us BETWEEN s.us - 60000000 AND s.end_us + 60000000
		QUALIFY row_number() OVER (PARTITION BY s.id ORDER BY abs(e.us - s.us), e.id) = 1
			AND row_number() OVER (PARTITION BY e.id ORDER BY abs(e.us - s.us), s.id) = 1)
	SELECT * FROM twins
	UNION ALL BY NAME
	SELECT DISTINCT e.id, false AS adopted
	FROM exported e JOIN spans s ON e.us >= s.us AND e.us <= s.end_us
	WHERE e.service = s.service AND (s.drawn > 0 OR s.id IN (SELECT run FROM twins WHERE adopted AND priced))
		AND (e.model = s.model OR list_contains(s.models, e.model))
		AND (lower(e."user") = lower(s."user") OR s.account <> '' AND lower(e."user") = lower(s.account))
		AND e.id NOT IN (SELECT id FROM twins);`

const settledSQL = `
	SELECT *, id IN (SELECT id FROM overlapping) AS aside FROM seen_charges
	WHERE NOT void AND run NOT IN (SELECT run FROM overlapping WHERE adopted)
	UNION ALL
	SELECT c.* REPLACE (o.run AS run, o.project AS project, o."user" AS "user", o.agent AS agent, o.conversation AS conversation, o.tags AS tags), false
	FROM seen_charges c JOIN overlapping o USING (id) WHERE adopted`

type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// each runs a query and calls scan for every row.
func each(ctx context.Context, q querier, query string, scan func(*sql.Rows) error) error {
	rows, err := q.QueryContext(ctx, query)
	if err != nil {
		return explain(err)
	}
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return explain(rows.Err())
}

var errOverflow = errors.New("the ledger adds up to more than drawdown can count (a billion dollars, or 10^18 tokens); void the charges that are wrong")

func explain(err error) error {
	if duck, ok := errors.AsType[*duckdb.Error](err); ok && duck.Type == duckdb.ErrorTypeConversion {
		return errOverflow
	}
	return err
}
