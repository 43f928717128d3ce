package app

import (
	"cmp"
	"context"
	"time"

	"drawdown/delegate"
	"drawdown/internal/budget"
	"drawdown/internal/jobs"
	"drawdown/ledger"
	"drawdown/ledger/statement"
)

// RunResult is how a run stands or ended, and what is left in its pools.
type RunResult struct {
	delegate.Result
	Replayed     bool        `json:"replayed"`
	ToolCalls    int64       `json:"tool_calls"`
	OutputChars  int64       `json:"output_chars"`
	QuietMS      int64       `json:"quiet_ms"`
	Reconnecting bool        `json:"reconnecting"`
	Digest       jobs.Digest `json:"digest"`

	Pools []statement.Pool `json:"pools"`
}

// Outcome adds to the result of a run of this process. It cannot fail, as the result must reach the user.
func (a *App) Outcome(ctx context.Context, result delegate.Result) RunResult {
	run := RunResult{Result: result, Digest: a.Jobs().Digest(result.ID, 0), Pools: []statement.Pool{}}
	r, err := a.ReadFresh(context.WithoutCancel(ctx)) // the run's own cost may be known by now
	if err == nil {
		defer r.Close()
		_, err = r.addLedger(context.WithoutCancel(ctx), &run)
	}
	if err != nil {
		run.Warnings = append(run.Warnings, "what is left could not be worked out: "+err.Error())
	}
	return run
}

// Show describes runs, with their tool calls from a cursor on. One that was not started here has only what the ledger knows.
func (a *App) Show(ctx context.Context, since int, ids ...string) ([]RunResult, error) {
	runs, missing := make([]RunResult, len(ids)), make([]error, len(ids))
	for i, id := range ids {
		var local jobs.Run
		local, missing[i] = a.Jobs().Look(id)
		runs[i] = describe(id, local)
		runs[i].Digest = a.Jobs().Digest(id, since)
	}
	r, err := a.ReadFresh(ctx)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	for i := range runs {
		if found, err := r.addLedger(ctx, &runs[i]); err != nil || !found && missing[i] != nil {
			return nil, cmp.Or(err, missing[i])
		}
		if runs[i].Status == ledger.Lost {
			runs[i].Error = delegate.Errorf(delegate.CodeLost, "its runner died; nothing restarts it, and `drawdown settle` recovers what the agent logged")
		}
	}
	return runs, nil
}

func describe(id string, local jobs.Run) RunResult {
	p := local.Progress
	run := RunResult{Pools: []statement.Pool{}}
	if local.Result != nil {
		run.Result = *local.Result
		return run
	}
	run.Result = delegate.Result{
		ID: id, Status: local.Status, Provider: local.Provider, Mode: local.Request.Mode, Dir: local.Request.Dir, Conversation: local.LatestConversation(),
		Agent: local.Request.Agent, Branch: local.Branch, DurationMS: p.Elapsed.Milliseconds(), Cost: delegate.Cost{Basis: ledger.Unknown}, Warnings: []string{}, FilesChanged: []string{},
	}
	if run.ToolCalls, run.OutputChars = p.ToolCalls, p.OutputChars; local.Status == ledger.Running {
		run.QuietMS, run.Reconnecting = p.Quiet.Milliseconds(), p.Reconnecting
	}
	return run
}

// addLedger fills in what the ledger knows better, such as a cost that came late.
func (r *Reading) addLedger(ctx context.Context, run *RunResult) (found bool, err error) {
	line, err := r.db.Standing(ledger.Key{Kind: ledger.KindRun, ID: run.ID})
	if line == nil {
		return false, err
	}
	if run.Basis != ledger.Reported {
		summed, err := r.Sums.Runs(ctx, budget.Everything, budget.RunQuery{ID: run.ID})
		if err != nil {
			return true, err
		}
		for _, s := range summed {
			if run.Status == "" {
				run.Status, run.OK, run.Provider, run.Mode, run.Agent = s.Status, s.Status == ledger.Completed, s.Provider, delegate.Mode(s.Mode), s.Agent
				run.DurationMS = *cmp.Or(s.DurationMS, new(int64))
				run.Warnings = append(run.Warnings, "its result is not here: results are kept for 30 days, where the run was started")
			}
			if s.Tokens.Total >= run.Tokens.Total || s.Complete { // else the ledger could not be written
				run.Cost = delegate.Cost{Tokens: s.Tokens, Basis: s.Basis, Drawn: s.Drawn, Estimated: s.Estimated, Billed: s.Billed}
			}
		}
	}
	run.Model, run.Conversation, run.Parent = cmp.Or(run.Model, line.Model), cmp.Or(run.Conversation, line.Conversation), line.Parent
	run.ToolCalls, run.OutputChars = max(run.ToolCalls, line.ToolCalls), max(run.OutputChars, line.OutputChars)
	pools, err := r.PoolsOf(ctx, &line.Record)
	if err == nil {
		run.Pools = pools
	}
	return true, err
}

// ListRuns lists live runs, then the newest. limit is zero for all.
func (a *App) ListRuns(ctx context.Context, onlyLive bool, limit int) ([]statement.Run, error) {
	r, err := a.ReadFresh(ctx)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	query := budget.RunQuery{Limit: limit}
	if onlyLive {
		query.Statuses = []ledger.Status{ledger.Running}
	}
	runs, err := r.Sums.Runs(ctx, budget.Everything, query)
	for i, run := range runs {
		if local, _ := a.Jobs().Look(run.ID); run.Status == ledger.Running {
			runs[i].DurationMS, runs[i].ToolCalls = new(max(r.Now.Sub(run.At), 0).Milliseconds()), local.Progress.ToolCalls
		}
	}
	return append([]statement.Run{}, runs...), err
}

// Await waits for runs, for at most w.Limit if that is above zero, and then describes them.
func (a *App) Await(ctx context.Context, w Waiting) ([]RunResult, error) {
	waiting := ctx
	if w.Limit > 0 {
		var cancel context.CancelFunc
		waiting, cancel = context.WithTimeout(ctx, w.Limit)
		defer cancel()
	}
	if err := a.Jobs().Wait(waiting, w.IDs, w.Any, w.Each); err != nil || ctx.Err() != nil {
		return nil, cmp.Or[error](err, delegate.Errorf(delegate.CodeCancelled, "the wait was cancelled; the runs go on"))
	}
	return a.Show(ctx, w.Since, w.IDs...)
}

// Waiting says what to wait for.
type Waiting struct {
	IDs   []string
	Any   bool
	Limit time.Duration
	Since int
	// Each, when set, is called a few times a second.
	Each func([]jobs.Run)
}
