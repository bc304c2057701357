package ops

import (
	"context"
	"time"

	"planwatchd/internal/base/proc"
	"planwatchd/internal/base/safefile"
	"planwatchd/internal/engine"
	"planwatchd/internal/project/planfiles"
	"planwatchd/internal/rules/run"
)

// IsExecuting reports whether a run has a living process, in whichever pid namespace.
func (o *Ops) IsExecuting(r *run.Record) bool { return o.store.IsExecuting(r) }

// LockAsDaemon shows other pid namespaces that this process, which holds queued runs' environments, lives.
func (o *Ops) LockAsDaemon(ctx context.Context) (*safefile.Lock, error) {
	return o.store.LockAsDaemon(ctx, proc.Self())
}

// refreshed returns a run brought up to date with what has happened around it. It saves nothing.
func (o *Ops) refreshed(r *run.Record) *run.Record {
	if r.State != run.Running || o.store.IsExecuting(r) {
		o.refreshIdle(r)
		return r
	}
	// It may have ended in good order since its record was read.
	if fresh, err := o.store.Run(r.ID); err == nil && !fresh.Updated.Equal(r.Updated) {
		return o.refreshed(fresh)
	}
	apply(r, run.Transition{Cause: run.ProcessDied})
	r.Summary = o.summarizeDead(r)
	return r
}

// refreshIdle brings a run that has no process up to date, and reports whether that changed it.
func (o *Ops) refreshIdle(r *run.Record) bool {
	if !r.AwaitsItsPlan() {
		return false
	}
	s := run.IdleInput{DaemonAlive: o.store.HasDaemon(r)}
	if f, isOwn := o.planOf(r); isOwn {
		s.Plan = f.Plan
		s.HasPendingCheck = f.Plan.Valid() && o.project(r.Root).RunWithPendingCheck(f) != nil
	} else {
		s.Missing = o.missingPlan(r, f != nil)
	}
	transition, due := r.DueTransition(s)
	if !due || !apply(r, transition) {
		return false
	}
	if r.Summary != nil && !r.Active() && s.Plan != nil { // the plan has moved on without the run
		r.Summary = o.summarizeStored(r, o.Now())
	}
	return true
}

// Refresh brings a stored run that is resting up to date, and saves it if that changes it.
func (o *Ops) Refresh(ctx context.Context, r *run.Record) *run.Record {
	if trial := *r; r.IsIdle() && o.refreshIdle(&trial) { // most reviews change nothing, and need no lock
		if saved, err := o.updateRun(ctx, r.ID, o.refreshIdle); err == nil {
			return saved
		}
	}
	return r
}

// planOf reads the file of a run's plan, which may be gone. isOwn is false if it holds a different plan.
func (o *Ops) planOf(r *run.Record) (f *planfiles.File, isOwn bool) {
	p := o.project(r.Root)
	f, err := p.Open(r.Plan, nil)
	if err != nil {
		return nil, false
	}
	p.Identify(f)
	return f, !f.Plan.Valid() || f.Plan.Key == r.PlanKey
}

// missingPlan finds out what has become of a run's plan that is not in its file.
func (o *Ops) missingPlan(r *run.Record, replaced bool) run.MissingPlan {
	p := o.project(r.Root)
	if archived := p.ArchiveOf(r.PlanKey, r.Created); archived != nil {
		return run.MissingPlan{Archive: archived.Path, Status: engine.SettledStatus(archived.Plan)}
	}
	record := p.StoredLedger().Plans[r.Plan]
	lasting := record == nil || !p.Exists(".") || !record.GoneAt.IsZero() && o.Now().Sub(record.GoneAt) > o.Config.Settle
	return run.MissingPlan{Replaced: replaced, Lasting: lasting}
}

// Reap ends what a dead run left running, and only then records it as interrupted.
// It returns any other run as it is stored.
func (o *Ops) Reap(ctx context.Context, id int) (*run.Record, error) { return o.reap(ctx, id, false) }

func (o *Ops) reap(ctx context.Context, id int, hasRunLock bool) (*run.Record, error) {
	isDead := func(r *run.Record) bool {
		if hasRunLock { // so no run has it
			return r.State == run.Running && !proc.Alive(r.Process)
		}
		return r.State == run.Running && !o.store.IsExecuting(r)
	}
	r, err := o.store.Run(id)
	if err != nil || !isDead(r) {
		return r, err
	}
	for _, leader := range o.store.Groups(id) {
		proc.EndGroup(leader, Grace)
	}
	if !hasRunLock {
		lock, err := o.store.Root(r.Root).LockRun(ctx)
		defer lock.Unlock()
		hasRunLock = err == nil // otherwise a new run has the root, and has done this
	}
	if hasRunLock {
		o.closeUndoLog(ctx, r)
	}
	return o.updateRun(ctx, id, func(r *run.Record) bool {
		if !isDead(r) || !apply(r, run.Transition{Cause: run.ProcessDied}) {
			return false
		}
		o.keepSummary(r, o.summarizeDead(r))
		return true
	})
}

// closeUndoLog notes the work tree as a dead run has left it.
func (o *Ops) closeUndoLog(ctx context.Context, r *run.Record) {
	f, isOwn := o.planOf(r)
	if !isOwn || !f.Plan.Valid() {
		return
	}
	_ = o.project(r.Root).UndoLog(f).PauseDead(ctx, f.Plan) // otherwise the next run does, and is sure of less
}

// NeverStarted records that a queued run's process failed before it took the run.
func (o *Ops) NeverStarted(ctx context.Context, id int, why string) error {
	_, err := o.saveTransition(ctx, id, run.Transition{Cause: run.NeverStarted, Detail: why})
	return err
}

// PopNotice reports whether the desktop is to hear of a run, and stores that it
// has. watchedSince is when the daemon learned of the run's root, or zero.
func (o *Ops) PopNotice(ctx context.Context, r *run.Record, watchedSince time.Time) bool {
	noted := *r
	if !noted.NoteNotice(watchedSince) {
		return false
	}
	_, err := o.updateRun(ctx, r.ID, func(stored *run.Record) bool {
		stored.Notified = noted.Notified
		return true
	})
	return err == nil
}
