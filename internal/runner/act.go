package runner

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"planwatchd/internal/approval"
	"planwatchd/internal/engine"
	"planwatchd/internal/format"
	"planwatchd/internal/ops"
	"planwatchd/internal/plan"
	"planwatchd/internal/store"
	"planwatchd/internal/text"
	"planwatchd/internal/view"
)

func (d *driver) waitAtProse(ctx context.Context, n *plan.Node) *ending {
	if _, isCommand := d.run.Grant.Command(n, approval.Run); isCommand {
		return wait(n, name(n)+" has run already, but the plan has gone back to before it",
			"`planwatchd restore` brings the lost progress back; `planwatchd run` or `planwatchd enqueue` runs it again")
	}
	if err := d.scratch().Prepare(ctx, n, true); err != nil {
		d.shell.say("warning: could not note the workspace before " + n.ID + ": " + text.Escape(err.Error()))
	}
	hint := view.MarkHint(n.ID)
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
	return &ops.Result{Node: n, Event: engine.Mark{Outcome: o, Reason: reason}}
}

// act runs an action that has just been marked in progress.
func (d *driver) act(ctx context.Context, n *plan.Node) (*ops.Result, *ending) {
	if engine.MayBeRolledBack(n) {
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
		out = d.exec(ctx, n, approval.Verify)
	}
	switch {
	case out.Cancelled:
		return nil, cancelled(n)
	case out.Failure == "" && n.Verify.Declared() && !verifiable:
		return nil, wait(n, name(n)+" has run, but its Verify: is not a command: "+text.Line(n.Verify.Text, 200), view.MarkHint(n.ID))
	case out.Failure == "":
		return outcome(n, engine.Done, ""), nil
	}
	result := outcome(n, engine.Fail, out.Failure)
	if result.Event.AtVerify = atVerify; d.turn.Step.Plan.Format.Name == format.AndOr {
		return result, nil
	}
	if atVerify {
		out.Failure = verifyFailure + out.Failure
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
		return nil, wait(n, name(n)+" is for the agent to finish", view.MarkHint(n.ID))
	}
	if _, verifiable := d.run.Grant.Command(n, approval.Verify); verifiable {
		if out := d.exec(ctx, n, approval.Verify); out.Cancelled {
			return nil, cancelled(n)
		} else if out.Failure == "" {
			return outcome(n, engine.Done, ""), nil
		} else if strings.Contains(n.Reason.Text, verifyFailure) { // a step whose command is known to have ended
			return nil, stepFailed(n, verifyFailure+out.Failure, true)
		}
	}
	return nil, wait(n, name(n)+" was interrupted, and its outcome is unknown", "`planwatchd retry` lets it run again; "+view.MarkHint(n.ID))
}
