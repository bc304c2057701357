package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"planwatchd/internal/base/proc"
	"planwatchd/internal/plan"
	"planwatchd/internal/rules/run"
	"planwatchd/internal/view"
	"planwatchd/tools/internal/rig"
)

// waitLimit is how long a process has to make progress or to end. It is longer than
// planwatchd's grace period and its `settle`, and shorter than a leftover would live.
const waitLimit = 20 * time.Second

// An observation is what the plan says, beside what really ran.
type observation struct {
	plan      view.Plan
	archived  bool
	witnessed transcript
}

func (t *trial) observe(ctx context.Context) (seen observation, err error) {
	var path string
	path, seen.archived, err = t.planPath()
	if err != nil {
		return seen, err
	}
	seen.plan, err = rig.Query[view.Plan](ctx, t.box, t.root, "status", "--plan", path)
	if err != nil {
		return seen, err
	}
	seen.witnessed, err = readWitness(t.witness)
	return seen, err
}

// auditProcesses checks that only the daemon outlives a run.
func (t *trial) auditProcesses(ctx context.Context) error {
	var left []proc.Process
	err := rig.Await(ctx, "the run's processes to end", waitLimit, func() (_ bool, err error) {
		left, err = t.box.Processes()
		left = slices.DeleteFunc(left, func(p proc.Process) bool { return p.PID == t.daemon.PID() })
		return len(left) == 0, err
	})
	if err != nil {
		return fmt.Errorf("left running: %+v: %w", left, err)
	}
	return nil
}

// audit checks the witness against the expectation, and the plan against the witness.
// No run may be working on the plan.
func (t *trial) audit(ctx context.Context) (observation, error) {
	if err := t.auditReadable(ctx); err != nil {
		return observation{}, err
	}
	seen, err := t.observe(ctx)
	if err != nil {
		return seen, err
	}
	effects := seen.witnessed.effects()
	for i, e := range effects {
		switch {
		case slices.Contains(effects[:i], e):
			return seen, fmt.Errorf("%q ran twice", e)
		case i >= len(t.expected.effects) || e != t.expected.effects[i]:
			return seen, fmt.Errorf("%q ran out of turn", e)
		}
	}
	for _, recorded := range seen.plan.Nodes {
		n := t.tree.find(recorded.ID)
		if n.kind == plan.Action && !agreesWithWitness(recorded, n, seen.witnessed) {
			return seen, fmt.Errorf("%s is recorded as %s with cleanup %q, which contradicts the witness",
				n.id, recorded.Status, recorded.RollbackState)
		}
	}
	return seen, t.auditFiles(seen)
}

func (t *trial) auditReadable(ctx context.Context) error {
	path, _, err := t.planPath()
	if err != nil || t.planwatchd(ctx, "check", path) == nil {
		return err
	}
	// `check` only reads. Whatever takes the project's lock finishes a torn write first.
	_ = t.planwatchd(ctx, "recover", "--dry-run") // only the check below decides
	t.tally.recoveries["torn write repaired"]++
	return t.planwatchd(ctx, "check", path)
}

// agreesWithWitness reports whether what the plan says of an action is true.
func agreesWithWitness(recorded view.Node, n *node, witnessed transcript) bool {
	ran := witnessed.has(command, n)
	rolledBack := witnessed.has(rollback, n)
	switch {
	case recorded.RollbackState == plan.RollbackDone && n.rollback != absent && (!rolledBack || n.rollback == fails),
		recorded.RollbackState == plan.RollbackFailed && (!rolledBack || n.rollback != fails),
		recorded.RollbackState == "" && rolledBack,
		recorded.RollbackState == plan.RollbackPending && rolledBack:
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
func (t *trial) auditEnd(r view.Run, seen observation) error {
	want := t.expected
	switch ran := len(seen.witnessed.effects()); {
	case seen.plan.Status != want.status:
		return fmt.Errorf("the plan is %s, and should be %s", seen.plan.Status, want.status)
	case ran < len(want.effects):
		return fmt.Errorf("%q never ran", want.effects[ran])
	case r.State == run.Completed && !seen.archived, r.State == run.Failed && seen.archived:
		return fmt.Errorf("run %d is %s, but its plan is %s", r.ID, r.State, seen.plan.Status)
	}
	for _, recorded := range seen.plan.Nodes {
		rollbackUnrecorded := recorded.RollbackState == plan.RollbackRunning
		if rollbackUnrecorded || recorded.Type == plan.Action && recorded.Status == plan.InProgress {
			return fmt.Errorf("the plan is over with no outcome for %s", recorded.ID)
		}
	}
	switch {
	case seen.archived:
		t.tally.plans["completed and archived"]++
	case want.halted:
		t.tally.plans["halted by a failed rollback"]++
	default:
		t.tally.plans["failed"]++
	}
	return nil
}
