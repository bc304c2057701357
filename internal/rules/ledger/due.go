package ledger

import (
	"time"

	"planwatchd/internal/plan"
)

const (
	// longestSilence ends a turn whose stop hook never came, as when a person has interrupted it.
	longestSilence = 30 * time.Minute
	// fileClockLag is how far a file's times may be behind the clock: a tick or more of the kernel's.
	fileClockLag = 100 * time.Millisecond
)

// Turn is what a session's hooks last said of its turn.
type Turn struct {
	Begun bool // and not stopped
	Heard time.Time
}

// IsUnderWay reports whether the session is between a prompt and its stop hook.
func (t Turn) IsUnderWay(now time.Time) bool { return t.Begun && now.Sub(t.Heard) < longestSilence }

// Delays say how long a plan must be unchanged before each stage of normalizing.
type Delays struct{ Quiet, Settle time.Duration }

// Recheck is how soon to look again at something whose end causes no event.
func (d Delays) Recheck() time.Duration { return max(d.Settle, time.Second) }

// Backlog is the unattended work that a plan has waiting.
type Backlog struct {
	Spelling bool
	// Consequences includes the archiving of a completed plan.
	Consequences   bool
	UnchangedSince time.Time
	// OwnerMidTurn says that a live owner is between a prompt and its stop hook.
	OwnerMidTurn bool
}

// Due is the part of a backlog to do now. Consequences include the spelling.
type Due struct {
	Spelling, Consequences bool
	// Again is when to come back for the rest, or zero.
	Again time.Time
}

// Due says which stage the plan has been left alone long enough for.
func (b Backlog) Due(delays Delays, now time.Time) Due {
	var due Due
	if b.OwnerMidTurn && (b.Spelling || b.Consequences) { // a rewrite would fail the owner's next edit
		return Due{Again: now.Add(delays.Recheck())}
	}
	if b.Consequences {
		wait := b.UnchangedSince.Add(delays.Settle).Sub(now)
		if wait <= 0 {
			return Due{Consequences: true}
		}
		due.Again = now.Add(min(wait, delays.Recheck()))
	}
	quietAt := b.UnchangedSince.Add(delays.Quiet)
	switch {
	case !b.Spelling:
	case now.Before(quietAt):
		due.Again = Sooner(due.Again, quietAt)
	default:
		due.Spelling = true
	}
	return due
}

// Sooner returns the earlier of two times, where zero means never.
func Sooner(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

// NoteFailureNotice reports whether the plan at path is to be notified as failed, and
// remembers it. That happens once, and not for a failure from before the root was watched.
func (l *Ledger) NoteFailureNotice(path string, status plan.Status, modified time.Time) bool {
	record := l.Plans[path]
	if status != plan.StatusFailed || record.FailureNotified {
		return false
	}
	record.FailureNotified = true
	watched := l.WatchedSince.Add(-fileClockLag)
	return !modified.Before(watched) || !record.ChangedAt.Before(watched)
}

// NoteStaleNotice reports whether a stale plan is to be notified, and remembers it.
// That happens once for each version, and again after someone has worked on it.
func (r *Record) NoteStaleNotice() bool {
	first := !r.StaleNotified
	r.StaleNotified = true
	return first
}

// NoteActive records that someone is working on the plan.
func (r *Record) NoteActive() { r.StaleNotified = false }
