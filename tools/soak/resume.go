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
	"planwatchd/internal/rules/run"
	"planwatchd/internal/view"
	"planwatchd/tools/internal/rig"
)

// stoppedRun audits the processes, and returns the latest run if it is no longer in flight.
func (t *trial) stoppedRun(ctx context.Context) (r view.Run, stopped bool, err error) {
	if err := t.auditProcesses(ctx); err != nil {
		return r, false, err
	}
	// A run can look held while the process that a dead daemon gave it is starting.
	r, err = t.latestRun(ctx)
	if err != nil || inFlight(r) {
		return r, false, err
	}
	t.logf("run %d is %s: %s", r.ID, r.State, r.Message)
	return r, true, nil
}

// auditAndResume audits a run that is no longer in flight, and does what a careful
// user would to get it going again. It reports whether the plan is over.
func (t *trial) auditAndResume(ctx context.Context) (over bool, err error) {
	r, stopped, err := t.stoppedRun(ctx)
	if !stopped {
		return false, err
	}
	seen, err := t.audit(ctx)
	if err != nil {
		return false, err
	}
	if r.State == run.Interrupted {
		t.tally.moments[t.momentOf(seen)]++
	}
	switch {
	case planIsOver(seen.plan.Status, seen.archived):
		return true, t.auditEnd(r, seen)
	case r.State == run.Completed && strings.Contains(r.Message, "without this run"):
		t.tally.recoveries["complete, so left for the daemon to archive"]++
		return false, t.awaitArchived(ctx)
	case r.State == run.Held:
		t.tally.recoveries["held run released"]++
	case r.State == run.Interrupted:
		t.tally.recoveries["interrupted run enqueued again"]++
		err = t.editAsAPerson(ctx)
	case r.State == run.Waiting && strings.Contains(r.Message, "was interrupted"):
		err = t.resolveInterrupted(ctx, seen, t.tree.find(r.Node))
	case r.State == run.Waiting && strings.HasSuffix(r.Message, "left changes behind: "+notesFile):
		// It was saved while an action lay interrupted, so it might have been that action's.
		t.tally.recoveries["a person's file named as a leftover"]++
		err = t.planwatchd(ctx, "mark", r.Node, string(engine.RolledBack))
	default:
		return false, fmt.Errorf("run %d has no cause to be %s: %s", r.ID, r.State, r.Message)
	}
	if err == nil {
		err = t.planwatchd(ctx, "enqueue")
	}
	return false, t.ignoreIfPlanEnded(ctx, err)
}

func (t *trial) awaitArchived(ctx context.Context) error {
	return rig.Await(ctx, "the daemon to archive the plan", waitLimit, func() (bool, error) {
		_, err := os.Stat(filepath.Join(t.root, rig.PlanFile))
		return errors.Is(err, fs.ErrNotExist), nil
	})
}

// resolveInterrupted settles an interrupted action or rollback by what the witness says.
func (t *trial) resolveInterrupted(ctx context.Context, seen observation, n *node) error {
	r, outcome := interruptedCommand(seen, n)
	if r == rollback && n.restore != "" {
		t.tally.recoveries["Restore: cut off, so retried"]++
		return t.planwatchd(ctx, "retry")
	}
	if !seen.witnessed.has(r, n) {
		t.tally.recoveries[fmt.Sprintf("%s: never started, so retried", r)]++
		return t.planwatchd(ctx, "retry")
	}
	t.tally.recoveries[fmt.Sprintf("%s: had run, so marked", r)]++
	return t.planwatchd(ctx, "mark", n.id, string(outcome))
}

// interruptedCommand returns which command of n was interrupted, and the outcome
// to mark if it did run.
func interruptedCommand(seen observation, n *node) (role, engine.Outcome) {
	rollingBack := seen.plan.Next.Need == engine.RollBack
	switch {
	case rollingBack && n.rollback == passes:
		return rollback, engine.RolledBack
	case rollingBack:
		return rollback, engine.RollbackFailed
	case n.succeeds():
		return command, engine.Done
	}
	return command, engine.Fail
}

// ignoreIfPlanEnded drops the error of a command that came after the plan's end. A
// mark can end it, and so can the waiting run, which goes on by itself after a mark.
func (t *trial) ignoreIfPlanEnded(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	seen, readErr := t.observe(ctx)
	if readErr == nil && (seen.plan.Status == plan.StatusFailed || seen.plan.Status == plan.StatusCompleted) {
		return nil
	}
	return err
}

// A moment is where in its work a killed run was.
type moment string

func (t *trial) momentOf(seen observation) moment {
	switch next := seen.plan.Next; {
	case seen.archived || next.Need == engine.Failed:
		return "after the plan's end, before the run's record"
	case next.Need == engine.Completed:
		return "between the last write and the archive"
	case next.Need == engine.RollBack && len(next.Rollbacks[0].Restore) > 0:
		return "during a restore"
	case next.Need == engine.RollBack:
		return "during a rollback or a comparison"
	case next.Need != engine.Continue && strings.Count(next.Node.ID, ".") > 1:
		return "during the snapshot before an action"
	case next.Need != engine.Continue:
		return "before the run's first write"
	case seen.witnessed.has(verify, t.tree.find(next.Node.ID)):
		return "during Verify, or before its outcome was written"
	case seen.witnessed.has(command, t.tree.find(next.Node.ID)):
		return "during a command, or before its outcome was written"
	}
	return "between two commands"
}
