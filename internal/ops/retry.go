package ops

import (
	"cmp"
	"context"

	"planwatchd/internal/engine"
	"planwatchd/internal/fault"
	"planwatchd/internal/ledger"
	"planwatchd/internal/plan"
	"planwatchd/internal/proc"
	"planwatchd/internal/project"
	"planwatchd/internal/run"
	"planwatchd/internal/view"
	"planwatchd/internal/workspace"
)

// Retry reopens a failed or abandoned plan, a blocked step, or an interrupted action or rollback.
func (o *Ops) Retry(ctx context.Context, target Target) (view.Advice, error) {
	return o.editPlan(ctx, target, ledger.Caller{}, func(t *project.Tx, f *workspace.File, _ *ledger.Record) (archive string, err error) {
		if live := t.LiveRun(f.Path); live != nil {
			return "", stillRunning(live.ID)
		}
		reopening := engine.Retry(f.Plan)
		before := f.Plan
		t.AfterCommit(func() {
			log := t.WorkLog(f)
			_ = log.NoteRolledBack(before) // otherwise the next attempt goes back to before the first
			if cutOff := log.Retry(before, reopening.Action); !cutOff && !reopening.Found {
				t.Warn("nothing had failed or was cut off, so there was nothing to reopen")
			}
		})
		err = o.releaseRun(ctx, t.Root, f, reopening.Action, func() (err error) {
			archive, err = t.Change(f, reopening.Changes)
			return err
		})
		return archive, err
	})
}

// releaseRun calls write, and then has the plan's resting run, if it has one, look
// again and repeat an action, which may be nil. That run cannot wake in between.
// One that has just woken has read its record already, so nothing is done then.
func (o *Ops) releaseRun(
	ctx context.Context, root string, f *workspace.File, action *plan.Node, write func() error,
) error {
	active := o.activeRun(root, f.Path)
	if active == nil {
		return write()
	}
	var refusal error
	_, err := o.updateRun(ctx, active.ID, func(r *run.Record) bool {
		if r.State == run.Running && proc.Alive(r.Process) {
			refusal = stillRunning(r.ID)
			return false
		}
		r.Release(f.Plan, action)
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
	advice, err := o.editPlan(ctx, target, ledger.Caller{}, func(t *project.Tx, f *workspace.File, record *ledger.Record) (string, error) {
		changes, err := engine.Abandon(f.Plan)
		if err != nil {
			return "", err
		}
		record.Release()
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
