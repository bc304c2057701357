package engine

import (
	"cmp"
	"slices"

	"planwatchd/internal/plan"
)

// What a Reason says of an earlier attempt that did not fail. While leftInPlace is its newest
// entry, an action that is open again still has work to roll back. Plans hold these words.
const (
	leftInPlace = "reopened with its work left in place"
	givenUp     = "given up with its alternative"
)

// record gives a node the words for its new outcome, and keeps what was said before.
func record(n *plan.Node, label plan.ReasonLabel, words string) {
	was := n.Reason.Label
	stillHolds := was == "" || was == label || was == plan.LabelStarted && label.IsNote()
	if words == "" && stillHolds || n.Reason.WithText(label, words) == n.Reason {
		return
	}
	n.Reason = superseded(n.Reason).WithText(label, words)
}

// superseded moves a labelled text to the notes or to the earlier attempts. One
// without a label is dropped, since it is someone's own line and stays in the file.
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

// archiveReason turns what a node of a tree says of its present state into its past, before it is reopened.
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
