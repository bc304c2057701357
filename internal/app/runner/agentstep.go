package runner

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"planwatchd/internal/agent/headless"
	"planwatchd/internal/base/proc"
	"planwatchd/internal/rules/approval"
	"planwatchd/internal/rules/attempt"
	"planwatchd/internal/rules/run"
	"planwatchd/internal/view"
)

// checks runs the directive's check and then its plan check, where it has them.
func (r *runner) checks(ctx context.Context, d run.Directive) run.Result {
	result := run.Result{Directive: d}
	job := Job{Node: d.Node.ID, Label: d.Node.Text, Progress: d.Plan.Progress(), IsBaseline: d.Kind == run.Baseline}
	check := func(role approval.Role, command, fence string, timeout time.Duration) attempt.CheckResult {
		if command == "" || result.Status == run.CutOff {
			return attempt.CheckResult{}
		}
		job.Role = role
		job.Command = command
		job.Fence = fence
		exit := r.shell.run(ctx, job, timeout)
		r.shell.endGroups() // what a check leaves running would be there for the next one
		switch {
		case exit.Cancelled:
			result.Status = run.CutOff
			return attempt.CheckResult{}
		case exit.Failure == "":
			return attempt.CheckResult{Ran: true}
		}
		return attempt.CheckResult{Ran: true, Failure: exit.Failure, Output: strings.Join(exit.Tail, "\n")}
	}
	result.VerifyResult = check(approval.Verify, d.Command, d.Node.Verify.Fence, cmp.Or(d.Node.Timeout, r.timeout))
	result.PlanCheckResult = check(approval.PlanCheck, d.PlanCheck, "", r.timeout)
	return result
}

func (r *runner) attempt(ctx context.Context, d run.Directive) run.Result {
	r.warnOfSnapshot(r.exec.UndoLog().Resume(ctx, d.Plan, d.Node))
	terms := r.exec.Run.Approval.Agent
	conversation := Conversation{
		Program: terms.Program, Request: headless.Request{Checks: commandsOf(d)},
		Prompt: d.Prompt, Step: d.Node.ID, Attempt: d.Attempt, Timeout: r.exec.Run.AgentTimeout,
	}
	if terms.MaxCost > 0 {
		conversation.Request.BudgetUSD = terms.MaxCost - d.Spent.USD
	}
	capped, cancel := context.WithDeadline(ctx, r.exec.Run.Deadline())
	defer cancel()
	result := run.Result{Directive: d, Turn: r.shell.converse(capped, r.agentJob(d), conversation)}
	switch {
	case result.Turn.Ending != headless.CutOff:
	case ctx.Err() == nil:
		result.Turn.Ending = headless.OverBudget
	default:
		result.Status = run.CutOff
	}
	if err := r.exec.NoteTurn(ctx, result.Turn); err != nil {
		result.Turn = view.UnsavedTurn(err)
	}
	if ending := result.Turn.Ending; ending != headless.Answered && ending != headless.TimedOut {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), pauseTimeout)
		defer cancel()
		r.noteChanges(ctx, d.Plan, d.Node, nil) // no judging follows, which would do this
	}
	return result
}

func (r *runner) agentJob(d run.Directive) Job {
	return Job{
		Node: d.Node.ID, Label: d.Node.Text, Role: approval.Agent, Command: r.exec.Run.Agent,
		Progress: d.Plan.Progress(), Attempt: d.Attempt, Attempts: d.Attempts, Spent: d.Spent,
	}
}

func commandsOf(d run.Directive) []string {
	return slices.DeleteFunc([]string{d.Command, d.PlanCheck}, func(command string) bool { return command == "" })
}

func (r *runner) judge(ctx context.Context, d run.Directive) run.Result {
	r.warnOfSnapshot(r.exec.UndoLog().Resume(ctx, d.Plan, d.Node))
	result := r.checks(ctx, d)
	if result.Status != run.CutOff {
		result.Weakened = r.noteChanges(ctx, d.Plan, d.Node, commandsOf(d))
	}
	if ctx.Err() != nil {
		result.Status = run.CutOff
	}
	return result
}

func (r *runner) putBack(ctx context.Context, d run.Directive) run.Result {
	return r.restoreFiles(context.WithoutCancel(ctx), d)
}

// sleep waits out a limit. What changes meanwhile is someone else's, and outlives a rollback.
func (r *runner) sleep(ctx context.Context, d run.Directive) run.Result {
	r.warnOfSnapshot(r.exec.UndoLog().Pause(ctx, d.Plan))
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
