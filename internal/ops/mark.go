package ops

import (
	"context"
	"time"

	"planwatchd/internal/engine"
	"planwatchd/internal/fault"
	"planwatchd/internal/ledger"
	"planwatchd/internal/plan"
	"planwatchd/internal/project"
	recovery "planwatchd/internal/recover"
	"planwatchd/internal/view"
	"planwatchd/internal/workspace"
)

// planEdit is the part of an operation that changes one valid plan. It returns what Tx.Change does.
type planEdit func(*project.Tx, *workspace.File, *ledger.Record) (archive string, err error)

// editPlan is the shape of every operation that changes a plan on someone's word.
func (o *Ops) editPlan(ctx context.Context, target Target, edit planEdit) (advice view.Advice, err error) {
	warnings, err := o.project(target.Root).Update(ctx, project.Requested, func(t *project.Tx) error {
		f, record, err := t.Load(target.Plan)
		if err != nil {
			return err
		}
		if record.Ahead != nil {
			t.Warn("%s", recovery.EarlierOf(record.Ahead).Text(view.Plain, t.Git().Branch()))
		}
		archive, err := edit(t, f, record)
		if err == nil {
			advice = advise(t.Project, f, archive)
		}
		return err
	})
	advice.Warnings = warnings
	return advice, err
}

// Mark records an outcome with all that it implies. The caller's session becomes the plan's owner.
func (o *Ops) Mark(ctx context.Context, target Target, caller ledger.Caller, mark engine.Mark) (view.Advice, error) {
	var announced []engine.Announcement
	advice, err := o.editPlan(ctx, target, func(t *project.Tx, f *workspace.File, record *ledger.Record) (string, error) {
		changes, announcements, err := engine.Apply(f.Plan, mark)
		if err != nil {
			return "", err
		}
		announced = announcements
		stale := t.Verdict(f, record) == recovery.Stale
		if record.NoteMark(t.Ledger.SessionOf(caller), stale) {
			changes = changes.Then(engine.CountRecovery(f.Plan.With(changes), t.Now))
		}
		return t.Change(f, changes)
	})
	if fault.Is(err, fault.NoPlan) {
		if repeated, ok := o.repeatLastMark(target, mark); ok {
			return repeated, nil
		}
	}
	advice.Announcements = view.Announcements(announced)
	return advice, err
}

// repeatLastMark answers a mark that is already true of the plan that it means, which was archived a moment ago.
func (o *Ops) repeatLastMark(target Target, mark engine.Mark) (view.Advice, bool) {
	const moment = 5 * time.Minute
	p := o.project(target.Root)
	f := p.Archived("", o.Now().Add(-moment))
	if f == nil || !f.Plan.Valid() || f.Plan.Status != plan.StatusCompleted || len(p.StoredLedger().Plans) > 0 {
		return view.Advice{}, false
	}
	if named, err := namedPath(p, target); err != nil || named != "" && !p.WasAt(f, named) {
		return view.Advice{}, false
	}
	_, _, err := engine.Apply(f.Plan, mark)
	return advise(p, f, f.Path), err == nil
}
