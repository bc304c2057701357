package engine

import (
	"slices"

	"planwatchd/internal/plan"
)

// RetryResult is the result of Retry.
type RetryResult struct {
	Changes plan.Changes
	// Found says that something had stopped the plan.
	Found bool
	// Action is the blocked or interrupted action that may be done again, or nil.
	Action *plan.Node
}

// Retry opens again whatever stopped the plan: the failing path of a failed or
// abandoned plan, the first action that is blocked or was cut off, and any
// rollback that was cut off.
func Retry(before *plan.Plan) RetryResult {
	r := RetryResult{Found: isReopened(before)}
	p := resumed(before)
	if p.Status == plan.StatusFailed || p.Status == plan.StatusAbandoned {
		r.Found = true
		p.Status = plan.StatusInProgress
		p = resumed(p)
	}
	if n := stoppedAction(p); n != nil {
		r.Found = true
		r.Action = before.Nodes[n.Index]
		reopenStep(n)
	}
	for n := range p.Actions {
		if n.RollbackState == plan.RollbackRunning {
			r.Found = true
			n.RollbackState = plan.RollbackPending
		}
	}
	r.Changes = before.ChangesTo(p)
	return r
}

// stoppedAction returns the action that is blocked or in progress, or nil. Of several
// steps it is the first, since the later ones may depend on it or be someone's work.
func stoppedAction(p *plan.Plan) *plan.Node {
	candidates := p.Root().Children
	if p.Format.Shape == plan.Tree {
		candidates = []*plan.Node{current(p)}
	}
	for _, n := range candidates {
		if n != nil && n.Kind == plan.Action && (n.State == plan.InProgress || n.State == plan.Blocked) {
			return n
		}
	}
	return nil
}

// reopen opens the failing path under a failed node, and nothing else.
func reopen(n *plan.Node) {
	if n.Kind == plan.Action {
		reset(n)
		return
	}
	if n.Reason.Text != "" {
		archiveReason(n)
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
	if i := slices.IndexFunc(or.Children, failedOnlyByRollback); i >= 0 {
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
		// A work tree comparison that was skipped because nothing was left to try is needed now.
		if n.RollbackState == plan.RollbackFailed || isUnconfirmed(n) && !n.DeclaresRollback() {
			n.RollbackState = plan.RollbackPending
		}
	}
}

// failedOnlyByRollback reports whether an alternative is failed because a rollback
// failed somewhere inside it, rather than by its own actions.
func failedOnlyByRollback(alt *plan.Node) bool {
	if alt.State != plan.Failed || isSetAside(alt) {
		return false
	}
	failure := false
	for n := range alt.Walk {
		if n.RollbackState == plan.RollbackFailed && failedAlternative(n) != alt {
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
		return n.State != plan.Failed && n.RollbackState == ""
	case plan.Or:
		return slices.ContainsFunc(n.Children, isViable)
	default:
		return !slices.ContainsFunc(n.Children, func(c *plan.Node) bool { return !isViable(c) })
	}
}

// reset makes a branch untried again. A success stays unless it was rolled back,
// and a rollback that is still due stays due.
func reset(branch *plan.Node) {
	var untried []*plan.Node
	for n := range branch.Walk {
		isSuccess := n.Kind == plan.Action && n.State == plan.Success
		rolledBack := n.RollbackState != "" || wasAttempted(n) && !isUnconfirmed(n) && failedAlternative(n) != nil
		if !isSuccess || rolledBack {
			untried = append(untried, n)
		}
	}
	makeUntried(untried)
}

// makeUntried makes the nodes pending. Each group must come before its children in the list.
func makeUntried(nodes []*plan.Node) {
	for _, n := range nodes {
		archiveReason(n)
		n.State = plan.Pending
		switch n.RollbackState {
		case plan.RollbackDone:
			n.RollbackState = ""
		case plan.RollbackFailed:
			n.RollbackState = plan.RollbackPending
		default:
		}
	}
}
