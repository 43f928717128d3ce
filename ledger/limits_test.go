package ledger

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEachLimitTakesItsLastValueAndNamesItselfAtTheNext(t *testing.T) {
	ofLength := func(n int) string {
		return `"x":"` + strings.Repeat("a", n-len(chargeLine(`"basis":"unknown","x":""`))) + `"`
	}
	nested := func(n int) string { return `"x":` + strings.Repeat("[", n-1) + strings.Repeat("]", n-1) }
	for _, c := range []struct{ last, next, problem string }{
		{ofLength(1 << 20), ofLength(1<<20 + 1), "limit of 1 MiB"},
		{nested(64), nested(65), "limit of 64"},
		{`"billed":"1000000"`, `"billed":"1000000.000000001"`, "from 0 to 1000000"},
		{`"billed":1e6`, `"billed":1e999999999`, "up to a million"},
		{`"tokens":{"input":1000000000000}`, `"tokens":{"input":1000000000001}`, "from 0 to 1000000000000"},
		{`"at":"2000-01-01T00:00:00Z"`, `"at":"1999-12-31T23:59:59Z"`, "from 2000 to 2199"},
		{`"at":"2199-12-31T23:59:59Z"`, `"at":"2200-01-01T00:00:00Z"`, "from 2000 to 2199"},
	} {
		contents := read(t, chargeLine(`"basis":"unknown",`+c.last)+"\n"+chargeLine(`"basis":"unknown",`+c.next)+"\n")
		assert.Len(t, contents.Standing, 1, c.problem)
		require.Len(t, contents.Bad, 1, c.problem)
		assert.Equal(t, 2, contents.Bad[0].Line, c.problem)
		assert.Contains(t, contents.Bad[0].Problem, c.problem)
	}
}

func TestARecordTooLongToReadIsNotWritten(t *testing.T) {
	r := charge("c")
	r.Model = strings.Repeat("\x01", 200_000) // each takes six bytes
	assert.ErrorIs(t, r.Validate(), errTooLong)
	r.Model, r.Tags = "", map[string]string{"a": strings.Repeat("a", MaxLineBytes)}
	assert.ErrorIs(t, newWriter(t).Append(r), errTooLong)
}
