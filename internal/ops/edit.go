package ops

import (
	"context"

	"planwatchd/internal/project"
	"planwatchd/internal/project/planfiles"
	recovery "planwatchd/internal/recover"
	"planwatchd/internal/rules/ledger"
	"planwatchd/internal/view"
)

// planEdit is the part of an operation that changes one valid plan. It returns what Tx.Change does.
type planEdit func(*project.Tx, *planfiles.File, *ledger.Record) (archive string, err error)

// editPlan is the shape of every operation that changes a plan on someone's word.
func (o *Ops) editPlan(ctx context.Context, target Target, edit planEdit) (advice view.Advice, err error) {
	foreign := "" // the plan's path, if it is another tool's
	warnings, err := o.project(target.Root).Update(ctx, project.Requested, func(t *project.Tx) error {
		f, record, err := t.LoadToChange(target.Plan)
		if err != nil {
			return err
		}
		if target.Plan == "" && t.PopPlanSwitch(record) {
			return view.SwitchedError(f.Path, f.Plan.Title)
		}
		if record.Ahead != nil {
			t.Warn("%s", recovery.EarlierOf(record.Ahead).Text(view.Plain, t.Git().Branch()))
		}
		if f.Plan.Format.Foreign {
			foreign = f.Path
		}
		archive, err := edit(t, f, record)
		if err == nil {
			advice = advise(t.Project, f, archive)
			t.TellNext(f, t.Session())
			t.NoteTurn()
		}
		return err
	})
	if err == nil && foreign != "" {
		if r := o.activeRun(target.Root, foreign); r != nil {
			o.Refresh(ctx, r) // a change that only our state holds gives the daemon no file event
		}
	}
	advice.Warnings = append(warnings, advice.Warnings...)
	return advice, err
}
