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

// Alternative returns the branch whose failure has an action undone.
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
	return n.Kind == plan.Action && attempted && !n.NeedsNoUndo()
}

// isOvertaken reports whether another alternative has begun on top of a failed one.
func isOvertaken(alt *plan.Node) bool {
	return alt != nil && (hasChild(alt.Parent, plan.InProgress) || hasChild(alt.Parent, plan.Success))
}

// countsAsCleaned is the rule for a failure that has no Cleanup line: once a
// later alternative has started, whoever started it has dealt with it.
func countsAsCleaned(alt *plan.Node) bool {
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

// isUnconfirmed reports whether n is in a failed alternative and nothing says that it was undone.
func isUnconfirmed(n *plan.Node) bool {
	if n.Cleanup != "" || !wasAttempted(n) {
		return false
	}
	alt := failedAlternative(n)
	return alt != nil && !countsAsCleaned(alt)
}

func isDue(n *plan.Node) bool {
	return n.Cleanup == plan.CleanupPending && !isOvertaken(failedAlternative(n))
}

func hasPendingCleanup(branch *plan.Node) bool {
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

// owe records the cleanup of an alternative that has just failed. An action
// that declares no undo needs checking only if something else will be tried.
func owe(alt *plan.Node) {
	fallback := hasFallback(alt)
	for n := range alt.Walk {
		inner := failedAlternative(n)
		if n.Cleanup == "" && wasAttempted(n) && (inner == alt || !countsAsCleaned(inner)) && (fallback || n.DeclaresUndo()) {
			n.Cleanup = plan.CleanupPending
		}
	}
}

// cleanupOwed lists what is to be undone: the failed action, then the finished
// ones in reverse order.
func cleanupOwed(p *plan.Plan) (due, doubtful []*plan.Node) {
	if p.Format == plan.CrashProof {
		return nil, nil
	}
	for n := range p.Root().Walk {
		switch {
		case isDue(n):
			due = append(due, n)
		case n.Cleanup == plan.CleanupPending || n.Cleanup == plan.CleanupFailed:
			doubtful = append(doubtful, n)
		case isUnconfirmed(n) && (n.DeclaresUndo() || hasFallback(failedAlternative(n))):
			doubtful = append(doubtful, n)
		}
	}
	return undoOrder(due), undoOrder(doubtful)
}

func undoOrder(executed []*plan.Node) []*plan.Node {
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
// that declares no undo. The work tree must be noted before it starts, so that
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
			undeclared = undeclared || n.Kind == plan.Action && !n.DeclaresUndo() && !n.NeedsNoUndo()
		}
		if undeclared {
			entered = append(entered, alt)
		}
	}
	return entered
}

// MayBeUndone reports whether a failure could ever have the action undone.
func MayBeUndone(action *plan.Node) bool { return Alternative(action).IsAlternative() }
