package app

import (
	"context"
	"path/filepath"
	"slices"
	"time"

	"drawdown/delegate"
	"drawdown/internal/jobs"
)

// Jobs is the runs that were started here.
func (a *App) Jobs() jobs.Store {
	return jobs.Store{Dir: filepath.Join(a.Paths.State, "runs"), Alive: a.Writer().Alive}
}

// follower keeps a run's files, through which other processes follow and control it.
type follower struct {
	*Prepared
	ctx      context.Context
	stop     func()
	steering chan delegate.Steer
	progress func(delegate.Progress)
	journal  *jobs.Journal
	wrote    map[string]bool
}

func (f *follower) Started(at time.Time) (err error) {
	settings := f.Request
	settings.Task, settings.Context, settings.Requirements, settings.Locations = "", nil, nil, nil
	store := f.app.Jobs()
	store.Prune()
	f.journal, err = store.Begin(jobs.Spec{
		ID: f.ID, At: at, Provider: f.Profile.Name, Request: settings, Conversation: f.Conversation,
		CanSteer: slices.Contains(f.runner.Provider.Capabilities(), delegate.CanSteer),
	})
	if err != nil {
		return err
	}
	go f.journal.Listen(f.ctx, f.stop, f.steering)
	return nil
}

func (f *follower) Progress(p delegate.Progress) {
	if f.journal.Progress(p); f.progress != nil {
		f.progress(p)
	}
}

func (f *follower) Step(step delegate.Step) {
	f.journal.Step(step)
	for _, path := range step.Wrote {
		f.wrote[path] = true
	}
}

func (f *follower) Ended(result *delegate.Result) {
	if err := f.app.rememberConversation(*result); err != nil {
		result.Warnings = append(result.Warnings, "--continue will not find this conversation: "+err.Error())
	}
	if f.journal == nil {
		return
	}
	if err := f.journal.End(*result); err != nil {
		result.Warnings = append(result.Warnings, "the result is not kept: "+err.Error())
	}
}
