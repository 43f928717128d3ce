package delegate

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"drawdown/ledger"
)

func TestARunTakesAHundredThousandChargesAndThenOnlyRevisions(t *testing.T) {
	a := newAccount(ledger.Record{ID: "run_a", Service: "s"}, nil)
	charge := func(id int) ledger.Record {
		return ledger.Record{Kind: ledger.KindCharge, ID: strconv.Itoa(id), Basis: ledger.Unknown}
	}
	for id := range 100_000 {
		require.NoError(t, a.record(charge(id)))
	}
	assert.ErrorContains(t, a.record(charge(100_000)), "at most 100000 charges")
	assert.NoError(t, a.record(charge(0)))
}
