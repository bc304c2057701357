package plans

import (
	"context"
	"slices"

	"planwatchd/internal/app"
	"planwatchd/internal/app/runs"
	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/hint"
	"planwatchd/internal/base/text"
	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
	"planwatchd/internal/project"
	"planwatchd/internal/project/planfiles"
	"planwatchd/internal/view"
)

// Verify runs again the approved checks of the finished actions at or under the ids, or with
// none of all. It stores what it sees, and changes no status.
func Verify(
	ctx context.Context, deps *app.Deps, target app.Target, ids []string, checker Checker,
) (view.Verification, error) {
	runs.ReapDead(ctx, deps, target.Root)
	result := view.Verification{Passed: true, Checks: []view.CheckResult{}}
	var checks []*dueCheck
	_, err := deps.Project(target.Root).Read(ctx, func(tx *project.ReadTx) error {
		f, _, err := tx.Load(target.Plan)
		if err != nil {
			return err
		}
		result.Path = tx.Files.Abs(f.Path)
		checks, err = checksToRepeat(deps, tx, f, ids)
		return err
	})
	if err != nil {
		return result, err
	}
	if len(checks) > 0 { // a plan that is over has had its worktree made again
		defer runs.Sweep(ctx, deps, target.Root)
	}
	for _, check := range checks {
		outcome, err := repeatCheck(ctx, deps, check, checker)
		if err != nil {
			return result, err
		}
		passed := outcome.Failure == ""
		result.Passed = result.Passed && passed
		result.Checks = append(result.Checks, view.CheckResult{
			ID: check.Action.ID, Text: check.Action.Text, Verify: check.Command,
			Passed: passed, Failure: outcome.Failure, Output: outcome.Output, NoTests: outcome.NoTests,
		})
	}
	return result, nil
}

func checksToRepeat(
	deps *app.Deps, tx *project.ReadTx, f *planfiles.File, ids []string,
) (checks []*dueCheck, err error) {
	if f.Plan.Format.MarkersOnly {
		return nil, view.NotApplicableError("verify", f.Path, f.Plan.Format)
	}
	if live := tx.Project.LiveRun(f.Path); live != nil {
		return nil, runs.StillRunningError(live.ID)
	}
	for n := range engine.Settled(f.Plan).Actions {
		if n.State == plan.Success && !engine.IsDiscarded(n) {
			checks = append(checks, checkOf(deps, tx, f, f.Plan.Nodes[n.Index]))
		}
	}
	checks = slices.DeleteFunc(checks, func(check *dueCheck) bool { return check == nil })
	if len(ids) == 0 {
		return checks, nil
	}
	return checksUnder(checks, f.Plan, ids)
}

// checksUnder returns the checks that the ids stand for. Each id must stand for one at least.
func checksUnder(all []*dueCheck, p *plan.Plan, ids []string) ([]*dueCheck, error) {
	wanted := map[*dueCheck]bool{}
	for _, id := range ids {
		named := p.Find(id)
		found := false
		for _, check := range all {
			if named != nil && check.Action.IsWithin(named) {
				found = true
				wanted[check] = true
			}
		}
		if !found {
			return nil, fault.New(fault.NotFound, "%s is no finished action with a Verify: command", text.Quote(id, 40)).
				WithHint("%s shows the ids; an open action is checked when it is marked done", hint.Status)
		}
	}
	return slices.DeleteFunc(all, func(check *dueCheck) bool { return !wanted[check] }), nil
}

// repeatCheck runs one check, if it is still approved, and stores how it went.
func repeatCheck(
	ctx context.Context, deps *app.Deps, check *dueCheck, checker Checker,
) (outcome CheckOutcome, err error) {
	withAction := func(work func(*project.Tx, *planfiles.File, *plan.Node) error) error {
		_, err := deps.Project(check.target.Root).Update(ctx, project.Requested, func(tx *project.Tx) error {
			tx.NeedsState()
			f, _, err := tx.Read.Load(check.target.Plan)
			if err != nil {
				return err
			}
			n, err := check.actionIn(f.Plan)
			if err != nil {
				return err
			}
			return work(tx, f, n)
		})
		return err
	}
	err = withAction(func(tx *project.Tx, f *planfiles.File, n *plan.Node) error {
		if checkOf(deps, tx.Read, f, n) == nil {
			return runs.NotApprovedError(f.Path, true)
		}
		return nil
	})
	if err != nil {
		return outcome, err
	}
	outcome, err = check.run(ctx, deps, checker)
	if err != nil {
		return outcome, err
	}
	if outcome.Cancelled {
		return outcome, fault.New(fault.Failed, "the check of %s was cancelled", check.Action.ID)
	}
	return outcome, withAction(func(tx *project.Tx, f *planfiles.File, n *plan.Node) error {
		tx.NoteCheck(f, n, outcome.known(), outcome.Failure, outcome.Took)
		return nil
	})
}
