package runs

import (
	"context"
	"errors"

	"planwatchd/internal/app"
	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/hint"
	"planwatchd/internal/base/proc"
	"planwatchd/internal/base/safefile"
	"planwatchd/internal/plan"
	"planwatchd/internal/project"
	"planwatchd/internal/project/store"
	"planwatchd/internal/rules/run"
	"planwatchd/internal/view"
)

// StartForeground records a run of an approved plan in this process.
func StartForeground(ctx context.Context, deps *app.Deps, target Submission, searchPath string) (*Execution, error) {
	p := deps.Project(target.Root)
	var key plan.Key
	if f, err := p.Find(target.Plan); err == nil { // submit reports the error
		p.Identify(f)
		key = f.Plan.Key
	}
	return start(ctx, deps, target.Root, p.WorktreeOf(key).RunLock(),
		func() (*run.Record, error) { return submit(ctx, deps, target, searchPath, true) })
}

// StartQueued takes a run from the daemon's queue. It returns nil if the run is no longer queued.
func StartQueued(ctx context.Context, deps *app.Deps, id int) (*Execution, error) {
	queued, err := deps.Store.Run(id)
	if err != nil {
		return nil, err
	}
	return start(ctx, deps, queued.Root, deps.Store.RunLockOf(queued), func() (*run.Record, error) {
		return saveTransition(ctx, deps, id, run.Transition{Cause: run.Started, Process: proc.Self()})
	})
}

func start(
	ctx context.Context, deps *app.Deps, root string, folder store.RunLock, take func() (*run.Record, error),
) (*Execution, error) {
	ReapDead(ctx, deps, root) // this waits for another reaper, who has the run lock meanwhile
	lock, err := folder.Take(ctx)
	switch {
	case errors.Is(err, safefile.ErrLocked):
		return nil, StillRunningError(folder.LastRun())
	case err != nil:
		return nil, store.Unwritable(err)
	}
	life, err := deps.Store.LockAsRun(ctx, proc.Self(), folder)
	unlock := func() {
		life.Unlock()
		lock.Unlock()
	}
	if err != nil {
		unlock()
		return nil, store.Unwritable(err)
	}
	var r *run.Record
	err = reapFolder(ctx, deps, root, folder)
	if err == nil {
		r, err = take()
	}
	if err != nil || r.State != run.Running || r.Process != proc.Self() {
		unlock()
		return nil, err
	}
	x := &Execution{Progress: run.NewProgress(r), Run: r, deps: deps, project: deps.Project(root), unlock: unlock}
	if !folder.IsFor(r) {
		err := fault.New(fault.Conflict, "the plan was given a branch just as this run began").
			WithHint("%s goes on", hint.Run)
		_, _ = saveTransition(ctx, deps, r.ID, x.Progress.BrokenBy(err)) // otherwise it is found dead
		unlock()
		return nil, err
	}
	return x, nil
}

func reapFolder(ctx context.Context, deps *app.Deps, root string, folder store.RunLock) error {
	for _, r := range OfRoot(deps, root) {
		if r.State != run.Running || !folder.IsFor(r) {
			continue
		}
		if _, err := reap(ctx, deps, r.ID, true); err != nil {
			return err
		}
	}
	return nil
}

// Begin tells others which run has the work folder. It comes before anything is executed.
func (x *Execution) Begin() (err error) {
	x.project.Output = proc.OutputFiles()
	if err := x.deps.Store.RunLockOf(x.Run).SetLastRun(x.Run.ID); err != nil {
		return err
	}
	x.groups, err = x.deps.Store.OpenGroupNote(x.Run.ID)
	return err
}

// End keeps the version at which the run leaves its plan, records the ending, and frees the work folder.
func (x *Execution) End(ctx context.Context, ending run.Transition) (view.Run, error) {
	defer x.unlock()
	defer x.groups.Close()
	x.keepLastVersion(context.WithoutCancel(ctx))
	summary := x.summarize()
	r, err := saveEnding(ctx, x.deps, x.Run.ID, ending, summary, x.tidy(context.WithoutCancel(ctx)))
	if store.IsFull(err) { // as when the agent has filled it from its copy
		err = store.Unwritable(err)
	}
	if err != nil {
		return view.Run{}, err
	}
	return show(x.deps, r), nil
}

// keepLastVersion saves what the run last wrote. If that fails, the next to read the plan does.
func (x *Execution) keepLastVersion(ctx context.Context) {
	_, _ = x.project.Update(ctx, project.Unattended, func(tx *project.Tx) error {
		if record := tx.Ledger.Plans[x.Run.Plan]; record == nil || !record.HasUnsavedWrites {
			return nil
		}
		switch f, err := tx.Files.Open(x.Run.Plan, x.file); {
		case err != nil:
			tx.Read.SeeGone()
		case f == x.file:
			tx.KeepVersion(f)
		default:
			tx.Read.See(f)
		}
		return nil
	})
}
