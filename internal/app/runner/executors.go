package runner

import (
	"cmp"
	"context"

	"planwatchd/internal/engine"
	"planwatchd/internal/rules/approval"
	"planwatchd/internal/rules/run"
	"planwatchd/internal/view"
)

// executor carries out one kind of directive, and reports what happened. What that means is for run.Decide to say.
type executor func(context.Context, run.Directive) run.Result

func (r *runner) executor(d run.Directive) executor {
	if d.InCopy {
		return r.withWork(r.rollBackInCopy)
	}
	return map[run.Kind]executor{
		run.Snapshot:          r.snapshot,
		run.Act:               r.recorded(r.act),
		run.Verify:            r.recorded(r.verify),
		run.VerifyInterrupted: r.recorded(r.verifyInterrupted),
		run.VerifyClaim:       r.recorded(r.verifyClaim),
		run.SnapshotForPerson: r.snapshotForPerson,
		run.RollBack:          r.recorded(r.rollBack),
		run.Restore:           r.recorded(r.restore),
		run.Compare:           r.compare,
		run.Trial:             r.withWork(r.trial),
		run.Replan:            r.withWork(r.replan),
		run.Review:            r.withWork(r.review),
		run.FinalChecks:       r.withWork(r.finalChecks),
		run.Baseline:          r.withWork(r.baseline),
		run.EnterCopy:         r.withWork(r.enterCopy),
		run.Attempt:           r.withWork(r.attempt),
		run.Judge:             r.withWork(r.judge),
		run.Land:              r.withWork(r.land),
		run.TakeOut:           r.withWork(r.takeOut),
		run.Commit:            r.withWork(r.commit),
		run.Collect:           r.lanes.collect,
		run.EndLane:           r.lanes.end,
		run.GiveUp:            func(_ context.Context, d run.Directive) run.Result { return run.Result{Directive: d} },
		run.Sleep:             r.sleep,
	}[d.Kind]
}

func jobOf(d run.Directive, role approval.Role) Job {
	fence := approval.CommandOf(d.Node, role).Fence
	return Job{Node: d.Node.ID, Label: d.Node.Text, Role: role, Command: d.Command, Fence: fence}
}

// prepare gets ready for a directive whose start is still to be written. It runs no command.
func (r *runner) prepare(ctx context.Context, d run.Directive) {
	if d.Kind == run.RollBack || d.Kind == run.Restore {
		r.warnOfSnapshot(r.exec.UndoLog().EndPersonsWork(ctx, d.Plan))
	}
	if d.Kind == run.Act {
		r.shell.prepare(jobOf(d, approval.Run))
	} else {
		r.shell.dismissPrepared()
	}
}

// command runs the directive's approved command.
func (r *runner) command(ctx context.Context, d run.Directive, role approval.Role) run.Result {
	job := jobOf(d, role)
	job.Progress = d.Plan.Progress()
	r.checks.dropFailures(func(checkKey) bool { return true })
	exit := r.shell.run(ctx, job, cmp.Or(d.Node.Timeout, r.timeout))
	switch {
	case exit.Cancelled:
		return run.Result{Directive: d, Status: run.CutOff}
	case exit.Failure != "":
		return run.Result{Directive: d, Status: run.Unsuccessful, Failure: exit.Failure}
	}
	return run.Result{Directive: d, Status: run.Succeeded, NoTests: exit.Signs.NoTests}
}

func (r *runner) act(ctx context.Context, d run.Directive) run.Result {
	if !engine.MayBeRolledBack(d.Node) {
		r.warnOfSnapshot(r.exec.UndoLog().Pause(ctx, d.Plan))
	}
	if ctx.Err() != nil {
		return run.Result{Directive: d, Status: run.NotBegun}
	}
	if d.Attempt > 1 {
		r.shell.say(view.Retrying(d))
	}
	return r.command(ctx, d, approval.Run)
}

func (r *runner) verify(ctx context.Context, d run.Directive) run.Result {
	return r.command(ctx, d, approval.Verify)
}

func (r *runner) verifyInterrupted(ctx context.Context, d run.Directive) run.Result {
	if engine.MayBeRolledBack(d.Node) {
		r.warnOfSnapshot(r.exec.UndoLog().Resume(ctx, d.Plan, d.Node))
	}
	return r.verify(ctx, d)
}

func (r *runner) verifyClaim(ctx context.Context, d run.Directive) run.Result {
	result := r.verifyInterrupted(ctx, d)
	if result.Status == run.Unsuccessful && d.IsProse && engine.MayBeRolledBack(d.Node) {
		r.warnOfSnapshot(r.exec.UndoLog().ResumeForPerson(ctx, d.Plan, d.Node))
	}
	return result
}

func (r *runner) rollBack(ctx context.Context, d run.Directive) run.Result {
	// The command may be what frees a full disk, so it runs without the snapshot if it must.
	r.warnOfSnapshot(r.exec.UndoLog().Resume(ctx, d.Plan, d.Node))
	if ctx.Err() != nil {
		return run.Result{Directive: d, Status: run.NotBegun}
	}
	return r.command(ctx, d, approval.Rollback)
}
