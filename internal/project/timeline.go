package project

import (
	"cmp"
	"errors"
	"io/fs"

	"planwatchd/internal/plan"
	"planwatchd/internal/project/planfiles"
	"planwatchd/internal/rules/ledger"
	"planwatchd/internal/rules/timeline"
)

// A timeline is written only under the root's lock and while our state can be
// saved. No error from writing it is passed on: it must never fail a change.

// Timeline returns what has happened to a plan that has its keys. It is never nil. If f is
// the plan's latest version, that includes the edits which are not stored yet, as in a sandbox.
func (tx *ReadTx) Timeline(f *planfiles.File) *timeline.Log {
	log := timeline.Parse(tx.Project.state.Plan(f.Plan.Key).Timeline().Read())
	edit := timeline.ByEdit(f.ModTime, tx.Now)
	switch {
	case !f.Plan.Valid() || !tx.isLatestVersion(f):
	case log != nil:
		log.Follow(f.Plan, tx.Project.follow(f, tx.Ledger).Removed, edit)
	case tx.Ledger.Plans[f.Path] != nil:
		log = timeline.Begin(f.Plan, timeline.FirstSeen, edit)
	}
	return cmp.Or(log, &timeline.Log{})
}

func (tx *ReadTx) isLatestVersion(f *planfiles.File) bool {
	if path := tx.Ledger.PathOf(f.Plan.Key); path != "" {
		return path == f.Path && f.Target() != ""
	}
	e := tx.endings().Latest(f.Plan.Key)
	return e != nil && e.Archive == f.Path
}

// NoteEvent logs something that changes no status, on the account of t.By. n is nil for the whole plan.
// The plan must have been seen. As with a write, the entry stays if the work fails or starts over.
func (tx *Tx) NoteEvent(f *planfiles.File, n *plan.Node, what timeline.What, reason string) {
	tx.Read.appendToTimeline(f, f.Plan, timeline.Event(n, what, reason, tx.cause()))
}

// cause says on whose account the transaction writes.
func (tx *Tx) cause() timeline.Cause {
	by := tx.By
	c := timeline.Cause{Time: tx.Now, Evidence: by.Evidence, Took: by.Took, Node: by.Node, Reason: by.Reason}
	c.Attempts = by.Attempts
	switch {
	case by.Run != 0:
		c.Who = timeline.Who{Kind: timeline.Run, Run: by.Run}
	case tx.mode == Unattended:
		c.Who = timeline.Who{Kind: timeline.Unattended}
	default:
		c.Who = timeline.Caller(tx.Read.Session())
	}
	return c
}

// logChanges logs how the plan that has been written to f differs from before.
func (tx *Tx) logChanges(f *planfiles.File, before *plan.Plan) {
	tx.Read.appendToTimeline(f, before, timeline.Changed(before, f.Plan, tx.cause()))
}

// appendToTimeline adds lines to the timeline of f. If there is none, it begins with the plan as before.
func (tx *ReadTx) appendToTimeline(f *planfiles.File, before *plan.Plan, lines []byte) {
	if len(lines) == 0 || tx.stateErr != nil {
		return
	}
	file := tx.Project.StateOf(f).Timeline()
	trim, err := file.Append(lines)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		log := timeline.Begin(before, timeline.FirstSeen, timeline.ByEdit(tx.Now, tx.Now))
		_ = file.Write(append(log.Encode(), lines...))
	case trim:
		if log := timeline.Parse(file.Read()); log != nil {
			_ = file.Write(log.Encode())
		} else {
			_ = file.Write(nil) // it is damaged, and the next change begins anew
		}
	}
}

// logVersion logs whatever is new in f.
func (tx *ReadTx) logVersion(f *planfiles.File, outline plan.Outline, c timeline.Cause) {
	if !f.Plan.Valid() || tx.stateErr != nil {
		return
	}
	file := tx.Project.StateOf(f).Timeline()
	log := timeline.Parse(file.Read())
	if log == nil {
		_ = file.Write(timeline.Begin(f.Plan, timeline.FirstSeen, c).Encode())
	} else if log.Follow(f.Plan, outline.Removed, c) {
		_ = file.Write(log.Encode())
	}
}

// logWhole logs that the caller has put a whole plan in f: a new one, or an earlier version.
func (tx *Tx) logWhole(f *planfiles.File, outline plan.Outline) {
	if !f.Plan.Valid() || tx.Read.stateErr != nil {
		return
	}
	file := tx.Project.StateOf(f).Timeline()
	log := timeline.Parse(file.Read())
	switch c := tx.cause(); {
	case log != nil:
		log.Note(timeline.Restored, "", c)
		log.Follow(f.Plan, outline.Removed, c)
	case f.Plan.Outcomes() == 0:
		log = timeline.Begin(f.Plan, timeline.Created, c)
	default:
		log = timeline.Begin(f.Plan, timeline.Restored, c)
	}
	_ = file.Write(log.Encode())
}

// logSighting logs a version that has been seen, unless the transaction that wrote it does.
func (tx *ReadTx) logSighting(f *planfiles.File, outline plan.Outline, origin ledger.Origin) {
	switch origin {
	case ledger.Found:
		tx.logVersion(f, outline, timeline.ByEdit(f.ModTime, tx.Now))
	case ledger.Normalized:
		tx.logVersion(f, outline, timeline.Cause{Time: tx.Now, Who: timeline.Who{Kind: timeline.Unattended}})
	default:
	}
}
