// Package timeline is the rules for the log of what has happened to a plan: which
// changes get an entry, how someone's edit is told from what is already logged,
// and how the log is stored and capped. It does no I/O.
package timeline

import (
	"time"

	"planwatchd/internal/agent"
	"planwatchd/internal/agent/headless"
	"planwatchd/internal/base/text"
	"planwatchd/internal/plan"
	"planwatchd/internal/rules/ledger"
)

// The caps. A log keeps its newest entries, and an entry the start of a long text.
const (
	MaxEntries = 2000
	maxLabel   = 200  // characters
	maxReason  = 2000 // characters
)

// What is a kind of entry. The values are stored and public.
type What string

// What may happen to a node. Started, Failed and Reopened also happen to a whole plan.
const (
	Started         What = "started"
	Done            What = "done"
	Failed          What = "failed"
	Blocked         What = "blocked"
	Skipped         What = "skipped"
	Pruned          What = "pruned"
	Reopened        What = "reopened"
	RollbackStarted What = "rolling back"
	RolledBack      What = "rolled back"
	RollbackFailed  What = "rollback failed"
	CheckPassed     What = "check passed"
	CheckFailed     What = "check failed"
	AttemptFailed   What = "attempt failed" // an agent's, which another follows
	OnlyClaimed     What = "only claimed"   // with why no check proves it
	SetBack         What = "set back"       // only in stored entries: an agent's tick was reverted
	Answered        What = "answered"       // by a person, in these words
	Waiting         What = "waiting"        // for a limit to end, or for a person
	Racing          What = "racing"         // an alternative is attempted before its turn
	Noted           What = "noted"          // a reason, with no change of state
	Added           What = "added"
	Removed         What = "removed"
)

// What happens only to a whole plan.
const (
	Created   What = "created"
	FirstSeen What = "first seen"
	Restored  What = "restored"
	Completed What = "completed"
	Abandoned What = "abandoned"
	Archived  What = "archived"
)

// Source is a kind of author. The values are stored and public.
type Source string

// The sources.
const (
	Session    Source = "session"    // a command from an agent's session
	Shell      Source = "shell"      // a command from no session that we know of
	Run        Source = "run"        // one of our runs
	Edit       Source = "edit"       // whoever wrote to the file
	Unattended Source = "planwatchd" // the daemon or a hook, unasked
)

// Who is the author of a change.
type Who struct {
	Kind    Source     `json:"kind"`
	Session string     `json:"session,omitempty"`
	Agent   agent.Name `json:"agent,omitempty"`
	Run     int        `json:"run,omitempty"`
}

// Caller returns the author of a command from a session, which is the zero one for a person.
func Caller(s ledger.Session) Who {
	if s.ID == "" {
		return Who{Kind: Shell}
	}
	return Who{Kind: Session, Session: text.Clip(s.ID, maxLabel), Agent: s.Agent}
}

// Entry is one thing that happened. Its texts are as they were given, and not safe for a terminal.
type Entry struct {
	Time time.Time `json:"time"`
	// Node and Label are the node's id and text at the time. An entry about the whole plan has neither.
	Node  string `json:"node,omitempty"`
	Label string `json:"label,omitempty"`
	What  What   `json:"what"`
	Who   Who    `json:"who"`
	// Evidence is what stood behind an action's success at the time.
	Evidence plan.Evidence `json:"evidence,omitempty"`
	// Millis is how long our commands took, or else the time since the action was started.
	Millis int64  `json:"duration_ms,omitempty"`
	Reason string `json:"reason,omitempty"`
	// Attempts and Spend are what an agent had used by then, for the action or the whole plan.
	Attempts int            `json:"attempts,omitempty"`
	Spend    headless.Spend `json:"spend,omitzero"`
	// Undone is only in stored entries. It says that a failed action's work in the checkout was put back.
	Undone bool `json:"undone,omitempty"`
}

// Public is an entry as the surfaces give it: always with a node, and with What under the name event too.
type Public struct {
	Entry
	Node  string `json:"node"`
	Event What   `json:"event"`
}

// Public returns the log's entries for the surfaces. It is never nil.
func (l *Log) Public() []Public {
	entries := make([]Public, len(l.Entries))
	for i, e := range l.Entries {
		entries[i] = Public{e, e.Node, e.What}
	}
	return entries
}

// Took returns the entry's duration, or 0 if that is not known.
func (e Entry) Took() time.Duration { return time.Duration(e.Millis) * time.Millisecond }

// millis rounds up, so that a short time is not taken for an unknown one.
func millis(d time.Duration) int64 { return max(0, (d + time.Millisecond - 1).Milliseconds()) }

// endsWork reports whether this is the outcome of something that took time.
func (w What) endsWork() bool {
	return w == Done || w == Failed || w == Blocked || w == RolledBack || w == RollbackFailed
}

func (w What) beginsWork() bool { return w == Started || w == RollbackStarted }
