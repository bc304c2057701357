package ops

import (
	"context"

	"planwatchd/internal/engine"
	"planwatchd/internal/fault"
	"planwatchd/internal/format"
	"planwatchd/internal/plan"
	"planwatchd/internal/store"
	"planwatchd/internal/view"
	"planwatchd/internal/workspace"
)

// Result is the outcome of something that a run did for a node.
type Result struct {
	Node  *plan.Node // as it was when the run took it up
	Plan  *plan.Plan
	Event engine.Mark
	// NeverStarted takes back the start of an action whose command was not run.
	NeverStarted bool
}

// Turn is where a run stands between two commands.
type Turn struct {
	Step engine.Position
	File *workspace.File
	// Started says that Step.Node is now marked in progress, for the run to execute.
	Started bool
	// Approved is false once an edit or a revocation has voided the run's approval.
	Approved      bool
	Announcements []string
	Warnings      []string
	Archived      string // path in the root

	covered bool // the grant covers File
}

// Advance records a run's last result, which may be nil, and finds what comes
// next. If start accepts that step, its action is marked in progress in the same
// write. The plan is read afresh, so edits since the last turn are honoured.
//
// It fails with fault.NoPlan if the run's plan is no longer in its file.
func (o *Ops) Advance(ctx context.Context, run *store.Run, last Turn, result *Result, start func(engine.Position) bool) (turn Turn, err error) {
	warnings, err := o.transact(context.WithoutCancel(ctx), run.Root, explicit, func(t *tx) error {
		f, err := t.project.Open(run.Plan, last.File)
		if err != nil {
			return err
		}
		if turn = (Turn{File: f, covered: last.covered}); f != last.File {
			if t.observe(f); !f.Plan.Valid() {
				return format.Invalid(t.project.Abs(f.Path), f.Plan)
			}
			if f.Plan.ID != run.PlanID {
				return fault.New(fault.NoPlan, "a different plan has replaced the one that this run was for")
			}
			turn.covered = run.Grant.Covers(run.Root, f.Plan)
		}
		turn.Approved = turn.covered && t.stillGranted(run)
		turn.Step = engine.Next(t.record(f.Plan, result, &turn))
		next := turn.Step.Plan
		if turn.Started = turn.Approved && start(turn.Step); turn.Started {
			if next, _, err = apply(next, engine.Mark{ID: turn.Step.Node.ID, Outcome: engine.Started}); err != nil {
				return err
			}
			// Only the journal keeps the states that a run passes through: they
			// would push people's own versions out of the history.
			if record := t.ledger.Plans[f.Path]; record != nil {
				record.FailureNotified = false
			}
			_, err = t.write(f, next, t.stages())
			return err
		}
		turn.Archived, err = t.commit(f, next)
		return err
	})
	turn.Warnings = warnings
	return turn, err
}

// record applies a result to the plan as it is now. Whatever someone else has
// recorded for that node in the meantime stands.
func (t *tx) record(p *plan.Plan, result *Result, turn *Turn) *plan.Plan {
	if result == nil {
		return p
	}
	n := p.Follow(result.Plan.Outline())[result.Node.Index]
	if n == nil || n.Run != result.Node.Run || n.Verify != result.Node.Verify || n.Rollback != result.Node.Rollback {
		t.warn("%s was edited or removed while it ran, so its outcome (%s) is not recorded", result.Node.ID, result.Event.Outcome)
		return p
	}
	if result.NeverStarted {
		if p = p.Clone(); n.State == plan.InProgress {
			p.Nodes[n.Index].State = plan.Pending
		}
		return p
	}
	event := result.Event
	event.ID = n.ID
	next, announcements, err := apply(p, event)
	if err != nil {
		t.warn("the outcome of %s (%s) is not recorded: %v", n.ID, event.Outcome, err)
		return p
	}
	turn.Announcements = announcements
	return next
}

func apply(p *plan.Plan, mark engine.Mark) (*plan.Plan, []string, error) {
	changes, announcements, err := engine.Apply(p, mark)
	return p.With(changes), view.Announcements(announcements), err
}

// WithOutcome returns the ids of the actions that have succeeded or failed.
func WithOutcome(p *plan.Plan) (ids []string) {
	for n := range p.Actions {
		if n.State == plan.Success || n.State == plan.Failed {
			ids = append(ids, n.ID)
		}
	}
	return ids
}

// Fate says how a run ends whose plan is no longer in its file. sure is false
// while the file may only be in the middle of a save.
func (o *Ops) Fate(run *store.Run) (state store.RunState, message string, sure bool) {
	f, _ := o.Project(run.Root).Open(run.Plan, nil)
	if f != nil && (!f.Plan.Valid() || f.Plan.ID == run.PlanID) {
		return store.Stopped, "the plan could not be read", false
	}
	return o.fate(run, f)
}
