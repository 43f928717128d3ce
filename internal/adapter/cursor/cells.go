package cursor

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"drawdown/pricing"
)

// cellReader reads an export's cells as Cursor writes them, or as a spreadsheet saved them again.
type cellReader struct {
	decimalComma bool
	// dayFirst is nil when nothing in the file settles whether 01/02 is in January or February.
	dayFirst *bool
}

var (
	wholeNumber   = regexp.MustCompile(`^(\d+|[1-9]\d{0,2}([,.' \x{a0}\x{202f}’]\d{3})+)([.,]00?)?$`)
	notDigits     = regexp.MustCompile(`\D`)
	plainDollars  = regexp.MustCompile(`^\d*[.,]?\d+([eE]-\d+)?$`)
	maybeThousand = regexp.MustCompile(`^[1-9]\d{0,2},\d{3}$`)
	slashDate     = regexp.MustCompile(`\b(\d\d?)/(\d\d?)/\d{4}`)
	hasFraction   = regexp.MustCompile(`:\d\d[.,]\d{3}`)
)

func (cellReader) count(cell string) (int64, error) {
	if cell == "" || cell == "-" {
		return 0, nil
	}
	if match := wholeNumber.FindStringSubmatch(cell); match != nil {
		if n, err := strconv.ParseUint(notDigits.ReplaceAllString(match[1], ""), 10, 40); err == nil {
			return int64(n), nil
		}
	}
	return 0, fmt.Errorf("%.40q is not a count of tokens", cell)
}

// dollars is nil for the words with which Cursor withholds an amount.
func (c cellReader) dollars(cell string) (*pricing.Money, error) {
	if slices.Contains([]string{"", "-", "included", "free"}, strings.ToLower(cell)) {
		return nil, nil
	}
	number := strings.Trim(cell, "$ \u00a0")
	if maybeThousand.MatchString(number) && !c.decimalComma {
		return nil, fmt.Errorf("%q could have a decimal comma or a thousands separator", cell)
	}
	amount, err := pricing.ParseMoney(strings.Replace(number, ",", ".", 1))
	if err != nil || !plainDollars.MatchString(number) {
		return nil, fmt.Errorf("%.40q is not an amount of dollars", cell)
	}
	return &amount, nil
}

func dayFirstIn(text []byte) *bool {
	var dayFirst, monthFirst bool
	for _, match := range slashDate.FindAllSubmatch(text, -1) {
		first, _ := strconv.Atoi(string(match[1]))
		second, _ := strconv.Atoi(string(match[2]))
		dayFirst, monthFirst = dayFirst || first > 12, monthFirst || second > 12
	}
	if dayFirst == monthFirst {
		return nil
	}
	return &dayFirst
}

var errLostMilliseconds = errors.New("has lost its milliseconds, so the row cannot be told from one that is already imported; use the export as Cursor wrote it")

// time takes a time with no zone as UTC, which is what Cursor wrote.
func (c cellReader) time(cell string) (time.Time, error) {
	if t, err := time.Parse(time.RFC3339, strings.ToUpper(cell)); err == nil {
		return t.UTC(), nil
	}
	dates := []string{"2006-1-2", "2006/1/2", "2.1.2006", "Jan 2, 2006", "2 Jan 2006", "2-Jan-2006"}
	if match := slashDate.FindStringSubmatch(cell); match != nil {
		if c.dayFirst == nil && match[1] != match[2] {
			return time.Time{}, fmt.Errorf("%.40q could have its day or its month first; write dates as 2026-12-03", cell)
		}
		if dates = []string{"1/2/2006"}; c.dayFirst != nil && *c.dayFirst {
			dates = []string{"2/1/2006"}
		}
	}
	for _, date := range dates {
		for _, clock := range []string{" 15:04:05", "T15:04:05", " 15:04:05Z07:00", "T15:04:05Z0700", " 15:04:05 UTC", " 3:04:05 PM", " 15:04", " 3:04 PM", ""} {
			if t, err := time.Parse(date+clock, cell); err == nil && !hasFraction.MatchString(cell) {
				return t, fmt.Errorf("%.40q %w", cell, errLostMilliseconds)
			} else if err == nil {
				return t.UTC(), nil
			}
		}
	}
	return time.Time{}, fmt.Errorf("%.40q is not a time such as 2026-12-03T09:00:31.120Z", cell)
}
