package runs

import (
	"context"
	"errors"

	"planwatchd/internal/agent/headless"
	"planwatchd/internal/plan"
	"planwatchd/internal/project"
	"planwatchd/internal/project/planfiles"
	"planwatchd/internal/project/store"
	"planwatchd/internal/project/undo"
	"planwatchd/internal/rules/attempt"
	"planwatchd/internal/rules/run"
	"planwatchd/internal/rules/timeline"
	"planwatchd/internal/work/patch"
)

// Attempts returns what has gone into the plan's handed-over actions. It may be nil.
func (x *Execution) Attempts() *attempt.History { return x.attempts }

// NoteTurn stores how the attempt under way has ended, whatever has become of the plan.
func (x *Execution) NoteTurn(ctx context.Context, turn headless.Turn) error {
	x.attempts = x.attempts.After(turn)
	_, err := x.project.Update(context.WithoutCancel(ctx), project.Requested, func(tx *project.Tx) error {
		tx.NeedsState()
		if record := tx.Ledger.Plans[x.Run.Plan]; record != nil && record.Attempts != nil {
			record.SetAttempts(record.Attempts.After(turn))
		}
		return nil
	})
	return err
}

// noteAttempts stores what a decision has made of the attempt history. No attempt may start unless its count is saved.
func (x *Execution) noteAttempts(tx *project.Tx, f *planfiles.File, d run.Decision) {
	if d.Attempts == nil {
		return
	}
	tx.NeedsState()
	tx.Ledger.Plans[f.Path].SetAttempts(d.Attempts)
	events := map[run.EventKind]timeline.What{
		run.Ticked: timeline.SetBack, run.FellShort: timeline.AttemptFailed,
		run.Waits: timeline.Waiting, run.OnlyClaimed: timeline.OnlyClaimed,
	}
	for _, event := range d.Events {
		tx.NoteEvent(f, event.Node, events[event.Kind], event.Detail)
	}
	if ending := d.Directive.Ending; ending.Cause == run.AgentBlocked || ending.Cause == run.AgentTrouble {
		tx.NoteEvent(f, ending.Node, timeline.Waiting, ending.Detail)
	}
}

// SavePatch stores what an action has changed, or why git could not say, for `diff`.
func (x *Execution) SavePatch(ctx context.Context, action *plan.Node, changes undo.Changes) error {
	written, err := patch.Write(context.WithoutCancel(ctx), x.Run.WorkDir, changes.Set)
	saved := store.Patch{Patch: written}
	if err != nil {
		saved.Failure = err.Error()
	}
	return errors.Join(err, x.project.StateOf(x.file).SavePatch(action.Key, string(changes.Start), saved))
}
