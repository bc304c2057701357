package runner

import (
	"context"
	"fmt"
	"maps"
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
			was := d.turn.Step.Plan
			if result, end = d.work(ctx); result != nil {
				result.Plan = was
			}
			d.shell.endTurn()
		} else {
			result = nil
		}
		if result == nil {
			if end.state == store.Waiting {
				written := engine.Next(d.turn.File.Plan)
				end.waitsAt, end.finished = written.Key(), slices.AppendSeq(ops.WithOutcome(written.Plan), maps.Keys(d.executed))
			}
			return end
		}
	}
}

// advance records a result and takes the next turn. It returns an ending if the plan is lost to the run.
func (d *driver) advance(ctx context.Context, result *ops.Result, mayStart bool) *ending {
	start := func(step engine.Position) bool { return mayStart && ctx.Err() == nil && d.canExecute(step) }
	for deadline := time.Now().Add(patience); ; time.Sleep(50 * time.Millisecond) {
		turn, err := d.ops.Advance(ctx, d.run, d.turn, result, start)
		if err == nil {
			d.turn = turn
			d.recorded(result)
			return nil
		}
		givingUp := time.Now().After(deadline) || ctx.Err() != nil || d.turn.File == nil && d.run.Foreground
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
		if result.Event.Outcome == engine.RolledBack && result.Node.DeclaresRollback() {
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

func (d *driver) canExecute(step engine.Position) bool {
	if step.Need != engine.Act || len(step.Unconfirmed) > 0 {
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
		return nil, &ending{state: store.Failed, planFailed: true, node: engine.BlockedOn(step.Plan).ID, message: view.FailureSummary(step.Plan, d.run.Plan)}
	case step.Need == engine.Abandoned:
		return nil, &ending{state: store.Cancelled, message: "the plan is abandoned", hint: "`planwatchd retry` reopens it"}
	case ctx.Err() != nil:
		return nil, cancelled(nil)
	case !d.turn.Approved:
		return nil, &ending{
			state: store.Stopped, message: "the approval is void: it was revoked, or the plan's commands or shape were edited",
			hint: "`planwatchd run` or `planwatchd enqueue` shows the commands and asks again",
		}
	case step.Need == engine.RollBack:
		return d.undo(ctx, step.Rollbacks)
	case len(step.Unconfirmed) > 0:
		n := step.Unconfirmed[0]
		return nil, waitForUndo(n, "nothing confirms that "+name(n)+" was undone ("+view.TaskOf(n).HowToRollBack(view.Plain)+")")
	case step.Need == engine.Continue:
		return d.resume(ctx, step.Node)
	case step.Need == engine.Act:
		return nil, d.waitAtProse(ctx, step.Node)
	}
	next := view.NextOf(step)
	return nil, wait(step.Node, next.Headline(view.Plain), next.Instruction())
}
