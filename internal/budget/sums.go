package budget

import (
	"context"
	"time"

	"drawdown/ledger"
	"drawdown/ledger/statement"
	"drawdown/pricing"
	"drawdown/projection"
)

// Sums is all that budget needs to know of a ledger, seen at one instant.
type Sums interface {
	// Sum adds up a selection, once for each combination of keys that occurs in it.
	Sum(ctx context.Context, s Selection, by ...Key) ([]Sum, error)
	// Presence counts a selection's charges, and lists the keys of its runs too. It is cheaper than Sum.
	Presence(ctx context.Context, s Selection, by ...Key) ([]Presence, error)
	// Unknown groups the charges of unknown cost by what would price them.
	Unknown(ctx context.Context, s Selection) ([]UnknownCharges, error)
	// Runs lists the runs that are entries of a selection.
	Runs(ctx context.Context, s Selection, q RunQuery) ([]statement.Run, error)
	// Reached is when a selection's running total came to amount.
	Reached(ctx context.Context, s Selection, amount pricing.Money) (time.Time, error)
	// Notes returns the standing source and quota records.
	Notes() []ledger.Record
	// Unreadable counts the lines that may hide spending.
	Unreadable() int
}

// Selection is whatever lies in any of its scopes and passes Only.
type Selection struct {
	Scopes []Scope
	Only   Filter
	// Statuses, when set, keeps only the runs that have one of them, and their charges.
	Statuses []ledger.Status
}

// Scope is one pool over one period. The zero period is all time.
type Scope struct {
	Filter Filter
	Except []Filter
	Period projection.Period
}

// Everything selects the whole ledger.
var Everything = Selection{Scopes: []Scope{{}}}

// Key is something to group by: one of the constants, or TagPrefix and a tag's name.
type Key string

// The keys. Days and weeks are spelt YYYY-MM-DD and months YYYY-MM, in the user's time zone.
const (
	ByDay          Key = "day"
	ByWeek         Key = "week"
	ByMonth        Key = "month"
	ByModel        Key = "model"
	ByProject      Key = "project"
	ByService      Key = "service"
	ByUser         Key = "user"
	ByAgent        Key = "agent"
	ByConversation Key = "conversation"
	BySource       Key = "source"
	ByTier         Key = "tier"
	// ByTags is all of a charge's tags, as one JSON object.
	ByTags Key = "tags"

	TagPrefix = "tag:"
)

// Sum is raw totals. Amounts are what is known, and zero when nothing is.
type Sum struct {
	Keys    []string
	Charges int64
	// Priced counts charges that are known and above zero; WithBill those whose billed amount is known.
	Priced, WithBill, SetAside int64
	Drawn, Estimated, Billed   pricing.Money
	// MayBeBilled is what was drawn by charges whose billed amount is unknown.
	MayBeBilled               pricing.Money
	DearestCharge, DearestRun pricing.Money
	// LatestWasBilled is whether the service billed the latest priced charge.
	LatestWasBilled          bool
	Tokens                   pricing.Tokens
	Coverage, BilledCoverage statement.Coverage
	Runs                     statement.Runs
	IncompleteRuns           int64
}

// Presence is how much there is of something, and when.
type Presence struct {
	Keys        []string
	Charges     int64
	Drawn       pricing.Money
	First, Last time.Time
}

// UnknownCharges are unpriced charges that are alike in all but their size. Work holds their sum.
type UnknownCharges struct {
	Work              pricing.Work
	Charges           int64
	Pending, WithBill bool
}

// RunQuery narrows and orders a list of runs. By default live runs come first, then the newest.
type RunQuery struct {
	ID         string
	Statuses   []ledger.Status
	Incomplete bool
	Dearest    bool
	// Limit is zero for all.
	Limit int
}
