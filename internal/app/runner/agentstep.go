package runner

import (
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
	if err := work.BeginAttempt(d.Node.Key, approval.TaskProse(d.Node)); err != nil {
		result.Turn = view.UnsavedTurn(err)
	} else {
		result = r.converse(ctx, d, work, Conversation{
			Program: r.exec.Run.Approval.Agent.Program, Role: headless.Work, Prompt: d.Prompt.Prompt(),
		})
	}
	if err := r.exec.NoteTurn(ctx, d.Node.Key, result.Turn); err != nil {
		result.Turn = view.UnsavedTurn(err)
	}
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
	result := r.converse(ctx, d, work, Conversation{
		Program: r.exec.Run.Approval.Agent.Reviewer, Role: headless.Review, Request: headless.Request{ReadOnly: true},
		Prompt: d.Prompt.ReviewPrompt(written.Text, leftOut),
	})
	if err := r.exec.NoteTurn(ctx, d.Node.Key, result.Turn); err != nil {
		result.Turn = view.UnsavedTurn(err)
	}
	return result, nil
}

// converse gives an agent a turn in the copy, within the run's caps.
func (r *runner) converse(ctx context.Context, d run.Directive, work *worklog.Writer, c Conversation) run.Result {
	defer r.shell.enter(work.Copy())()
	translate := func(text string) string { return work.Copy().Translate(r.translate(text)) }
	c.Prompt = translate(c.Prompt)
	c.Request.Trust = r.trustOf(c.Program, work.Copy())
	r.confineTurn(&c, work.Copy())
	c.Step = d.Node.ID
	c.Attempt = d.Attempt
	c.Timeout = r.exec.Run.AgentTimeout
	for _, command := range d.Checks.Commands() {
		c.Request.Checks = append(c.Request.Checks, translate(command))
	}
	if most := r.exec.Run.Approval.Agent.MaxCost; most > 0 {
		c.Request.BudgetUSD = most - d.Spent.USD
	}
	job := r.agentJob(d)
	if c.Role == headless.Review {
		job.Role = approval.Review
		job.Command = c.Program.Name
	}
	capped, cancel := context.WithDeadline(ctx, r.exec.Run.Deadline())
	defer cancel()
	result := run.Result{Turn: r.shell.converse(capped, job, c)}
	switch {
	case result.Turn.Ending != headless.CutOff:
	case ctx.Err() == nil:
		result.Turn.Ending = headless.OverBudget
	default:
		result.Status = run.CutOff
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
		Node: d.Node.ID, Label: d.Node.Text, Role: approval.Agent, Command: r.exec.Run.Agent,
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
