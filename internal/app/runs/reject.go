package runs

import (
	"context"
	"errors"

	"planwatchd/internal/app"
	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/safefile"
	"planwatchd/internal/plan"
	"planwatchd/internal/project/planfiles"
	"planwatchd/internal/project/store"
	"planwatchd/internal/rules/run"
	"planwatchd/internal/view"
)

// LockWork keeps runs out of a plan's work folder, or says which one is there.
func LockWork(ctx context.Context, deps *app.Deps, root string, key plan.Key) (unlock func(), err error) {
	worktree := deps.Project(root).WorktreeOf(key)
	for _, r := range OfRoot(deps, root) {
		sharesFolder := r.PlanKey == key || r.Branch == "" && worktree.Branch == ""
		if sharesFolder && deps.Store.IsExecuting(r) {
			return nil, StillRunningError(r.ID)
		}
	}
	unlock, err = worktree.RunLock().TakeToTidy(ctx)
	switch {
	case errors.Is(err, safefile.ErrLocked):
		return nil, fault.New(fault.Busy, "a run has just started in this project").
			WithHint("`planwatchd wait` waits for it, and `planwatchd cancel` stops it")
	case err != nil:
		return nil, store.Unwritable(err)
	}
	return unlock, nil
}

// TakeOut reverses the work of a rejected action of the plan in f and, on a branch, commits that. It needs LockWork.
// A task comes as its lead, with the task's id.
func TakeOut(ctx context.Context, deps *app.Deps, root string, f *planfiles.File, n *plan.Node) (view.Removal, error) {
	w := workOf(deps, deps.Project(root), f.Plan.Key)
	removal := view.Removal{Branch: w.worktree.Branch}
	if !w.log.Exists() {
		return removal, nil
	}
	if err := errors.Join(w.state.NoteOpen(), w.worktree.Open(ctx)); err != nil {
		return removal, err
	}
	site, err := w.project.SiteOf(f, w.project.WorkDirOf(f))
	if err != nil {
		return removal, err
	}
	work, err := w.log.Writer(ctx, site)
	if err != nil {
		return removal, err
	}
	keys := []plan.NodeKey{n.Key}
	for _, step := range f.Plan.Named(n, n.ID) {
		keys = append(keys, step.Key)
	}
	taken, err := work.Reject(ctx, keys)
	removal.Conflicts = taken.Conflicts
	removal.Reinstalled = taken.Reinstalled
	removal.IsTakenOut = err == nil && taken.Any && len(taken.Conflicts) == 0
	if removal.IsTakenOut && removal.Branch != "" {
		removal.Commit, err = work.Commit(ctx, run.Directive{Kind: run.Commit, Node: n}, removal.Branch)
	}
	return removal, err
}
