package ledger

import (
	"cmp"
	"slices"
	"time"

	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
	"planwatchd/internal/rules/attempt"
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
	// Executed is a run's write. It never counts as going backwards, and an earlier report of that stays.
	Executed
	// Normalized is our own normalizing. It does not reset the stale timer.
	Normalized
	// Rewritten is our write for fmt or recover. It resets the stale timer, and accepts nothing.
	Rewritten
)

// Observation is one version of a plan file, and the circumstances in which it is seen.
type Observation struct {
	Path     string
	Version  string
	Plan     *plan.Plan   // with its keys; may be invalid
	LastKey  plan.NodeKey // as in its outline
	Origin   Origin
	Modified time.Time
	Branch   string
	Merging  bool
	// Duplicate is as in VersionSummary, for a plan that is seen for the first time.
	Duplicate bool
	// Attempts and Worktree are those that the plan had when it ended, if it is back.
	Attempts *attempt.History
	Worktree Worktree
}

// IsLastVersion reports whether this version is the last that was seen at path, and has not gone since.
func (l *Ledger) IsLastVersion(path, version string) bool {
	record := l.Plans[path]
	return record != nil && record.Version == version && record.GoneAt.IsZero()
}

// See notes the version that a plan's file holds now. If the plan has a record at another path, that moves here.
// If the path had the record of a different plan, See returns that, and it has ended.
func (l *Ledger) See(o Observation, now time.Time) (replaced *Record) {
	record := l.Plans[o.Path]
	if record == nil || record.Key != o.Plan.Key {
		replaced = record
		record = l.startRecord(o)
	}
	if replaced != nil {
		l.noteReplaced(replaced, record, o)
	}
	record.GoneAt = time.Time{}
	record.HasUnsavedWrites = false
	if record.Version != o.Version {
		changedAt := now
		if o.Modified.Before(now) && o.Modified.After(record.ChangedAt) {
			changedAt = o.Modified
		}
		record.seeVersion(o, changedAt)
	}
	if o.Origin == Requested {
		record.AcceptPlan()
	}
	return replaced
}

// startRecord gives a path the record of the plan that has come there.
func (l *Ledger) startRecord(o Observation) *Record {
	record := &Record{Key: o.Plan.Key, Attempts: o.Attempts, Worktree: o.Worktree}
	if from := l.PathOf(o.Plan.Key); from != "" {
		record = l.Plans[from]
		record.MovedFrom = from
		record.Version = ""
		l.Forget(from)
	}
	l.ToArchive = slices.DeleteFunc(l.ToArchive, func(w Overwritten) bool { return w.Key == record.Key }) // it is back
	l.Plans[o.Path] = record
	return record
}

func (r *Record) seeVersion(o Observation, changedAt time.Time) {
	if r.EditedAt.IsZero() || o.Origin == Found && o.Version != r.Last.Version {
		r.EditedAt = changedAt
	}
	r.NormalizedFrom = cmp.Or(r.NormalizedFrom, r.Version)
	r.Version = o.Version
	if o.Origin != Normalized {
		r.NormalizedFrom = ""
		r.ChangedAt = changedAt
		r.StaleNotified = false
	}
	if r.Last.Version == "" { // it has never been valid
		r.Last.Foreign = o.Plan.Format.NeedsAdoption
	}
	if !o.Plan.Valid() {
		return
	}
	seen := Summarize(o.Plan, o.Version, o.Branch)
	isUnchanged := o.Origin == Normalized || o.Version == r.Last.Version
	seen.Duplicate = o.Duplicate || r.Last.Duplicate && isUnchanged
	if seen.Status != plan.StatusFailed {
		r.FailureNotified = false
		r.FailureReported = false
	}
	r.NodeKeys = o.Plan.KeyRanges()
	r.LastKey = max(r.LastKey, o.LastKey)
	r.followFailedVerify(o.Plan)
	r.Ahead = r.furthestAhead(seen, o.Origin)
	r.Last = seen
}

// Summarize sums up a version of a plan.
func Summarize(p *plan.Plan, version, branch string) VersionSummary {
	return VersionSummary{
		Version: version, ID: p.ID, Title: p.Title, Format: p.Format.Name,
		Status: engine.SettledStatus(p), Outcomes: p.Outcomes(), Branch: branch, Foreign: p.Format.NeedsAdoption,
	}
}

// furthestAhead returns the version with more done than seen, if one was lost.
// A failed plan that goes backwards is being reopened.
func (r *Record) furthestAhead(seen VersionSummary, origin Origin) *VersionSummary {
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

// noteReplaced deals with a plan that a different one was written over. One that was in progress is reported
// as lost. One that was over is to be archived, unless git has merely put another branch's plan in its place.
func (l *Ledger) noteReplaced(old, record *Record, o Observation) {
	if old.Last.Outcomes == 0 && old.Last.Status.Open() && record.Owner == nil { // a template is being filled in
		record.Owner = old.Owner
	}
	switch {
	case old.Last.Version == "": // it was never valid
	case old.Last.Status == plan.StatusInProgress:
		record.Ahead = new(old.Last)
		record.Ahead.Replaced = true
	case old.NeverArchived(): // its tool writes each job over the last, and we archive none
	case old.Last.Status.Over() && !old.Copied && !o.Merging && o.Branch == old.Last.Branch:
		l.ToArchive = append(l.ToArchive, Overwritten{old.Last, old.Key, o.Path, old.ChangedAt})
	}
}

// MayBeArchived reports whether a plan that has just vanished is to be looked for in the history.
// An agent that archives its plan in the middle of an attempt has not finished it.
func (r *Record) MayBeArchived() bool {
	return r.GoneAt.IsZero() && r.Last.ID != "" && !r.Copied
}

// NoteGone records that nothing is at a plan's path.
func (r *Record) NoteGone(now time.Time) {
	if r.GoneAt.IsZero() {
		r.GoneAt = now
	}
}

// IsLongGone reports whether a plan has been missing for so long that its record is to end.
func (r *Record) IsLongGone(now time.Time) bool {
	return !r.GoneAt.IsZero() && now.Sub(r.GoneAt) > reportMissingFor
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

// NoteChanges records changes to p that we have written because someone asked.
// It is all that a run notes of the versions that it passes through.
func (r *Record) NoteChanges(p *plan.Plan, changes plan.Changes) {
	if changes.IsEmpty() {
		return
	}
	r.HasUnsavedWrites = true
	if changes.Header.To.Status != plan.StatusFailed {
		r.FailureNotified = false
		r.FailureReported = false
	}
	for _, change := range changes.Nodes {
		if p.Nodes[change.Index].Key == r.FailedVerify.Step && change.From.State != change.To.State {
			r.FailedVerify = StepCommand{}
		}
	}
}

// NoteFailedVerify records that a step's command has succeeded, and its Verify has failed.
// That holds until the step's state or command changes.
func (r *Record) NoteFailedVerify(step *plan.Node) {
	r.FailedVerify = StepCommand{step.Key, step.Run.Text}
}

func (r *Record) followFailedVerify(p *plan.Plan) {
	step := p.Node(r.FailedVerify.Step)
	if step == nil || step.State != plan.InProgress || step.Run.Text != r.FailedVerify.Command {
		r.FailedVerify = StepCommand{}
	}
}

// NoteCopied records that the plan has been copied to the history, and stays in place with nobody at work on it.
func (r *Record) NoteCopied() {
	r.Copied = true
	r.EndApprovalAndOwnership()
}

// EndApprovalAndOwnership ends the approval and the ownership of a plan that nobody is to work on.
func (r *Record) EndApprovalAndOwnership() {
	r.Approval = ""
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
