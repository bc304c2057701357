package engine

import (
	"slices"

	"planwatchd/internal/plan"
)

// isSetAside reports whether an alternative was suspended in favour of another. Its state is Failed, so its work is
// rolled back by the usual rules, but it is reopened if the other one fails.
func isSetAside(n *plan.Node) bool {
	return n.State == plan.Failed && n.Reason.Label == plan.LabelSetAside
}

// MayBeReopened reports whether an action is in an alternative that was set aside, and so may be reopened
// automatically.
func MayBeReopened(action *plan.Node) bool {
	for n := action; n != nil; n = n.Parent {
		if isSetAside(n) {
			return true
		}
	}
	return false
}

func setAside(alt *plan.Node, why string) {
	if alt.Kind == plan.Action && !wasAttempted(alt) && !alt.NeedsNoRollback() && alt.RollbackState == "" {
		alt.RollbackState = plan.RollbackDone // or it would read as a failure that left something behind
	}
	alt.Reason = superseded(alt.Reason).WithText(plan.LabelSetAside, why)
	alt.State = plan.Failed
}

// hasRun reports whether work on an open alternative has begun, in this attempt or an earlier one.
func hasRun(alt *plan.Node) bool {
	hasStarted := func(n *plan.Node) bool {
		return n.Kind == plan.Action && n.State != plan.Pending && n.State != plan.Pruned
	}
	return anyNode(alt, hasStarted) || wasReopened(alt)
}

// reopenSetAside reopens the alternatives of an OR that were set aside, once their replacement has failed.
func reopenSetAside(or *plan.Node) {
	if !slices.ContainsFunc(or.Children, isSetAside) {
		return
	}
	if chosen := or.Chosen(); chosen != nil && (chosen.State != plan.Pending || wasReopened(chosen)) {
		return
	}
	for _, c := range or.Children {
		if isSetAside(c) {
			restart(c)
		}
	}
}

// restart has a failed alternative begin again. Unlike reset it also reopens a success
// that needs no rollback, such as a test, since that was about work which is now undone.
func restart(alt *plan.Node) {
	var untried []*plan.Node
	for n := range alt.Walk {
		if n.State != plan.Success || !isUnconfirmed(n) {
			untried = append(untried, n)
		}
	}
	makeUntried(untried)
}
