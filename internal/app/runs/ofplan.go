package runs

import (
	"slices"

	"planwatchd/internal/app"
	"planwatchd/internal/base/hint"
	"planwatchd/internal/plan"
	"planwatchd/internal/rules/run"
	"planwatchd/internal/view"
)

// OfPlan picks from some stored runs those of one plan.
func OfPlan(deps *app.Deps, stored []*run.Record, key plan.Key) view.PlanRuns {
	own := slices.DeleteFunc(slices.Clone(stored), func(r *run.Record) bool { return key == "" || r.PlanKey != key })
	all := view.PlanRuns{Again: hint.Run.With()}
	if len(own) == 0 {
		return all
	}
	for _, r := range own {
		all.IDs = append(all.IDs, r.ID)
	}
	latest := refreshed(deps, latestOf(own))
	all.Latest = new(show(deps, latest))
	all.Again.Agent = latest.Agent
	if agent := latest.Approval.Agent; agent != nil && agent.PlanCheck != "" {
		all.Again.Args = []string{"--check", agent.PlanCheck}
	}
	return all
}
