package ingest

import (
	"cmp"
	"fmt"
	"slices"

	"drawdown/ledger"
	"drawdown/pricing"
)

// maxNamed is how many rejected lines are named. The rest are counted.
const maxNamed = 1000

// Ledger is what an import needs to know of the ledger that it adds to.
type Ledger interface {
	// Standing returns the line that stands for a key, or nil.
	Standing(key ledger.Key) (*ledger.Line, error)
}

// Rejection is a line or row that gave no record. Line is 0 for a whole file.
type Rejection struct {
	File    string `json:"file"`
	Line    int    `json:"line"`
	Problem string `json:"problem"`
}

func (r Rejection) String() string {
	if r.Line == 0 {
		return r.File + ": " + r.Problem
	}
	return fmt.Sprintf("%s:%d: %s", r.File, r.Line, r.Problem)
}

// Batch gathers what an import finds, and keeps what is new to the ledger or improves on it.
type Batch struct {
	Ledger  Ledger
	Catalog *pricing.Catalog
	User    string

	Rejections []Rejection
	Rejected   int

	found map[ledger.Key]*finding
	err   error
}

type finding struct {
	// best is the ledger's own record until something better is found.
	best              *ledger.Record
	inLedger, changed bool
}

// Reject notes input that gave no record.
func (b *Batch) Reject(file string, line int, problem error) {
	if b.Rejected++; len(b.Rejections) < maxNamed {
		b.Rejections = append(b.Rejections, Rejection{file, line, problem.Error()})
	}
}

// Standing returns what will stand for a key once the batch is written, or nil.
func (b *Batch) Standing(key ledger.Key) *ledger.Record {
	if f := b.found[key]; f != nil {
		return f.best
	}
	return b.recorded(key)
}

func (b *Batch) recorded(key ledger.Key) *ledger.Record {
	line, err := b.Ledger.Standing(key)
	if b.err = cmp.Or(b.err, err); line == nil {
		return nil
	}
	return &line.Record
}

// Offer adds a valid record, which it takes over, unless as much is known already. It returns what stood before.
// A charge with no basis is estimated.
func (b *Batch) Offer(r *ledger.Record) (before *ledger.Record) {
	if r.Kind == ledger.KindCharge && r.Basis == "" {
		_ = r.Estimate(b.Catalog) // it stays unknown, and the import says why
	}
	f := b.finding(r.Key())
	if before = f.best; before != nil {
		if !improves(r, before) {
			return before
		}
		if r.Through.IsZero() { // a log does not say whose it is, so the first word on that stands
			r.User = cmp.Or(before.User, r.User)
		}
		if before.Run != "" {
			r.Run, r.Service, r.Project, r.Agent, r.Tags = before.Run, before.Service, before.Project, before.Agent, before.Tags
		}
	}
	f.best, f.changed = r, true
	return before
}

func (b *Batch) finding(key ledger.Key) *finding {
	f := b.found[key]
	if f == nil {
		f = &finding{best: b.recorded(key)}
		f.inLedger = f.best != nil
		if b.found == nil {
			b.found = map[ledger.Key]*finding{}
		}
		b.found[key] = f
	}
	return f
}

// improves leaves dollars out of the ledger's order, so that reading a log again at a lower rate rewrites no history.
func improves(r, old *ledger.Record) bool {
	candidate := *r
	candidate.Drawn, candidate.Run = old.Drawn, old.Run
	return candidate.Compare(old) > 0
}

// Err is the first failure to read the ledger. The batch must not be written after one.
func (b *Batch) Err() error { return b.err }

// Changes lists what is to be written, oldest first. Source records come last, so that a write
// that is cut short never claims more than it brought.
func (b *Batch) Changes() (changes []*ledger.Record) {
	for _, f := range b.found {
		if f.changed {
			changes = append(changes, f.best)
		}
	}
	slices.SortFunc(changes, func(a, b *ledger.Record) int {
		if a.Kind != b.Kind {
			return cmp.Compare(a.Kind, b.Kind)
		}
		if order := a.At.Compare(b.At); order != 0 {
			return order
		}
		return cmp.Compare(a.ID, b.ID)
	})
	return changes
}

// Counts says how the charges that were found compare with the ledger.
func (b *Batch) Counts() (added, revised, known int) {
	for key, f := range b.found {
		switch {
		case key.Kind != ledger.KindCharge:
		case !f.changed:
			known++
		case f.inLedger:
			revised++
		default:
			added++
		}
	}
	return added, revised, known
}
