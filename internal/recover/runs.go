package recovery

import (
	"fmt"

	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
	"planwatchd/internal/rules/run"
	"planwatchd/internal/view"
)

// Runs is what is known of the runs of one plan.
type Runs struct {
	Latest *run.Record // as it stands; nil if there is none to tell of
	Logs   []Log       // the newest first
}

// Stop is a run that ended short of its plan's end, and is the plan's latest.
type Stop struct {
	Run     int    `json:"run"`
	State   string `json:"state"`
	Message string `json:"message"`
	// Hint is "" once the plan has gone past the trouble.
	Hint string `json:"hint,omitempty"`
}

// Log is where a run of the plan has its output.
type Log struct {
	Run  int    `json:"run"`
	Path string `json:"path"`
}

// StopKey names the way in which a run has stopped, so that it is reported once. It is "" if it has not.
func StopKey(r *run.Record) string {
	if r == nil || r.State != run.Failed && (!r.State.NeedsSomeone() || r.State == run.Waiting) {
		return ""
	}
	return fmt.Sprintf("%d %s %s %d", r.ID, r.State, r.Node, r.Submitted.UnixNano())
}

// stopOf describes a run that has stopped. It returns nil for any other, and where the plan's own failure says it all.
func stopOf(r *run.Record, position engine.Position) *Stop {
	if StopKey(r) == "" || r.PlanFailed {
		return nil
	}
	stop := &Stop{Run: r.ID, State: string(r.State), Message: view.BriefOf(r)}
	at := position.Plan.Find(r.Node)
	passed := at != nil && at.State.HasOutcome() || r.State == run.Interrupted && !hasBegunWork(position.Plan)
	if !passed && position.Plan.TakenBy == 0 {
		stop.Hint = view.RunOf(r, position.Plan.Address).Hint
	}
	return stop
}

func hasBegunWork(p *plan.Plan) bool {
	for n := range p.Actions {
		if n.State == plan.InProgress || n.RollbackState == plan.RollbackRunning {
			return true
		}
	}
	return false
}
