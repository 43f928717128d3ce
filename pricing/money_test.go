package pricing

import (
	"math/big"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestParseMoney(t *testing.T) {
	for text, want := range map[string]Money{
		"0": 0, "0.305": 305_000_000, "400": 400 * Dollar, ".5": 50 * Cent, "-1.25": -125 * Cent,
		"1e-7": 100, "1.5E2": 150 * Dollar, "0.0000000005": 1, "0.00000000049": 0, "5e-10": 1, "1e-400": 0,
		"0.004229999999999999": 4_230_000, "1000000000": MaxMoney,
	} {
		got, err := ParseMoney(text)
		require.NoError(t, err, text)
		assert.Equal(t, want, got, text)
	}
	for _, text := range []string{"", ".", "-", "1,5", "$1", "1.2.3", "NaN", "0x10", "1e", " 1", "1000000000.01", "1e400", "1e99999"} {
		_, err := ParseMoney(text)
		assert.Error(t, err, text)
	}
}

func TestDisplayRoundsHalfAwayFromZero(t *testing.T) {
	for want, m := range map[string]Money{
		"$0.61": 605_000_000, "$399.40": 399_395_000_000, "-$0.61": -605_000_000, "$0.00": 4_999_999,
		"$1,234,567.00": 1_234_567 * Dollar,
	} {
		assert.Equal(t, want, m.Display())
	}
}

func TestScale(t *testing.T) {
	assert.Equal(t, Money(3), Money(5).Scale(1, 2))
	assert.Equal(t, Money(-3), Money(-5).Scale(1, 2))
	assert.Equal(t, MaxMoney/3, MaxMoney.Scale(1<<60, 3<<60), "the product needs 128 bits")
	assert.Equal(t, MaxMoney, Dollar.Scale(1<<62, 1))
}

func FuzzParseMoney(f *testing.F) {
	for _, seed := range []string{"0.305", "-1e-3", "12.", "999999999.9999999995"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		m, err := ParseMoney(text)
		if err != nil {
			return
		}
		exact, ok := new(big.Rat).SetString(text)
		require.True(t, ok)
		miss := exact.Sub(exact, big.NewRat(int64(m), int64(Dollar)))
		require.LessOrEqual(t, miss.Abs(miss).Cmp(big.NewRat(1, 2*int64(Dollar))), 0)
		again, err := ParseMoney(m.String())
		require.NoError(t, err)
		require.Equal(t, m, again)
	})
}
