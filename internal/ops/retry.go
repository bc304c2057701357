package ops

import (
	"bytes"
	"cmp"
	"context"
	"time"

	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/text"
	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
	"planwatchd/internal/project"
	"planwatchd/internal/project/planfiles"
	"planwatchd/internal/rules/ledger"
	"planwatchd/internal/rules/run"
	"planwatchd/internal/view"
)

// Retry reopens a failed or abandoned plan, a blocked step, or an interrupted action or rollback.
func (o *Ops) Retry(ctx context.Context, target Target) (view.Advice, error) {
	return o.reopen(ctx, target, func(t *project.Tx, f *planfiles.File, _ *ledger.Record) (archive string, err error) {
		if live := t.LiveRun(f.Path); live != nil {
			return "", stillRunning(live.ID)
		}
		reopening := engine.Retry(f.Plan)
		before := f.Plan
		hadEffort := t.Ledger.Plans[f.Path].Attempts != nil
		t.AfterCommit(func() {
			cutOff, _ := t.UndoLog(f).NoteRetry(before) // otherwise the next attempt goes back to before the first
			if !cutOff && !reopening.Found && !hadEffort {
				t.Warn("nothing had failed or was cut off, so there was nothing to reopen")
			}
		})
		err = o.wakeRun(ctx, t.Root, f, []*plan.Node{reopening.Action}, func() (err error) {
			archive, err = t.Change(f, reopening.Changes)
			t.Ledger.Plans[f.Path].ResetAttempts(f.Plan)
			return err
		})
		return archive, err
	})
}

// RetryAt reopens the action, step or failed alternative with this id. With "" it is Retry.
func (o *Ops) RetryAt(ctx context.Context, target Target, id string) (view.Advice, error) {
	if id == "" {
		return o.Retry(ctx, target)
	}
	var announcements []string
	advice, err := o.reopen(ctx, target, func(t *project.Tx, f *planfiles.File, _ *ledger.Record) (string, error) {
		if live := t.LiveRun(f.Path); live != nil {
			return "", stillRunning(live.ID)
		}
		change, err := engine.RetryAt(f.Plan, id)
		if err != nil {
			return "", err
		}
		announcements = view.RetryAtLines(id, change, t.AddressOf(f))
		return o.reopenAt(ctx, t, f, change)
	})
	if fault.Is(err, fault.NoPlan) {
		return advice, cmp.Or(o.justArchived(target, id), err)
	}
	advice.Announcements = announcements
	return advice, err
}

// reopen is editPlan for a retry. Its advice names the plan's approved agent, unless a run will go on by itself.
func (o *Ops) reopen(ctx context.Context, target Target, edit planEdit) (view.Advice, error) {
	var agent string
	advice, err := o.editPlan(ctx, target, func(t *project.Tx, f *planfiles.File, record *ledger.Record) (string, error) {
		if o.activeRun(t.Root, f.Path) == nil {
			agent = t.OwnApproval(record).AgentName()
		}
		return edit(t, f, record)
	})
	advice.Agent = agent
	return advice, err
}

func (o *Ops) reopenAt(
	ctx context.Context, t *project.Tx, f *planfiles.File, change engine.RetryAtResult,
) (archive string, err error) {
	if change.Changes.IsEmpty() {
		return "", nil
	}
	before := f.Plan
	t.AfterCommit(func() {
		_, _ = t.UndoLog(f).NoteRetry(before) // otherwise the next attempt goes back to before the first
	})
	err = o.wakeRun(ctx, t.Root, f, change.Repeatable, func() (err error) {
		archive, err = t.Change(f, change.Changes)
		t.Ledger.Plans[f.Path].ResetAttempts(f.Plan)
		return err
	})
	return archive, err
}

// justArchived returns the way back to a node of the plan that the target meant until it was archived, or nil.
func (o *Ops) justArchived(target Target, id string) error {
	p := o.project(target.Root)
	f := p.Archived("", time.Time{})
	if f == nil || !f.Plan.Valid() || f.Plan.Find(id) == nil {
		return nil
	}
	named, _ := namedPath(p, target) // a path out of the root gave another error
	for _, version := range p.Versions(named) {
		if origin, data, err := version.Read(); err == nil && bytes.Equal(data, f.Data) {
			retry := plan.Address(text.ShellWord(origin.Path)).In("`planwatchd retry " + id + "`")
			return fault.New(fault.NoPlan, "the plan %s has been archived", text.Quote(f.Plan.Title, 80)).
				WithHint("`planwatchd restore %s` brings it back, and then %s reopens it; it needs a new approval",
					view.ShortVersion(version.Sum), retry)
		}
	}
	return nil
}

// wakeRun calls write, and then has the plan's resting run, if it has one, look
// again and repeat some actions, which may be nil. That run cannot wake in between.
// One that has just woken has read its record already, so nothing is done then.
func (o *Ops) wakeRun(
	ctx context.Context, root string, f *planfiles.File, actions []*plan.Node, write func() error,
) error {
	active := o.activeRun(root, f.Path)
	if active == nil {
		return write()
	}
	var refusal error
	_, err := o.updateRun(ctx, active.ID, func(r *run.Record) bool {
		if o.store.IsExecuting(r) {
			refusal = stillRunning(r.ID)
			return false
		}
		r.Wake(actions)
		refusal = write()
		return refusal == nil
	})
	if fault.Is(err, fault.Sandboxed) {
		return write() // the plan is reopened all the same, and `enqueue` releases the run
	}
	return cmp.Or(refusal, err)
}

// Abandon gives a plan up, and then cancels its run. The file stays in place.
func (o *Ops) Abandon(ctx context.Context, target Target) (view.Advice, error) {
	var active *run.Record
	advice, err := o.editPlan(ctx, target, func(t *project.Tx, f *planfiles.File, record *ledger.Record) (string, error) {
		if err := view.OnlyForOurs("abandon", f.Path, f.Plan); err != nil {
			return "", err
		}
		changes, err := engine.Abandon(f.Plan)
		if err != nil {
			return "", err
		}
		record.EndApprovalAndOwnership()
		active = o.activeRun(t.Root, f.Path)
		return t.Change(f, changes)
	})
	if fault.Is(err, fault.NoPlan) {
		return o.abandonMissing(ctx, target, err)
	}
	if err == nil && active != nil {
		_, err = o.Cancel(ctx, target.Root, active.ID)
	}
	return advice, err
}

// abandonMissing stops the reports about plans whose files are gone. Their versions stay.
func (o *Ops) abandonMissing(ctx context.Context, target Target, notFound error) (advice view.Advice, err error) {
	_, err = o.project(target.Root).Update(ctx, project.Requested, func(t *project.Tx) error {
		t.NeedsState()
		t.SeeGone()
		named, _ := namedPath(t.Project, target) // a path out of the root gave another error
		for _, m := range t.Missing() {
			if named == "" || m.Path == named {
				advice = view.Advice{Path: t.Abs(m.Path), Title: m.Title, Status: plan.StatusAbandoned}
				advice.Need = engine.Abandoned
				advice.Address = t.FullAddress(m.Path)
				t.Forget(m.Path)
			}
		}
		if advice.Path == "" {
			return notFound
		}
		return nil
	})
	return advice, err
}
