package app

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"drawdown/internal/budget"
)

func TestABoardIsReadAnewWhenAskedAgainOrChanged(t *testing.T) {
	h := newHome(t)
	boards := &Boards{App: h.app()}
	defer boards.Close()
	chargesBy := func(key budget.Key) int64 {
		board, err := boards.Board(t.Context(), budget.Focus{Pool: "cursor", By: key})
		require.NoError(t, err)
		return board.Sum.Charges
	}
	spend := func(tokens int) { h.imports(h.export("2026-12-16", row(day1, "Included", "auto", tokens, "1"))) }
	spend(1)
	assert.EqualValues(t, 1, chargesBy(budget.ByModel))
	spend(2)
	assert.EqualValues(t, 1, chargesBy(budget.ByUser), "nothing has told of the change")
	assert.EqualValues(t, 2, chargesBy(budget.ByUser))

	changes := boards.Changes(t.Context())
	spend(3)
	<-changes
	assert.EqualValues(t, 3, chargesBy(budget.ByModel))
}
