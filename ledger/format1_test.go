package ledger

import (
	"bytes"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestNoFieldOfFormat1IsLost(t *testing.T) {
	frozen, err := os.ReadFile("../fixtures/format-1/ledger/2026-12/frozen.jsonl")
	require.NoError(t, err)
	require.NotEmpty(t, frozen)
	for text := range bytes.Lines(frozen) {
		record, err := Parse(bytes.TrimSpace(text))
		require.NoError(t, err)
		assert.JSONEq(t, string(text), string(record.Line().Text))
	}
}
