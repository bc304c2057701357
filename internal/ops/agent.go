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

// Attempts returns what has gone into the plan's handed-over actions. It may be nil.
func (x *Execution) Attempts() *attempt.History { return x.attempts }

// NoteTurn stores how the attempt under way has ended, whatever has become of the plan.
func (x *Execution) NoteTurn(ctx context.Context, turn headless.Turn) error {
	x.attempts = x.attempts.After(turn)
	_, err := x.project.Update(context.WithoutCancel(ctx), project.Requested, func(t *project.Tx) error {
		t.NeedsState()
		if record := t.Ledger.Plans[x.Run.Plan]; record != nil && record.Attempts != nil {
			record.SetAttempts(record.Attempts.After(turn))
		}
		return nil
	})
	return err
}

// noteAttempts stores what a decision has made of the effort. No attempt may start unless its count is saved.
func (x *Execution) noteAttempts(t *project.Tx, f *planfiles.File, d run.Decision) {
	if d.Attempts == nil {
		return
	}
	t.NeedsState()
	t.Ledger.Plans[f.Path].SetAttempts(d.Attempts)
	events := map[run.EventKind]timeline.What{
		run.Ticked: timeline.SetBack, run.FellShort: timeline.AttemptFailed,
		run.Waits: timeline.Waiting, run.OnlyClaimed: timeline.OnlyClaimed,
	}
	for _, incident := range d.Events {
		t.NoteEvent(f, incident.Node, events[incident.Kind], incident.Detail)
	}
	if ending := d.Directive.Ending; ending.Cause == run.AgentBlocked || ending.Cause == run.AgentTrouble {
		t.NoteEvent(f, ending.Node, timeline.Waiting, ending.Detail)
	}
}
