package runner

import (
	"cmp"
	"context"
	"errors"

	"planwatchd/internal/approval"
	"planwatchd/internal/engine"
	"planwatchd/internal/run"
	"planwatchd/internal/text"
	"planwatchd/internal/view"
	"planwatchd/internal/worklog"
)

// executor carries out one kind of directive, and reports what happened. What that means is for run.Decide to say.
type executor func(context.Context, run.Directive) run.Result

func (r *runner) executor(kind run.Kind) executor {
	return map[run.Kind]executor{
		run.Act:               r.act,
		run.Verify:            r.verify,
		run.VerifyInterrupted: r.verify,
		run.HandOver:          r.handOver,
		run.RollBack:          r.rollBack,
		run.Restore:           r.restore,
		run.Compare:           r.compare,
	}[kind]
}

// command runs the directive's approved command.
func (r *runner) command(ctx context.Context, d run.Directive, role approval.Role) run.Result {
	job := Job{Node: d.Node.ID, Label: d.Node.Text, Role: role, Command: d.Command, Progress: d.Plan.Progress()}
	job.Fence = approval.CommandOf(d.Node, role).Fence
	exit := r.shell.run(ctx, job, cmp.Or(d.Node.Timeout, r.timeout))
	switch {
	case exit.Cancelled:
		return run.Result{Directive: d, Status: run.CutOff}
	case exit.Failure != "":
		return run.Result{Directive: d, Status: run.Unsuccessful, Failure: exit.Failure}
	}
	return run.Result{Directive: d, Status: run.Succeeded}
}

func (r *runner) act(ctx context.Context, d run.Directive) run.Result {
	if engine.MayBeRolledBack(d.Node) {
		r.Snapshots().ForgetRollback()
		if err := r.Snapshots().Prepare(ctx, d.Node, false); err != nil && ctx.Err() == nil {
			return run.Result{Directive: d, Status: run.NotBegun, Err: err}
		}
	}
	if ctx.Err() != nil {
		return run.Result{Directive: d, Status: run.NotBegun}
	}
	return r.command(ctx, d, approval.Run)
}

func (r *runner) verify(ctx context.Context, d run.Directive) run.Result {
	return r.command(ctx, d, approval.Verify)
}

func (r *runner) handOver(ctx context.Context, d run.Directive) run.Result {
	if err := r.Snapshots().Prepare(ctx, d.Node, true); err != nil {
		r.shell.say("warning: could not note the workspace before " + d.Node.ID + ": " + text.Escape(err.Error()))
	}
	return run.Result{Directive: d, Status: run.Succeeded}
}

func (r *runner) rollBack(ctx context.Context, d run.Directive) run.Result {
	if err := r.Snapshots().BeginRollback(d.Node); err != nil {
		return run.Result{Directive: d, Status: run.NotBegun, Err: err}
	}
	return r.command(ctx, d, approval.Rollback)
}

func (r *runner) restore(_ context.Context, d run.Directive) run.Result {
	if !r.Snapshots().CanRestore(d.Node) {
		return run.Result{Directive: d, Status: run.LacksSnapshot}
	}
	aside, err := r.Snapshots().Restore(d.Node, r.Run.ID)
	if err != nil {
		return run.Result{Directive: d, Status: run.Unsuccessful, Failure: err.Error()}
	}
	r.shell.say("↩ Restored " + view.PathList(d.Node.Restore))
	if aside != "" {
		r.shell.say("  What was there is kept in " + text.Escape(aside))
	}
	return run.Result{Directive: d, Status: run.Succeeded}
}

func (r *runner) compare(ctx context.Context, d run.Directive) run.Result {
	changed, err := r.Snapshots().Changes(ctx, d.Node)
	switch {
	case errors.Is(err, worklog.ErrNoSnapshot):
		return run.Result{Directive: d, Status: run.LacksSnapshot}
	case err != nil:
		return run.Result{Directive: d, Status: run.NotBegun, Err: err}
	case len(changed) > 0:
		return run.Result{Directive: d, Status: run.Unsuccessful, Paths: changed}
	}
	return run.Result{Directive: d, Status: run.Succeeded}
}

// closeRollback drops the notes on a rollback whose outcome is now in the plan.
func (r *runner) closeRollback(recorded run.Result) {
	outcome := recorded.Outcome()
	if outcome == engine.RolledBack || outcome == engine.RollbackFailed {
		r.Snapshots().ForgetRollback()
	}
	if outcome == engine.RolledBack && recorded.Kind != run.Compare {
		r.Snapshots().Drop(recorded.Node)
	}
}
