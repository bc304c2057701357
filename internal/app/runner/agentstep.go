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
	result = r.converse(ctx, d, work, Conversation{Role: headless.Work, Prompt: d.Prompt.Prompt()})
	return result, work.Capture(context.WithoutCancel(ctx))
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

// converse gives an agent a turn in the copy, within the run's caps, and stores how that has ended.
func (r *runner) converse(ctx context.Context, d run.Directive, work *worklog.Writer, c Conversation) run.Result {
	defer r.shell.enter(work.Copy())()
	translate := func(text string) string { return work.Copy().Translate(r.translate(text)) }
	c.Program = d.Agent
	c.Prompt = translate(c.Prompt)
	c.Request.Trust = r.trustOf(c.Program, work.Copy())
	c.Step = d.Node.ID
	c.Attempt = d.Attempt
	c.Timeout = r.exec.Run.AgentTimeout
	for _, command := range d.Checks.Commands() {
		c.Request.Checks = append(c.Request.Checks, translate(command))
	}
	if most := r.exec.Run.Approval.Agent.MaxCost; most > 0 {
		c.Request.BudgetUSD = most - d.Spent.USD
		if c.Request.BudgetUSD <= 0 {
			return run.Result{Turn: headless.Turn{Ending: headless.OverBudget}}
		}
	}
	job := r.agentJob(d)
	capped, cancel := context.WithDeadline(ctx, r.exec.Run.Deadline())
	defer cancel()
	result := run.Result{Turn: r.shell.converse(capped, job, c), Ended: time.Now()}
	switch {
	case result.Turn.Ending != headless.CutOff:
	case ctx.Err() == nil:
		result.Turn.Ending = headless.OverBudget
	default:
		result.Status = run.CutOff
	}
	if err := r.exec.NoteTurn(ctx, d.Node.Key, result.Turn); err != nil { // without its count, no other may follow
		result.Status = run.NotBegun
		result.Err = err
	}
	return result
}

// lacking returns the paths that stayed behind when the copy was made.
func lacking(work *worklog.Writer) (paths []string) {
	for _, left := range work.LeftBehind() {
		paths = append(paths, left.Path)
	}
	return paths
}

func (r *runner) agentJob(d run.Directive) Job {
	return Job{
		Node: d.Node.ID, Label: d.Node.Text, Command: d.Agent.Name,
		Role:     cmp.Or(map[run.Kind]approval.Role{run.Review: approval.Review, run.Replan: approval.Replan}[d.Kind], approval.Agent),
		Progress: d.Plan.Progress(), Attempt: d.Attempt, Attempts: d.Attempts, Spent: d.Spent,
	}
}

// rollBackInCopy runs the Rollback command of a step that never landed. Work that no longer fits the checkout is left out.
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
	r.shell.showWait(r.agentJob(d), d.Until, d.Previous)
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
