package runner

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"planwatchd/internal/approval"
	"planwatchd/internal/engine"
	"planwatchd/internal/ops"
	"planwatchd/internal/plan"
	"planwatchd/internal/text"
)

func waitForUndo(n *plan.Node, message string) *ending {
	return wait(n, message, "once it is undone, `planwatchd mark "+n.ID+" rolled-back` lets the plan go on")
}

// undo does the first declared rollback that is due. The work tree is compared
// last, once those have had their effect.
func (d *driver) undo(ctx context.Context, due []*plan.Node) (*ops.Result, *ending) {
	for _, n := range due {
		if n.DeclaresRollback() {
			return d.rollBack(ctx, n)
		}
	}
	n, alt := due[0], engine.Alternative(due[0])
	if d.clean == nil || d.clean.ID != alt.ID {
		changed, err := d.scratch().Changes(ctx, alt)
		switch {
		case errors.Is(err, ops.ErrNoSnapshot):
			return nil, waitForUndo(alt, name(alt)+" failed with no rollback declared, and no run saw the work tree before it")
		case err != nil:
			return nil, waitForUndo(alt, name(alt)+" failed with no rollback declared, and the work tree cannot be compared: "+text.Escape(err.Error()))
		case len(changed) > 0:
			return nil, waitForUndo(alt, name(alt)+" failed with no rollback declared, and left changes behind: "+list(changed))
		}
	}
	d.clean = alt
	return outcome(n, engine.RolledBack, ""), nil
}

func list(paths []string) string {
	const most = 10
	shown := text.Escape(strings.Join(paths[:min(most, len(paths))], ", "))
	if len(paths) > most {
		return fmt.Sprintf("%s and %d more", shown, len(paths)-most)
	}
	return shown
}

func (d *driver) rollBack(ctx context.Context, n *plan.Node) (*ops.Result, *ending) {
	scratch := d.scratch()
	_, isCommand := d.run.Grant.Command(n, approval.Rollback)
	noSnapshot := waitForUndo(n, "there is no snapshot from before "+name(n)+" to restore "+list(n.Restore)+" from")
	switch {
	case n.Rollback.Declared() && !isCommand:
		return nil, waitForUndo(n, "the Rollback: of "+name(n)+" is for the agent to do: "+text.Line(n.Rollback.Text, 200))
	case scratch.UndoBegun(n) && !scratch.CanRestore(n):
		return nil, noSnapshot
	case scratch.UndoBegun(n):
		return nil, wait(n, "the rollback of "+name(n)+" was interrupted, and its outcome is unknown",
			"`planwatchd retry` lets it run again, and `planwatchd mark "+n.ID+" rolled-back` says that it is done")
	case isCommand:
		if err := scratch.BeginUndo(n); err != nil {
			return nil, broken(err)
		}
		if out := d.exec(ctx, n, approval.Rollback); out.Cancelled {
			return nil, cancelled(n)
		} else if out.Failure != "" {
			return outcome(n, engine.RollbackFailed, out.Failure), nil
		}
	}
	if !scratch.CanRestore(n) {
		return nil, noSnapshot
	}
	if len(n.Restore) > 0 {
		d.clean = nil
		aside, err := scratch.Restore(n, d.run.ID)
		if err != nil {
			return outcome(n, engine.RollbackFailed, err.Error()), nil
		}
		if d.shell.say("↩ Restored " + list(n.Restore)); aside != "" {
			d.shell.say("  What was there is kept in " + text.Escape(aside))
		}
	}
	return outcome(n, engine.RolledBack, ""), nil
}
