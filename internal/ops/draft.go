package ops

import (
	"context"

	"planwatchd/internal/base/text"
	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
	"planwatchd/internal/project"
	"planwatchd/internal/shell/script"
)

// CheckNewPlan changes nothing, and fails where NewPlan would refuse. It returns the title as the plan would have it.
func (o *Ops) CheckNewPlan(ctx context.Context, target Target, title string, name plan.FormatName) (string, error) {
	title = text.Line(title, longestTitle)
	_, err := o.project(target.Root).Update(ctx, project.Requested, func(t *project.Tx) error {
		path, doc, err := placeNewPlan(t, target, title, name)
		if err != nil || !t.Exists(path) {
			return err
		}
		_, _, err = loadIfOver(t, path, engine.Settle)
		return offerSparePath(t, err, path, doc.Plan.Format, title)
	})
	return title, err
}

func warnOfVacuousChecks(t *project.Tx, p *plan.Plan) {
	var found plan.Diagnostics
	script.WarnOfVacuousChecks(p, &found)
	for _, d := range found {
		t.Warn("line %d: %s; %s", d.Line, d.Message, d.Hint)
	}
}
