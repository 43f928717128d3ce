package budget

import (
	"context"

	"drawdown/ledger/statement"
	"drawdown/pricing"
	"drawdown/projection"
)

// Extract is what an export covers.
type Extract struct {
	Selection Selection
	Totals    statement.Usage
	// Fees has the cycles that begin within it. There are none under a filter, as a fee belongs to no model or project.
	Fees []Fee
}

// Fee is what one cycle of a plan costs, for all of its seats.
type Fee struct {
	Pool, Service string
	Cycle         projection.Period
	Seats         int64
	Amount        pricing.Money
}

// Extract resolves a request for an export.
func (b *Book) Extract(ctx context.Context, req Request) (x Extract, err error) {
	plans, all, err := b.resolve(ctx, req)
	if err != nil {
		return x, err
	}
	total, err := b.sum(ctx, all)
	x.Selection, x.Totals = all, b.usage(total, false)
	paid := map[string]bool{}
	for i, plan := range plans {
		if plan.Fee == nil || paid[plan.family()] || !req.Only.IsZero() {
			continue
		}
		paid[plan.family()] = true
		period := all.Scopes[i].Period
		for cycle := plan.cycleAt(period.From); cycle.From.Before(period.To) && !cycle.From.After(b.Now); cycle = plan.cycleAt(cycle.To) {
			if period.Contains(cycle.From) || req.When.Fixed && req.When.Period.From.IsZero() {
				x.Fees = append(x.Fees, Fee{plan.family(), plan.Filter.Service, cycle, plan.Seats, plan.Fee.Scale(plan.Seats, 1)})
			}
		}
	}
	return x, err
}
