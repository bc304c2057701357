package run

import (
	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
	"planwatchd/internal/rules/attempt"
	"planwatchd/internal/rules/evidence"
)

// Completer says who would complete or archive a plan.
type Completer uint8

// The completers.
const (
	// Unasked is the daemon or a hook.
	Unasked Completer = iota
	// ByRun is the plan's own run.
	ByRun
	// ByMark is someone who records an outcome. They may overrule final checks that have failed.
	ByMark
	// ByArchive is someone who asks to put the plan away. They may go without those checks, and overrule open boxes.
	ByArchive
)

// Obstacle is why a plan may not be completed or archived yet.
type Obstacle uint8

// The obstacles, in the order in which they are looked for.
const (
	NoObstacle Obstacle = iota
	// CommandUnderWay is a run's, and may yet fail.
	CommandUnderWay
	// CheckPending is a run's check of an action that someone says is done.
	CheckPending
	// FinalChecksDue says that the checks of an agent's work have not passed on the final files.
	FinalChecksDue
	// OpenBoxes only keep a completed plan from the history.
	OpenBoxes
)

// KeepsOpen reports whether the obstacle also keeps the plan's status from saying completed.
func (o Obstacle) KeepsOpen() bool { return o != NoObstacle && o != OpenBoxes }

// Completion is all that decides whether a plan may complete.
type Completion struct {
	By Completer
	// Plan is valid, and Changes are about to be written to it.
	Plan    *plan.Plan
	Changes plan.Changes
	// Evidence includes what comes with the changes.
	Evidence evidence.Facts
	Attempts *attempt.History // may be nil
	// Run is the plan's active run, or nil if there is none or it is the one to ask.
	Run *Record
	// HasAgent says that the plan is approved for an agent, and HasPlanCheck that it has --check too.
	HasAgent, HasPlanCheck bool
}

// MayComplete says why a plan may not be completed and archived, or returns NoObstacle.
// Whether its actions are all done is for package engine to say.
func MayComplete(c Completion) Obstacle {
	after := c.Plan.With(c.Changes)
	switch {
	case c.Run != nil && c.Run.State == Running && c.Run.IsUnderWay(engine.Next(c.Plan)):
		return CommandUnderWay
	case c.Run != nil && c.Run.HasPendingCheck(after, c.Evidence):
		return CheckPending
	case c.awaitsFinalChecks(after) && engine.Next(after).Need == engine.Completed:
		return FinalChecksDue
	case c.By == Unasked && len(after.OpenBoxes()) > 0, c.By != ByArchive && after.HasMoreWork():
		return OpenBoxes
	}
	return NoObstacle
}

func (c Completion) awaitsFinalChecks(after *plan.Plan) bool {
	switch {
	case !c.HasAgent || c.Attempts == nil || c.By == ByArchive:
		return false
	case len(Outdated(after, c.Attempts, c.Evidence)) > 0:
		return true
	}
	return c.By != ByMark && (c.Attempts.AwaitsFinalChecks || c.HasPlanCheck && c.Attempts.PlanCheck.Failed())
}

// StandingEvidence returns what may be shown of a plan's evidence: that which is recorded, unless it is Outdated.
func StandingEvidence(p *plan.Plan, attempts *attempt.History, recorded evidence.Facts) evidence.Facts {
	return recorded.With(Outdated(p, attempts, recorded))
}

// Outdated returns what is known of the agent's verified steps in a plan that is done but for its final checks.
// It is empty for any other plan, and if no such step needs them. attempts may be nil.
func Outdated(p *plan.Plan, attempts *attempt.History, recorded evidence.Facts) evidence.Facts {
	if attempts == nil || !attempts.LacksFinalChecks || engine.Next(p).Need != engine.Completed {
		return nil
	}
	outdated := evidence.Facts{}
	for n := range p.Actions {
		known := recorded[n.Index]
		if mustHold(n, attempts, known) && !known.OutlastsChecks() && !engine.IsDiscarded(n) {
			outdated[n.Index] = evidence.Outdated
		}
	}
	return outdated
}
