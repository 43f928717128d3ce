package query

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"time"

	"drawdown/internal/budget"
	"drawdown/ledger"
	"drawdown/pricing"
)

const tokenSums = `sum(input) AS input, sum(output) AS output, sum(cache_read) AS cache_read, sum(cache_write) AS cache_write,
	sum(cache_write_1h) AS cache_write_1h, sum(reasoning) AS reasoning, sum(unsplit) AS unsplit`

// output pairs a query's columns with the places that they are scanned into, so that the two cannot drift apart.
type output struct {
	columns []string
	targets []any
}

func (o *output) add(column string, target any) {
	o.columns, o.targets = append(o.columns, column), append(o.targets, target)
}

// number reads a sum, which DuckDB keeps in 128 bits. The cast fails rather than wraps.
func (o *output) number(expression string, target any) {
	o.add("coalesce("+expression+", 0)::BIGINT", target)
}

func (o *output) tokens(format string, t *pricing.Tokens) {
	o.number(fmt.Sprintf(format, "input"), &t.Input)
	o.number(fmt.Sprintf(format, "output"), &t.Output)
	o.number(fmt.Sprintf(format, "cache_read"), &t.CacheRead)
	o.number(fmt.Sprintf(format, "cache_write"), &t.CacheWrite)
	o.number(fmt.Sprintf(format, "cache_write_1h"), &t.CacheWrite1h)
	o.number(fmt.Sprintf(format, "reasoning"), &t.Reasoning)
	o.number(fmt.Sprintf(format, "unsplit"), &t.Unsplit)
}

func (o *output) keys(n int) []string {
	keys := make([]string, n)
	for i := range keys {
		o.add(fmt.Sprintf("k%d", i), &keys[i])
	}
	return keys
}

// collect runs "with SELECT columns rest" and appends what row returns after each scan.
func collect[T any](ctx context.Context, v *View, with string, o *output, rest string, row func() T) (found []T, err error) {
	err = each(ctx, v.conn, with+" SELECT "+strings.Join(o.columns, ", ")+" "+rest, func(rows *sql.Rows) error {
		if err := rows.Scan(o.targets...); err != nil {
			return err
		}
		found = append(found, row())
		return nil
	})
	return found, err
}

// sumSQL folds charges into parts: one for each key and run, where charges outside any run share a part.
// Runs that belong to the selection but have no charge in it are added as empty parts.
const sumSQL = `WITH parts AS MATERIALIZED (
	SELECT %[1]s, run, rank, bill_rank, count(*) AS n, count(*) FILTER (drawn > 0) AS priced, count(bill) AS with_bill,
		sum(drawn) AS drawn, sum(bill) AS bill, max(drawn) AS dearest,
		max(us * 2 + coalesce(billed > 0, false)::INT) FILTER (drawn > 0) AS latest, ` + tokenSums + `
	FROM counted WHERE %[2]s GROUP BY ALL),
members AS (
	SELECT DISTINCT %[3]s, run FROM parts WHERE run <> ''
	UNION ALL SELECT %[4]s, id FROM run_facts WHERE %[5]s AND id NOT IN (SELECT run FROM parts)),
facts AS (
	SELECT *, CASE WHEN run IN (SELECT id FROM run_facts) THEN 0 ELSE n END AS entries FROM parts
	UNION ALL BY NAME
	SELECT %[3]s, 1 AS entries, rank, bill_rank, status, duration_ms, complete, CASE WHEN rank > 0 THEN drawn END AS run_drawn
	FROM members JOIN run_facts ON run_facts.id = members.run %[6]s)`

var statuses = []ledger.Status{ledger.Running, ledger.Completed, ledger.Failed, ledger.Cancelled, ledger.TimedOut, ledger.Lost}

// Sum adds up a selection, once for each combination of keys that occurs in it.
func (v *View) Sum(ctx context.Context, s budget.Selection, by ...budget.Key) ([]budget.Sum, error) {
	var (
		o        output
		sum      budget.Sum
		byStatus = make([]int64, len(statuses))
		keys     = o.keys(len(by))
	)
	chargeKeys, names := v.keyColumns(s, by, false)
	runKeys, _ := v.keyColumns(s, by, true)
	var aside string
	if v.db.exports {
		aside = fmt.Sprintf(`UNION ALL BY NAME SELECT %s, count(*) AS aside FROM placed_charges
			WHERE aside AND %s GROUP BY ALL`, chargeKeys, chargesIn(s))
		o.number("sum(aside)", &sum.SetAside)
	}
	o.number("sum(n)", &sum.Charges)
	o.number("sum(priced)", &sum.Priced)
	o.number("sum(with_bill)", &sum.WithBill)
	o.number("sum(drawn)", &sum.Drawn)
	o.number("sum(drawn) FILTER (rank = 1)", &sum.Estimated)
	o.number("sum(bill)", &sum.Billed)
	o.number("sum(drawn) FILTER (bill_rank = 0)", &sum.MayBeBilled)
	o.number("max(dearest)", &sum.DearestCharge)
	o.number("max(run_drawn)", &sum.DearestRun)
	o.add("coalesce(max(latest) % 2 = 1, false)", &sum.LatestWasBilled)
	o.tokens("sum(%s)", &sum.Tokens)
	o.number("sum(entries)", &sum.Coverage.Total)
	o.number("sum(entries) FILTER (rank = 2)", &sum.Coverage.Reported)
	o.number("sum(entries) FILTER (rank = 1)", &sum.Coverage.Estimated)
	o.number("sum(entries) FILTER (rank = 0)", &sum.Coverage.Unknown)
	o.number("sum(entries)", &sum.BilledCoverage.Total)
	o.number("sum(entries) FILTER (bill_rank = 2)", &sum.BilledCoverage.Reported)
	o.number("sum(entries) FILTER (bill_rank = 1)", &sum.BilledCoverage.Estimated)
	o.number("sum(entries) FILTER (bill_rank = 0)", &sum.BilledCoverage.Unknown)
	o.number("count(status)", &sum.Runs.Total)
	o.number("count(*) FILTER (NOT complete)", &sum.IncompleteRuns)
	o.number("sum(duration_ms)", &sum.Runs.DurationMS)
	o.add("round(avg(duration_ms))::BIGINT", &sum.Runs.AverageMS)
	for i, status := range statuses {
		o.number("count(*) FILTER (status = "+quote(string(status))+")", &byStatus[i])
	}
	with := fmt.Sprintf(sumSQL, chargeKeys, chargesIn(s), names, runKeys, v.runsIn(s), aside)
	sums, err := collect(ctx, v, with, &o, "FROM facts GROUP BY "+names+" ORDER BY "+names, func() budget.Sum {
		sum.Keys, sum.Runs.ByStatus = slices.Clone(keys), map[ledger.Status]int64{}
		for i, n := range byStatus {
			if n > 0 {
				sum.Runs.ByStatus[statuses[i]] = n
			}
		}
		return sum
	})
	if slices.ContainsFunc(sums, tooLarge) {
		return nil, errOverflow
	}
	return sums, err
}

// tooLarge leaves room for the few additions that Go still makes.
func tooLarge(s budget.Sum) bool {
	t := s.Tokens
	return max(s.Drawn, s.Billed) > pricing.MaxMoney || max(t.Input, t.Output, t.CacheRead, t.CacheWrite, t.Unsplit) > 1e18
}

// Presence counts a selection's charges, and lists the keys of its runs too.
func (v *View) Presence(ctx context.Context, s budget.Selection, by ...budget.Key) ([]budget.Presence, error) {
	var (
		o                    output
		charges, first, last int64
		drawn                pricing.Money
		keys                 = o.keys(len(by))
	)
	o.number("sum(n)", &charges)
	o.number("sum(drawn)", &drawn)
	o.number("min(first_us)", &first)
	o.number("max(last_us)", &last)
	chargeKeys, names := v.keyColumns(s, by, false)
	runKeys, _ := v.keyColumns(s, by, true)
	from := fmt.Sprintf(`FROM (SELECT %s, count(*) AS n, sum(drawn) AS drawn, min(us) AS first_us, max(us) AS last_us FROM counted WHERE %s GROUP BY ALL
		UNION ALL SELECT %s, 0, 0, min(us), max(us) FROM run_facts WHERE %s GROUP BY ALL) WHERE first_us IS NOT NULL GROUP BY %[5]s ORDER BY %[5]s`,
		chargeKeys, chargesIn(s), runKeys, v.runsIn(s), names)
	return collect(ctx, v, "", &o, from, func() budget.Presence {
		return budget.Presence{Keys: slices.Clone(keys), Charges: charges, Drawn: drawn, First: v.time(first), Last: v.time(last)}
	})
}

// Unknown groups the charges of unknown cost by what would price them. Rates change by the UTC day.
func (v *View) Unknown(ctx context.Context, s budget.Selection) ([]budget.UnknownCharges, error) {
	var (
		o  output
		u  budget.UnknownCharges
		us int64
	)
	o.add("service", &u.Work.Service)
	o.add("model", &u.Work.Model)
	o.add("tier", &u.Work.Tier)
	o.add("pending", &u.Pending)
	o.add("bill IS NOT NULL", &u.WithBill)
	o.number("min(us)", &us)
	o.number("count(*)", &u.Charges)
	o.number("sum(web_searches)", &u.Work.WebSearches)
	o.tokens("sum(%s)", &u.Work.Tokens)
	from := "FROM counted WHERE rank = 0 AND " + chargesIn(s) +
		" GROUP BY 1, 2, 3, 4, 5, us // 86400000000, " + totalTokens + " = 0, unsplit > 0 ORDER BY ALL"
	return collect(ctx, v, "", &o, from, func() budget.UnknownCharges {
		u.Work.At = v.time(us)
		return u
	})
}

// Reached is when a selection's running total came to amount.
func (v *View) Reached(ctx context.Context, s budget.Selection, amount pricing.Money) (time.Time, error) {
	var us int64
	err := v.conn.QueryRowContext(ctx, fmt.Sprintf(`SELECT min(us) FROM (
		SELECT us, sum(drawn) OVER (ORDER BY us) AS total FROM counted WHERE drawn > 0 AND %s) WHERE total >= %d`,
		chargesIn(s), int64(amount))).Scan(&us)
	return v.time(us), err
}

func (v *View) time(us int64) time.Time { return time.UnixMicro(us).In(v.moment.Now.Location()) }
