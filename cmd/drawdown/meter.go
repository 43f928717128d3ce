package main

import (
	"fmt"
	"time"

	"github.com/charmbracelet/x/ansi"

	"drawdown/internal/report"
)

// logInterval is how often progress gets a line of its own when stderr is not a terminal.
const logInterval = 10 * time.Second

// meter shows progress on stderr. It drops updates rather than hold up the work.
type meter struct {
	updates chan string
	done    chan struct{}
}

func (e *env) startMeter() *meter {
	m := &meter{make(chan string, 1), make(chan struct{})}
	go func() {
		defer close(m.done)
		due, drawn := time.Now().Add(time.Second), false
		for text := range m.updates {
			if width := e.style(e.stderr).Width; width > 1 && !e.dumbTerminal() {
				fmt.Fprint(e.stderr, "\r", ansi.Truncate(text, width-1, "…"), ansi.EraseLineRight)
				drawn = true
			} else if time.Now().After(due) {
				e.remark("%s", text)
				due = time.Now().Add(logInterval)
			}
		}
		if drawn {
			fmt.Fprint(e.stderr, "\r", ansi.EraseLineRight)
		}
	}()
	return m
}

func (m *meter) show(text string) {
	select {
	case m.updates <- text:
	default:
	}
}

func (m *meter) stop() {
	close(m.updates)
	<-m.done
}

// progressBar draws on a terminal, once work has lasted long enough to wonder about.
func (e *env) progressBar() func(what string, done, total int64) {
	if !isTerminal(e.stderr) || e.dumbTerminal() {
		return nil
	}
	var due time.Time
	return func(what string, done, total int64) {
		switch now := time.Now(); {
		case done >= total:
			fmt.Fprint(e.stderr, "\r", ansi.EraseLineRight)
		case due.IsZero():
			due = now.Add(300 * time.Millisecond)
		case now.After(due):
			fmt.Fprint(e.stderr, "\r", report.Bar(what, done, total), ansi.EraseLineRight)
			due = now.Add(50 * time.Millisecond)
		}
	}
}
