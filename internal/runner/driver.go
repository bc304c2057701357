package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"planwatchd/internal/approval"
	"planwatchd/internal/engine"
	"planwatchd/internal/fault"
	"planwatchd/internal/ops"
	"planwatchd/internal/plan"
	"planwatchd/internal/store"
	"planwatchd/internal/text"
	"planwatchd/internal/view"
)

// patience is how long a run waits for a plan that is invalid or missing in the middle of an edit.
const patience = 10 * time.Second

// driver takes a run from one turn to the next.
type driver struct {
	ops      *ops.Ops
	run      *store.Run
	shell    *shell
	turn     ops.Turn
	executed map[string]bool // by id, which is stable while the approval holds
	clean    *plan.Node      // the alternative last found to have left nothing behind
}

// Each stage of a turn gives a result to record, an ending, or both.
func (d *driver) drive(ctx context.Context) *ending {
	var result *ops.Result
	var end *ending
	for {
		if lost := d.advance(ctx, result, end == nil); lost != nil {
			return lost
		}
		if end == nil {
			result, end = d.work(ctx)
		} else {
			result = nil
		}
		if result == nil {
			if end.state == store.Waiting {
				end.waitsAt, end.finished = d.turn.Step.Key(), d.turn.Step.Finished()
			}
			return end
		}
	}
}

// advance records a result and takes the next turn. It returns an ending if the plan is lost to the run.
func (d *driver) advance(ctx context.Context, result *ops.Result, mayStart bool) *ending {
	start := func(step engine.Step) bool { return mayStart && ctx.Err() == nil && d.canExecute(step) }
	for deadline := time.Now().Add(patience); ; time.Sleep(50 * time.Millisecond) {
		turn, err := d.ops.Advance(ctx, d.run, d.turn, result, start)
		if err == nil {
			d.turn = turn
			d.recorded(result)
			return nil
		}
		givingUp := time.Now().After(deadline) || ctx.Err() != nil || d.turn.File == nil
		if fault.Is(err, fault.NoPlan) {
			if state, message, sure := d.ops.Fate(d.run); sure || givingUp {
				return &ending{state: state, message: message}
			}
		} else if givingUp || !fault.Is(err, fault.InvalidPlan) && !fault.Is(err, fault.Busy) {
			end := broken(err)
			if result != nil && !result.NeverStarted {
				end.node = result.Node.ID
				end.hint = strings.TrimPrefix(fmt.Sprintf("%s; then `planwatchd mark %s %s` records the outcome that could not be written", end.hint, end.node, result.Event.Outcome), "; then ")
			}
			return end
		}
	}
}

func (d *driver) recorded(result *ops.Result) {
	if result != nil && (result.Event.Outcome == engine.RolledBack || result.Event.Outcome == engine.RollbackFailed) {
		d.scratch().ForgetUndo()
		if result.Event.Outcome == engine.RolledBack && result.Node.DeclaresUndo() {
			d.scratch().Drop(result.Node)
		}
	}
	for _, warning := range d.turn.Warnings {
		d.shell.say("warning: " + text.Escape(warning))
	}
	for _, announcement := range d.turn.Announcements {
		d.shell.say(announcement)
	}
}

func (d *driver) scratch() ops.Scratch { return d.ops.Scratch(d.run.Root, d.turn.File) }

func (d *driver) canExecute(step engine.Step) bool {
	if step.Need != engine.Act || len(step.Doubtful) > 0 {
		return false
	}
	_, isCommand := d.run.Grant.Command(step.Node, approval.Run)
	return isCommand && !d.executed[step.Node.ID]
}

func wait(n *plan.Node, message, hint string) *ending {
	end := &ending{state: store.Waiting, message: message, hint: hint}
	if n != nil {
		end.node = n.ID
	}
	return end
}

func name(n *plan.Node) string { return view.TaskOf(n).Name(view.Plain) }

func cancelled(n *plan.Node) *ending {
	if n == nil {
		return &ending{state: store.Cancelled, message: "cancelled between two commands", hint: "`planwatchd run` goes on from here"}
	}
	return &ending{
		state: store.Cancelled, node: n.ID, message: "cancelled during " + name(n) + ", whose outcome is unknown",
		hint: "`planwatchd retry` lets it run again, and `planwatchd mark` records its outcome; then `planwatchd run` goes on",
	}
}

// work does what the turn asks for.
func (d *driver) work(ctx context.Context) (*ops.Result, *ending) {
	step := d.turn.Step
	switch {
	case d.turn.Started:
		return d.act(ctx, step.Node)
	case step.Need == engine.Completed:
		message := "the plan is complete"
		if d.turn.Archived != "" {
			message += ", and archived as " + d.turn.Archived
		}
		return nil, &ending{state: store.Completed, message: message}
	case step.Need == engine.Failed:
		return nil, &ending{state: store.Failed, planFailed: true, node: engine.BlockedOn(step.Plan).ID, message: engine.FailureSummary(step.Plan, d.run.Plan)}
	case step.Need == engine.Abandoned:
		return nil, &ending{state: store.Cancelled, message: "the plan is abandoned", hint: "`planwatchd retry` reopens it"}
	case ctx.Err() != nil:
		return nil, cancelled(nil)
	case !d.turn.Approved:
		return nil, &ending{
			state: store.Stopped, message: "the approval is void: it was revoked, or the plan's commands or shape were edited",
			hint: "`planwatchd run` or `planwatchd enqueue` shows the commands and asks again",
		}
	case step.Need == engine.Undo:
		return d.undo(ctx, step.Undo)
	case len(step.Doubtful) > 0:
		n := step.Doubtful[0]
		return nil, waitForUndo(n, "nothing confirms that "+name(n)+" was undone ("+view.TaskOf(n).HowToUndo(view.Plain)+")")
	case step.Need == engine.Continue:
		return d.resume(ctx, step.Node)
	case step.Need == engine.Act:
		return nil, d.waitAtProse(ctx, step.Node)
	}
	next := view.NextOf(step)
	return nil, wait(step.Node, next.Headline(view.Plain), next.Instruction())
}

func markHint(n *plan.Node) string { return view.MarkHint(n.ID) }

func (d *driver) waitAtProse(ctx context.Context, n *plan.Node) *ending {
	if _, isCommand := d.run.Grant.Command(n, approval.Run); isCommand {
		return wait(n, name(n)+" has run already, but the plan has gone back to before it",
			"`planwatchd restore` brings the lost progress back; `planwatchd run` or `planwatchd enqueue` runs it again")
	}
	if err := d.scratch().Prepare(ctx, n, true); err != nil {
		d.shell.say("warning: could not note the workspace before " + n.ID + ": " + text.Escape(err.Error()))
	}
	hint := markHint(n)
	if slices.Contains(d.run.Inferable, n.ID) {
		hint += "; its label looks like a command, and --infer would run it"
	}
	message := name(n) + " is for the agent to do"
	if n.Verify.Declared() {
		message += ", and to verify: " + text.Line(n.Verify.Text, 200)
	}
	return wait(n, message, hint)
}

func (d *driver) exec(ctx context.Context, n *plan.Node, role approval.Role) Outcome {
	command, _ := d.run.Grant.Command(n, role)
	d.clean = nil
	job := Job{Node: n.ID, Label: n.Text, Role: role, Command: command, Progress: d.turn.Step.Plan.Progress()}
	return d.shell.run(ctx, job, cmp.Or(n.Timeout, d.ops.Config.Timeout))
}

func outcome(n *plan.Node, o engine.Outcome, reason string) *ops.Result {
	return &ops.Result{Node: n, Event: engine.Event{Outcome: o, Reason: reason}}
}

// act runs an action that has just been marked in progress.
func (d *driver) act(ctx context.Context, n *plan.Node) (*ops.Result, *ending) {
	if engine.MayBeUndone(n) {
		d.scratch().ForgetUndo()
		if err := d.scratch().Prepare(ctx, n, false); err != nil && ctx.Err() == nil {
			return &ops.Result{Node: n, NeverStarted: true}, broken(fmt.Errorf("%s was not started, since it could not be undone: %w", n.ID, err))
		}
	}
	if ctx.Err() != nil {
		return &ops.Result{Node: n, NeverStarted: true}, cancelled(nil)
	}
	d.executed[n.ID] = true
	out := d.exec(ctx, n, approval.Run)
	_, verifiable := d.run.Grant.Command(n, approval.Verify)
	atVerify := verifiable && out.Failure == ""
	if atVerify {
		if end := d.recheck(ctx, n); end != nil {
			return nil, end
		}
		if out = d.exec(ctx, n, approval.Verify); out.Failure != "" {
			out.Failure = verifyFailure + out.Failure
		}
	}
	switch {
	case out.Cancelled:
		return nil, cancelled(n)
	case out.Failure == "" && n.Verify.Declared() && !verifiable:
		return nil, wait(n, name(n)+" has run, but its Verify: is not a command: "+text.Line(n.Verify.Text, 200), markHint(n))
	case out.Failure == "":
		return outcome(n, engine.Done, ""), nil
	}
	result := outcome(n, engine.Fail, out.Failure)
	if result.Event.AtVerify = atVerify; d.turn.Step.Plan.Format == plan.AndOr {
		return result, nil
	}
	return result, stepFailed(n, out.Failure, atVerify)
}

const verifyFailure = "Verify failed: "

func stepFailed(n *plan.Node, why string, atVerify bool) *ending {
	end := &ending{state: store.Failed, node: n.ID, message: "step " + name(n) + " failed: " + why, hint: "mend the cause, then `planwatchd retry` and `planwatchd run`"}
	if atVerify {
		end.hint = "mend the cause, and `planwatchd run` verifies it again; after `planwatchd retry` it repeats the whole step"
	}
	return end
}

// recheck looks at the plan between an action's two commands, so that a Verify
// that was edited or revoked meanwhile does not run.
func (d *driver) recheck(ctx context.Context, n *plan.Node) *ending {
	if end := d.advance(ctx, nil, false); end != nil || d.turn.Approved {
		return end
	}
	return &ending{
		state: store.Stopped, node: n.ID, message: name(n) + " has run, but the approval became void before its Verify:",
		hint: "`planwatchd run` shows the commands, asks again and verifies it",
	}
}

// resume deals with an action that was in progress when the run reached it.
func (d *driver) resume(ctx context.Context, n *plan.Node) (*ops.Result, *ending) {
	if _, isCommand := d.run.Grant.Command(n, approval.Run); !isCommand {
		return nil, wait(n, name(n)+" is for the agent to finish", markHint(n))
	}
	if _, verifiable := d.run.Grant.Command(n, approval.Verify); verifiable {
		if out := d.exec(ctx, n, approval.Verify); out.Cancelled {
			return nil, cancelled(n)
		} else if out.Failure == "" {
			return outcome(n, engine.Done, ""), nil
		} else if strings.Contains(n.Reason, verifyFailure) { // a step whose command is known to have ended
			return nil, stepFailed(n, verifyFailure+out.Failure, true)
		}
	}
	return nil, wait(n, name(n)+" was interrupted, and its outcome is unknown", "`planwatchd retry` lets it run again; "+markHint(n))
}

func waitForUndo(n *plan.Node, message string) *ending {
	return wait(n, message, "once it is undone, `planwatchd mark "+n.ID+" rolled-back` lets the plan go on")
}

// undo does the first declared rollback that is due. The work tree is compared
// last, once those have had their effect.
func (d *driver) undo(ctx context.Context, due []*plan.Node) (*ops.Result, *ending) {
	for _, n := range due {
		if n.DeclaresUndo() {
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
