package ledger

import (
	"cmp"
	"slices"
	"time"

	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
)

// reportMissingFor is how long a plan that has vanished keeps its record.
const reportMissingFor = 7 * 24 * time.Hour

// Origin says how a version came to be in its file.
type Origin uint8

// The origins.
const (
	// Found is someone else's edit.
	Found Origin = iota
	// Requested is our write for a mark or a restore. Whoever asked has accepted what the plan says.
	Requested
	// Executed is a run's write. It loses no progress, and does not excuse an edit that did.
	Executed
	// Tidied is our own normalizing. It does not reset the stale timer.
	Tidied
	// Rewritten is our write for fmt or recover. It resets the stale timer, and accepts nothing.
	Rewritten
)

// Observation is one version of a plan file, and the circumstances in which it is seen.
type Observation struct {
	Path     string
	Version  string
	Plan     *plan.Plan // may be invalid
	Origin   Origin
	Modified time.Time
	Branch   string
	Merging  bool
	// Exists reports whether anything is at a path in the root.
	Exists func(path string) bool
}

// Holds reports whether this version is the last that was seen at path, and has not gone since.
func (l *Ledger) Holds(path, version string) bool {
	record := l.Plans[path]
	return record != nil && record.Version == version && record.GoneAt.IsZero()
}

// See notes the version that a plan's file holds now. It reports whether that
// has replaced a different plan, whose record has then ended.
func (l *Ledger) See(o Observation, now time.Time) (replaced bool) {
	record := l.Plans[o.Path]
	if record == nil {
		record = l.startRecord(o)
	}
	record.GoneAt = time.Time{}
	record.Behind = false
	if record.Version != o.Version {
		changedAt := now
		if o.Modified.Before(now) && o.Modified.After(record.ChangedAt) {
			changedAt = o.Modified
		}
		replaced = o.Plan.Valid() && record.Last.ID != "" && record.Last.ID != o.Plan.ID
		if replaced {
			record = l.replaceRecord(o)
		}
		record.seeVersion(o, changedAt)
	}
	if o.Origin == Requested {
		record.AcceptPlan()
	}
	return replaced
}

func (r *Record) seeVersion(o Observation, changedAt time.Time) {
	r.EditedAt = r.LastEdit()
	if r.EditedAt.IsZero() || o.Origin == Found && o.Version != r.Last.Version {
		r.EditedAt = changedAt
	}
	r.TidiedFrom = cmp.Or(r.TidiedFrom, r.Version)
	r.Version = o.Version
	if o.Origin != Tidied {
		r.TidiedFrom = ""
		r.ChangedAt = changedAt
		r.StaleNotified = false
	}
	if r.Last.Version == "" { // it has never been valid
		r.Last.Foreign = o.Plan.Format.Foreign
	}
	if !o.Plan.Valid() {
		return
	}
	seen := Sighting{
		Version: o.Version, ID: o.Plan.ID, Title: o.Plan.Title, Format: o.Plan.Format.Name,
		Status: engine.SettledStatus(o.Plan), Outcomes: o.Plan.Outcomes(), Branch: o.Branch,
		Foreign: o.Plan.Format.Foreign,
	}
	if seen.Status != plan.StatusFailed {
		r.FailureNotified = false
		r.FailureReported = false
	}
	r.followFailedVerify(o.Plan)
	r.Ahead = r.furthestAhead(seen, o.Origin)
	r.Last = seen
}

// LastEdit returns when someone last edited the plan. Findings are measured from it, so no write of ours moves it.
func (r *Record) LastEdit() time.Time {
	if r.EditedAt.IsZero() { // a record of state format 1
		return r.ChangedAt
	}
	return r.EditedAt
}

// furthestAhead returns the version with more done than seen, if one was lost.
// A failed plan that goes backwards is being reopened.
func (r *Record) furthestAhead(seen Sighting, origin Origin) *Sighting {
	ahead := r.Ahead
	mayLose := origin != Executed && r.Last.Status != plan.StatusFailed
	if mayLose && (ahead == nil || r.Last.Outcomes > ahead.Outcomes) {
		ahead = new(r.Last)
	}
	if ahead == nil || ahead.Outcomes <= seen.Outcomes {
		return nil
	}
	return ahead
}

// AcceptPlan ends the reports that the plan has moved or gone backwards.
func (r *Record) AcceptPlan() {
	r.Ahead = nil
	r.MovedFrom = ""
}

// startRecord begins the record of a file that is new to us. If the same plan
// has vanished from another path, it was moved, and its record moves too.
func (l *Ledger) startRecord(o Observation) *Record {
	record := &Record{}
	var vanished []string
	for path, old := range l.Plans {
		if o.Plan.ID != "" && old.Last.ID == o.Plan.ID && !o.Exists(path) {
			vanished = append(vanished, path)
		}
	}
	if len(vanished) > 0 {
		from := slices.Min(vanished)
		record = l.Plans[from]
		record.MovedFrom = from
		record.Version = ""
		l.Forget(from)
	}
	l.Plans[o.Path] = record
	return record
}

// replaceRecord ends the record of a plan that a different one was written over. One
// that was in progress is reported as lost. One that was over is to be archived,
// unless git has merely put another branch's plan in its place.
func (l *Ledger) replaceRecord(o Observation) *Record {
	old := l.Plans[o.Path]
	record := &Record{}
	if old.Last.Outcomes == 0 && old.Last.Status.Open() { // a template is being filled in
		record.Owner = old.Owner
	}
	if old.Effort.Unjudged() != nil && old.Effort.In(o.Plan).Unjudged() != nil {
		record.Effort = old.Effort // an agent that retitles its plan has neither a clean slate nor its ticks believed
	}
	l.ToArchive = slices.DeleteFunc(l.ToArchive, func(w Overwritten) bool { return w.ID == o.Plan.ID }) // it is back
	switch {
	case old.Last.Status == plan.StatusInProgress:
		record.Ahead = new(old.Last)
		record.Ahead.Replaced = true
	case old.Last.Foreign: // its tool writes each job over the last, and we archive none
	case old.Last.Status.Over() && !old.Copied && !o.Merging && o.Branch == old.Last.Branch:
		l.ToArchive = append(l.ToArchive, Overwritten{Sighting: old.Last, Path: o.Path, ChangedAt: old.ChangedAt})
	}
	l.Plans[o.Path] = record
	return record
}

// NoteGone records that nothing is at a plan's path. inHistory reports whether the
// plan with an id has been archived since a time. The record ends if the plan's
// author has archived it, or it has been gone for long; NoteGone reports whether it did.
func (l *Ledger) NoteGone(path string, now time.Time, inHistory func(id string, since time.Time) bool) (ended bool) {
	record := l.Plans[path]
	switch {
	case record == nil:
	case !record.GoneAt.IsZero():
		ended = now.Sub(record.GoneAt) > reportMissingFor
	case record.Effort.Unjudged() != nil: // an agent that archives its plan has not finished it
		record.GoneAt = now
	case record.Last.ID != "" && !record.Copied && inHistory(record.Last.ID, record.ChangedAt):
		ended = true
	default:
		record.GoneAt = now
	}
	if ended {
		l.Forget(path)
	}
	return ended
}

// Missing returns the paths of the plans in progress whose files are gone.
// Another tool's is not missed, since that tool archives and deletes its own.
func (l *Ledger) Missing() (paths []string) {
	for _, path := range l.OurPaths() {
		if record := l.Plans[path]; !record.GoneAt.IsZero() && record.Last.Status == plan.StatusInProgress {
			paths = append(paths, path)
		}
	}
	return paths
}

// MovedTo returns the path of the plan that was moved away from path, or "".
func (l *Ledger) MovedTo(path string) string {
	for to, record := range l.Plans {
		if record.MovedFrom == path {
			return to
		}
	}
	return ""
}

// LostVersion returns the version that was lost when the plan vanished or went backwards, or "".
func (r *Record) LostVersion() string {
	switch {
	case !r.GoneAt.IsZero():
		return cmp.Or(r.Last.Version, r.Version)
	case r.Ahead != nil:
		return r.Ahead.Version
	}
	return ""
}

// NoteChanges records changes that we have written because someone asked.
// It is all that a run notes of the versions that it passes through.
func (r *Record) NoteChanges(changes plan.Changes) {
	if changes.IsEmpty() {
		return
	}
	r.Behind = true
	if changes.Header.To.Status != plan.StatusFailed {
		r.FailureNotified = false
		r.FailureReported = false
	}
	for _, change := range changes.Nodes {
		if change.ID == r.FailedVerifyID() && change.From.State != change.To.State {
			r.FailedVerify = nil
		}
	}
}

// NoteFailedVerify records that a step's command has succeeded, and its Verify has failed.
// That holds until the step's state or command changes.
func (r *Record) NoteFailedVerify(p *plan.Plan, step *plan.Node) { r.FailedVerify = p.OutlineOf(step) }

// FailedVerifyID returns the id that this step had in the last version seen, or "". r may be nil.
func (r *Record) FailedVerifyID() string {
	if r == nil || len(r.FailedVerify) < 2 {
		return ""
	}
	return r.FailedVerify[1].ID
}

func (r *Record) followFailedVerify(p *plan.Plan) {
	if r.FailedVerifyID() == "" {
		return
	}
	was := r.FailedVerify
	r.FailedVerify = nil
	if step := p.Follow(was)[1]; step != nil && step.State == plan.InProgress {
		if now := p.OutlineOf(step); now[1].Command == was[1].Command {
			r.FailedVerify = now
		}
	}
}

// NoteCopied records that the plan has been copied to the history, and stays in place with nobody at work on it.
func (r *Record) NoteCopied() {
	r.Copied = true
	r.Release()
}

// Release ends the approval and the ownership of a plan that nobody is to work on.
func (r *Record) Release() {
	r.Grant = nil
	r.Owner = nil
}

// NoteCommitted records whether git has the last version seen as committed.
func (r *Record) NoteCommitted(committed bool) {
	r.Committed = ""
	if committed {
		r.Committed = r.Version
	}
}

// KnownCommitted reports whether git has said so of the last version seen.
func (r *Record) KnownCommitted() bool { return r.Committed == r.Version }
