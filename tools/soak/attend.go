package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
	"planwatchd/internal/store"
	"planwatchd/tools/internal/rig"
)

// attend audits a run that has come to rest, and does what a careful user would
// to get it going again. It reports whether the plan is over.
func (t *trial) attend(ctx context.Context) (over bool, err error) {
	if err := t.auditProcesses(ctx); err != nil {
		return false, err
	}
	// A run can look held while the process that a dead daemon gave it is starting.
	r, err := t.latestRun(ctx)
	if err != nil || inFlight(r) {
		return false, err
	}
	t.note("run %d is %s: %s", r.ID, r.State, r.Message)
	s, err := t.audit(ctx)
	if err != nil {
		return false, err
	}
	if r.State == store.Interrupted {
		t.tally.moments[t.momentOf(s)]++
	}
	switch {
	case isOver(s.plan.Status, s.archived):
		return true, t.auditEnd(r, s)
	case r.State == store.Completed && strings.Contains(r.Message, "without this run"):
		t.tally.remedies["complete, so left for the daemon to archive"]++
		return false, rig.Await(ctx, "the daemon to archive the plan", patience, func() (bool, error) {
			_, err := os.Stat(filepath.Join(t.root, rig.PlanFile))
			return errors.Is(err, fs.ErrNotExist), nil
		})
	case r.State == store.Held:
		t.tally.remedies["held run released"]++
	case r.State == store.Interrupted:
		t.tally.remedies["interrupted run enqueued again"]++
	case r.State == store.Waiting && strings.Contains(r.Message, "was interrupted"):
		err = t.resolve(ctx, s, t.tree.find(r.Node))
	default:
		return false, fmt.Errorf("run %d has no cause to be %s: %s", r.ID, r.State, r.Message)
	}
	if err == nil {
		err = t.do(ctx, "enqueue")
	}
	return false, t.excuse(ctx, err)
}

// resolve settles an interrupted action or rollback by what the witness says.
func (t *trial) resolve(ctx context.Context, s snapshot, n *node) error {
	r, outcome := run, engine.Fail
	switch undoing := s.plan.Next.Need == engine.RollBack; {
	case undoing && n.rollback == passes:
		r, outcome = rollback, engine.RolledBack
	case undoing:
		r, outcome = rollback, engine.RollbackFailed
	case n.succeeds():
		outcome = engine.Done
	}
	if !s.witnessed.has(r, n) {
		t.tally.remedies[fmt.Sprintf("%s: never started, so retried", r)]++
		return t.do(ctx, "retry")
	}
	t.tally.remedies[fmt.Sprintf("%s: had run, so marked", r)]++
	return t.do(ctx, "mark", n.id, string(outcome))
}

// excuse drops the error of a command that met the end of the plan. A mark can
// end it, and so can the waiting run, which goes on by itself after a mark.
func (t *trial) excuse(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	s, readErr := t.read(ctx)
	if readErr == nil && (s.plan.Status == plan.StatusFailed || s.plan.Status == plan.StatusCompleted) {
		return nil
	}
	return err
}

// A moment is where in its work a killed run was.
type moment string

func (t *trial) momentOf(s snapshot) moment {
	switch next := s.plan.Next; {
	case s.archived || next.Need == engine.Failed:
		return "after the plan's end, before the run's record"
	case next.Need == engine.Completed:
		return "between the last write and the archive"
	case next.Need == engine.RollBack:
		return "during rollback"
	case next.Need != engine.Continue:
		return "before the run's first write"
	case s.witnessed.has(verify, t.tree.find(next.Node.ID)):
		return "during Verify, or before its outcome was written"
	case s.witnessed.has(run, t.tree.find(next.Node.ID)):
		return "during a command, or before its outcome was written"
	}
	return "between two commands"
}
