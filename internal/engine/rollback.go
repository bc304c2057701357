package engine

import (
	"slices"

	"planwatchd/internal/plan"
)

// failedAlternative returns the nearest failed child of an OR at or above n.
func failedAlternative(n *plan.Node) *plan.Node {
	for ; n != nil; n = n.Parent {
		if n.IsAlternative() && n.State == plan.Failed {
			return n
		}
	}
	return nil
}

// IsInFailedAlternative reports whether n is, or lies in, a failed child of an OR.
func IsInFailedAlternative(n *plan.Node) bool { return failedAlternative(n) != nil }

// Alternative returns the branch whose failure causes the action to be rolled back, or the root if there is none.
func Alternative(action *plan.Node) *plan.Node {
	if alt := failedAlternative(action); alt != nil {
		return alt
	}
	n := action // the branch has been reopened since
	for n.Parent != nil && !n.IsAlternative() {
		n = n.Parent
	}
	return n
}

// wasAttempted reports whether n is an action that may have left something behind.
func wasAttempted(n *plan.Node) bool {
	attempted := n.State == plan.Success || n.State == plan.Failed || n.State == plan.InProgress
	attempted = attempted || n.State == plan.Pending && hasWorkInPlace(n)
	return n.Kind == plan.Action && attempted && !n.NeedsNoRollback()
}

func attemptedUnder(branch *plan.Node) []*plan.Node {
	return slices.DeleteFunc(slices.Collect(branch.Walk), func(n *plan.Node) bool { return !wasAttempted(n) })
}

// isReplaced reports whether another alternative has begun on top of a failed one.
func isReplaced(alt *plan.Node) bool {
	return alt != nil && (hasChild(alt.Parent, plan.InProgress) || hasChild(alt.Parent, plan.Success))
}

// countsAsRolledBack is the rule for a failure that has no Cleanup line: once a
// later alternative has started, the failed one is taken to be rolled back.
func countsAsRolledBack(alt *plan.Node) bool {
	for _, sibling := range slices.Backward(alt.Parent.Ranked()) {
		if sibling == alt {
			break
		}
		if sibling.State == plan.Failed {
			return true
		}
	}
	return isReplaced(alt)
}

// isUnconfirmed reports whether n is in a failed alternative and nothing says that it was rolled back.
func isUnconfirmed(n *plan.Node) bool {
	if n.RollbackState != "" || !wasAttempted(n) {
		return false
	}
	alt := failedAlternative(n)
	return alt != nil && !countsAsRolledBack(alt)
}

func isRollbackDue(n *plan.Node) bool {
	return n.RollbackState.IsUnfinished() && !isReplaced(failedAlternative(n))
}

func hasRollbackDue(branch *plan.Node) bool { return anyNode(branch, isRollbackDue) }

// anyNode reports whether branch, or a node under it, matches.
func anyNode(branch *plan.Node, matches func(*plan.Node) bool) bool {
	for n := range branch.Walk {
		if matches(n) {
			return true
		}
	}
	return false
}

// HasFallback reports whether anything is left to try once alt has failed.
func HasFallback(alt *plan.Node) bool {
	for n := alt; n != nil; n = n.Parent {
		isLeft := func(c *plan.Node) bool { return c != n && (c.State.Open() || isSetAside(c)) }
		if n.IsAlternative() && n.Parent.State.Open() && slices.ContainsFunc(n.Parent.Children, isLeft) {
			return true
		}
	}
	return false
}

// scheduleRollbacks makes rollbacks pending for an alternative that has just failed. For an action that declares no
// rollback, that means comparing the work tree with its earlier state. This is needed only if another alternative
// will be tried, or if the alternative ran out of order and would otherwise count as rolled back.
func scheduleRollbacks(alt *plan.Node) {
	compare := HasFallback(alt) || countsAsRolledBack(alt)
	for n := range alt.Walk {
		inner := failedAlternative(n)
		inEffect := n.RollbackState == "" && wasAttempted(n) && (inner == alt || !countsAsRolledBack(inner))
		if inEffect && (compare || n.DeclaresRollback()) {
			n.RollbackState = plan.RollbackPending
		}
	}
}

// outstandingRollbacks lists what is to be rolled back: the failed action, then the finished
// ones in reverse order.
func outstandingRollbacks(p *plan.Plan) (due, unconfirmed []*plan.Node) {
	if p.Format.Shape == plan.List {
		return nil, nil
	}
	for n := range p.Root().Walk {
		switch {
		case isRollbackDue(n):
			due = append(due, n)
		case n.RollbackState.IsUnfinished() || n.RollbackState == plan.RollbackFailed:
			unconfirmed = append(unconfirmed, n)
		case isUnconfirmed(n) && (n.DeclaresRollback() || HasFallback(failedAlternative(n))):
			unconfirmed = append(unconfirmed, n)
		}
	}
	return rollbackOrder(due), rollbackOrder(unconfirmed)
}

func rollbackOrder(executed []*plan.Node) []*plan.Node {
	var failed, finished []*plan.Node
	for _, n := range slices.Backward(executed) {
		if n.State == plan.Failed {
			failed = append(failed, n)
		} else {
			finished = append(finished, n)
		}
	}
	return append(failed, finished...)
}

// MayBeRolledBack reports whether a failure could ever have the action rolled back.
func MayBeRolledBack(action *plan.Node) bool { return Alternative(action).IsAlternative() }

// OutermostAlternative returns the largest branch whose failure would have n rolled back, or else n.
func OutermostAlternative(n *plan.Node) *plan.Node {
	outermost := n
	for ; n != nil; n = n.Parent {
		if n.IsAlternative() {
			outermost = n
		}
	}
	return outermost
}

// MayBeCompared reports whether the action is in an alternative with work that declares
// no rollback. If that fails, the work tree is compared with its state before the alternative.
func MayBeCompared(action *plan.Node) bool {
	return anyNode(OutermostAlternative(action), func(n *plan.Node) bool {
		return n.Kind == plan.Action && !n.DeclaresRollback() && !n.NeedsNoRollback()
	})
}

// Attempted returns, in order, the actions that are rolled back because this alternative has failed.
func Attempted(alternative *plan.Node) (actions []*plan.Node) {
	for n := range alternative.Walk {
		if (wasAttempted(n) || n.RollbackState.IsUnfinished()) && Alternative(n) == alternative {
			actions = append(actions, n)
		}
	}
	return actions
}

// IsRolledBack reports whether a node has been rolled back, with all the rest of its alternative.
func IsRolledBack(node *plan.Node) bool {
	done := false
	for n := range Alternative(node).Walk {
		if n.RollbackState.IsUnfinished() || n.RollbackState == plan.RollbackFailed {
			return false
		}
		done = done || n.RollbackState == plan.RollbackDone && n.IsWithin(node)
	}
	return done && (node.Kind == plan.Action || failedAlternative(node) != nil)
}

// BeginRollback returns the change that marks an action's rollback as running. A run writes it before it starts the
// rollback.
func BeginRollback(action *plan.Node) plan.Changes {
	return action.Change(func(c *plan.Condition) { c.RollbackState = plan.RollbackRunning })
}
