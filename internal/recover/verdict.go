// Package recovery turns evidence about a plan, its owner and its workspace
// into a verdict and a report. It does no I/O. The folder is named recover; the
// package is not, so that the builtin keeps its name.
package recovery

import (
	"cmp"
	"time"

	"planwatchd/internal/base/proc/procid"
	"planwatchd/internal/plan"
	"planwatchd/internal/rules/ledger"
)

// Verdict says whether anyone is working on a plan. The values are public.
type Verdict string

// The verdicts.
const (
	Resting Verdict = "resting" // not in progress, so there is nothing to recover
	Active  Verdict = "active"  // its owner or a run is alive
	Unowned Verdict = "unowned" // no known owner, and changed recently
	Stale   Verdict = "stale"
)

// OwnerStatus is what is known about a plan's owner.
type OwnerStatus uint8

// The statuses of an owner.
const (
	Unknown OwnerStatus = iota // no owner, or one whose process cannot be seen
	Alive
	Gone // it died or left, or a session started and found no owner
)

// Activity is the evidence for a verdict.
type Activity struct {
	Status  plan.Status
	Owner   OwnerStatus
	Running bool          // a run's process is alive
	Idle    time.Duration // since the content last changed
}

// Judge returns the verdict on a plan. Idle time makes it stale only if it has no known owner.
func Judge(c Activity, staleAfter time.Duration) Verdict {
	switch {
	case c.Status != plan.StatusInProgress:
		return Resting
	case c.Running || c.Owner == Alive:
		return Active
	case c.Owner == Gone || c.Idle >= staleAfter:
		return Stale
	}
	return Unowned
}

// OwnerStatusOf says what a plan's record, which may be nil, tells of its owner.
func OwnerStatusOf(record *ledger.Record, look func(procid.ID) procid.Liveness) OwnerStatus {
	switch {
	case record == nil:
		return Unknown
	case record.Owner == nil && record.Orphaned:
		return Gone
	case record.Owner == nil:
		return Unknown
	}
	switch look(record.Owner.Process) {
	case procid.Alive:
		return Alive
	case procid.Dead:
		return Gone
	default:
		return Unknown
	}
}

// Mention is how much a starting session hears of a plan.
type Mention uint8

// The kinds of mention.
const (
	Silence Mention = iota
	OneLine         // someone else is working on it
	WholeReport
)

// Ownership says whose a plan is, as the reader of a report sees it.
type Ownership uint8

// The kinds of ownership.
const (
	NoLiveOwner Ownership = iota
	OwnSession
	OtherSession // another live session's
	IdleSibling  // that of another chat in the reader's process, which is between turns and may have been closed
)

// MentionAtStart says how much a starting session hears of a plan.
func MentionAtStart(p *plan.Plan, verdict Verdict, ownership Ownership, news ledger.News) Mention {
	switch {
	case verdict == Active && ownership != OwnSession && ownership != IdleSibling:
		return OneLine
	case ownership == OtherSession:
		return Silence
	case verdict != Resting || news != ledger.News{}:
		return WholeReport
	case p.Valid() && ownership == OwnSession && p.Status.Open():
		return WholeReport
	case !p.Valid() && (ownership == OwnSession || p.Status == plan.StatusCompleted):
		return WholeReport
	}
	return Silence
}

// ByUrgency orders plans for a starting session: its own, then those in progress, then by their last change.
func ByUrgency(a, b Input) int {
	rank := func(e Input) int {
		switch {
		case e.Ownership == OwnSession:
			return 0
		case e.Verdict != Resting:
			return 1
		}
		return 2
	}
	return cmp.Or(rank(a)-rank(b), b.Changed.Compare(a.Changed))
}
