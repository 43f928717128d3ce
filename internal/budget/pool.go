package budget

import (
	"cmp"
	"context"
	"slices"
	"time"

	"drawdown/ledger"
	"drawdown/ledger/statement"
	"drawdown/projection"
)

// pool is a pool's statement, with the workings that the gate needs.
type pool struct {
	statement.Pool
	plan    Plan
	sum     Sum
	unknown []UnknownCharges
	// exported is how far the pool's exports reach; zero when it rests on none.
	exported time.Time
	// beyondExport means that they end before the period begins.
	beyondExport bool
}

func (b *Book) pool(ctx context.Context, plan Plan, period projection.Period, only Filter) (p pool, err error) {
	selection := plan.over(period)
	selection.Only = only
	p = pool{plan: plan, Pool: statement.Pool{
		Name: plan.Name, Service: plan.Filter.Service, Period: period, Fee: plan.Fee, Seats: plan.Seats,
		Included: plan.Included, Metered: plan.Metered, Windows: b.windows(plan, period),
		Cycle: only.IsZero() && period.Equal(plan.cycleAt(period.From)),
	}}
	if p.sum, err = b.sum(ctx, selection); err != nil {
		return p, err
	}
	if err = b.addSources(ctx, &p, selection); err != nil {
		return p, err
	}
	if p.sum.Coverage.Unknown > 0 {
		if p.unknown, err = b.Sums.Unknown(ctx, selection); err != nil {
			return p, err
		}
	}
	p.Stale = !p.exported.IsZero() && plan.MaxAge > 0 && p.exported.Before(period.To) && b.Now.Sub(p.exported) > plan.MaxAge
	p.beyondExport = !p.Cycle && !p.exported.IsZero() && !p.exported.After(period.From)
	if p.Usage = b.usage(p.sum, p.Stale || p.beyondExport); p.beyondExport && p.sum.Priced == 0 {
		p.Drawn = nil
	}
	p.Unpriced = Unpriced(b.Catalog, p.unknown)
	if p.Cycle {
		err = b.addCycleFigures(ctx, &p)
	}
	p.Warnings = b.poolWarnings(p)
	return p, err
}

// usage applies the rule that unknown is never zero.
func (b *Book) usage(sum Sum, stale bool) statement.Usage {
	doubt := stale || b.Sums.Unreadable() > 0
	u := statement.Usage{
		Estimated: sum.Estimated, Coverage: sum.Coverage, BilledCoverage: sum.BilledCoverage,
		Floor: doubt || sum.Coverage.Unknown > 0, BilledFloor: doubt || sum.BilledCoverage.Unknown > 0,
		Charges: sum.Charges, SetAside: sum.SetAside, Runs: sum.Runs,
		Tokens: statement.Tokens{Tokens: sum.Tokens, Total: sum.Tokens.Total()},
	}
	if sum.Priced > 0 || sum.Coverage.Unknown == 0 {
		u.Drawn = &sum.Drawn
	}
	if sum.WithBill > 0 {
		u.Billed = &sum.Billed
	}
	if prompt := sum.Tokens.Prompt(); prompt > 0 {
		u.CacheHitPercent = new(100 * float64(sum.Tokens.CacheRead) / float64(prompt))
	}
	if u.Runs.ByStatus == nil {
		u.Runs.ByStatus = map[ledger.Status]int64{}
	}
	return u
}

func (b *Book) addCycleFigures(ctx context.Context, p *pool) error {
	if p.Included != nil && p.Drawn != nil {
		p.Remaining = new(*p.Included - *p.Drawn)
		if *p.Included > 0 {
			p.UsedPercent = new(p.Drawn.PercentOf(*p.Included))
		}
	}
	if !p.Contains(b.Now) {
		return nil
	}
	p.Overage = p.Fee != nil && !p.Metered && p.sum.LatestWasBilled
	measured := b.Now
	if p.Stale { // so that an old export does not pass for thrift
		measured = p.exported
	}
	if p.sum.Priced == 0 || measured.Before(p.From) {
		return nil
	}
	p.Projection = new(projection.Linear(p.Period, measured, b.Now, p.sum.Drawn, p.Included))
	history, err := b.history(ctx, p.plan, p.Period, pastCycles)
	if err != nil {
		return err
	}
	p.Projection.TrackRecord = projection.Replay(*p.Projection, p.Period, p.sum.Drawn, history)
	if p.Remaining != nil && *p.Remaining <= 0 {
		spent, err := b.Sums.Reached(ctx, p.plan.over(p.Period), *p.Included)
		p.Projection.ExhaustedAt = &spent
		return err
	}
	return nil
}

func (b *Book) addSources(ctx context.Context, p *pool, selection Selection) error {
	p.Sources = []statement.Source{}
	if p.sum.Charges > 0 {
		found, err := b.Sums.Presence(ctx, selection, BySource)
		if err != nil {
			return err
		}
		for _, source := range found {
			if source.Charges > 0 {
				p.Sources = append(p.Sources, statement.Source{Name: source.Keys[0], Charges: source.Charges, Latest: &source.Last})
			}
		}
	}
	for _, note := range b.Sums.Notes() {
		// An export knows no projects or tags, so a pool filtered by them cannot rest on one.
		if f := p.plan.Filter; note.Kind != ledger.KindSource || !f.holdsSource(&note) || len(f.Projects)+len(f.Tags) > 0 {
			continue
		}
		name, through := cmp.Or(note.Source, "export"), note.Through.In(b.Now.Location())
		i := slices.IndexFunc(p.Sources, func(s statement.Source) bool { return s.Name == name })
		if i < 0 {
			i, p.Sources = len(p.Sources), append(p.Sources, statement.Source{Name: name})
		}
		if source := &p.Sources[i]; source.Through == nil || through.After(*source.Through) {
			source.Through = &through
		}
		p.exported = later(p.exported, through)
	}
	slices.SortFunc(p.Sources, func(a, b statement.Source) int { return cmp.Compare(a.Name, b.Name) })
	return nil
}

// windows keeps the latest reading of each of the vendor's windows, for a period that is under way.
func (b *Book) windows(plan Plan, period projection.Period) []statement.Window {
	windows := []statement.Window{}
	if plan.Filter.Service == "" || !period.Contains(b.Now) {
		return windows
	}
	for _, note := range b.Sums.Notes() {
		if note.Kind != ledger.KindQuota || !plan.Filter.holdsSource(&note) {
			continue
		}
		w := statement.Window{Minutes: note.WindowMinutes, User: note.User, UsedPercent: note.UsedPercent, ReadAt: note.At.In(b.Now.Location())}
		end := w.ReadAt.Add(time.Duration(min(w.Minutes, 1e6)) * time.Minute)
		if !note.ResetsAt.IsZero() {
			end = note.ResetsAt.In(b.Now.Location())
			w.ResetsAt = &end
		}
		w.Expired = !b.Now.Before(end)
		windows = append(windows, w)
	}
	slices.SortFunc(windows, func(a, b statement.Window) int {
		return cmp.Or(cmp.Compare(a.User, b.User), cmp.Compare(a.Minutes, b.Minutes), b.ReadAt.Compare(a.ReadAt), cmp.Compare(b.UsedPercent, a.UsedPercent))
	})
	return slices.CompactFunc(windows, func(a, b statement.Window) bool { return a.User == b.User && a.Minutes == b.Minutes })
}
