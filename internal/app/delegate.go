package app

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"drawdown/delegate"
	"drawdown/internal/budget"
	"drawdown/internal/words"
	"drawdown/ledger"
	"drawdown/ledger/statement"
)

// Delegation is a request for a run, with the choices that only the app can act on.
type Delegation struct {
	delegate.Request
	Provider string
	// Continue resumes the provider's latest conversation in the same directory.
	Continue bool
	// OverBudget starts the run whatever the gate says.
	OverBudget bool
}

// Prepared is a run that has passed validation, and can be started.
type Prepared struct {
	*delegate.Job
	app    *App
	runner *delegate.Runner
}

// RunResult is how a run ended, and what it left in its pools.
type RunResult struct {
	delegate.Result
	Pools []statement.Pool `json:"pools"`
}

// Prepare validates a delegation. It starts nothing and writes nothing.
func (a *App) Prepare(ctx context.Context, d Delegation) (*Prepared, error) {
	if !a.asOf.IsZero() {
		return nil, delegate.Errorf(delegate.CodeInvalidRequest, "a run happens now, so it cannot take --as-of")
	}
	name, err := a.providerName(d.Provider)
	if err != nil {
		return nil, err
	}
	settings := a.Config.Providers[name]
	runner := &delegate.Runner{
		Provider: a.provider(settings), Profile: settings.Profile,
		Ledger: a.Writer(), Gate: gate{a, d.OverBudget}, Catalog: a.Catalog, Environ: a.Environ, MaxResultChars: a.Config.MaxResultChars,
	}
	if runner.Log, err = a.openLog(); err != nil {
		return nil, err
	}
	if d.Continue {
		if d.Resume, err = a.lastConversation(name, d.Dir); err != nil {
			return nil, err
		}
	}
	d.Timeout, d.User = cmp.Or(d.Timeout, a.Config.Timeout), a.User()
	job, err := runner.Prepare(ctx, d.Request)
	if err != nil {
		return nil, err
	}
	return &Prepared{job, a, runner}, nil
}

// providerName never guesses between several: that would be choosing whose money to spend.
func (a *App) providerName(requested string) (string, error) {
	if name := cmp.Or(requested, a.Config.DefaultProvider); name != "" {
		if _, known := a.Config.Providers[name]; !known {
			return "", delegate.Errorf(delegate.CodeProviderNotFound, "%s", a.Config.NoSuchProvider(name))
		}
		return name, nil
	}
	names := slices.Sorted(maps.Keys(a.Config.Providers))
	configured := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return !a.Config.Providers[name].Configured || a.Config.Providers[name].Disabled
	})
	if len(configured) == 1 {
		return configured[0], nil
	}
	return "", delegate.Errorf(delegate.CodeInvalidRequest, "choose a provider (%s) with --provider, or set `provider` under [delegate] in the config", words.List(names, "or"))
}

// Run carries out the run. An error means that nothing was started.
func (p *Prepared) Run(ctx context.Context, progress func(delegate.Progress)) (RunResult, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	f := &follower{Prepared: p, ctx: ctx, stop: stop, steering: make(chan delegate.Steer), progress: progress, wrote: map[string]bool{}}
	p.runner.Observer, p.runner.Steering = f, f.steering
	result, err := p.runner.Run(ctx, p.Job)
	if err != nil {
		return RunResult{}, err
	}
	run := RunResult{Result: result, Pools: []statement.Pool{}}
	if err := p.addPools(context.WithoutCancel(ctx), &run); err != nil {
		run.Warnings = append(run.Warnings, "what is left could not be worked out: "+err.Error())
	}
	return run, nil
}

func (p *Prepared) addPools(ctx context.Context, run *RunResult) error {
	r, err := p.app.ReadFresh(ctx) // the run's own cost may be known by now
	if err != nil {
		return err
	}
	defer r.Close()
	if run.Basis == ledger.Unknown {
		settled, err := r.Sums.Runs(ctx, budget.Everything, budget.RunQuery{ID: run.ID})
		if err != nil {
			return err
		}
		for _, s := range settled {
			run.Cost = delegate.Cost{Tokens: s.Tokens, Basis: s.Basis, Drawn: s.Drawn, Estimated: s.Estimated, Billed: s.Billed}
		}
	}
	record := p.Record()
	record.Model = run.Model
	pools, err := r.PoolsOf(ctx, &record)
	if err != nil {
		return err
	}
	run.Pools = pools
	if run.Billed == nil && slices.ContainsFunc(pools, func(p statement.Pool) bool { return p.Metered }) {
		run.Billed = run.Drawn
	}
	return nil
}
