package runs

import (
	"slices"
	"strconv"

	"planwatchd/internal/app"
	"planwatchd/internal/base/hint"
	"planwatchd/internal/plan"
	"planwatchd/internal/rules/approval"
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
	if agent := latest.Approval.Agent; agent != nil {
		all.Again.Args = safeguardsOf(*agent)
	}
	return all
}

// safeguardsOf returns the flags without which a run would check less, or spend more, than on these terms.
func safeguardsOf(terms approval.AgentTerms) (flags []string) {
	if terms.PlanCheck != "" {
		flags = append(flags, "--check", terms.PlanCheck)
	}
	if terms.Reviewer.Name != "" {
		flags = append(flags, "--review", terms.Reviewer.Name)
	}
	if terms.MaxCost > 0 && !terms.IsDefaultCost {
		flags = append(flags, "--max-cost", strconv.FormatFloat(terms.MaxCost, 'f', -1, 64))
	}
	if terms.MaxTime > 0 && terms.MaxTime != approval.DefaultMaxTime {
		flags = append(flags, "--max-time", terms.MaxTime.String())
	}
	return flags
}
