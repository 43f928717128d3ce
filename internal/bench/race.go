package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// entrant is a command that is timed.
type entrant struct {
	name, home, stdin string
	args              []string
	// before is not timed.
	before func() error
	// tokens, when set, reads the total that must agree with the other entrants'.
	tokens func(output []byte) int64
	// timesItself means that the command prints how long its work took.
	timesItself bool
}

type lap struct {
	took   time.Duration
	peak   int64
	output []byte
}

// run gives the command a home of its own, no keys and no network.
func (e entrant) run() (lap, error) {
	if e.before != nil {
		if err := e.before(); err != nil {
			return lap{}, err
		}
	}
	const nowhere = "http://127.0.0.1:1"
	cmd := exec.Command(e.args[0], e.args[1:]...)
	cmd.Dir, cmd.Env = e.home, []string{
		"HOME=" + e.home, "TMPDIR=" + e.home, "DRAWDOWN_HOME=" + e.home + "/drawdown", "USER=dev", "TZ=UTC", "PATH=/usr/bin:/bin",
		"TOKSCALE_PRICING_CACHE_ONLY=1", "CURSOR_BACKEND_URL=" + nowhere, "ANTHROPIC_BASE_URL=" + nowhere, "HTTPS_PROXY=" + nowhere,
	}
	var stdout, stderr bytes.Buffer
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(e.stdin), &stdout, &stderr
	start := time.Now()
	err := cmd.Run()
	if err != nil {
		return lap{}, fmt.Errorf("%s: %w\n%s%s", e.name, err, &stdout, &stderr)
	}
	l := lap{time.Since(start), peakMemory(cmd.ProcessState), stdout.Bytes()}
	if e.timesItself {
		l.took, err = time.ParseDuration(strings.TrimSpace(stdout.String()))
	}
	return l, err
}

// race runs the entrants turn by turn, so that a busy moment slows them all, and prints a row for each.
func race(turns int, entrants ...entrant) error {
	times, peaks := make([][]time.Duration, len(entrants)), make([]int64, len(entrants))
	for range turns {
		var agreed int64
		for i, e := range entrants {
			l, err := e.run()
			if err != nil {
				return err
			}
			if e.tokens != nil {
				tokens := e.tokens(l.output)
				if tokens == 0 || i > 0 && tokens != agreed {
					return fmt.Errorf("%s counts %d tokens where %s counts %d, so no time counts", e.name, tokens, entrants[0].name, agreed)
				}
				agreed = tokens
			}
			times[i], peaks[i] = append(times[i], l.took), max(peaks[i], l.peak)
		}
	}
	for i, e := range entrants {
		slices.Sort(times[i])
		fmt.Fprintf(os.Stdout, "| %s | %d ms | %d ms | %d MiB |\n", e.name, times[i][turns/2].Milliseconds(), times[i][0].Milliseconds(), peaks[i]>>20)
	}
	return nil
}
