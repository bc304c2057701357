package engine

import (
	"slices"

	"planwatchd/internal/plan"
)

// Settle returns the consequences of the actions' states: the groups' states,
// pruning, and the plan's status. It only moves forward, so it leaves a plan
// that reads as reopened for Next and Apply.
func Settle(p *plan.Plan) plan.Changes { return p.ChangesTo(Settled(p)) }

// Settled returns a copy of the plan with the changes of Settle made.
func Settled(p *plan.Plan) *plan.Plan {
	p = p.Clone()
	if !isReopened(p) {
		settle(p)
	}
	return p
}

// SettledStatus returns the status that a plan has once it is settled. The plan may be invalid.
func SettledStatus(p *plan.Plan) plan.Status {
	if !p.Valid() {
		return p.Status
	}
	return Settled(p).Status
}

// isReopened reports whether a failed plan was set back to in progress. The engine always fails the root and the
// status together, so a failed root in a plan in progress means that someone reopened it.
func isReopened(p *plan.Plan) bool {
	return p.Status == plan.StatusInProgress && p.Root().State == plan.Failed
}

// resumed is like Settled, but first opens the failing path of a plan that reads as reopened.
func resumed(p *plan.Plan) *plan.Plan {
	p = p.Clone()
	if isReopened(p) {
		reopen(p.Root())
	}
	settle(p)
	return p
}

func settle(p *plan.Plan) {
	for n := range p.Actions {
		if n.RollbackState == plan.RollbackFailed {
			failAncestors(n)
		}
	}
	settleTree(p.Root())
	switch root := p.Root(); {
	case p.Status != plan.StatusInProgress:
	case root.State == plan.Success && p.Unwritten() == 0 && !p.HasMoreWork():
		p.Status = plan.StatusCompleted
	case root.State == plan.Failed:
		p.Status = plan.StatusFailed
	}
}

// failAncestors fails everything above a failed rollback, so that no OR tries another branch on top of changes that
// were not undone.
func failAncestors(action *plan.Node) {
	n := failedAlternative(action)
	if n == nil {
		n = action
	}
	for ; n != nil; n = n.Parent {
		n.State = plan.Failed
	}
}

func settleTree(n *plan.Node) {
	if n.State == plan.Pruned {
		prune(n)
		return
	}
	for _, c := range n.Children {
		settleTree(c)
	}
	settleGroup(n)
}

// settleGroup derives a group's state from its children's.
func settleGroup(n *plan.Node) {
	switch {
	case n.Kind == plan.Action || n.State == plan.Failed:
	case n.Kind == plan.And:
		n.State = andState(n)
	default:
		reopenSetAside(n)
		n.State = orState(n)
	}
}

func andState(n *plan.Node) plan.State {
	switch {
	case hasChild(n, plan.Failed):
		return plan.Failed
	case !slices.ContainsFunc(n.Children, func(c *plan.Node) bool { return !c.State.Finished() }):
		return plan.Success
	case n.State != plan.Pending:
		return plan.InProgress
	case n.IsAlternative() && lastRunning(n) == nil:
		return plan.Pending // earlier successes must not give it priority over better alternatives
	case hasBegun(n):
		return plan.InProgress
	}
	return plan.Pending
}

func orState(n *plan.Node) plan.State {
	chosen := n.Chosen()
	switch {
	case chosen != nil && chosen.State == plan.Success:
		for _, c := range n.Children {
			switch {
			case !c.State.Open():
			case hasRun(c):
				setAside(c, chosen.ID+" succeeded")
			default:
				prune(c)
			}
		}
		return plan.Success
	case chosen == nil && hasChild(n, plan.Failed) && !hasRollbackDue(n):
		return plan.Failed
	case chosen != nil && hasBegun(chosen) && (!hasRollbackDue(n) || len(attemptedUnder(chosen)) > 0):
		chosen.State = plan.InProgress
	}
	if n.State != plan.Pending || hasBegun(n) {
		return plan.InProgress
	}
	return plan.Pending
}

func prune(branch *plan.Node) {
	for n := range branch.Walk {
		if n.State.Open() {
			n.State = plan.Pruned
		}
	}
}

func hasChild(n *plan.Node, state plan.State) bool {
	return slices.ContainsFunc(n.Children, func(c *plan.Node) bool { return c.State == state })
}

func hasBegun(n *plan.Node) bool {
	return slices.ContainsFunc(n.Children, func(c *plan.Node) bool {
		return c.State != plan.Pending && c.State != plan.Pruned
	})
}
