package attempt

import (
	"maps"
	"slices"

	"planwatchd/internal/agent/headless"
	"planwatchd/internal/plan"
)

// Spending returns a copy of the attempt history with what the turn at an action has used so far.
func (e *History) Spending(action plan.NodeKey, soFar headless.Spend) *History {
	next := *e
	next.Unsettled = map[plan.NodeKey]headless.Spend{}
	maps.Copy(next.Unsettled, e.Unsettled)
	next.Unsettled[action] = soFar
	return &next
}

// AfterKill returns the attempt history with the spend of the turns that a dead run had under way. e may be nil.
func (e *History) AfterKill() *History {
	if e == nil {
		return nil
	}
	for _, action := range slices.Sorted(maps.Keys(e.Unsettled)) {
		e = e.charged(action, e.Unsettled[action])
	}
	return e
}

// charged returns a copy of the attempt history with the whole spend of a turn at an action.
// Tokens that came without a cost are priced like those of the last turn that had one, as soon as there is one.
func (e *History) charged(action plan.NodeKey, spend headless.Spend) *History {
	next := *e
	next.Steps = slices.Clone(e.Steps)
	next.Unsettled = maps.Clone(e.Unsettled)
	delete(next.Unsettled, action)
	if priced := spend.Tokens - spend.Unpriced; spend.USD > 0 && priced > 0 {
		next.USDPerToken = spend.USD / float64(priced)
	}
	next.Spend = e.Spend.Plus(spend).PricedAt(next.USDPerToken)
	if step := next.openStep(action); step != nil {
		step.Spend = step.Spend.Plus(spend)
	}
	for i := range next.Steps {
		next.Steps[i].Spend = next.Steps[i].Spend.PricedAt(next.USDPerToken)
	}
	return &next
}
