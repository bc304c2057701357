package runs

import (
	"context"

	"planwatchd/internal/agent/headless"
	"planwatchd/internal/app"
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
		if record := tx.Ledger.Plans[tx.Ledger.PathOf(x.Run.PlanKey)]; record != nil && record.Attempts != nil {
			record.SetAttempts(record.Attempts.After(action, turn))
		}
		return nil
	})
	return err
}

// NoteSpend stores what the turn at an action has used so far. Any goroutine may call it.
func (x *Execution) NoteSpend(ctx context.Context, action plan.NodeKey, soFar headless.Spend) {
	changeAttempts(ctx, x.deps, x.Run, func(h *attempt.History) *attempt.History { return h.Spending(action, soFar) })
}

// countKilledTurns adds to the plan's spend what a dead run's turns had used.
func countKilledTurns(ctx context.Context, deps *app.Deps, r *run.Record) {
	if r.Agent != "" {
		changeAttempts(ctx, deps, r, (*attempt.History).AfterKill)
	}
}

func changeAttempts(
	ctx context.Context, deps *app.Deps, r *run.Record, change func(*attempt.History) *attempt.History,
) {
	// State that cannot be saved stops the run at its next step.
	_, _ = deps.Project(r.Root).Update(context.WithoutCancel(ctx), project.Requested, func(tx *project.Tx) error {
		if record := tx.Ledger.Plans[tx.Ledger.PathOf(r.PlanKey)]; record != nil && record.Attempts != nil {
			record.SetAttempts(change(record.Attempts))
		}
		return nil
	})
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
