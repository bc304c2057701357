package ops

import (
	"context"

	"planwatchd/internal/agent/headless"
	"planwatchd/internal/project"
	"planwatchd/internal/project/planfiles"
	"planwatchd/internal/rules/attempt"
	"planwatchd/internal/rules/run"
	"planwatchd/internal/rules/timeline"
)

// Effort returns what has gone into the plan's handed-over actions. It may be nil.
func (x *Execution) Effort() *attempt.Effort { return x.effort }

// NoteTurn stores how the attempt under way has ended, whatever has become of the plan.
func (x *Execution) NoteTurn(ctx context.Context, turn headless.Turn) error {
	x.effort = x.effort.After(turn)
	_, err := x.project.Update(context.WithoutCancel(ctx), project.Requested, func(t *project.Tx) error {
		t.NeedsState()
		if record := t.Ledger.Plans[x.Run.Plan]; record != nil && record.Effort != nil {
			record.NoteEffort(record.Effort.After(turn))
		}
		return nil
	})
	return err
}

// noteEffort stores what a decision has made of the effort. No attempt may start unless its count is saved.
func (x *Execution) noteEffort(t *project.Tx, f *planfiles.File, d run.Decision) {
	if d.Effort == nil {
		return
	}
	t.NeedsState()
	t.Ledger.Plans[f.Path].NoteEffort(d.Effort)
	events := map[run.Happening]timeline.What{
		run.Ticked: timeline.SetBack, run.FellShort: timeline.AttemptFailed,
		run.Waits: timeline.Waiting, run.OnlyClaimed: timeline.OnlyClaimed,
	}
	for _, incident := range d.Incidents {
		t.NoteEvent(f, incident.Node, events[incident.What], incident.Detail)
	}
	if ending := d.Directive.Ending; ending.Cause == run.AgentBlocked || ending.Cause == run.AgentTrouble {
		t.NoteEvent(f, ending.Node, timeline.Waiting, ending.Detail)
	}
}
