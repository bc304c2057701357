package engine

import (
	"slices"
	"strings"

	"planwatchd/internal/base/text"
	"planwatchd/internal/plan"
)

// Lookup finds a plan by its id, in the project or its history. It returns nil for an unknown one.
type Lookup func(id string) *plan.Plan

// Dependencies returns the plans that p still waits for, and p's diagnostics
// with those about depends-on added.
func Dependencies(p *plan.Plan, lookup Lookup) (unmet []string, ds plan.Diagnostics) {
	ds = slices.Clone(p.Diagnostics)
	for _, id := range p.StepList.DependsOn {
		other := lookup(id)
		if other == nil {
			ds.Warn(p.StepList.DependsOnLine, plan.UnknownDependency,
				"depends-on names "+plan.Excerpt(id)+", which is not in this project or its history",
				"correct the id or remove it; until then the plan does not run")
		}
		if other == nil || !other.Valid() || Settled(other).Status != plan.StatusCompleted {
			unmet = append(unmet, id)
		}
	}
	if cycle := pathTo(p.ID, p, lookup, map[string]bool{}); cycle != nil {
		ds.Error(p.StepList.DependsOnLine, plan.DependencyCycle,
			"depends-on forms a cycle: "+text.Line(p.ID+" → "+strings.Join(cycle, " → "), 300),
			"remove one of these dependencies")
	}
	return unmet, ds
}

func pathTo(goal string, from *plan.Plan, lookup Lookup, visited map[string]bool) []string {
	for _, id := range from.StepList.DependsOn {
		if id == goal {
			return []string{id}
		}
		if visited[id] {
			continue
		}
		visited[id] = true
		if next := lookup(id); next != nil {
			if rest := pathTo(goal, next, lookup, visited); rest != nil {
				return append([]string{id}, rest...)
			}
		}
	}
	return nil
}
