package store

import (
	"bytes"
	"path/filepath"
	"slices"
	"time"

	"planwatchd/internal/approval"
	"planwatchd/internal/plan"
	"planwatchd/internal/proc/procid"
)

// Ledger is what is known about the plans of one root.
type Ledger struct {
	stamp
	Root string `json:"root"`
	// Always is a standing approval of the root's explicit commands.
	Always  bool      `json:"always,omitempty"`
	AddedAt time.Time `json:"added_at,omitzero"`
	// WatchedSince is when a daemon first watched the root. It separates failures to notify from those that were there before.
	WatchedSince time.Time          `json:"watched_since,omitzero"`
	Sessions     []Session          `json:"sessions,omitempty"` // oldest first
	Plans        map[string]*Record `json:"plans"`              // by path in the root

	saved []byte
}

// Session is one conversation with an agent. The zero value is a person at a shell.
type Session struct {
	ID      string    `json:"id"`
	Agent   string    `json:"agent,omitempty"`
	Process procid.ID `json:"process,omitzero"`
}

// Record is what is known about the plan at one path. A different plan at that
// path starts a new record, and so inherits nothing.
type Record struct {
	Version   string    `json:"version"` // the last content seen
	ChangedAt time.Time `json:"changed_at"`
	GoneAt    time.Time `json:"gone_at,omitzero"`
	MovedFrom string    `json:"moved_from,omitempty"`
	Last      Sighting  `json:"last"`                   // the last valid content seen
	Ahead     *Sighting `json:"further_ahead,omitzero"` // content that was lost to this one, with more done

	Grant *approval.Grant `json:"grant,omitempty"`

	Owner *Session `json:"owner,omitempty"`
	// Orphaned is set when the owner left, or a session started and found none.
	Orphaned    bool     `json:"orphaned,omitempty"`
	RecoveredBy []string `json:"recovered_by,omitempty"` // sessions already in recovery-count
	GatedAt     string   `json:"gated_at,omitempty"`     // the state at which the stop hook last sent the owner back

	// Committed is the version that git last said was as committed, so that no rescan asks again.
	Committed string `json:"committed,omitempty"`

	Copied          bool `json:"copied,omitempty"` // to the history, while the plan stays in place
	FailureNotified bool `json:"failure_notified,omitempty"`
	StaleNotified   bool `json:"stale_notified,omitempty"`
}

// Sighting sums up one valid version of a plan.
type Sighting struct {
	Version  string          `json:"version"`
	ID       string          `json:"id"`
	Title    string          `json:"title"`
	Format   plan.FormatName `json:"format"`
	Status   plan.Status     `json:"status"`
	Finished int             `json:"finished"`           // actions with an outcome
	Replaced bool            `json:"replaced,omitempty"` // by a different plan
	Branch   string          `json:"branch,omitempty"`
}

// Ledger reads the root's ledger. With an error it returns an empty one that must not be saved.
func (r Root) Ledger() (*Ledger, error) {
	l := &Ledger{}
	data, err := load(filepath.Join(r.dir, "ledger.json"), l)
	if err != nil {
		l = &Ledger{}
	}
	if l.Root, l.saved = r.root, data; l.Plans == nil {
		l.Plans = map[string]*Record{}
	}
	for path, record := range l.Plans {
		if record == nil {
			delete(l.Plans, path)
		}
	}
	return l, err
}

// SaveLedger writes the ledger if it has changed.
func (r Root) SaveLedger(l *Ledger) error {
	if l.saved == nil && len(l.Plans) == 0 && len(l.Sessions) == 0 && !l.Always && l.AddedAt.IsZero() {
		return nil
	}
	data, err := encode(l)
	if err != nil || bytes.Equal(data, l.saved) {
		return err
	}
	if err = write(filepath.Join(r.dir, "ledger.json"), data); err == nil {
		l.saved = data
	}
	return err
}

// Meet remembers a session as the newest, and returns those that it pushed out.
func (l *Ledger) Meet(s Session) (forgotten []Session) {
	const remembered = 16
	l.Sessions = append(slices.DeleteFunc(l.Sessions, func(known Session) bool { return known.ID == s.ID }), s)
	extra := max(0, len(l.Sessions)-remembered)
	forgotten, l.Sessions = l.Sessions[:extra], l.Sessions[extra:]
	return forgotten
}
