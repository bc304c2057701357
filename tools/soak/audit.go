package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"planwatchd/internal/plan"
	"planwatchd/internal/proc"
	"planwatchd/internal/store"
	"planwatchd/internal/view"
	"planwatchd/tools/internal/rig"
)

// patience is how long a process has to get on or to end. It is longer than
// planwatchd's grace period and its `settle`, and shorter than a leftover would live.
const patience = 20 * time.Second

// A snapshot is what the plan says, beside what really ran.
type snapshot struct {
	plan      view.Plan
	archived  bool
	witnessed transcript
}

func (t *trial) read(ctx context.Context) (s snapshot, err error) {
	var path string
	if path, s.archived, err = t.planPath(); err != nil {
		return s, err
	}
	if s.plan, err = rig.Query[view.Plan](ctx, t.box, t.root, "status", "--plan", path); err != nil {
		return s, err
	}
	s.witnessed, err = readWitness(t.witness)
	return s, err
}

// auditProcesses insists that only the daemon outlives a run.
func (t *trial) auditProcesses(ctx context.Context) error {
	var left []proc.Process
	err := rig.Await(ctx, "the run's processes to end", patience, func() (_ bool, err error) {
		left, err = t.box.Processes()
		left = slices.DeleteFunc(left, func(p proc.Process) bool { return p.PID == t.daemon.PID() })
		return len(left) == 0, err
	})
	if err != nil {
		return fmt.Errorf("left running: %+v: %w", left, err)
	}
	return nil
}

// audit holds a plan that no run is working on to the witness, and the witness to the expectation.
func (t *trial) audit(ctx context.Context) (snapshot, error) {
	if err := t.auditReadable(ctx); err != nil {
		return snapshot{}, err
	}
	s, err := t.read(ctx)
	if err != nil {
		return s, err
	}
	effects := s.witnessed.effects()
	for i, e := range effects {
		switch {
		case slices.Contains(effects[:i], e):
			return s, fmt.Errorf("%q ran twice", e)
		case i >= len(t.expected.effects) || e != t.expected.effects[i]:
			return s, fmt.Errorf("%q ran out of turn", e)
		}
	}
	for _, recorded := range s.plan.Nodes {
		if n := t.tree.find(recorded.ID); n.kind == plan.Action && !agrees(recorded, n, s.witnessed) {
			return s, fmt.Errorf("%s is recorded as %s with cleanup %q, which contradicts the witness", n.id, recorded.Status, recorded.RollbackState)
		}
	}
	return s, nil
}

func (t *trial) auditReadable(ctx context.Context) error {
	path, _, err := t.planPath()
	if err != nil || t.do(ctx, "check", path) == nil {
		return err
	}
	// `check` only reads. Whatever takes the project's lock finishes a torn write first.
	_ = t.do(ctx, "recover", "--dry-run") // the second check is the judge
	t.tally.remedies["torn write repaired"]++
	return t.do(ctx, "check", path)
}

// agrees reports whether what the plan says of an action is true.
func agrees(recorded view.Node, n *node, witnessed transcript) bool {
	ran, undone := witnessed.has(run, n), witnessed.has(rollback, n)
	switch {
	case recorded.RollbackState == plan.RollbackDone && n.rollback != absent && (!undone || n.rollback == fails),
		recorded.RollbackState == plan.RollbackFailed && (!undone || n.rollback != fails),
		recorded.RollbackState == "" && undone:
		return false
	}
	switch recorded.Status {
	case plan.Success:
		return ran && n.succeeds()
	case plan.Failed:
		return ran && !n.succeeds()
	case plan.InProgress:
		return true
	default:
		return !ran
	}
}

// auditEnd checks a plan that is over, and has passed audit.
func (t *trial) auditEnd(r store.RunInfo, s snapshot) error {
	want := t.expected
	switch ran := len(s.witnessed.effects()); {
	case s.plan.Status != want.status:
		return fmt.Errorf("the plan is %s, and should be %s", s.plan.Status, want.status)
	case ran < len(want.effects):
		return fmt.Errorf("%q never ran", want.effects[ran])
	case r.State == store.Completed && !s.archived, r.State == store.Failed && s.archived:
		return fmt.Errorf("run %d is %s, but its plan is %s", r.ID, r.State, s.plan.Status)
	}
	for _, recorded := range s.plan.Nodes {
		owed := recorded.RollbackState == plan.RollbackPending && s.witnessed.has(rollback, t.tree.find(recorded.ID))
		if owed || recorded.Type == plan.Action && recorded.Status == plan.InProgress {
			return fmt.Errorf("the plan is over with no outcome for %s", recorded.ID)
		}
	}
	switch {
	case s.archived:
		t.tally.plans["completed and archived"]++
	case want.halted:
		t.tally.plans["halted by a failed rollback"]++
	default:
		t.tally.plans["failed"]++
	}
	return nil
}
