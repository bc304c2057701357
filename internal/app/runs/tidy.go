package runs

import (
	"context"
	"errors"
	"slices"
	"time"

	"planwatchd/internal/app"
	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
	"planwatchd/internal/project"
	"planwatchd/internal/project/planfiles"
	"planwatchd/internal/project/store"
	"planwatchd/internal/project/worklog"
	"planwatchd/internal/rules/approval"
	"planwatchd/internal/rules/run"
	"planwatchd/internal/view"
)

// planWork is what one plan has beside its file: its work log, its copy and its worktree.
type planWork struct {
	deps     *app.Deps
	project  *project.Project
	key      plan.Key
	state    store.Plan
	log      worklog.Log
	worktree project.Worktree
}

func workOf(deps *app.Deps, p *project.Project, key plan.Key) planWork {
	state := deps.Store.Root(p.Files.Root).Plan(key)
	return planWork{deps, p, key, state, worklog.Open(state.WorkLogDir()), p.WorktreeOf(key)}
}

// allWork returns the work of each plan of a root that has any.
func allWork(deps *app.Deps, root string) (all []planWork) {
	p := deps.Project(root)
	state := deps.Store.Root(root)
	for _, key := range state.PlanKeys() {
		if state.Plan(key).HasWork() {
			all = append(all, workOf(deps, p, key))
		}
	}
	return all
}

// find returns the plan, from the history if need be, or nil if it is invalid or gone.
func (w planWork) find() (f *planfiles.File, isOver bool) {
	path := w.project.StoredLedger().PathOf(w.key)
	if path == "" {
		f = w.project.ArchiveOf(w.key, time.Time{})
	} else {
		f, _ = w.project.Files.Open(path, nil) // it may be in the middle of a save
	}
	if f != nil {
		w.project.Identify(f)
	}
	if f == nil || !f.Plan.Valid() || f.Plan.Key != w.key {
		return nil, path == ""
	}
	// A failed plan may have rollbacks left, and a finished one open boxes.
	isAtEnd := slices.Contains([]engine.Need{engine.Completed, engine.Failed, engine.Abandoned}, engine.Next(f.Plan).Need)
	return f, path == "" || f.Plan.Status.Over() && isAtEnd
}

// hasRun reports whether a run is executing the plan, or will go on with it unasked. It reaps one that has died.
func (w planWork) hasRun(ctx context.Context) bool {
	for _, stored := range OfRoot(w.deps, w.project.Files.Root) {
		if stored.PlanKey != w.key || !stored.Active() {
			continue
		}
		r, err := Reap(ctx, w.deps, stored.ID)
		if err != nil {
			return true
		}
		refreshIdle(w.deps, r)
		if r.Active() && r.State != run.Held {
			return true
		}
	}
	return false
}

// free removes the copy of a plan that is over, and its worktree unless that holds work. It needs the run lock.
func (w planWork) free(ctx context.Context) (run.Worktree, error) {
	var err error
	if w.worktree.Branch == "" || w.worktree.Path() != "" {
		err = w.log.RemoveCopy(ctx)
	} else {
		err = w.log.DiscardCopy()
	}
	return w.worktree.Close(ctx), errors.Join(err, w.state.NoteOver(w.deps.Now()))
}

// tidy frees what the run's plan no longer needs, and says how that leaves its worktree, if it has one.
func (x *Execution) tidy(ctx context.Context) *run.Worktree {
	w := workOf(x.deps, x.project, x.Run.PlanKey)
	if !w.state.HasWork() {
		return nil
	}
	left := run.Worktree{Path: w.worktree.Path()}
	if f, isOver := w.find(); isOver {
		// Someone else may have ended the plan, and left its last commit to this run.
		_, _ = w.commitDue(ctx, f, true) // after a failure the worktree stays, and its files are named
		left, _ = w.free(ctx)            // Sweep tries again
	}
	if !w.worktree.IsMade() {
		return nil
	}
	return &left
}

// Tidied is what Tidy has to say.
type Tidied struct {
	Lines, Warnings []string
	// IsClosed says that the plan is over, and the lines tell where its work is.
	IsClosed bool
}

// All returns both kinds, for a result that has only warnings.
func (t Tidied) All() []string { return slices.Concat(t.Lines, t.Warnings) }

// Tidy does for a plan that someone has changed what its run would have done. It commits the finished work on
// the plan's branch, frees the copy and the worktree if the plan is over, and else makes a missing worktree again.
func Tidy(ctx context.Context, deps *app.Deps, root string, key plan.Key) (said Tidied) {
	if key == "" || !deps.Store.Root(root).Plan(key).HasWork() {
		return said
	}
	w := workOf(deps, deps.Project(root), key)
	if _, isOver := w.find(); !isOver && !w.worktree.IsMade() {
		_ = w.state.NoteOpen() // Sweep looks at the plan before it deletes anything
		return said
	}
	if w.hasRun(ctx) {
		return said
	}
	unlock, err := w.worktree.RunLock().TakeToTidy(ctx)
	if err == nil {
		defer unlock()
		said, err = w.tidy(context.WithoutCancel(ctx))
	}
	if err != nil && w.worktree.IsMade() { // a copy that stays only takes room, until Sweep
		said.Warnings = []string{view.BranchTrouble(w.worktree.Branch, w.worktree.Path(), project.ErrorWithHint(err))}
	}
	return said
}

func (w planWork) tidy(ctx context.Context) (said Tidied, err error) {
	f, isOver := w.find()
	if !isOver && w.worktree.IsMade() {
		if err := errors.Join(w.state.NoteOpen(), w.worktree.Open(ctx)); err != nil {
			return said, err
		}
	}
	hasWorktree := w.worktree.Path() != ""
	said.Lines, err = w.commitDue(ctx, f, isOver)
	if !isOver || err != nil {
		return said, err
	}
	left, err := w.free(ctx)
	if hasWorktree {
		said.Lines = append(said.Lines, view.WorktreeLines(w.worktree.Branch, left)...)
		said.IsClosed = true
	}
	return said, err
}

// commitDue commits what the plan's finished actions have changed. If the next action is a person's,
// it has the work log note what they change from now on. It does nothing without a worktree, or if f is nil.
func (w planWork) commitDue(ctx context.Context, f *planfiles.File, isOver bool) (lines []string, err error) {
	if f == nil || w.worktree.Path() == "" {
		return nil, nil
	}
	site, err := w.project.SiteOf(f, planfiles.WorkDir(w.worktree.WorkDir))
	if err != nil {
		return nil, err
	}
	work, err := w.log.Writer(ctx, site)
	if err != nil {
		return nil, err
	}
	for d := range run.DueCommits(f.Plan, work.Work(f.Plan), w.project.Evidence(f)) {
		hash, err := work.Commit(ctx, d, w.worktree.Branch)
		if err != nil {
			return lines, err
		}
		if hash != "" {
			lines = append(lines, view.Committed(d.Node, w.worktree.Branch, hash))
		}
	}
	if isOver {
		return lines, nil
	}
	approved, _ := w.project.ApprovalIn(w.project.StoredLedger(), f)
	switch next := engine.Next(f.Plan); next.Need {
	case engine.RollBack:
		err = work.BeginCommand(ctx, next.Rollbacks[0].Key, true)
	case engine.Act, engine.Continue:
		_, isCommand := approved.Command(next.Node, approval.Run)
		if next.Need == engine.Continue || !isCommand && approved.Agent == nil {
			err = work.BeginCommand(ctx, next.Node.Key, false)
		}
	default:
	}
	return lines, err
}

// OpenWorktree makes a plan's worktree again if it is gone, so that a check can run there.
func OpenWorktree(ctx context.Context, deps *app.Deps, root string, key plan.Key) error {
	w := workOf(deps, deps.Project(root), key)
	if !w.worktree.IsMade() || w.worktree.Path() != "" {
		return nil
	}
	unlock, err := w.worktree.RunLock().TakeToTidy(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	return errors.Join(w.state.NoteOpen(), w.worktree.Open(ctx))
}
