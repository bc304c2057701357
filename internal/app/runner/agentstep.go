package runner

import (
	"cmp"
	"context"
	"time"

	"planwatchd/internal/agent/headless"
	"planwatchd/internal/base/proc"
	"planwatchd/internal/project/worklog"
	"planwatchd/internal/rules/approval"
	"planwatchd/internal/rules/attempt"
	"planwatchd/internal/rules/run"
	"planwatchd/internal/view"
)

func (r *runner) enterCopy(ctx context.Context, d run.Directive, work *worklog.Writer) (result run.Result, err error) {
	if _, err := work.Resume(ctx, d.Node.Key); err != nil {
		return result, err
	}
	result.Copy.Lacks = lacking(work)
	earlier, err := work.ClashingPatch(ctx, d.Node.Key)
	result.Copy.EarlierPatch = earlier.Text
	return result, err
}

func (r *runner) attempt(ctx context.Context, d run.Directive, work *worklog.Writer) (result run.Result, err error) {
	if err := work.BeginAttempt(d.Node.Key, d.LandingText()); err != nil {
		_ = r.exec.NoteTurn(ctx, d.Node.Key, headless.Turn{Ending: headless.Trouble}) // so that it does not count
		return result, err
	}
	return r.converse(ctx, d, work, Conversation{Role: headless.Work, Prompt: d.Prompt.Prompt()}), nil
}

// review gives the reviewer the step's work, in a copy that is not kept.
func (r *runner) review(ctx context.Context, d run.Directive, work *worklog.Writer) (run.Result, error) {
	conflicts, err := work.Resume(ctx, d.Node.Key)
	if err != nil || len(conflicts) > 0 {
		return run.Result{Status: run.Stale}, err
	}
	written, err := work.SavedPatch(ctx, d.Node.Key)
	if err != nil {
		return run.Result{}, err
	}
	written = written.Within(attempt.MaxReviewedPatch, "")
	var leftOut []string
	for _, omission := range written.LeftOut {
		leftOut = append(leftOut, omission.Path)
	}
	work.Spoil()
	return r.converse(ctx, d, work, Conversation{
		Role: headless.Review, Request: headless.Request{ReadOnly: true},
		Prompt: d.Prompt.ReviewPrompt(written.Text, leftOut),
	}), nil
}

// converse gives an agent a turn in a copy, within the run's caps. It stores how that has ended, and saves any work.
// A turn in a lane is only begun.
func (r *runner) converse(ctx context.Context, d run.Directive, work *worklog.Writer, c Conversation) run.Result {
	translate := func(text string) string { return work.Copy().Translate(r.translate(text)) }
	c.Program = d.Agent
	c.Prompt = translate(c.Prompt)
	c.Request.Trust = r.trustOf(c.Program, work.Copy())
	c.Request.BudgetUSD = d.Budget
	c.Step = d.Node.ID
	c.Attempt = d.Attempt
	c.Timeout = r.exec.Run.AgentTimeout
	c.OnSpend = func(soFar headless.Spend) { r.exec.NoteSpend(ctx, d.Node.Key, soFar) }
	for _, command := range d.Checks.Commands() {
		c.Request.Checks = append(c.Request.Checks, translate(command))
	}
	deadline := r.exec.Run.Deadline()
	hasMoney := r.exec.Run.Approval.Agent.MaxCost == 0 || d.Budget > 0
	talk := func(wanted context.Context, sh *shell) run.Result {
		defer sh.enter(work.Copy())()
		r.confineTurn(&c, work.Copy(), sh.env)
		capped, cancel := context.WithDeadline(wanted, deadline)
		defer cancel()
		result := run.Result{Directive: d, Turn: headless.Turn{Ending: headless.CutOff}}
		if hasMoney {
			result.Turn = sh.converse(capped, agentJob(d), c)
		}
		result.Ended = time.Now()
		switch {
		case result.Turn.Ending != headless.CutOff:
		case ctx.Err() == nil: // the run has ended it, so it does not count, and its work goes on in the next
			result.Turn.Ending = headless.OverBudget
		default:
			result.Status = run.CutOff
		}
		return result
	}
	keep := func(result run.Result) run.Result {
		unsaved := r.exec.NoteTurn(ctx, d.Node.Key, result.Turn) // without its count, no other may follow
		if err := cmp.Or(unsaved, work.Capture(context.WithoutCancel(ctx))); err != nil {
			result.Status = run.NotBegun
			result.Err = err
		}
		if d.Lane != 0 {
			work.Leave() // other work may land before its next turn, which must see that
		}
		return result
	}
	if d.Lane == 0 {
		return keep(talk(ctx, r.shell))
	}
	r.lanes.start(ctx, d, r.shell, talk, keep)
	return run.Result{Status: run.Launched}
}

// lacking returns the paths that stayed behind when the copy was made.
func lacking(work *worklog.Writer) (paths []string) {
	for _, left := range work.LeftBehind() {
		paths = append(paths, left.Path)
	}
	return paths
}

func agentJob(d run.Directive) Job {
	roles := map[run.Kind]approval.Role{run.Review: approval.Review, run.Replan: approval.Replan}
	return Job{
		Node: d.Node.ID, Label: d.Node.Text, Command: d.Agent.Name,
		Role:     cmp.Or(roles[d.Kind], approval.Agent),
		Progress: d.Plan.Progress(), Attempt: d.Attempt, Attempts: d.Attempts, Spent: d.Spent, Lane: d.Lane,
	}
}

// rollBackInCopy runs the Rollback command of a step that never landed.
// Work that no longer fits the checkout is left out.
func (r *runner) rollBackInCopy(ctx context.Context, d run.Directive, work *worklog.Writer) (run.Result, error) {
	if _, err := work.Resume(ctx, d.Node.Key); err != nil {
		return run.Result{}, err
	}
	defer work.Leave()
	defer r.shell.enter(work.Copy())()
	d.Command = work.Copy().Translate(d.Command)
	return r.command(ctx, d, approval.Rollback), nil
}

// sleep waits out a limit.
func (r *runner) sleep(ctx context.Context, d run.Directive) run.Result {
	r.shell.say(view.WaitingOut(d))
	r.shell.showWait(agentJob(d), d.Until, d.Previous)
	end := proc.SinceBoot() + time.Until(d.Until) // a timer stops while the machine sleeps, and the clock may step
	for proc.SinceBoot() < end {
		select {
		case <-ctx.Done():
			return run.Result{Directive: d}
		case <-time.After(min(end-proc.SinceBoot(), time.Minute)):
		}
	}
	return run.Result{Directive: d}
}
