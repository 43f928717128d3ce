package jobs

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"drawdown/delegate"
	"drawdown/ledger"
)

const (
	// SteerPatience and StopPatience are how long callers wait for a run to answer.
	SteerPatience = 10 * time.Second
	StopPatience  = 15 * time.Second

	steerSuffix = ".steer"
	ackSuffix   = ".ack"
)

func isSteer(name string) bool { return strings.HasSuffix(name, steerSuffix) }

// Stop asks a run to stop. It is safe to repeat, and does nothing to a run that has ended.
func (s Store) Stop(id string) error {
	if run, err := s.Look(id); err != nil || run.Status != ledger.Running {
		return err
	}
	return os.WriteFile(s.path(id, controlDir, stopFile), nil, 0o600)
}

// Wait returns once all of the runs have ended, or any of them, or ctx has. The runs go on whatever it does.
func (s Store) Wait(ctx context.Context, ids []string, anyOne bool, each func([]Run)) error {
	for {
		runs, live := make([]Run, len(ids)), 0
		for i, id := range ids {
			var err error
			if runs[i], err = s.Look(id); err != nil {
				return err
			}
			if runs[i].Status == ledger.Running {
				live++
			}
		}
		if live == 0 || anyOne && live < len(ids) {
			return nil
		}
		if each != nil {
			each(runs)
		}
		if !sleep(ctx) {
			return nil
		}
	}
}

// Delivery is what a provider has said of a message to a live run.
type Delivery string

// The answers. Pending means that the message is sent, and the provider has not said yet.
const (
	Delivered    Delivery = "delivered"
	Pending      Delivery = "pending"
	NotDelivered Delivery = "not_delivered"
)

// Steer sends text into a live run, and waits for the provider's word on it until ctx ends.
func (s Store) Steer(ctx context.Context, id, text string) (Delivery, error) {
	run, err := s.Look(id)
	switch {
	case err != nil:
		return NotDelivered, err
	case !run.CanSteer:
		return NotDelivered, delegate.Errorf(delegate.CodeUnsupported, "provider %q cannot be steered; stop the run and reply to it", run.Provider)
	case strings.TrimSpace(text) == "" || len(text) > delegate.MaxPromptBytes:
		return NotDelivered, delegate.Errorf(delegate.CodeInvalidRequest, "the message is empty, or larger than the limit of %d MiB", delegate.MaxPromptBytes>>20)
	case run.Status != ledger.Running:
		return NotDelivered, nil
	}
	path := s.path(id, controlDir, fmt.Sprintf("%020d-%d%s", time.Now().UnixNano(), os.Getpid(), steerSuffix))
	if err := writeJSON(path, text); err != nil {
		return NotDelivered, err
	}
	for {
		alive, delivered := s.Alive(id), false
		switch answered := readJSON(path+ackSuffix, &delivered) == nil; {
		case delivered:
			return Delivered, nil
		case answered, !alive && os.Remove(path) == nil: // refused, or never picked up
			return NotDelivered, nil
		case !alive, !sleep(ctx):
			return Pending, nil
		}
	}
}
