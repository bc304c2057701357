package project

import (
	"errors"
	"io/fs"
	"time"

	"planwatchd/internal/ledger"
	"planwatchd/internal/plan"
	"planwatchd/internal/timeline"
	"planwatchd/internal/workspace"
)

// A timeline is written only under the root's lock and while our state can be
// saved. No error from writing it is passed on: it must never fail a change.

// Timeline returns what has happened to the plan in f, with the edits
// that are not stored yet, as in a sandbox. It reads one file, and is never nil.
func (p *Project) Timeline(f *workspace.File) *timeline.Log {
	if !f.Plan.Valid() {
		return p.RecordedTimeline(f.Path)
	}
	log := timeline.Parse(p.state.Timeline(f.Path).Read(), f.Plan.ID)
	edit := timeline.ByEdit(f.ModTime, p.clock())
	if log == nil {
		return timeline.Begin(f.Plan, timeline.FirstSeen, edit)
	}
	log.Follow(f.Plan, edit)
	return log
}

// RecordedTimeline returns what is stored of the last valid plan at path, which may be gone. It is never nil.
func (p *Project) RecordedTimeline(path string) *timeline.Log {
	stored := p.state.Timeline(path).Read()
	if log := timeline.Parse(stored, timeline.PlanID(stored)); log != nil {
		return log
	}
	return &timeline.Log{}
}

// EndedTimeline returns what happened to a plan that another has replaced, or nil.
func (p *Project) EndedTimeline(planID string) *timeline.Log { return p.endedTimeline(planID, "") }

func (p *Project) endedTimeline(planID, archive string) *timeline.Log {
	if file, found := p.state.EndedTimeline(planID, archive); found {
		return timeline.Parse(file.Read(), planID)
	}
	return nil
}

// ArchivedTimeline is Timeline for a plan in the history. It has no entries if none were kept.
func (v *View) ArchivedTimeline(f *workspace.File) *timeline.Log {
	log := v.endedTimeline(f.Plan.ID, f.Path)
	if log == nil {
		log = v.EndedTimeline(f.Plan.ID)
	}
	for _, path := range v.stored.Paths() { // its author archived it, and we could not note that
		if log == nil && !v.Exists(path) {
			log = timeline.Parse(v.state.Timeline(path).Read(), f.Plan.ID)
		}
	}
	if log == nil {
		return &timeline.Log{}
	}
	if f.Plan.Valid() {
		log.Follow(f.Plan, timeline.ByEdit(f.ModTime, v.Now))
	}
	return log
}

// NoteEvent logs something that changes no status, on the account of t.By. n is nil for the whole plan.
// The plan must have been seen. As with a write, the entry stays if the work fails or starts over.
func (t *Tx) NoteEvent(f *workspace.File, n *plan.Node, what timeline.What, reason string) {
	t.appendToTimeline(f, f.Plan, timeline.Event(n, what, reason, t.cause()))
}

// cause says on whose account the transaction writes.
func (t *Tx) cause() timeline.Cause {
	by := t.By
	c := timeline.Cause{Time: t.Now, Evidence: by.Evidence, Took: by.Took, Node: by.Node, Reason: by.Reason}
	c.Effort = by.Effort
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
func (t *Tx) logChanges(f *workspace.File, before *plan.Plan) {
	t.appendToTimeline(f, before, timeline.Changed(before, f.Plan, t.cause()))
}

// appendToTimeline adds lines to the timeline of f. If there is none, it begins with the plan as before.
func (v *View) appendToTimeline(f *workspace.File, before *plan.Plan, lines []byte) {
	if len(lines) == 0 || v.stateErr != nil {
		return
	}
	file := v.state.Timeline(f.Path)
	trim, err := file.Append(lines)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		log := timeline.Begin(before, timeline.FirstSeen, timeline.ByEdit(v.Now, v.Now))
		_ = file.Write(append(log.Encode(), lines...))
	case trim:
		if log := timeline.Parse(file.Read(), f.Plan.ID); log != nil {
			_ = file.Write(log.Encode())
		} else {
			_ = file.Remove() // it is damaged, and the next change begins anew
		}
	}
}

// logVersion logs whatever is new in f.
func (v *View) logVersion(f *workspace.File, c timeline.Cause) {
	if !f.Plan.Valid() || v.stateErr != nil {
		return
	}
	file := v.state.Timeline(f.Path)
	log := timeline.Parse(file.Read(), f.Plan.ID)
	if log == nil {
		_ = file.Write(timeline.Begin(f.Plan, timeline.FirstSeen, c).Encode())
	} else if log.Follow(f.Plan, c) {
		_ = file.Write(log.Encode())
	}
}

// logWhole logs that the caller has put a whole plan in f: a new one, or an earlier version.
func (t *Tx) logWhole(f *workspace.File) {
	if !f.Plan.Valid() || t.stateErr != nil {
		return
	}
	file := t.state.Timeline(f.Path)
	log := timeline.Parse(file.Read(), f.Plan.ID)
	switch c := t.cause(); {
	case log != nil:
		log.Note(timeline.Restored, "", c)
		log.Follow(f.Plan, c)
	case f.Plan.Outcomes() == 0:
		log = timeline.Begin(f.Plan, timeline.Created, c)
	default:
		log = timeline.Begin(f.Plan, timeline.Restored, c)
	}
	_ = file.Write(log.Encode())
}

// logSighting logs a version that has been seen, unless the transaction that wrote it does.
func (v *View) logSighting(f *workspace.File, origin ledger.Origin) {
	switch origin {
	case ledger.Found:
		v.logVersion(f, timeline.ByEdit(f.ModTime, v.Now))
	case ledger.Tidied:
		v.logVersion(f, timeline.Cause{Time: v.Now, Who: timeline.Who{Kind: timeline.Unattended}})
	default:
	}
}

// switchTimeline gives a path the timeline of the plan that has newly come there. That is
// none, unless the plan was moved from another path, or is back after another replaced it.
func (v *View) switchTimeline(f *workspace.File, movedFrom string, replaced bool) {
	if v.stateErr != nil {
		return
	}
	v.endTimeline(f.Path, "")
	if movedFrom != "" {
		_ = v.state.Timeline(movedFrom).MoveTo(v.state.Timeline(f.Path))
	} else if replaced {
		if earlier, found := v.state.EndedTimeline(f.Plan.ID, ""); found && v.Archived(f.Plan.ID, time.Time{}) == nil {
			_ = earlier.MoveTo(v.state.Timeline(f.Path))
		}
	}
}

// endTimeline files away the timeline of the plan that has left path. archive is "" unless it went to the history.
func (v *View) endTimeline(path, archive string) {
	file := v.state.Timeline(path)
	if stored := file.Read(); stored != nil && v.stateErr == nil {
		_ = v.state.KeepEndedTimeline(timeline.PlanID(stored), archive, stored, v.Now)
		_ = file.Remove()
	}
}

// archiveTimeline logs that the plan in f is in the history, and gives the archive its timeline.
// A plan that was only copied there keeps its own.
func (t *Tx) archiveTimeline(f *workspace.File, archive string) {
	t.NoteEvent(f, nil, timeline.Archived, "")
	if t.Ledger.Plans[f.Path] == nil {
		t.endTimeline(f.Path, archive)
	} else if t.stateErr == nil {
		_ = t.state.KeepEndedTimeline(f.Plan.ID, archive, t.state.Timeline(f.Path).Read(), t.Now)
	}
}
