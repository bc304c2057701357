package workspace

import (
	"slices"

	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
)

// Link checks the depends-on of the files against the other plans and the history.
func (w Workspace) Link(files, others []*File) {
	var known map[string]*plan.Plan
	readHistory := false
	add := func(from []*File) {
		for _, f := range from {
			have := known[f.Plan.ID]
			supersedes := have != nil && have.Status != plan.StatusCompleted && f.Plan.Status == plan.StatusCompleted
			if have == nil || readHistory && supersedes {
				known[f.Plan.ID] = f.Plan
			}
		}
	}
	lookup := func(id string) *plan.Plan {
		if known == nil {
			known = map[string]*plan.Plan{}
			add(others)
		}
		if known[id] == nil && !readHistory {
			readHistory = true
			add(slices.DeleteFunc(w.History(), func(f *File) bool { return known[f.Plan.ID] != nil }))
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
