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
func (v *ReadTx) Timeline(f *planfiles.File) *timeline.Log {
	log := timeline.Parse(v.state.Plan(f.Plan.Key).Timeline().Read())
	edit := timeline.ByEdit(f.ModTime, v.Now)
	switch {
	case !f.Plan.Valid() || !v.isLatestVersion(f):
	case log != nil:
		log.Follow(f.Plan, v.follow(f, v.Ledger).Removed, edit)
	case v.Ledger.Plans[f.Path] != nil:
		log = timeline.Begin(f.Plan, timeline.FirstSeen, edit)
	}
	return cmp.Or(log, &timeline.Log{})
}

func (v *ReadTx) isLatestVersion(f *planfiles.File) bool {
	if path := v.Ledger.PathOf(f.Plan.Key); path != "" {
		return path == f.Path && f.Target() != ""
	}
	e := v.endings().Latest(f.Plan.Key)
	return e != nil && e.Archive == f.Path
}

// NoteEvent logs something that changes no status, on the account of t.By. n is nil for the whole plan.
// The plan must have been seen. As with a write, the entry stays if the work fails or starts over.
func (t *Tx) NoteEvent(f *planfiles.File, n *plan.Node, what timeline.What, reason string) {
	t.appendToTimeline(f, f.Plan, timeline.Event(n, what, reason, t.cause()))
}

// cause says on whose account the transaction writes.
func (t *Tx) cause() timeline.Cause {
	by := t.By
	c := timeline.Cause{Time: t.Now, Evidence: by.Evidence, Took: by.Took, Node: by.Node, Reason: by.Reason}
	c.Attempts = by.Attempts
	switch {
	case by.Run != 0:
		c.Who = timeline.Who{Kind: timeline.Run, Run: by.Run}
	case t.mode == Unattended:
		c.Who = timeline.Who{Kind: timeline.Unattended}
	default:
		c.Who = timeline.Caller(t.Session())
	}
	return c
}

// logChanges logs how the plan that has been written to f differs from before.
func (t *Tx) logChanges(f *planfiles.File, before *plan.Plan) {
	t.appendToTimeline(f, before, timeline.Changed(before, f.Plan, t.cause()))
}

// appendToTimeline adds lines to the timeline of f. If there is none, it begins with the plan as before.
func (v *ReadTx) appendToTimeline(f *planfiles.File, before *plan.Plan, lines []byte) {
	if len(lines) == 0 || v.stateErr != nil {
		return
	}
	file := v.StateOf(f).Timeline()
	trim, err := file.Append(lines)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		log := timeline.Begin(before, timeline.FirstSeen, timeline.ByEdit(v.Now, v.Now))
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
func (v *ReadTx) logVersion(f *planfiles.File, outline plan.Outline, c timeline.Cause) {
	if !f.Plan.Valid() || v.stateErr != nil {
		return
	}
	file := v.StateOf(f).Timeline()
	log := timeline.Parse(file.Read())
	if log == nil {
		_ = file.Write(timeline.Begin(f.Plan, timeline.FirstSeen, c).Encode())
	} else if log.Follow(f.Plan, outline.Removed, c) {
		_ = file.Write(log.Encode())
	}
}

// logWhole logs that the caller has put a whole plan in f: a new one, or an earlier version.
func (t *Tx) logWhole(f *planfiles.File, outline plan.Outline) {
	if !f.Plan.Valid() || t.stateErr != nil {
		return
	}
	file := t.StateOf(f).Timeline()
	log := timeline.Parse(file.Read())
	switch c := t.cause(); {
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
func (v *ReadTx) logSighting(f *planfiles.File, outline plan.Outline, origin ledger.Origin) {
	switch origin {
	case ledger.Found:
		v.logVersion(f, outline, timeline.ByEdit(f.ModTime, v.Now))
	case ledger.Normalized:
		v.logVersion(f, outline, timeline.Cause{Time: v.Now, Who: timeline.Who{Kind: timeline.Unattended}})
	default:
	}
}
