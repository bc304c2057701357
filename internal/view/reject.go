package view

import (
	"strings"

	"planwatchd/internal/base/hint"
	"planwatchd/internal/base/text"
	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
)

// Removal is what has become of a rejected action's work. Its JSON is public.
type Removal struct {
	IsTakenOut bool `json:"taken_out"`
	// Conflicts has the files in which later changes keep the work in place.
	Conflicts []string `json:"conflicts,omitempty"`
	// SetAside has the files that changed while its command ran, and are put back. The zip file Kept has what they held.
	SetAside []string `json:"set_aside,omitempty"`
	Kept     string   `json:"kept,omitempty"`
	// Commit is the hash of the commit on Branch that takes it out.
	Branch string `json:"branch,omitempty"`
	Commit string `json:"commit,omitempty"`
	// Reinstalled has the installed packages that have changed since.
	Reinstalled []string `json:"-"`
}

// RejectedLines words what `reject` has done. goOn says what comes next.
func RejectedLines(n *plan.Node, change engine.RetryAtResult, removal Removal, goOn hint.Hint) []string {
	lines := []string{"Rejected and reopened " + n.ID + " " + shortLabel(n) + "."}
	switch {
	case removal.IsTakenOut:
		lines = append(lines, TakenOut(n, removal.Reinstalled)...)
	case len(removal.Conflicts) > 0:
		lines = append(lines, "No file has changed, since later work is in the way in "+PathList(removal.Conflicts)+
			". The next attempt is asked to take it out.")
	default:
		lines = append(lines, "No file has changed, since no run has recorded a change of it.")
	}
	if len(removal.SetAside) > 0 {
		lines = append(lines, "  That is all that changed while it ran, with any edit of yours: "+PathList(removal.SetAside),
			"  What they held is under before/ in "+text.Escape(removal.Kept))
	}
	if removal.Commit != "" {
		lines = append(lines, strings.Replace(Committed(n, removal.Branch, removal.Commit), n.ID, "That", 1),
			"  If you have merged that branch already, merge it again to get this and the new attempt.")
	}
	if n.Rollback.Declared() {
		lines = append(lines, "Its Rollback: was not run, so what it did outside the project's files stays.")
	}
	for _, other := range change.AlsoReopened {
		lines = append(lines, "Also reopened "+other.ID+" "+shortLabel(other)+", which had failed the plan.")
	}
	if len(change.Kept) > 0 {
		lines = append(lines, "Later work stays finished: "+someIDs(change.Kept)+".")
	}
	return append(lines, goOn.String())
}
