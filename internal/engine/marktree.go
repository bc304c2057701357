package engine

import (
	"cmp"

	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/hint"
	"planwatchd/internal/plan"
)

// markAction records an outcome of an action in a tree.
func markAction(p *plan.Plan, n *plan.Node, mark Mark) ([]Announcement, error) {
	state := map[Outcome]plan.State{Started: plan.InProgress, Done: plan.Success, Fail: plan.Failed}[mark.Outcome]
	if n.State == state && state != plan.InProgress {
		recordAgain(n, mark)
		return nil, nil
	}
	if err := beginWork(p); err != nil {
		return nil, err
	}
	if !n.State.Open() && (n.State != plan.Pruned || n.IsAlternative() && !n.Parent.State.Open()) {
		return nil, alreadyClosed(n, n.State)
	}
	for above := n.Parent; above != nil; above = above.Parent {
		if !above.State.Open() {
			return nil, alreadyClosed(above, above.State)
		}
	}
	startPath(n)
	n.State = state
	switch state {
	case plan.Failed:
		n.Reason = superseded(n.Reason).WithRollback("").WithText("", mark.Reason)
	case plan.Success:
		record(n, plan.LabelDone, mark.Reason)
	default:
		record(n, plan.LabelStarted, mark.Reason)
	}
	return propagate(n), nil
}

// recordAgain records the reason of a mark that repeats the action's state. The first reason for a failure is kept,
// and a later one becomes a note.
func recordAgain(n *plan.Node, mark Mark) {
	switch {
	case mark.Reason == "":
	case n.State == plan.Success:
		record(n, plan.LabelDone, mark.Reason)
	case n.Reason.Text == "":
		n.Reason = n.Reason.WithText("", mark.Reason)
	case n.Reason.WithText("", mark.Reason).Text != n.Reason.Text:
		n.Reason = n.Reason.WithNote(mark.Reason)
	}
}

// startPath puts the path to an action in progress. Starting an alternative changes
// the work tree, so the comparisons that are pending for the others are dropped.
func startPath(action *plan.Node) {
	for n := action; n != nil; n = n.Parent {
		if n.State == plan.InProgress && n != action {
			continue
		}
		n.State = plan.InProgress
		if !n.IsAlternative() {
			continue
		}
		for earlier := range n.Parent.Walk {
			onlyToCompare := earlier.RollbackState == plan.RollbackPending && !earlier.DeclaresRollback()
			if onlyToCompare && isReplaced(failedAlternative(earlier)) {
				earlier.RollbackState = plan.RollbackDone
			}
		}
	}
}

// propagate carries a new state upwards. Each alternative that fails on the
// way must be rolled back before its OR can go on or give up.
func propagate(from *plan.Node) (announcements []Announcement) {
	was := plan.InProgress
	for n := from; n != nil; n = n.Parent {
		if n != from {
			was = n.State
			settleGroup(n)
		}
		if n.IsAlternative() && n.State == plan.Failed && was != plan.Failed {
			scheduleRollbacks(n)
			reopenSetAside(n.Parent)
			announcements = append(announcements, Announcement{ApproachFailed, n, FailureOf(n), n.Parent.Chosen()})
		}
	}
	return announcements
}

func markRolledBack(branch *plan.Node, note string) (announcements []Announcement, err error) {
	neverDue := branch.RollbackState == "" && failedAlternative(branch) == nil && branch.State != plan.Pending
	if branch.Kind == plan.Action && neverDue {
		return nil, nothingToRollBack(branch)
	}
	branch.Reason = branch.Reason.WithNote(note)
	var rolledBack []*plan.Node
	for n := range branch.Walk {
		if n.RollbackState.IsUnfinished() || n.RollbackState == plan.RollbackFailed || isUnconfirmed(n) {
			rolledBack = append(rolledBack, n)
		}
	}
	for _, n := range rolledBack {
		n.RollbackState = plan.RollbackDone
		if n.State == plan.Pending && failedAlternative(n) == nil {
			n.RollbackState = "" // reopened since, and to be done again
			clearWorkInPlace(n)
		}
	}
	for _, n := range rolledBack {
		if alt := failedAlternative(n); alt != nil && alt.Parent.State.Open() {
			settleGroup(alt.Parent)
			announcements = append(announcements, propagate(alt.Parent)...)
		}
	}
	return announcements, nil
}

func markRollbackFailed(n *plan.Node, reason string) ([]Announcement, error) {
	if n.RollbackState == plan.RollbackFailed {
		return nil, nil
	}
	if !n.RollbackState.IsUnfinished() && !isUnconfirmed(n) {
		return nil, nothingToRollBack(n)
	}
	if n.Reason.IsZero() {
		n.Reason.Text = n.Note // or the new Reason line would hide it
	}
	n.Reason = n.Reason.WithRollback(cmp.Or(reason, NoReason))
	n.RollbackState = plan.RollbackFailed
	halted := Announcement{Kind: RollbackHalted, Alternative: Alternative(n), Failure: Failure{Reason: reason}}
	return []Announcement{halted}, nil
}

func nothingToRollBack(n *plan.Node) error {
	return fault.New(fault.Conflict, "%s has no cleanup to do", n.ID).
		WithHint("only work in a failed alternative is undone; %s names it", hint.Next)
}
