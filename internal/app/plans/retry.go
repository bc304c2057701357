package plans

import (
	"bytes"
	"cmp"
	"context"
	"time"

	"planwatchd/internal/app"
	"planwatchd/internal/app/runs"
	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/hint"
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
func Retry(ctx context.Context, deps *app.Deps, target app.Target) (view.Advice, error) {
	retry := func(tx *project.Tx, f *planfiles.File, _ *ledger.Record) (archive string, err error) {
		if live := tx.Project.LiveRun(f.Path); live != nil {
			return "", runs.StillRunningError(live.ID)
		}
		reopening := engine.Retry(f.Plan)
		before := f.Plan
		hadAttempts := tx.Ledger.Plans[f.Path].Attempts != nil
		tx.Read.AfterCommit(func() {
			_ = tx.Project.WorkLog(f).NoteRetry(before)          // otherwise `diff` still shows what was rolled back
			cutOff, _ := tx.Project.UndoLog(f).NoteRetry(before) // otherwise the next attempt goes back to before the first
			if !cutOff && !reopening.Found && !hadAttempts {
				tx.Warn("nothing had failed or was cut off, so there was nothing to reopen")
			}
		})
		err = runs.Wake(ctx, deps, tx.Files.Root, f, []*plan.Node{reopening.Action}, func() (err error) {
			archive, err = tx.Change(f, reopening.Changes)
			tx.Ledger.Plans[f.Path].ResetAttempts(f.Plan)
			return err
		})
		return archive, err
	}
	return reopen(ctx, deps, target, retry)
}

// RetryAt reopens the action, step or failed alternative with this id. With "" it is Retry.
func RetryAt(ctx context.Context, deps *app.Deps, target app.Target, id string) (view.Advice, error) {
	if id == "" {
		return Retry(ctx, deps, target)
	}
	var announcements []string
	advice, err := reopen(ctx, deps, target, func(tx *project.Tx, f *planfiles.File, _ *ledger.Record) (string, error) {
		if live := tx.Project.LiveRun(f.Path); live != nil {
			return "", runs.StillRunningError(live.ID)
		}
		change, err := engine.RetryAt(f.Plan, id)
		if err != nil {
			return "", err
		}
		announcements = view.RetryAtLines(id, change, tx.Project.AddressOf(f))
		return reopenAt(ctx, deps, tx, f, change)
	})
	if fault.Is(err, fault.NoPlan) {
		return advice, cmp.Or(justArchived(deps, target, id), err)
	}
	advice.Announcements = announcements
	return advice, err
}

// reopen is editPlan for a retry. Its advice names the plan's approved agent, unless a run will go on by itself.
func reopen(ctx context.Context, deps *app.Deps, target app.Target, edit planEdit) (view.Advice, error) {
	var agent string
	withAgent := func(tx *project.Tx, f *planfiles.File, record *ledger.Record) (string, error) {
		if runs.Active(deps, tx.Files.Root, f.Path) == nil {
			agent = tx.Project.OwnApproval(record).AgentName()
		}
		return edit(tx, f, record)
	}
	advice, err := editPlan(ctx, deps, target, withAgent)
	advice.Agent = agent
	return advice, err
}

func reopenAt(
	ctx context.Context, deps *app.Deps, tx *project.Tx, f *planfiles.File, change engine.RetryAtResult,
) (archive string, err error) {
	if change.Changes.IsEmpty() {
		return "", nil
	}
	before := f.Plan
	tx.Read.AfterCommit(func() {
		_ = tx.Project.WorkLog(f).NoteRetry(before)    // otherwise `diff` still shows what was rolled back
		_, _ = tx.Project.UndoLog(f).NoteRetry(before) // otherwise the next attempt goes back to before the first
	})
	err = runs.Wake(ctx, deps, tx.Files.Root, f, change.Repeatable, func() (err error) {
		archive, err = tx.Change(f, change.Changes)
		tx.Ledger.Plans[f.Path].ResetAttempts(f.Plan)
		return err
	})
	return archive, err
}

// justArchived returns the way back to a node of the plan that the target meant until it was archived, or nil.
func justArchived(deps *app.Deps, target app.Target, id string) error {
	p := deps.Project(target.Root)
	f := p.Files.Archived("", time.Time{})
	if f == nil || !f.Plan.Valid() || f.Plan.Find(id) == nil {
		return nil
	}
	named, _ := namedPath(p, target) // a path out of the root gave another error
	for _, version := range p.Versions(named) {
		if origin, data, err := version.Read(); err == nil && bytes.Equal(data, f.Data) {
			retry := hint.Command{Name: hint.Retry, Args: []string{id}, Plan: hint.Address(origin.Path)}
			return fault.New(fault.NoPlan, "the plan %s has been archived", text.Quote(f.Plan.Title, 80)).
				WithHint("%s brings it back, and then %s reopens it; it needs a new approval",
					hint.Restore.With(view.ShortVersion(version.Sum)), retry)
		}
	}
	return nil
}

// Abandon gives a plan up, and then cancels its run. The file stays in place.
func Abandon(ctx context.Context, deps *app.Deps, target app.Target) (view.Advice, error) {
	var active *run.Record
	abandon := func(tx *project.Tx, f *planfiles.File, record *ledger.Record) (string, error) {
		if f.Plan.Format.MarkersOnly {
			return "", view.NotApplicableError("abandon", f.Path, f.Plan.Format)
		}
		changes, err := engine.Abandon(f.Plan)
		if err != nil {
			return "", err
		}
		record.EndApprovalAndOwnership()
		active = runs.Active(deps, tx.Files.Root, f.Path)
		return tx.Change(f, changes)
	}
	advice, err := editPlan(ctx, deps, target, abandon)
	if fault.Is(err, fault.NoPlan) {
		return abandonMissing(ctx, deps, target, err)
	}
	if err == nil && active != nil {
		_, err = runs.Cancel(ctx, deps, target.Root, active.ID)
		if active.State == run.Running { // editPlan has left the tidying to it
			tidy(ctx, deps, target.Root, active.PlanKey, &advice)
		}
	}
	return advice, err
}

// abandonMissing stops the reports about plans whose files are gone. Their versions stay.
func abandonMissing(
	ctx context.Context, deps *app.Deps, target app.Target, notFound error,
) (advice view.Advice, err error) {
	_, err = deps.Project(target.Root).Update(ctx, project.Requested, func(tx *project.Tx) error {
		tx.NeedsState()
		tx.Read.SeeGone()
		named, _ := namedPath(tx.Project, target) // a path out of the root gave another error
		for _, m := range tx.Read.Missing() {
			if named == "" || m.Path == named {
				advice = view.Advice{Path: tx.Files.Abs(m.Path), Title: m.Title, Status: plan.StatusAbandoned}
				advice.Need = engine.Abandoned
				advice.Address = tx.Project.FullAddress(m.Path)
				tx.Read.Forget(m.Path)
			}
		}
		if advice.Path == "" {
			return notFound
		}
		return nil
	})
	return advice, err
}
