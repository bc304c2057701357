package runs

import (
	"context"
	"time"

	"planwatchd/internal/app"
	"planwatchd/internal/base/proc"
	"planwatchd/internal/base/safefile"
	"planwatchd/internal/engine"
	"planwatchd/internal/project/planfiles"
	"planwatchd/internal/rules/run"
)

// IsExecuting reports whether a run has a living process, in whichever pid namespace.
func IsExecuting(deps *app.Deps, r *run.Record) bool { return deps.Store.IsExecuting(r) }

// LockAsDaemon shows other pid namespaces that this process, which holds queued runs' environments, lives.
func LockAsDaemon(ctx context.Context, deps *app.Deps) (*safefile.Lock, error) {
	return deps.Store.LockAsDaemon(ctx, proc.Self())
}

// refreshed returns a run brought up to date with what has happened around it. It saves nothing.
func refreshed(deps *app.Deps, r *run.Record) *run.Record {
	if r.State != run.Running || deps.Store.IsExecuting(r) {
		refreshIdle(deps, r)
		return r
	}
	// It may have ended in good order since its record was read.
	if fresh, err := deps.Store.Run(r.ID); err == nil && !fresh.Updated.Equal(r.Updated) {
		return refreshed(deps, fresh)
	}
	apply(r, run.Transition{Cause: run.ProcessDied})
	r.Summary = summarizeDead(deps, r)
	return r
}

// refreshIdle brings a run that has no process up to date, and reports whether that changed it.
func refreshIdle(deps *app.Deps, r *run.Record) bool {
	if !r.AwaitsItsPlan() {
		return false
	}
	s := run.IdleInput{DaemonAlive: deps.Store.HasDaemon(r)}
	if f, isOwn := planOf(deps, r); isOwn {
		s.Plan = deps.Project(r.Root).WithLandedIfFailed(f)
		s.HasPendingCheck = f.Plan.Valid() && r.HasPendingCheck(f.Plan, deps.Project(r.Root).Evidence(f))
	} else {
		s.Missing = missingPlan(deps, r, f != nil)
	}
	transition, due := r.DueTransition(s)
	if !due || !apply(r, transition) {
		return false
	}
	if r.Summary != nil && !r.Active() && s.Plan != nil { // the plan has moved on without the run
		r.Summary = summarizeStored(deps, r, deps.Now())
	}
	return true
}

// Refresh brings a stored run that is idle up to date, and saves it if that changes it.
func Refresh(ctx context.Context, deps *app.Deps, r *run.Record) *run.Record {
	if trial := *r; r.IsIdle() && refreshIdle(deps, &trial) { // most refreshes change nothing, and need no lock
		refresh := func(stored *run.Record) bool { return refreshIdle(deps, stored) }
		if saved, err := updateRun(ctx, deps, r.ID, refresh); err == nil {
			return saved
		}
	}
	return r
}

// planOf reads the file of a run's plan, which may be gone. isOwn is false if it holds a different plan.
func planOf(deps *app.Deps, r *run.Record) (f *planfiles.File, isOwn bool) {
	p := deps.Project(r.Root)
	f, err := p.Files.Open(r.Plan, nil)
	if err != nil {
		return nil, false
	}
	p.Identify(f)
	return f, !f.Plan.Valid() || f.Plan.Key == r.PlanKey
}

// missingPlan finds out what has become of a run's plan that is not in its file.
func missingPlan(deps *app.Deps, r *run.Record, replaced bool) run.MissingPlan {
	p := deps.Project(r.Root)
	if archived := p.ArchiveOf(r.PlanKey, r.Created); archived != nil {
		return run.MissingPlan{Archive: archived.Path, Status: engine.SettledStatus(archived.Plan)}
	}
	record := p.StoredLedger().Plans[r.Plan]
	lasting := record == nil || !p.Files.Exists(".") ||
		!record.GoneAt.IsZero() && deps.Now().Sub(record.GoneAt) > deps.Config.Settle
	return run.MissingPlan{Replaced: replaced, Lasting: lasting}
}

// Reap ends what a dead run left running, and only then records it as interrupted.
// It returns any other run as it is stored.
func Reap(ctx context.Context, deps *app.Deps, id int) (*run.Record, error) {
	return reap(ctx, deps, id, false)
}

// ReapDead reaps the dead runs of a root, so that a command does not act on a landing that was cut off.
// It is called outside any transaction.
func ReapDead(ctx context.Context, deps *app.Deps, root string) {
	for _, r := range OfRoot(deps, root) {
		if r.State == run.Running {
			_, _ = Reap(ctx, deps, r.ID) // the next run tries again, and says why not
		}
	}
}

func reap(ctx context.Context, deps *app.Deps, id int, hasRunLock bool) (*run.Record, error) {
	isDead := func(r *run.Record) bool { return r.State == run.Running && !deps.Store.IsExecuting(r) }
	r, err := deps.Store.Run(id)
	if err != nil || !isDead(r) {
		return r, err
	}
	for _, leader := range deps.Store.Groups(id) {
		proc.EndGroup(leader, Grace)
	}
	if !hasRunLock {
		turn, _ := deps.Store.Root(r.Root).LockReaping(ctx) // without it, another reaper passes for a new run
		defer turn.Unlock()
		r, err = deps.Store.Run(id)
		if err != nil || !isDead(r) {
			return r, err
		}
		lock, err := deps.Store.RunLockOf(r).Take(ctx)
		defer lock.Unlock()
		hasRunLock = err == nil // otherwise a new run has the work folder, and has done this
	}
	if hasRunLock {
		countKilledTurns(ctx, deps, r)
		closeUndoLog(ctx, deps, r)
	}
	return updateRun(ctx, deps, id, func(r *run.Record) bool {
		if !isDead(r) || !apply(r, run.Transition{Cause: run.ProcessDied}) {
			return false
		}
		keepSummary(deps, r, summarizeDead(deps, r))
		return true
	})
}

// closeUndoLog notes the work tree as a dead run has left it.
func closeUndoLog(ctx context.Context, deps *app.Deps, r *run.Record) {
	_ = workLogOf(deps, r).Settle(ctx) // if this fails, the next run does it, and says why not
	f, isOwn := planOf(deps, r)
	if !isOwn || !f.Plan.Valid() {
		return
	}
	_ = deps.Project(r.Root).UndoLog(f).PauseDead(ctx, f.Plan) // if this fails, the next run takes the snapshot
}

// NeverStarted records that a queued run's process failed before it took the run.
func NeverStarted(ctx context.Context, deps *app.Deps, id int, why string) error {
	_, err := saveTransition(ctx, deps, id, run.Transition{Cause: run.NeverStarted, Detail: why})
	return err
}

// PopNotice reports whether the desktop is to hear of a run, and stores that it
// has. watchedSince is when the daemon learned of the run's root, or zero.
func PopNotice(ctx context.Context, deps *app.Deps, r *run.Record, watchedSince time.Time) bool {
	noted := *r
	if !noted.NoteNotice(watchedSince) {
		return false
	}
	_, err := updateRun(ctx, deps, r.ID, func(stored *run.Record) bool {
		stored.Notified = noted.Notified
		return true
	})
	return err == nil
}
