// Package ledger is what planwatchd remembers about the plans of one root, and
// every rule that changes it: what seeing a version, a mark or a session does
// to a plan's record, and what is due. It does no I/O.
//
// The fields are exported to be stored and read. Only this package assigns them.
package ledger

import (
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"time"

	"planwatchd/internal/plan"
	"planwatchd/internal/rules/approval"
	"planwatchd/internal/rules/attempt"
)

// Ledger is what is known about the plans of one root.
type Ledger struct {
	Root string `json:"root"`
	// Folder is the one to which the approvals belong.
	Folder   approval.Folder `json:"folder,omitzero"`
	Standing Standing        `json:"standing,omitempty"`

	AddedAt time.Time `json:"added_at,omitzero"`
	// WatchedSince is when a daemon first watched the root. Failures from before are not notified.
	WatchedSince time.Time          `json:"watched_since,omitzero"`
	Sessions     []Session          `json:"sessions,omitempty"` // oldest first
	Plans        map[string]*Record `json:"plans"`              // by path in the root
	// ToArchive holds the plans that were over when a different one was written in
	// their place. Whoever notices may only be reading, so the next writer archives them.
	ToArchive []Overwritten `json:"to_archive,omitempty"`
	// ArchivedOwners holds the sessions whose plan has been archived, and that have not been told so at another's plan.
	ArchivedOwners []string `json:"planless,omitempty"`
}

// Record is what is known about one plan while it is in the project. It moves with the plan.
// A different plan at its path starts a new record, and so inherits nothing.
type Record struct {
	Key plan.Key `json:"key"`
	// NodeKeys are those of the Last version, which spares most readers the outline. LastKey is as in that.
	NodeKeys plan.KeyRanges `json:"node_keys,omitempty"`
	LastKey  plan.NodeKey   `json:"last_key,omitempty"`

	Version   string    `json:"version"` // the last content seen
	ChangedAt time.Time `json:"changed_at"`
	// EditedAt is ChangedAt, less our own writes. A report measures changes to files from it.
	EditedAt time.Time `json:"edited_at,omitzero"`
	// NormalizedFrom is the version that someone wrote, if all that we have done since is to normalize it.
	NormalizedFrom string `json:"tidied_from,omitempty"`
	// HasUnsavedWrites says that a run has written the plan since Version, without saving a version.
	HasUnsavedWrites bool            `json:"behind,omitempty"`
	GoneAt           time.Time       `json:"gone_at,omitzero"`
	MovedFrom        string          `json:"moved_from,omitempty"`
	Last             VersionSummary  `json:"last"`                   // the last valid content seen
	Ahead            *VersionSummary `json:"further_ahead,omitzero"` // content that was lost to this one, with more done

	// Approval is the hash of the approval in the plan's state folder, which counts only while this names it.
	Approval string `json:"approval,omitempty"`
	// Attempts is nil until a run with an agent has worked on the plan.
	Attempts *attempt.History `json:"effort,omitempty"`
	// Worktree is zero for a plan that works in the root.
	Worktree Worktree `json:"worktree,omitzero"`
	// FailedVerify is the step in progress whose command a run saw succeed, and whose Verify then failed.
	FailedVerify StepCommand `json:"failed_verify,omitzero"`

	Owner *Session `json:"owner,omitempty"`
	// Orphaned is set when the owner left, or a session started and found none.
	Orphaned    bool     `json:"orphaned,omitempty"`
	RecoveredBy []string `json:"recovered_by,omitempty"` // sessions already in recovery-count
	Told        []Told   `json:"told,omitempty"`
	GatedAt     string   `json:"gated_at,omitempty"` // the states at which the stop hook last sent the owner back

	// FailureReported and StopReported hold what a starting session has been told: see PopNews.
	FailureReported bool   `json:"failure_reported,omitempty"`
	StopReported    string `json:"stop_reported,omitempty"`

	// Committed is the version that git last said was as committed, so that no rescan asks again.
	Committed string `json:"committed,omitempty"`

	Copied          bool `json:"copied,omitempty"` // to the history, while the plan stays in place
	FailureNotified bool `json:"failure_notified,omitempty"`
	StaleNotified   bool `json:"stale_notified,omitempty"`
}

// StepCommand is a step, and the command that it had at some time.
type StepCommand struct {
	Step    plan.NodeKey `json:"step"`
	Command string       `json:"command"`
}

// VersionSummary sums up one valid version of a plan.
type VersionSummary struct {
	Version  string          `json:"version"`
	ID       string          `json:"id"`
	Title    string          `json:"title"`
	Format   plan.FormatName `json:"format"`
	Status   plan.Status     `json:"status"`
	Outcomes int             `json:"finished"`           // how many actions have one
	Replaced bool            `json:"replaced,omitempty"` // by a different plan
	// Duplicate says that the plan began as a copy of another in the project, and has not been changed since.
	Duplicate bool   `json:"duplicate,omitempty"`
	Branch    string `json:"branch,omitempty"`
	Foreign   bool   `json:"foreign,omitempty"` // its format is NeedsAdoption and NeverArchived
}

// Overwritten is the last version of a plan that a different one has replaced.
type Overwritten struct {
	VersionSummary
	Key       plan.Key  `json:"key"`
	Path      string    `json:"path"`
	ChangedAt time.Time `json:"changed_at"`
}

// New returns the ledger of a root about which nothing is known.
func New(root string) *Ledger { return &Ledger{Root: root, Plans: map[string]*Record{}} }

// Sum returns a short hash that names some content, such as a version of a plan.
func Sum(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:8])
}

// Clone returns a copy that can be changed without touching l. What a record
// points to is shared, since it is only ever replaced whole.
func (l *Ledger) Clone() *Ledger {
	c := *l
	c.Sessions = slices.Clone(l.Sessions)
	c.ToArchive = slices.Clone(l.ToArchive)
	c.Plans = make(map[string]*Record, len(l.Plans))
	for path, record := range l.Plans {
		c.Plans[path] = new(*record)
	}
	return &c
}

// Paths returns the paths that have a record, in order.
func (l *Ledger) Paths() []string { return slices.Sorted(maps.Keys(l.Plans)) }

// PathOf returns the path of the plan with a key, or "" if it has no record.
func (l *Ledger) PathOf(key plan.Key) string {
	for path, record := range l.Plans {
		if record.Key == key {
			return path
		}
	}
	return ""
}

// Forget drops a plan's record: nothing of it carries over to the next plan at that path.
func (l *Ledger) Forget(path string) { delete(l.Plans, path) }

// NoteAdded records that the root was registered. Its watching starts anew.
func (l *Ledger) NoteAdded(now time.Time) {
	l.AddedAt = now
	l.WatchedSince = time.Time{}
}

// NoteWatching records since when a daemon has known of the root, unless one did before.
func (l *Ledger) NoteWatching(daemonStarted, since time.Time) {
	switch {
	case !l.WatchedSince.IsZero():
	case l.AddedAt.After(daemonStarted):
		l.WatchedSince = l.AddedAt // it takes the daemon a moment to learn of that
	default:
		l.WatchedSince = since
	}
}

// ClearToArchive records that the overwritten plans have been dealt with.
func (l *Ledger) ClearToArchive() { l.ToArchive = nil }
