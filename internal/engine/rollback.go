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

// Alternative returns the branch whose failure has an action rolled back.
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
	return n.Kind == plan.Action && attempted && !n.NeedsNoRollback()
}

// isOvertaken reports whether another alternative has begun on top of a failed one.
func isOvertaken(alt *plan.Node) bool {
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
	return isOvertaken(alt)
}

// isUnconfirmed reports whether n is in a failed alternative and nothing says that it was rolled back.
func isUnconfirmed(n *plan.Node) bool {
	if n.RollbackState != "" || !wasAttempted(n) {
		return false
	}
	alt := failedAlternative(n)
	return alt != nil && !countsAsRolledBack(alt)
}

func isDue(n *plan.Node) bool {
	return n.RollbackState == plan.RollbackPending && !isOvertaken(failedAlternative(n))
}

func hasRollbackDue(branch *plan.Node) bool {
	for n := range branch.Walk {
		if isDue(n) {
			return true
		}
	}
	return false
}

// hasFallback reports whether anything is left to try once alt has failed.
func hasFallback(alt *plan.Node) bool {
	for n := alt; n != nil; n = n.Parent {
		if n.IsAlternative() && n.Parent.State.Open() &&
			slices.ContainsFunc(n.Parent.Children, func(c *plan.Node) bool { return c != n && c.State.Open() }) {
			return true
		}
	}
	return false
}

// scheduleRollbacks marks the work of an alternative that has just failed. An action that
// declares no rollback needs the work tree compared only if something else will be tried.
func scheduleRollbacks(alt *plan.Node) {
	fallback := hasFallback(alt)
	for n := range alt.Walk {
		inner := failedAlternative(n)
		inEffect := n.RollbackState == "" && wasAttempted(n) && (inner == alt || !countsAsRolledBack(inner))
		if inEffect && (fallback || n.DeclaresRollback()) {
			n.RollbackState = plan.RollbackPending
		}
	}
}

// rollbacksOwed lists what is to be rolled back: the failed action, then the finished
// ones in reverse order.
func rollbacksOwed(p *plan.Plan) (due, unconfirmed []*plan.Node) {
	if p.Format.Shape == plan.List {
		return nil, nil
	}
	for n := range p.Root().Walk {
		switch {
		case isDue(n):
			due = append(due, n)
		case n.RollbackState == plan.RollbackPending || n.RollbackState == plan.RollbackFailed:
			unconfirmed = append(unconfirmed, n)
		case isUnconfirmed(n) && (n.DeclaresRollback() || hasFallback(failedAlternative(n))):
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

// Entered returns the alternatives that begin with this action and hold work
// that declares no rollback. The work tree must be noted before it starts, so that
// it can be compared should one of them fail.
func Entered(action *plan.Node) []*plan.Node {
	var entered []*plan.Node
	for alt := action; alt != nil; alt = alt.Parent {
		if !alt.IsAlternative() {
			continue
		}
		undeclared := false
		for n := range alt.Walk {
			if n != action && wasAttempted(n) {
				return entered
			}
			undeclared = undeclared || n.Kind == plan.Action && !n.DeclaresRollback() && !n.NeedsNoRollback()
		}
		if undeclared {
			entered = append(entered, alt)
		}
	}
	return entered
}

// MayBeRolledBack reports whether a failure could ever have the action rolled back.
func MayBeRolledBack(action *plan.Node) bool { return Alternative(action).IsAlternative() }
