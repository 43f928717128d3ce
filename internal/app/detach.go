package app

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"

	"drawdown/delegate"
)

// handshake is the one line that a detached runner says to whoever started it.
type handshake struct {
	Launch
	Error *delegate.Error
}

// RunnerCommand is the hidden command that calls ServeRunner.
const RunnerCommand = "runner"

// Detach carries a delegation out in a process of its own, and returns once that has started or refused it.
func (a *App) Detach(ctx context.Context, d Delegation) (Launch, error) {
	if !a.asOf.IsZero() {
		_, err := a.Prepare(ctx, d)
		return Launch{}, err
	}
	d.Background = new(true)
	request, err := json.Marshal(d)
	cmd, selfErr := a.Self(RunnerCommand)
	if err = cmp.Or(err, selfErr, d.Validate()); err != nil { // JSON would mend text that is not UTF-8
		return Launch{}, err
	}
	cmd.Stdin = bytes.NewReader(request)
	output, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return Launch{}, fmt.Errorf("the runner could not be started: %w", err)
	}
	said := make(chan handshake, 1)
	go func() {
		var h handshake
		if json.NewDecoder(output).Decode(&h) != nil {
			h.Error = delegate.Errorf(delegate.CodeAgentFailed, "the runner ended without a word; `drawdown runs list` shows whether it began")
		}
		said <- h
		_ = cmd.Wait() // so that a server leaves no zombie
	}()
	select {
	case h := <-said:
		if h.Error != nil {
			return Launch{}, h.Error
		}
		return h.Launch, nil
	case <-ctx.Done():
		_ = cmd.Process.Signal(os.Interrupt) // nobody would learn of the run, so it must not go on
		return Launch{}, orCancelled(ctx, nil)
	}
}

// ServeRunner is the detached side of Detach.
func (a *App) ServeRunner(ctx context.Context, request io.Reader, reply io.WriteCloser) {
	say := func(h handshake) { _, _ = json.NewEncoder(reply).Encode(h), reply.Close() } // the caller may be gone
	var d Delegation
	err := json.NewDecoder(request).Decode(&d)
	if err == nil {
		_, _, err = a.Run(ctx, d, Hooks{Launched: func(launch Launch) { say(handshake{Launch: launch}) }})
	}
	if err != nil {
		say(handshake{Error: delegate.AsError(err)})
	}
}
