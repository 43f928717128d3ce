package budget

import (
	"context"
	"fmt"
	"slices"
	"time"

	"drawdown/ledger"
	"drawdown/ledger/statement"
	"drawdown/pricing"
	"drawdown/projection"
)

// dearest is how many runs and conversations a report names.
const dearest = 10

// Month computes the report on a calendar month, over the named pools or all.
func (b *Book) Month(ctx context.Context, month projection.Period, pools []string) (statement.Month, error) {
	if month.From.After(b.Now) {
		return statement.Month{}, fmt.Errorf("%s has not begun", month.From.Format("January 2006"))
	}
	req := Request{Pools: pools, When: During(month)}
	s, err := b.Statement(ctx, req)
	if err != nil {
		return statement.Month{}, err
	}
	m := statement.Month{
		AsOf: s.AsOf, Month: month.From.Format("2006-01"), Period: month, Partial: month.Contains(b.Now),
		UnreadableLines: s.UnreadableLines, Totals: s.Totals, Pools: s.Pools, Warnings: s.Warnings, Cycles: []statement.Pool{},
	}
	plans, all, err := b.resolve(ctx, req)
	for _, add := range []func(context.Context, *statement.Month, []Plan, Selection) error{b.addSummary, b.addCycles, b.addBreakdowns, b.addDearest} {
		if err == nil {
			err = add(ctx, &m, plans, all)
		}
	}
	return m, err
}

func (b *Book) addSummary(ctx context.Context, m *statement.Month, plans []Plan, all Selection) error {
	before, err := b.sum(ctx, b.earlier(all, func(int) projection.Period { return projection.Month(m.From.Add(-time.Hour)) }))
	if err != nil {
		return err
	}
	m.Change = *change(m.Totals, b.usage(before, false))

	var fees pricing.Money
	var paidFor Selection
	for i, plan := range plans {
		if plan.Fee == nil {
			continue
		}
		if paidFor.Scopes = append(paidFor.Scopes, all.Scopes[i]); !slices.ContainsFunc(plans[:i], func(p Plan) bool { return p.family() == plan.family() }) {
			fees = min(fees+plan.Fee.Scale(plan.Seats, 1), pricing.MaxMoney)
		}
	}
	if len(paidFor.Scopes) == 0 {
		return nil
	}
	m.Fees = &fees
	covered, err := b.sum(ctx, paidFor)
	if fees > 0 && b.usage(covered, false).Drawn != nil {
		m.ValueForFee = new(covered.Drawn.PercentOf(fees) / 100)
	}
	return err
}

func (b *Book) addCycles(ctx context.Context, m *statement.Month, plans []Plan, _ Selection) error {
	for _, plan := range plans {
		if !slices.ContainsFunc(m.Pools, func(p statement.Pool) bool { return p.Name == plan.Name }) {
			continue
		}
		for cycle := plan.cycleAt(m.From); cycle.From.Before(m.To) && !cycle.From.After(b.Now); cycle = plan.cycleAt(cycle.To) {
			p, err := b.pool(ctx, plan, cycle, Filter{})
			if err != nil {
				return err
			}
			m.Cycles = append(m.Cycles, p.Pool)
		}
	}
	return nil
}

func (b *Book) addBreakdowns(ctx context.Context, m *statement.Month, _ []Plan, all Selection) (err error) {
	var exported time.Time
	for _, pool := range m.Pools {
		if through := exportedThrough(pool); !through.IsZero() && (exported.IsZero() || through.Before(exported)) {
			exported = through
		}
	}
	if m.Days, err = b.days(ctx, all, m.Period, exported); err != nil {
		return err
	}
	tags, err := b.tagKeys(ctx, all)
	if err != nil {
		return err
	}
	for _, by := range append([]Key{ByModel, ByProject, ByUser, ByAgent}, tags...) {
		groups, err := b.groups(ctx, all, by, valueOf(m.Totals.Drawn), slices.ContainsFunc(m.Pools, isLacking))
		if err != nil {
			return err
		}
		m.Breakdowns = append(m.Breakdowns, statement.Breakdown{By: string(by), Groups: groups})
	}
	return nil
}

func (b *Book) addDearest(ctx context.Context, m *statement.Month, _ []Plan, all Selection) error {
	runs, err := b.Sums.Runs(ctx, all, RunQuery{Dearest: true, Limit: dearest})
	if err != nil {
		return err
	}
	m.DearestRuns = append([]statement.Run{}, runs...)
	conversations, err := b.groups(ctx, all, ByConversation, valueOf(m.Totals.Drawn), false)
	if err != nil {
		return err
	}
	conversations = slices.DeleteFunc(conversations, func(g statement.Group) bool { return g.Key == "" })
	m.DearestConversations = conversations[:min(len(conversations), dearest)]

	all.Statuses = []ledger.Status{ledger.Failed, ledger.TimedOut, ledger.Cancelled, ledger.Lost}
	failed, err := b.sum(ctx, all)
	m.Failed = b.usage(failed, false)
	return err
}

func valueOf(m *pricing.Money) pricing.Money {
	if m == nil {
		return 0
	}
	return *m
}
