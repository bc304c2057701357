package engine

import (
	"cmp"

	"planwatchd/internal/plan"
)

// AnnouncementKind says what an announcement is about.
type AnnouncementKind uint8

// The kinds of announcement.
const (
	// ApproachFailed is an alternative that has failed.
	ApproachFailed AnnouncementKind = iota
	// RollbackHalted is a failed rollback, after which no other branch is tried.
	RollbackHalted
)

// Announcement is a consequence of a mark to report to whoever works on the plan. Package view formats it.
type Announcement struct {
	Kind        AnnouncementKind
	Alternative *plan.Node
	Failure     Failure
	// Fallback is the alternative to try next, or nil.
	Fallback *plan.Node
}

// Failure says why a node failed.
type Failure struct {
	// Within is the action under the node that made it fail. It is nil if that was the node itself.
	Within *plan.Node
	// Reason is "" if none was recorded.
	Reason string
}

// FailureOf says why a node failed.
func FailureOf(failed *plan.Node) Failure {
	cause := causeOf(failed)
	failure := Failure{Reason: cmp.Or(cause.Reason.Cause(), cause.Note, failed.Reason.Cause(), failed.Note)}
	if isSetAside(cause) {
		failure.Reason = cause.Reason.String() // it has not failed, so report its history instead
	}
	if cause != failed {
		failure.Within = cause
	}
	return failure
}

// causeOf returns the action that made a failed node fail, or the node itself
// if it was marked failed as a whole. A failed rollback comes first.
func causeOf(failed *plan.Node) *plan.Node {
	for n := range failed.Walk {
		if n.RollbackState == plan.RollbackFailed {
			return n
		}
	}
	for {
		deeper := failed
		for _, c := range failed.Ranked() {
			if c.State == plan.Failed || c.State == plan.Blocked {
				deeper = c
			}
		}
		if deeper == failed {
			return failed
		}
		failed = deeper
	}
}

// FailedApproaches returns the approaches that have failed, in the order of execution:
// each failed alternative, and each failed action that is in none.
func FailedApproaches(p *plan.Plan) []*plan.Node {
	var tried []*plan.Node
	for n := range p.Root().Walk {
		if n.State == plan.Failed && (n.IsAlternative() || n.Kind == plan.Action && failedAlternative(n) == nil) {
			tried = append(tried, n)
		}
	}
	return tried
}

// BlockedOn returns the node at which a failed plan stopped: an exhausted OR,
// or else the action that failed.
func BlockedOn(p *plan.Plan) *plan.Node {
	cause := causeOf(p.Root())
	if alt := failedAlternative(cause); alt != nil && cause.RollbackState != plan.RollbackFailed {
		return alt.Parent
	}
	return cause
}
