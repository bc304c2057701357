package runner

import (
	"cmp"
	"context"
	"strings"
	"time"

	"planwatchd/internal/agent/headless"
	"planwatchd/internal/base/proc"
	"planwatchd/internal/project/worklog"
	"planwatchd/internal/rules/approval"
	"planwatchd/internal/rules/attempt"
	"planwatchd/internal/rules/run"
	"planwatchd/internal/view"
)

func (r *runner) baseline(ctx context.Context, d run.Directive, work *worklog.Writer) (run.Result, error) {
	r.warnOfSnapshot(r.exec.UndoLog().EndWork(ctx, d.Plan))
	err := work.Fresh(ctx, d.Node.Key)
	if err == nil && d.IsNew {
		err = work.Forget(d.Node.Key)
	}
	if err != nil {
		return run.Result{}, err
	}
	result := r.checks(ctx, d, work)
	hasRun := result.VerifyResult.Ran || result.PlanCheckResult.Ran
	if !d.IsNew || hasRun && work.Tidy(ctx, approval.TaskProse(d.Node)) != nil {
		work.Leave() // the copy is made anew, with any saved work
	}
	return result, nil
}

// checks runs the directive's check and then its plan check in the copy, where it has them.
func (r *runner) checks(ctx context.Context, d run.Directive, work *worklog.Writer) (result run.Result) {
	defer r.shell.enter(work)()
	job := Job{Node: d.Node.ID, Label: d.Node.Text, Progress: d.Plan.Progress(), IsBaseline: d.Kind == run.Baseline}
	check := func(role approval.Role, command, fence string, timeout time.Duration) attempt.CheckResult {
		if command == "" || result.Status == run.CutOff {
			return attempt.CheckResult{}
		}
		job.Role = role
		job.Command = work.Copy().Translate(command)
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

func (r *runner) enterCopy(ctx context.Context, d run.Directive, work *worklog.Writer) (result run.Result, err error) {
	if _, err := work.Resume(ctx, d.Node.Key); err != nil {
		return result, err
	}
	for _, left := range work.LeftBehind() {
		result.Copy.Lacks = append(result.Copy.Lacks, left.Path)
	}
	clashing, err := work.Clashing(d.Node.Key)
	if clashing == nil {
		return result, err
	}
	defer clashing.Close()
	earlier, err := worklog.PatchOf(ctx, r.exec.Run.WorkDir, clashing)
	result.Copy.EarlierPatch = earlier.Text
	return result, err
}

func (r *runner) attempt(ctx context.Context, d run.Directive, work *worklog.Writer) (result run.Result, err error) {
	if err := work.BeginAttempt(d.Node.Key, approval.TaskProse(d.Node)); err != nil {
		result.Turn = view.UnsavedTurn(err)
	} else {
		result = r.converse(ctx, d, work)
	}
	if err := r.exec.NoteTurn(ctx, d.Node.Key, result.Turn); err != nil {
		result.Turn = view.UnsavedTurn(err)
	}
	return result, work.Capture(context.WithoutCancel(ctx))
}

func (r *runner) converse(ctx context.Context, d run.Directive, work *worklog.Writer) run.Result {
	defer r.shell.enter(work)()
	terms := r.exec.Run.Approval.Agent
	conversation := Conversation{
		Program: terms.Program, Request: headless.Request{Checks: commandsOf(d, work)},
		Prompt: work.Copy().Translate(d.Prompt), Step: d.Node.ID, Attempt: d.Attempt, Timeout: r.exec.Run.AgentTimeout,
	}
	conversation.Request.Trust = r.trustOf(terms.Program, work.Copy())
	if terms.MaxCost > 0 {
		conversation.Request.BudgetUSD = terms.MaxCost - d.Spent.USD
	}
	capped, cancel := context.WithDeadline(ctx, r.exec.Run.Deadline())
	defer cancel()
	result := run.Result{Turn: r.shell.converse(capped, r.agentJob(d), conversation)}
	switch {
	case result.Turn.Ending != headless.CutOff:
	case ctx.Err() == nil:
		result.Turn.Ending = headless.OverBudget
	default:
		result.Status = run.CutOff
	}
	return result
}

func (r *runner) agentJob(d run.Directive) Job {
	return Job{
		Node: d.Node.ID, Label: d.Node.Text, Role: approval.Agent, Command: r.exec.Run.Agent,
		Progress: d.Plan.Progress(), Attempt: d.Attempt, Attempts: d.Attempts, Spent: d.Spent,
	}
}

// commandsOf returns the checks of a directive, as they are run in the copy.
func commandsOf(d run.Directive, work *worklog.Writer) (commands []string) {
	for _, command := range []string{d.Command, d.PlanCheck} {
		if command != "" {
			commands = append(commands, work.Copy().Translate(command))
		}
	}
	return commands
}

func (r *runner) judge(ctx context.Context, d run.Directive, work *worklog.Writer) (result run.Result, err error) {
	if d.Command != "" || d.PlanCheck != "" {
		conflicts, err := work.Resume(ctx, d.Node.Key)
		if err != nil || len(conflicts) > 0 {
			return run.Result{Status: run.Contested, Paths: conflicts}, err
		}
		result = r.checks(ctx, d, work)
		if result.Status == run.CutOff {
			return result, nil
		}
		if err := work.SaveChecked(ctx, d.Node.Key, approval.TaskProse(d.Node)); err != nil {
			return result, err
		}
	}
	result.Weakened = r.weakening(d, work)
	return result, nil
}

// rollBackInCopy runs the Rollback command of a step that never landed. Work that no longer fits the checkout is left out.
func (r *runner) rollBackInCopy(ctx context.Context, d run.Directive, work *worklog.Writer) (run.Result, error) {
	if _, err := work.Resume(ctx, d.Node.Key); err != nil {
		return run.Result{}, err
	}
	defer work.Leave()
	defer r.shell.enter(work)()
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
