package runner

import (
	"cmp"
	"context"
	"errors"
	"time"

	"planwatchd/internal/base/text"
	"planwatchd/internal/project/undo"
	"planwatchd/internal/rules/run"
	"planwatchd/internal/view"
	"planwatchd/internal/work/snapshot"
)

// pauseTimeout bounds the last snapshot of a run, which is taken even after Ctrl-C.
const pauseTimeout = 10 * time.Second

func (r *runner) warnOfSnapshot(err error) {
	if err != nil && !errors.Is(err, context.Canceled) {
		r.shell.say("warning: could not take a snapshot: " + text.Escape(err.Error()))
	}
}

func (r *runner) snapshot(ctx context.Context, d run.Directive) run.Result {
	switch err := r.exec.UndoLog().Begin(ctx, d.Plan, d.Node); {
	case err == nil:
		return run.Result{Directive: d, Status: run.Succeeded}
	case ctx.Err() != nil:
		return run.Result{Directive: d, Status: run.NotBegun}
	default:
		return run.Result{Directive: d, Status: run.NotBegun, Err: err}
	}
}

func (r *runner) snapshotForPerson(ctx context.Context, d run.Directive) run.Result {
	r.warnOfSnapshot(r.exec.UndoLog().BeginForPerson(ctx, d.Plan, d.Node))
	return run.Result{Directive: d, Status: run.Succeeded}
}

// pause notes the work tree as the run leaves it, so that later changes are known to be someone else's.
func (r *runner) pause(ctx context.Context, ending run.Transition, last run.Result) {
	log := r.exec.UndoLog()
	if log == nil {
		return
	}
	defer log.Close()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), pauseTimeout)
	defer cancel()
	defer func() { r.warnOfSnapshot(r.exec.SetOnShift(ctx, false)) }()
	if ending.Cause.PlanIsClosed() {
		return
	}
	if last.Kind == run.Snapshot && last.Status == run.Succeeded || last.Kind == run.Act && last.Status == run.NotBegun {
		r.warnOfSnapshot(log.CancelBegin(last.Plan, last.Node))
	}
	r.warnOfSnapshot(log.Pause(ctx, r.exec.Plan()))
}

// restore goes on after Ctrl-C, since a restore that is half made helps nobody.
func (r *runner) restore(ctx context.Context, d run.Directive) run.Result {
	result := r.restoreFiles(context.WithoutCancel(ctx), d)
	if result.Outcome() == "" && d.Node.Rollback.Declared() {
		r.warnOfSnapshot(r.exec.UndoLog().NoteOnlyRestoreLeft(d.Plan, d.Node))
	}
	return result
}

func (r *runner) restoreFiles(ctx context.Context, d run.Directive) run.Result {
	restoration, err := r.exec.UndoLog().PrepareRestore(ctx, d.Plan, d.Node, r.exec.Run.ID)
	if err != nil {
		return unable(d, err)
	}
	restored, err := restoration.Restore(ctx)
	result := restoreResult(d, restored, err)
	switch result.Status {
	case run.Succeeded:
		r.shell.say(view.Restored(d.Node))
	case run.Contested:
		result.Kept = restoration.Aside + ".before"
	default:
	}
	for _, line := range view.RestoreNotes(restoration.Aside, restored.Displaced, restored.Others) {
		r.shell.say(line)
	}
	return result
}

func restoreResult(d run.Directive, restored snapshot.Restored, err error) run.Result {
	switch {
	case errors.Is(err, undo.ErrNoSnapshot):
		return unable(d, err)
	case err != nil:
		return run.Result{Directive: d, Status: run.Unsuccessful, Failure: err.Error()}
	case len(restored.Commits) > 0:
		return run.Result{Directive: d, Status: run.HeadMoved, Paths: restored.Commits}
	case len(restored.Staged) > 0:
		return run.Result{Directive: d, Status: run.IndexChanged, Paths: restored.Staged}
	case len(restored.Unrestored) > 0:
		var paths []string
		for _, failure := range restored.Unrestored {
			paths = append(paths, failure.Path)
			err = cmp.Or(err, failure.Err)
		}
		return run.Result{Directive: d, Status: run.Unsuccessful, Failure: view.Unrestored(paths, err)}
	case len(restored.Conflicts) > 0:
		return run.Result{Directive: d, Status: run.Contested, Paths: restored.Conflicts}
	}
	return run.Result{Directive: d, Status: run.Succeeded}
}

func (r *runner) compare(ctx context.Context, d run.Directive) run.Result {
	leftovers, err := r.exec.UndoLog().Leftovers(ctx, d.Plan, d.Node)
	switch {
	case ctx.Err() != nil:
		return run.Result{Directive: d, Status: run.NotBegun}
	case err != nil:
		return unable(d, err)
	case len(leftovers) > 0:
		return run.Result{Directive: d, Status: run.Unsuccessful, Paths: leftovers}
	}
	return run.Result{Directive: d, Status: run.Succeeded}
}

// unable is the result of a restore or a comparison that an error kept from beginning.
func unable(d run.Directive, err error) run.Result {
	if errors.Is(err, undo.ErrNoSnapshot) {
		return run.Result{Directive: d, Status: run.LacksSnapshot}
	}
	return run.Result{Directive: d, Status: run.NotBegun, Err: err}
}
