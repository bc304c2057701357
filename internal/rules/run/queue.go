package run

import (
	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
)

// Admit compares a newly submitted run with the stored runs of its root. It returns
// the record to store for it, and the others of its plan that it supersedes.
//
// A queued run joins one that is executing the same work already, and takes over the
// id and the log of an idle one. p is its plan, and alive holds the ids of the runs that have a process.
func Admit(
	submitted *Record, p *plan.Plan, stored []*Record, alive map[int]bool,
) (admitted *Record, superseded []*Record) {
	for _, old := range stored {
		mergeable := old.PlanKey == submitted.PlanKey && !submitted.Foreground
		switch {
		case !old.Active() || old.Plan != submitted.Plan:
		case old.State == Running:
			if mergeable && alive[old.ID] && old.DoesAllOf(submitted, p) {
				old.Daemon = submitted.Daemon // it may have outlived the daemon that started it
				return old, superseded
			}
		case mergeable:
			submitted.ID = old.ID
			submitted.Created = old.Created
			submitted.Log = old.Log
		default:
			superseded = append(superseded, old)
		}
	}
	return submitted, superseded
}

// MissingPlan is what is known about a run's plan that is not in its file.
type MissingPlan struct {
	// Archive is where the plan has been put since the run began, and Status its status there.
	Archive string
	Status  plan.Status
	// Replaced says that the file holds a different plan.
	Replaced bool
	// Lasting says that the file has been gone for longer than an editor removes one while saving.
	Lasting bool
}

// Ending says how the run ends. sure is false while the file may only be in the middle of a save.
func (a MissingPlan) Ending() (ending Transition, sure bool) {
	switch {
	case a.Archive != "" && a.Status == plan.StatusCompleted:
		return Transition{Cause: ArchivedComplete, Detail: a.Archive}, true
	case a.Archive != "":
		return Transition{Cause: ArchivedIncomplete}, true
	case a.Replaced:
		return Transition{Cause: PlanReplaced}, true
	}
	return Transition{Cause: PlanGone}, a.Lasting
}

// IdleInput is what has happened around an idle run.
type IdleInput struct {
	DaemonAlive bool
	// Plan is the run's plan, which may be invalid. If it is nil, Absence says what has become of it.
	Plan    *plan.Plan
	Missing MissingPlan
	// HasPendingCheck says that the run has yet to check something that the plan says is done.
	HasPendingCheck bool
}

// DueTransition returns the transition that is due for a run that awaits its plan, if any.
func (r *Record) DueTransition(s IdleInput) (Transition, bool) {
	switch {
	case s.Plan == nil:
		if ending, sure := s.Missing.Ending(); sure {
			return ending, true
		}
	case s.Plan.Valid():
		if transition, due := r.followPlan(s); due {
			return transition, true
		}
	}
	return Transition{Cause: DaemonGone}, r.IsIdle() && !s.DaemonAlive && r.State != Held
}

// followPlan returns the transition that an idle run's plan calls for, if any.
// A completed plan wakes a run that can still be woken, which checks what is claimed and archives it.
func (r *Record) followPlan(s IdleInput) (Transition, bool) {
	position := engine.Next(r.WithAgentSteps(s.Plan))
	switch {
	case position.Need == engine.Failed:
		return r.planFailed(position), true
	case position.Need == engine.Abandoned:
		return Transition{Cause: PlanAbandoned}, true
	case !r.IsIdle() || !s.DaemonAlive || r.State == Held:
		return Transition{Cause: DoneElsewhere}, position.Need == engine.Completed && !s.HasPendingCheck
	}
	return Transition{Cause: Woken}, r.State == Waiting && position.Key() != r.WaitsAt
}

func (r *Record) planFailed(position engine.Position) Transition {
	return Transition{Cause: PlanFailed, Node: engine.BlockedOn(position.Plan), Position: position, Detail: r.Plan}
}
