package approval

import "planwatchd/internal/plan"

// Sessions returns how many times an agent is started for what is left of the plan, if each first attempt succeeds.
func (w Words) Sessions() int { return sessionsUnder(w.Plan.Root()) }

func sessionsUnder(n *plan.Node) (count int) {
	switch {
	case n.State.Finished() && n.Kind == plan.Action || n.State == plan.Pruned:
	case n.Kind == plan.Or:
		if chosen := n.Chosen(); chosen != nil {
			count = sessionsUnder(chosen)
		}
	case n.HandedOver && (n.Task == nil || n.Covers != nil):
		count = 1
	default:
		for _, child := range n.Children {
			count += sessionsUnder(child)
		}
	}
	return count
}
