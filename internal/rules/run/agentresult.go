package run

import (
	"cmp"
	"fmt"

	"planwatchd/internal/agent/headless"
	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
	"planwatchd/internal/rules/attempt"
	"planwatchd/internal/rules/evidence"
)

// EventKind is a kind of Event.
type EventKind uint8

// The happenings.
const (
	Ticked      EventKind = iota // the action was marked done in the file during an attempt, and is set back
	FellShort                    // an attempt was not enough
	Waits                        // for a limit to end
	OnlyClaimed                  // the action is done, on the agent's word
)

// Event is something to tell of a handed-over action that no change of its state says.
type Event struct {
	Node   *plan.Node
	Kind   EventKind
	Detail string
}

func (c *chooser) note(n *plan.Node, what EventKind, detail string) {
	c.decision.Events = append(c.decision.Events, Event{n, what, detail})
}

// setBackTicks returns the plan without the successes that were written into it during an attempt.
func (c *chooser) setBackTicks(p *plan.Plan) *plan.Plan {
	changes, ticked := c.Attempts.SetBack(p)
	for _, n := range ticked {
		c.note(n, Ticked, "")
	}
	p = p.With(changes)
	if !c.record.hasAgent() {
		return p
	}
	return c.Attempts.TakeOverFailure(p)
}

// supervise takes the last result into the attempt history, and returns the plan with any outcome that follows.
func (c *chooser) supervise(p *plan.Plan) *plan.Plan {
	if last := c.last; last != nil {
		if last.PlanCheckResult.Ran {
			c.Attempts.PlanCheck = last.PlanCheckResult
		}
		n := sameAction(p, last.Node)
		switch {
		case last.Status == CutOff && last.Kind.isForAgentStep():
			c.stop(Transition{Cause: Cancel, Node: last.Node})
		case last.Kind == Attempt:
			c.recordTurn(last)
		case n != nil && n.Kind == plan.Action && (c.record.hasAgent() || c.Attempts.Of(n) != nil):
			p = c.recordStepResult(p, n, last)
		}
	}
	for i := range c.Attempts.Steps {
		if step := &c.Attempts.Steps[i]; step.Phase != attempt.Over && !p.Node(step.Action).State.Open() {
			step.Close(c.submission()) // someone else has given it an outcome
		}
	}
	if c.Attempts.Unjudged() == nil {
		c.Attempts.States = nil
	}
	return p
}

func (c *chooser) stop(ending Transition) { c.ending = &ending }

// recordTurn ends the run after a turn that needs a person. The turn itself is in the attempt history already.
func (c *chooser) recordTurn(last *Result) {
	switch turn := last.Turn; turn.Ending {
	case headless.Trouble:
		c.stop(Transition{Cause: AgentTrouble, Node: last.Node, Detail: turn.Problem, Fix: turn.Fix})
	case headless.OverBudget:
		if c.isOutOfTime() {
			c.stop(c.atCap(OutOfTime, last.Node).Ending)
		} else {
			c.stop(c.atCap(OutOfMoney, last.Node).Ending)
		}
	default:
	}
}

func (c *chooser) recordStepResult(p *plan.Plan, n *plan.Node, last *Result) *plan.Plan {
	step := c.Attempts.Of(n)
	switch {
	case last.Outcome() == engine.Fail: // a command's, which the prompts of later actions will tell of
		step = c.Attempts.Begin(n)
		step.Failed = true
		step.Why = last.Failure
		step.Close(0)
	case last.Outcome() == engine.Done && step != nil:
		step.Failed = false
		step.Why = ""
	case last.Kind == PutBack && step != nil && !n.State.Open():
		c.recordUndoAfterFailure(step, last)
	case !n.State.Open():
	case last.Kind == Baseline:
		c.recordBaseline(n, last)
	case last.Kind == Judge && step != nil && step == c.Attempts.Unjudged():
		return c.applyVerdict(p, n, step, last)
	case last.Kind == PutBack && step != nil:
		return c.recordUndoBeforeFailure(p, n, step, last)
	}
	return p
}

func (c *chooser) recordBaseline(n *plan.Node, last *Result) {
	if planCheck := last.PlanCheckResult; planCheck.Failed() && !c.Attempts.HasBegun() {
		c.stop(Transition{Cause: PlanCheckFailsAtStart, Node: n, Detail: planCheck.Failure})
		return
	}
	var setbacks []string
	if earlier := c.Attempts.Of(n); earlier != nil && earlier.Failed {
		setbacks = []string{"before it was reopened: " + earlier.Why}
		if earlier.Undone || engine.MayBeRolledBack(n) {
			setbacks[0] += " (the edits from then have been undone)"
		}
	} else if earlier != nil {
		setbacks = earlier.Shortfalls
	}
	step := c.Attempts.Begin(n)
	step.Shortfalls = setbacks
	step.Verify = last.Command
	step.Before = attempt.CheckResult{Ran: last.VerifyResult.Ran, Failure: last.VerifyResult.Failure}
	if c.record.planCheck() != "" {
		step.PlanCheckBefore = attempt.CheckResult{Ran: c.Attempts.PlanCheck.Ran, Failure: c.Attempts.PlanCheck.Failure}
	}
}

// applyVerdict applies the verdict on an attempt.
func (c *chooser) applyVerdict(p *plan.Plan, n *plan.Node, step *attempt.Step, last *Result) *plan.Plan {
	weakened := last.Weakened
	if step.Verify != c.ownCheck(n) {
		weakened = cmp.Or(weakened, "its check was edited after the work began")
	}
	verdict := attempt.Judge(attempt.Findings{
		Answer: step.Answer, Before: step.Before, After: last.VerifyResult,
		PlanCheckBefore: step.PlanCheckBefore, PlanCheckAfter: last.PlanCheckResult, Weakened: weakened,
		IsLastAttempt: step.Attempts >= c.record.MaxAttempts, IsLastAction: attempt.Completes(p, n),
	})
	isDone := verdict.Ruling == attempt.Verified || verdict.Ruling == attempt.Claimed
	if step.Phase == attempt.Working && !isDone {
		c.stop(Transition{Cause: AttemptInterrupted, Node: n})
		return p
	}
	switch verdict.Ruling {
	case attempt.Verified, attempt.Claimed:
		return c.succeed(p, n, step, verdict, weakened != "")
	case attempt.Again:
		c.note(n, FellShort, fmt.Sprintf("attempt %d of %d: %s", step.Attempts, c.record.MaxAttempts, verdict.Why))
		step.NoteShortfall(verdict.Why, verdict.Output)
	case attempt.NeedsPerson:
		step.NoteShortfall("it was blocked, and a person has been told: "+verdict.Why, "")
		step.UncountAttempt()
		c.stop(Transition{Cause: AgentBlocked, Node: n, Detail: verdict.Why})
	case attempt.WasDenied:
		step.NoteShortfall(verdict.Why, verdict.Output)
		step.UncountAttempt()
		answer := step.Answer
		c.stop(Transition{Cause: CallsDenied, Node: n, Detail: verdict.Why, Paths: answer.Denied, Fix: answer.Allow})
	case attempt.Fails:
		step.Why = verdict.Why
		if engine.MayBeRolledBack(n) || len(n.ToRestore()) == 0 {
			return c.fail(p, n, step)
		}
		step.Phase = attempt.Failing // no rollback of the plan's would undo it
	}
	return p
}

func (c *chooser) succeed(
	p *plan.Plan, n *plan.Node, step *attempt.Step, verdict attempt.Verdict, weakened bool,
) *plan.Plan {
	p = c.decision.mark(p, engine.Mark{ID: n.ID, Outcome: engine.Done})
	if verdict.Ruling == attempt.Claimed {
		c.decision.Evidence[n.Index] = evidence.Unproven
		if weakened {
			c.decision.Evidence[n.Index] = evidence.Weakened
		}
		c.note(n, OnlyClaimed, verdict.Why)
	}
	step.Why = verdict.Why
	step.Close(c.submission())
	return p
}

func (c *chooser) fail(p *plan.Plan, n *plan.Node, step *attempt.Step) *plan.Plan {
	p = c.decision.mark(p, engine.Mark{ID: n.ID, Outcome: engine.Fail, Reason: step.Why})
	if p.Format.Shape == plan.List {
		c.stop(Transition{Cause: StepFailed, Node: n, Detail: step.Why})
	}
	step.Failed = true
	step.Close(c.submission())
	return p
}

func (c *chooser) recordUndoBeforeFailure(p *plan.Plan, n *plan.Node, step *attempt.Step, last *Result) *plan.Plan {
	switch last.Status {
	case Succeeded:
		step.Undone = true
	case Unsuccessful:
		step.Why = "its work is not undone (" + last.Failure + "); " + step.Why
	default:
		ending, _ := last.obstacle()
		ending.BeforeFailing = true
		c.stop(ending)
		return p
	}
	return c.fail(p, n, step)
}

// recordUndoAfterFailure is for an action that has its outcome already, and whose Rollback is prose.
func (c *chooser) recordUndoAfterFailure(step *attempt.Step, last *Result) {
	step.Undone = last.Status == Succeeded
	if !step.Undone && last.Status != Unsuccessful {
		ending, _ := last.obstacle()
		c.stop(ending)
	}
}
