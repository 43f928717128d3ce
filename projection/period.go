// Package projection holds the calendar of billing cycles and the linear projection. It does no I/O.
package projection

import "time"

// Period is the time from From up to, but not including, To.
type Period struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
}

// Contains reports whether t falls within the period.
func (p Period) Contains(t time.Time) bool { return !t.Before(p.From) && t.Before(p.To) }

// Equal reports whether both periods cover the same time.
func (p Period) Equal(q Period) bool { return p.From.Equal(q.From) && p.To.Equal(q.To) }

// Length is the real time that the period lasts, daylight saving included.
func (p Period) Length() time.Duration { return p.To.Sub(p.From) }

// Last is the period's final instant, which lies on its last day.
func (p Period) Last() time.Time { return p.To.Add(-time.Nanosecond) }

// Days lists the calendar days that the period touches, in From's time zone.
func (p Period) Days() []Period {
	var days []Period
	for day := Day(p.From); day.From.Before(p.To); day = Day(day.To) {
		days = append(days, day)
	}
	return days
}

// Day is the calendar day around t, in t's time zone.
func Day(t time.Time) Period {
	y, m, d := t.Date()
	return Period{midnight(y, m, d, t.Location()), midnight(y, m, d+1, t.Location())}
}

// Week is Monday to Sunday around t, in t's time zone.
func Week(t time.Time) Period {
	y, m, d := t.Date()
	monday := d - (int(t.Weekday())+6)%7
	return Period{midnight(y, m, monday, t.Location()), midnight(y, m, monday+7, t.Location())}
}

// Month is the calendar month around t, in t's time zone.
func Month(t time.Time) Period { return Cycle(t, 1) }

// Cycle is the monthly cycle around t that renews at local midnight on renewalDay.
// A month too short for that day renews on its last.
func Cycle(t time.Time, renewalDay int) Period {
	y, m, _ := t.Date()
	renewal := func(m time.Month) time.Time {
		lastDay := time.Date(y, m+1, 0, 0, 0, 0, 0, time.UTC).Day()
		return midnight(y, m, min(max(renewalDay, 1), lastDay), t.Location())
	}
	if t.Before(renewal(m)) {
		m--
	}
	return Period{renewal(m), renewal(m + 1)}
}

// midnight is the first instant of a day, also where daylight saving skips or repeats 00:00.
func midnight(y int, m time.Month, d int, zone *time.Location) time.Time {
	day := time.Date(y, m, d, 0, 0, 0, 0, time.UTC).Day()
	t := time.Date(y, m, d, 0, 0, 0, 0, zone)
	if t.Day() != day {
		_, next := t.ZoneBounds()
		return next
	}
	if before := t.Add(-time.Nanosecond); before.Day() == day {
		_, offset := before.Zone()
		return time.Date(y, m, d, 0, 0, 0, 0, time.FixedZone("", offset)).In(zone)
	}
	return t
}
