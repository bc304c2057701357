package runs

import (
	"context"

	"planwatchd/internal/agent/headless"
	"planwatchd/internal/plan"
	"planwatchd/internal/project"
	"planwatchd/internal/project/planfiles"
	"planwatchd/internal/rules/attempt"
	"planwatchd/internal/rules/run"
	"planwatchd/internal/rules/timeline"
)

// Attempts returns what has gone into the plan's handed-over actions. It may be nil.
func (x *Execution) Attempts() *attempt.History { return x.attempts }

// NoteTurn stores how an attempt at an action has ended, whatever has become of the plan.
func (x *Execution) NoteTurn(ctx context.Context, action plan.NodeKey, turn headless.Turn) error {
	x.attempts = x.attempts.After(action, turn)
	_, err := x.project.Update(context.WithoutCancel(ctx), project.Requested, func(tx *project.Tx) error {
		tx.NeedsState()
		if record := tx.Ledger.Plans[x.Run.Plan]; record != nil && record.Attempts != nil {
			record.SetAttempts(record.Attempts.After(action, turn))
		}
		return nil
	})
	return err
}

// noteAttempts stores what a decision has made of the attempt history, and its events.
// No attempt may start unless its count is saved.
func (x *Execution) noteAttempts(tx *project.Tx, f *planfiles.File, d run.Decision) {
	if d.Attempts != nil {
		tx.NeedsState()
		tx.Ledger.Plans[f.Path].SetAttempts(d.Attempts)
	}
	events := map[run.EventKind]timeline.What{
		run.FellShort: timeline.AttemptFailed, run.Reopened: timeline.CheckFailed,
		run.Waits: timeline.Waiting, run.OnlyClaimed: timeline.OnlyClaimed,
		run.HeldUp: timeline.Waiting, run.Races: timeline.Racing,
	}
	for _, event := range d.Events {
		if what, isLogged := events[event.Kind]; isLogged {
			tx.NoteEvent(f, event.Node, what, event.Detail)
		}
	}
	if ending := d.Directive.Ending; ending.Cause == run.AgentBlocked || ending.Cause == run.AgentTrouble {
		tx.NoteEvent(f, ending.Node, timeline.Waiting, ending.Detail)
	}
}

// NoteTrial tells whoever has queued the run what the trial of its checks has shown.
func (x *Execution) NoteTrial(ctx context.Context, notes []string) {
	_, _ = updateRun(ctx, x.deps, x.Run.ID, func(r *run.Record) bool { // the log has them too
		r.Trial = &run.TrialNotes{Notes: notes}
		return true
	})
}
