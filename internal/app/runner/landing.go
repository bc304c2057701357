package runner

import (
	"context"
	"errors"

	"planwatchd/internal/base/text"
	"planwatchd/internal/project/worklog"
	"planwatchd/internal/rules/run"
	"planwatchd/internal/view"
)

func (r *runner) land(ctx context.Context, d run.Directive, work *worklog.Writer) (result run.Result, err error) {
	r.warnOfSnapshot(r.exec.UndoLog().EndWork(ctx, d.Plan)) // or a command beside it would seem to have made these changes
	result.Unchecked = true
	if work.Landed(d.LandingID) == nil {
		result.Unchecked, err = work.IsStale(ctx, d.Node.Key)
		if err != nil || result.Unchecked && d.OnlyIfFresh {
			work.Leave()
			r.shell.say(view.Rechecking(d.Node))
			return run.Result{Status: run.Stale}, err
		}
		switch conflicts, err := work.Land(ctx, d.Node.Key, d.LandingID); {
		case errors.Is(err, worklog.ErrNoWork):
			return run.Result{Status: run.LacksSnapshot}, nil
		case err != nil || len(conflicts) > 0:
			return run.Result{Status: run.Contested, Paths: conflicts}, err
		}
	}
	r.exec.SavePatch(ctx, d.Plan, d.Node)
	landed := work.Landed(d.LandingID)
	result.Paths = landed.Deleted
	result.Kept = landed.Kept
	return result, nil
}

// takeOut goes on after Ctrl-C, as a restore does.
func (r *runner) takeOut(ctx context.Context, d run.Directive, work *worklog.Writer) (run.Result, error) {
	ctx = context.WithoutCancel(ctx)
	r.warnOfSnapshot(r.exec.UndoLog().Pause(ctx, d.Plan))
	taken, err := work.TakeOut(ctx, d.Node.Key, d.Node.OnlyToUndo())
	if err != nil || len(taken.Conflicts) > 0 {
		return run.Result{Status: run.Contested, Paths: taken.Conflicts}, err
	}
	if taken.Any {
		for _, line := range view.TakenOut(d.Node, taken.Reinstalled) {
			r.shell.say(line)
		}
	}
	if r.exec.UndoLog().CanRestore(d.Plan, d.Node) { // some of its work was done in the checkout
		return r.restoreFiles(ctx, d), nil
	}
	return run.Result{}, nil
}

func (r *runner) commit(ctx context.Context, d run.Directive, work *worklog.Writer) (run.Result, error) {
	ctx = context.WithoutCancel(ctx)
	r.warnOfSnapshot(r.exec.UndoLog().EndWork(ctx, d.Plan)) // or the action would seem to have moved HEAD
	hash, err := work.Commit(ctx, d, r.exec.Run.Branch)
	if hash != "" {
		r.shell.say(view.Committed(d.Node, r.exec.Run.Branch, hash))
	}
	return run.Result{}, err
}

func (r *runner) warnOfWorkLog(id string, err error) {
	if err != nil && !errors.Is(err, context.Canceled) {
		r.shell.say("warning: could not record what " + id + " changes: " + text.Escape(err.Error()))
	}
}

func (r *runner) finishMove(ctx context.Context, ending run.Transition) {
	if ending.Cause != run.PlanCompleted {
		return
	}
	switch path, err := r.exec.FinishMove(ctx); {
	case err != nil:
		r.shell.say("warning: the list is complete, but could not be moved to its archive: " + text.Escape(err.Error()))
	case path != "":
		r.shell.say("The list is now " + text.Escape(path) + ", where its own step has put it.")
	}
}
