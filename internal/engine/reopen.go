package engine

import (
	"slices"

	"planwatchd/internal/plan"
)

// Retry returns the plan with whatever stopped it open again: the failing path
// of a failed or abandoned plan, a blocked step, or an action that was cut off.
// It reports false if there was nothing of the kind.
func Retry(p *plan.Plan) (*plan.Plan, bool) {
	changed := isReopened(p)
	p = resume(p)
	if p.Status == plan.StatusFailed || p.Status == plan.StatusAbandoned {
		p.Status, changed = plan.StatusInProgress, true
		p = resume(p)
	}
	if n := current(p); n != nil && n.Kind == plan.Action && (n.State == plan.InProgress || n.State == plan.Blocked) {
		n.State, changed = plan.Pending, true
	}
	return p, changed
}

// reopen opens the failing path under a failed node, and nothing else.
func reopen(n *plan.Node) {
	if n.Kind == plan.Action {
		reset(n)
		return
	}
	n.State = plan.InProgress
	if n.Kind == plan.Or {
		reopenOr(n)
		return
	}
	for _, c := range n.Children {
		if c.State == plan.Failed {
			reopen(c)
		}
	}
}

func reopenOr(or *plan.Node) {
	if i := slices.IndexFunc(or.Children, wasOnlyHalted); i >= 0 {
		reopen(or.Children[i])
		return
	}
	if !slices.ContainsFunc(or.Children, func(c *plan.Node) bool { return c.State != plan.Failed }) {
		reset(or)
		or.State = plan.InProgress
		return
	}
	for _, c := range or.Children {
		if c.State == plan.Pruned {
			reset(c)
		}
	}
	for n := range or.Walk {
		// A check that was skipped because nothing was left to try is due after all.
		if n.Cleanup == plan.CleanupFailed || isUnconfirmed(n) && !n.DeclaresUndo() {
			n.Cleanup = plan.CleanupPending
		}
	}
}

// wasOnlyHalted reports whether an alternative is failed because a rollback
// failed somewhere inside it, rather than by its own actions.
func wasOnlyHalted(alt *plan.Node) bool {
	if alt.State != plan.Failed {
		return false
	}
	failure := false
	for n := range alt.Walk {
		if n.Cleanup == plan.CleanupFailed && failedAlternative(n) != alt {
			return true
		}
		failure = failure || n.Kind == plan.Action && n.State == plan.Failed
	}
	return failure && isViable(alt)
}

// isViable reports whether the actions under n still allow it to succeed.
func isViable(n *plan.Node) bool {
	switch n.Kind {
	case plan.Action:
		return n.State != plan.Failed && n.Cleanup == ""
	case plan.Or:
		return slices.ContainsFunc(n.Children, isViable)
	default:
		return !slices.ContainsFunc(n.Children, func(c *plan.Node) bool { return !isViable(c) })
	}
}

// reset makes a branch untried again. A success stays unless it was undone,
// and a cleanup that is still owed stays owed.
func reset(branch *plan.Node) {
	var untried []*plan.Node
	for n := range branch.Walk {
		if n.Kind != plan.Action || n.State != plan.Success || n.Cleanup != "" || wasAttempted(n) && !isUnconfirmed(n) && failedAlternative(n) != nil {
			untried = append(untried, n)
		}
	}
	for _, n := range untried {
		n.State, n.Reason = plan.Pending, ""
		if n.Cleanup == plan.CleanupDone {
			n.Cleanup = ""
		} else if n.Cleanup != "" {
			n.Cleanup = plan.CleanupPending
		}
	}
}
