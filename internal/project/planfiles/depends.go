package planfiles

import (
	"slices"

	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
)

// Link checks the depends-on of the files against the other plans and the history.
func (w Workspace) Link(files, others []*File) {
	var known map[string]*plan.Plan
	history := w.Catalog()
	lookup := func(id string) *plan.Plan {
		if known == nil {
			known = map[string]*plan.Plan{}
			for _, f := range slices.Backward(others) { // the first with an id counts
				known[f.Plan.ID] = f.Plan
			}
		}
		if _, asked := known[id]; !asked {
			known[id] = nil
			if f := history.dependency(id); f != nil {
				known[id] = f.Plan
			}
		}
		return known[id]
	}
	linked := make([]plan.Plan, len(files))
	for i, f := range files {
		linked[i] = *f.Plan
		if len(f.Plan.StepList.DependsOn) > 0 {
			linked[i].StepList.Unmet, linked[i].Diagnostics = engine.Dependencies(f.Plan, lookup)
		}
	}
	for i, f := range files {
		*f.Plan = linked[i]
	}
}
