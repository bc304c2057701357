package plans

import (
	"context"

	"planwatchd/internal/app"
	"planwatchd/internal/app/runs"
	"planwatchd/internal/plan"
	"planwatchd/internal/project"
	"planwatchd/internal/project/planfiles"
	recovery "planwatchd/internal/recover"
	"planwatchd/internal/rules/ledger"
	"planwatchd/internal/view"
)

// planEdit is the part of an operation that changes one valid plan. It returns what Tx.Change does.
type planEdit func(*project.Tx, *planfiles.File, *ledger.Record) (archive string, err error)

// editPlan is the shape of every operation that changes a plan on someone's word.
func editPlan(ctx context.Context, deps *app.Deps, target app.Target, edit planEdit) (advice view.Advice, err error) {
	runs.ReapDead(ctx, deps, target.Root)
	overlaid := "" // the plan's path, if our state holds a part of it
	var key plan.Key
	warnings, err := deps.Project(target.Root).Update(ctx, project.Requested, func(tx *project.Tx) error {
		f, record, err := tx.Read.LoadToChange(target.Plan)
		if err != nil {
			return err
		}
		if target.Plan == "" && tx.Read.PopPlanSwitch(record) {
			return view.SwitchedError(f.Path, f.Plan.Title)
		}
		if record.Ahead != nil {
			tx.Warn("%s", recovery.EarlierOf(record.Ahead).Text(view.Plain, tx.Files.Git().Branch()))
		}
		if f.Plan.Format.MarkersOnly {
			overlaid = f.Path
		}
		key = f.Plan.Key
		archive, err := edit(tx, f, record)
		if err == nil {
			advice = advise(tx.Project, f, archive)
			tx.Read.TellNext(f, tx.Read.Session())
			tx.Read.NoteTurn()
		}
		return err
	})
	if err == nil && overlaid != "" {
		if r := runs.Active(deps, target.Root, overlaid); r != nil {
			runs.Refresh(ctx, deps, r) // a change that only our state holds gives the daemon no file event
		}
	}
	advice.Warnings = append(warnings, advice.Warnings...)
	if err == nil {
		tidy(ctx, deps, target.Root, key, &advice)
	}
	return advice, err
}

// tidy has a plan's branch and copy follow a change to the plan, and adds the outcome to the advice.
func tidy(ctx context.Context, deps *app.Deps, root string, key plan.Key, advice *view.Advice) {
	said := runs.Tidy(ctx, deps, root, key)
	advice.BranchNotes = append(advice.BranchNotes, said.Lines...)
	advice.Warnings = append(advice.Warnings, said.Warnings...)
	advice.BranchIsTold = advice.BranchIsTold || said.IsClosed
	if advice.Branch != "" {
		advice.Worktree = deps.Project(root).WorktreeOf(key).Path()
	}
}
