package runs

import (
	"context"

	"planwatchd/internal/app"
	"planwatchd/internal/plan"
	"planwatchd/internal/project"
	"planwatchd/internal/project/planfiles"
	"planwatchd/internal/project/worklog"
	"planwatchd/internal/rules/run"
)

// workLogOf returns the work log of a run's plan, wherever its file is by now.
func workLogOf(deps *app.Deps, r *run.Record) worklog.Log {
	return worklog.Open(deps.Store.Root(r.Root).Plan(r.PlanKey).WorkLogDir())
}

// PrepareWork makes the run's worktree if it needs one, and finishes the landing, or saves the work, that an earlier
// process of the plan left under way. It comes before the first Advance.
func (x *Execution) PrepareWork(ctx context.Context) error {
	if err := x.deps.Store.Root(x.Run.Root).Plan(x.Run.PlanKey).NoteOpen(); err != nil {
		return err
	}
	if err := x.Worktree().Open(ctx); err != nil {
		return err
	}
	return workLogOf(x.deps, x.Run).Settle(context.WithoutCancel(ctx))
}

// Worktree returns that of the run's branch.
func (x *Execution) Worktree() project.Worktree { return x.project.WorktreeOf(x.Run.PlanKey) }

// WorkLog returns the writer of the plan's work log. It needs an Advance before it.
func (x *Execution) WorkLog(ctx context.Context) (*worklog.Writer, error) {
	if x.work != nil {
		return x.work, nil
	}
	site, err := x.project.SiteOf(x.file, planfiles.WorkDir(x.Run.WorkDir))
	if err == nil {
		err = x.project.StateOf(x.file).SyncOutline() // the log names nodes by their keys
	}
	if err != nil {
		return nil, err
	}
	work, err := workLogOf(x.deps, x.Run).Writer(ctx, site)
	if err == nil {
		x.work = work
	}
	return x.work, err
}

// readWork says where the work of each action is.
func (x *Execution) readWork(f *planfiles.File) (_ map[plan.NodeKey]run.Work, err error) {
	if x.work != nil {
		return x.work.Work(f.Plan), nil
	}
	if x.workAtStart == nil {
		x.workAtStart, err = workLogOf(x.deps, x.Run).Work(f.Plan)
	}
	return x.workAtStart, err
}

// FinishMove is project.Tx.FinishMove, for a run that has completed its plan.
func (x *Execution) FinishMove(ctx context.Context) (path string, err error) {
	if x.work == nil || x.Run.Branch != "" || !x.file.Plan.Format.MarkersOnly {
		return "", nil
	}
	changed := x.work.Changed()
	_, err = x.project.Update(context.WithoutCancel(ctx), project.Requested, func(tx *project.Tx) (err error) {
		path, err = tx.FinishMove(x.file, changed)
		return err
	})
	return path, err
}
