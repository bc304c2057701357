package plan

import "strings"

// Reason is why a node is in its state: a tree's Reason line, or a step's last Notes line.
type Reason struct {
	// Label tells the outcome on a step's note, which stays when the step's marker changes.
	Label ReasonLabel
	Text  string
	// Rollback is why the action's rollback failed, if it did.
	Rollback string
}

// ReasonLabel is the word that a reason begins with, if any.
type ReasonLabel string

// The labels.
const (
	LabelFailed  ReasonLabel = "Failed"
	LabelBlocked ReasonLabel = "Blocked"
	LabelSkipped ReasonLabel = "Skipped"
)

// A file spells a reason as "Label: text; rollback failed: why", and any part may be absent.
const (
	afterLabel     = ": "
	beforeRollback = "; "
	rollbackKey    = "rollback failed: "
)

// ParseReason reads a reason as a plan file spells it.
func ParseReason(written string) Reason {
	var r Reason
	for _, label := range [...]ReasonLabel{LabelFailed, LabelBlocked, LabelSkipped} {
		if rest, found := strings.CutPrefix(written, string(label)+afterLabel); found {
			r.Label = label
			written = rest
			break
		}
	}
	if why, found := strings.CutPrefix(written, rollbackKey); found {
		r.Rollback = why
		return r
	}
	r.Text, r.Rollback, _ = strings.Cut(written, beforeRollback+rollbackKey)
	return r
}

// String returns the reason as a plan file spells it.
func (r Reason) String() string {
	written := r.Text
	if r.Text != "" && r.Rollback != "" {
		written += beforeRollback
	}
	if r.Rollback != "" {
		written += rollbackKey + r.Rollback
	}
	if r.Label != "" {
		return string(r.Label) + afterLabel + written
	}
	return written
}

// IsZero reports whether no reason is given.
func (r Reason) IsZero() bool { return r == Reason{} }
