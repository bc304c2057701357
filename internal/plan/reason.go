package plan

import (
	"slices"
	"strings"
)

// Reason is what has been said of a node's outcomes: a tree's Reason line, or a step's last Notes line.
type Reason struct {
	// Label tells the outcome that Text is about. A failure in a tree needs none.
	Label ReasonLabel
	Text  string
	// Rollback is why the action's rollback failed, if it did.
	Rollback string
	// notes and earlier are lists, newest first. They are joined so that reasons can be compared.
	notes   string
	earlier string
}

// ReasonLabel is the word that a reason begins with, if any.
type ReasonLabel string

// The labels.
const (
	LabelFailed  ReasonLabel = "Failed"
	LabelBlocked ReasonLabel = "Blocked"
	LabelSkipped ReasonLabel = "Skipped"
	LabelStarted ReasonLabel = "Started"
	LabelDone    ReasonLabel = "Done"
	// LabelSetAside is for an alternative that gave way to another, and is tried again if that one fails.
	LabelSetAside ReasonLabel = "Set aside"
)

var allLabels = [...]ReasonLabel{LabelFailed, LabelBlocked, LabelSkipped, LabelStarted, LabelDone, LabelSetAside}

// IsNote reports whether the text after this label is a remark, and no cause of a failure.
func (l ReasonLabel) IsNote() bool { return l == LabelStarted || l == LabelDone || l == LabelSkipped }

// A file spells a reason as "Label: text; rollback failed: why; note: text; earlier: why".
// Any part may be absent, and the last two may repeat.
const (
	afterLabel  = ": "
	beforePart  = "; "
	rollbackKey = beforePart + "rollback failed: "
	noteKey     = beforePart + "note: "
	earlierKey  = beforePart + "earlier: "
)

// How many entries the lists keep.
const (
	maxNotes   = 8
	maxEarlier = 6
)

// ParseReason reads a reason as a plan file spells it.
func ParseReason(written string) Reason {
	var r Reason
	rest := beforePart + written
	for _, label := range allLabels {
		if after, found := strings.CutPrefix(written, string(label)+afterLabel); found {
			r.Label = label
			rest = after
			break
		}
	}
	rest, r.earlier, _ = strings.Cut(rest, earlierKey)
	rest, r.notes, _ = strings.Cut(rest, noteKey)
	r.Text, r.Rollback, _ = strings.Cut(rest, rollbackKey)
	if r.Label == "" {
		r.Text = strings.TrimPrefix(r.Text, beforePart)
	}
	return r
}

// String returns the reason as a plan file spells it.
func (r Reason) String() string {
	parts := keyed(rollbackKey, r.Rollback) + keyed(noteKey, r.notes) + keyed(earlierKey, r.earlier)
	switch {
	case r.Label != "":
		return string(r.Label) + afterLabel + r.Text + parts
	case r.Text != "":
		return r.Text + parts
	}
	return strings.TrimPrefix(parts, beforePart)
}

func keyed(key, value string) string {
	if value == "" {
		return ""
	}
	return key + value
}

// IsZero reports whether no reason is given.
func (r Reason) IsZero() bool { return r == Reason{} }

// Cause returns why the node is failed or blocked now: the reason less its notes and its past.
func (r Reason) Cause() string {
	if r.Label.IsNote() {
		return Reason{Rollback: r.Rollback}.String()
	}
	return Reason{Label: r.Label, Text: r.Text, Rollback: r.Rollback}.String()
}

// HoldsWithoutFailure reports whether a tree's Reason line is a record of outcomes even under a
// node that has not failed. Any other is its author's rationale.
func (r Reason) HoldsWithoutFailure() bool {
	return r.Text == "" || r.Rollback != "" || r.Label == LabelStarted || r.Label == LabelDone
}

// Notes returns the notes other than Text, newest first.
func (r Reason) Notes() []string { return entries(r.notes, noteKey) }

// Earlier returns what became of earlier attempts, newest first.
func (r Reason) Earlier() []string { return entries(r.earlier, earlierKey) }

func entries(list, key string) []string {
	if list == "" {
		return nil
	}
	return strings.Split(list, key)
}

// WithText returns the reason with another label and text, which is one line.
func (r Reason) WithText(label ReasonLabel, text string) Reason {
	r.Label = label
	r.Text = withoutKeys(text)
	switch {
	case text == "":
		r.Label = ""
	case label == "" && ParseReason(r.Text).Text != r.Text:
		r.Label = LabelFailed // or its first words would read as a label or a key
	}
	return r
}

// WithRollback returns the reason with another cause of a failed rollback, which is one line.
func (r Reason) WithRollback(why string) Reason {
	r = r.WithEarlier(Reason{Rollback: r.Rollback}.String())
	r.Rollback = withoutKeys(why)
	return r
}

// WithNote returns the reason with one more note, which is one line.
func (r Reason) WithNote(note string) Reason {
	r.notes = prepend(r.notes, noteKey, note, maxNotes)
	return r
}

// WithEarlier returns the reason with one more earlier attempt, which is one line.
func (r Reason) WithEarlier(what string) Reason {
	r.earlier = prepend(r.earlier, earlierKey, what, maxEarlier)
	return r
}

// prepend puts an entry first in a list, which holds it only once.
func prepend(list, key, entry string, limit int) string {
	if entry == "" {
		return list
	}
	entry = withoutKeys(entry)
	others := slices.DeleteFunc(entries(list, key), func(other string) bool { return other == entry })
	all := slices.Insert(others, 0, entry)
	return strings.Join(all[:min(len(all), limit)], key)
}

// withoutKeys keeps someone's words from reading as further parts of a reason.
func withoutKeys(text string) string {
	for _, key := range [...]string{rollbackKey, noteKey, earlierKey} {
		text = strings.ReplaceAll(text, key, ", "+strings.TrimPrefix(key, beforePart))
	}
	return text
}
