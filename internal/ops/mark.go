package ops

import (
	"context"
	"slices"
	"time"

	"planwatchd/internal/engine"
	"planwatchd/internal/fault"
	"planwatchd/internal/plan"
	"planwatchd/internal/proc"
	recovery "planwatchd/internal/recover"
	"planwatchd/internal/store"
	"planwatchd/internal/view"
	"planwatchd/internal/workspace"
)

// change is the shape of every operation that edits a plan on someone's word.
func (o *Ops) change(ctx context.Context, target Target, decide func(*tx, *workspace.File) (*plan.Plan, error)) (advice Advice, err error) {
	warnings, err := o.transact(ctx, target.Root, explicit, func(t *tx) error {
		f, err := t.load(target)
		if err != nil {
			return err
		}
		if ahead := earlier(t.ledger.Plans[f.Path].Ahead); ahead != nil {
			t.warn("%s", ahead.Text(view.Plain, t.project.Branch()))
		}
		next, err := decide(t, f)
		if err != nil {
			return err
		}
		archived, err := t.commit(f, next)
		advice = advise(t.project, f, archived)
		return err
	})
	advice.Warnings = warnings
	return advice, err
}

// Mark records an outcome with all that it implies. The caller's session becomes the plan's owner.
func (o *Ops) Mark(ctx context.Context, target Target, caller Caller, event engine.Mark) (Advice, error) {
	var announcements []string
	recovered := false // kept across attempts, since the first makes the caller the owner
	advice, err := o.change(ctx, target, func(t *tx, f *workspace.File) (next *plan.Plan, err error) {
		if next, announcements, err = apply(f.Plan, event); err != nil {
			return nil, err
		}
		next = next.Clone()
		record := t.ledger.Plans[f.Path]
		if session := caller.session(t.ledger); session.ID != "" {
			recovered = recovered || !owns(session, record) && o.verdict(target.Root, f, record) == recovery.Stale && countsOnce(record, session)
			own(record, session)
		}
		if recovered {
			t.countRecovery(next)
		}
		return next, nil
	})
	if fault.Is(err, fault.NoPlan) {
		if repeated, ok := o.repeatsLastMark(target.Root, event); ok {
			return repeated, nil
		}
	}
	advice.Announcements = announcements
	return advice, err
}

// repeatsLastMark reports whether an event is already true of a plan that was archived a moment ago.
func (o *Ops) repeatsLastMark(root string, event engine.Mark) (Advice, bool) {
	const moment = 5 * time.Minute
	project := o.Project(root)
	ledger, _ := o.Store.Root(root).Ledger()
	f := project.Archived("", o.Now().Add(-moment))
	if f == nil || !f.Plan.Valid() || f.Plan.Status != plan.StatusCompleted || len(ledger.Plans) > 0 {
		return Advice{}, false
	}
	_, _, err := engine.Apply(f.Plan, event)
	return advise(project, f, f.Path), err == nil
}

// Retry reopens a failed or abandoned plan, a blocked step or an interrupted action.
func (o *Ops) Retry(ctx context.Context, target Target) (Advice, error) {
	return o.change(ctx, target, func(t *tx, f *workspace.File) (*plan.Plan, error) {
		if run := o.liveRun(target.Root, f.Path); run != nil {
			return nil, StillRunning(run.ID)
		}
		var interrupted *plan.Node
		if step := engine.Next(f.Plan); step.Need == engine.Continue {
			interrupted = step.Node
		}
		if err := o.release(ctx, target.Root, f.Path, interrupted); err != nil {
			return nil, err
		}
		scratch := o.Scratch(target.Root, f)
		if interrupted != nil {
			scratch.KeepBaseline(interrupted)
		}
		reopening := engine.Retry(f.Plan)
		next, changed := f.Plan.With(reopening.Changes), reopening.Found
		if cutOff := scratch.ForgetUndo(); !changed && !cutOff {
			t.warn("nothing had failed or was cut off, so there was nothing to reopen")
		}
		return next, nil
	})
}

// release has the plan's waiting run, if it has one, look again, and lets it repeat
// an action, which may be nil. It fails if the run has just woken, and so has read its record.
func (o *Ops) release(ctx context.Context, root, path string, action *plan.Node) error {
	run := o.activeRun(root, path)
	if run == nil {
		return nil
	}
	woken := false
	_, err := o.UpdateRun(ctx, run.ID, func(run *store.Run) bool {
		if woken = run.State == store.Running && proc.Alive(run.Process); woken {
			return false
		}
		run.WaitsAt, run.Finished = "", slices.DeleteFunc(run.Finished, func(id string) bool { return action != nil && id == action.ID })
		return true
	})
	switch {
	case woken:
		return StillRunning(run.ID)
	case fault.Is(err, fault.Sandboxed):
		return nil // the plan is reopened all the same, and `enqueue` releases the run
	}
	return err
}

// StillRunning is the error for an operation that must not overlap a run.
func StillRunning(id int) error {
	return fault.New(fault.Busy, "run %d is still running in this project", id).WithHint("`planwatchd wait` waits for it, and `planwatchd cancel` stops it")
}

// Abandon gives a plan up, and cancels its run. The file stays in place.
func (o *Ops) Abandon(ctx context.Context, target Target) (Advice, error) {
	f, err := o.open(target)
	if fault.Is(err, fault.NoPlan) {
		return o.abandonMissing(ctx, target, err)
	}
	if err != nil {
		return Advice{}, err
	}
	if run := o.activeRun(target.Root, f.Path); run != nil && f.Plan.Valid() {
		if _, err := o.Cancel(ctx, target.Root, run.ID); err != nil {
			return Advice{}, err
		}
	}
	return o.change(ctx, target, func(t *tx, f *workspace.File) (*plan.Plan, error) {
		if f.Plan.Status == plan.StatusCompleted {
			return nil, fault.New(fault.Conflict, "the plan is already completed").WithHint("`planwatchd archive` moves it to the history")
		}
		record := t.ledger.Plans[f.Path]
		record.Grant, record.Owner = nil, nil
		next := f.Plan.Clone()
		next.Status = plan.StatusAbandoned
		return next, nil
	})
}

// abandonMissing stops the reports about plans whose files are gone. Their versions stay.
func (o *Ops) abandonMissing(ctx context.Context, target Target, notFound error) (advice Advice, err error) {
	_, err = o.transact(ctx, target.Root, explicit, func(t *tx) error {
		t.survey(nil)
		path, _ := t.project.Rel(target.Plan)
		for _, m := range t.missing() {
			if target.Plan == "" || m.Path == path {
				advice = Advice{Path: t.project.Abs(m.Path), Title: m.Title, Status: plan.StatusAbandoned}
				advice.Need = engine.Abandoned
				t.forget(m.Path)
			}
		}
		if advice.Path == "" {
			return notFound
		}
		return t.mustKeep()
	})
	return advice, err
}
