package engine

import (
	"cmp"
	"slices"

	"planwatchd/internal/plan"
)

// The history entries of a Reason for an earlier attempt that did not fail. While leftInPlace is the newest entry,
// a reopened action still has work to roll back. These strings are stored in plans, so they must not change.
const (
	leftInPlace = "reopened with its work left in place"
	givenUp     = "given up with its alternative"
)

// record sets the node's reason for a new outcome, and moves the previous one to its history.
func record(n *plan.Node, label plan.ReasonLabel, words string) {
	was := n.Reason.Label
	stillHolds := was == "" || was == label || was == plan.LabelStarted && label.IsNote()
	if words == "" && stillHolds || n.Reason.WithText(label, words) == n.Reason {
		return
	}
	n.Reason = superseded(n.Reason).WithText(label, words)
}

// superseded moves a labelled text to the notes or to the earlier attempts. Text without a label is dropped from
// the Reason: the plan's author wrote it, and its line stays in the file.
func superseded(r plan.Reason) plan.Reason {
	switch {
	case r.Label.IsNote():
		r = r.WithNote(r.Text)
	case r.Label == plan.LabelFailed:
		r = r.WithEarlier(r.Text)
	case r.Label != "":
		r = r.WithEarlier(plan.Reason{Label: r.Label, Text: r.Text}.String())
	}
	return r.WithText("", "")
}

// archiveReason moves the current reason of a tree node to its history, before the node is reopened.
func archiveReason(n *plan.Node) {
	r := n.Reason
	failedItself := n.State == plan.Failed && (r.Text != "" || !hasChild(n, plan.Failed))
	switch {
	case failedItself && r.Label == "":
		r = r.WithEarlier(cmp.Or(r.Text, oneLine(n.Note), NoReason))
	case failedItself && r.Label.IsNote():
		r = r.WithEarlier(NoReason)
	case n.Kind == plan.Action && (n.State == plan.Success || n.State == plan.InProgress):
		r = r.WithEarlier(givenUp)
	}
	n.Reason = superseded(r).WithRollback("")
	if n.RollbackState == plan.RollbackDone {
		clearWorkInPlace(n)
	}
}

// hasWorkInPlace reports whether an action was reopened after it began, and has not been rolled back since.
func hasWorkInPlace(n *plan.Node) bool { return slices.Index(n.Reason.Earlier(), leftInPlace) == 0 }

func clearWorkInPlace(n *plan.Node) {
	if hasWorkInPlace(n) {
		n.Reason = n.Reason.WithEarlier(givenUp)
	}
}

// wasReopened reports whether anything in a branch has had an earlier attempt.
func wasReopened(branch *plan.Node) bool {
	return anyNode(branch, func(n *plan.Node) bool { return len(n.Reason.Earlier()) > 0 })
}
