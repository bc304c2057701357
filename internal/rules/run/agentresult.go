package run

import (
	"cmp"
	"fmt"
	"strconv"

	"planwatchd/internal/agent/headless"
	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
	"planwatchd/internal/rules/attempt"
	"planwatchd/internal/rules/evidence"
)

// EventKind is a kind of Event.
type EventKind uint8

// The kinds.
const (
	Stranded    EventKind = iota // someone else has given the action an outcome, so its work will not land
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

// supervise takes the last result into the attempt history, and returns the plan with any outcome that follows.
func (c *chooser) supervise(p *plan.Plan) *plan.Plan {
	if last := c.last; last != nil {
		if last.PlanCheckResult.Ran {
			c.Attempts.PlanCheck = last.PlanCheckResult
		}
		n := sameAction(p, last.Node)
		if last.Kind == Land {
			n = p.Node(last.Node.Key) // its work is in the checkout, even if its commands were edited meanwhile
		}
		switch {
		case last.Status == CutOff && last.Kind.isForAgentStep():
			c.stop(Transition{Cause: Cancel, Node: last.Node})
		case last.Status == NotBegun && last.Kind.isForAgentStep():
			c.stop(last.notBegun())
		case last.Kind == Attempt:
			c.recordTurn(last)
		case n != nil && n.Kind == plan.Action && (c.record.hasAgent() || c.Attempts.Of(n) != nil):
			p = c.recordStepResult(p, n, last)
		}
	}
	for i := range c.Attempts.Steps {
		step := &c.Attempts.Steps[i]
		if n := p.Node(step.Action); step.Phase != attempt.Over && !n.State.Open() { // by someone else's outcome
			step.Close(c.submission())
			if c.Work[n.Key].Unlanded {
				c.note(n, Stranded, "")
			}
		}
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
	case last.Kind == TakeOut && step != nil:
		step.Undone = last.Status == Succeeded
	case !n.State.Open():
	case last.Kind == Baseline:
		c.recordBaseline(n, last)
	case last.Kind == Judge && step != nil && (step.Phase == attempt.Working || step.Phase == attempt.Answered):
		return c.applyVerdict(p, n, step, last)
	case last.Kind == Land && step != nil && step.Phase == attempt.Landing:
		return c.recordLanding(p, n, step, last)
	}
	return p
}

func (c *chooser) recordBaseline(n *plan.Node, last *Result) {
	if planCheck := last.PlanCheckResult; planCheck.Failed() && !c.Attempts.HasBegun() {
		c.stop(Transition{Cause: PlanCheckFailsAtStart, Node: n, Detail: planCheck.Failure})
		return
	}
	var setbacks []string
	earlier := c.Attempts.Of(n)
	beganInCheckout := earlier != nil && earlier.BeganInCheckout
	if earlier != nil && earlier.Failed {
		setbacks = []string{"before it was reopened: " + earlier.Why}
		if earlier.Undone || engine.MayBeRolledBack(n) {
			setbacks[0] += " (the edits from then have been undone)"
		}
	} else if earlier != nil {
		setbacks = earlier.Shortfalls
	}
	step := c.Attempts.Begin(n)
	step.Began = c.Now
	step.BeganInCheckout = beganInCheckout
	step.Shortfalls = setbacks
	step.Verify = last.Command
	step.Before = attempt.CheckResult{Ran: last.VerifyResult.Ran, Failure: last.VerifyResult.Failure}
	if c.record.planCheck() != "" {
		step.PlanCheckBefore = attempt.CheckResult{Ran: c.Attempts.PlanCheck.Ran, Failure: c.Attempts.PlanCheck.Failure}
	}
}

// editedCheck is why a success whose check is not the one from before the work is only claimed.
const editedCheck = "its check was edited after the work began"

// applyVerdict applies the verdict on an attempt. last is a Judge, or a Land that has met an obstacle.
func (c *chooser) applyVerdict(p *plan.Plan, n *plan.Node, step *attempt.Step, last *Result) *plan.Plan {
	findings := attempt.Findings{
		Answer: step.Answer, Before: step.Before, After: last.VerifyResult,
		PlanCheckBefore: step.PlanCheckBefore, PlanCheckAfter: last.PlanCheckResult, Weakened: last.Weakened,
		Conflicts: last.Paths, IsLost: c.isLost(n) || last.Status == LacksSnapshot, WasTold: len(step.Held) > 0,
		IsLastAttempt: step.Attempts >= c.record.MaxAttempts, IsLastAction: attempt.Completes(p, n),
	}
	if step.Verify != c.ownCheck(n) {
		findings.Weakened = cmp.Or(last.Weakened, editedCheck)
	}
	if step.BeganInCheckout {
		findings.Weakened = cmp.Or(findings.Weakened, "it was begun before the upgrade, and those edits were not examined")
	}
	step.NoteHeld(c.Work[n.Key].Held)
	findings.HasHeld = len(step.Held) > 0
	verdict := attempt.Judge(findings)
	switch {
	case verdict.Ruling == attempt.Verified || verdict.Ruling == attempt.Claimed:
		id := strconv.FormatInt(c.Now.UnixNano(), 10)
		step.Passed = attempt.Pass{ID: id, Unproven: verdict.Why, Weakened: findings.Weakened != "", Judged: step.Phase}
		step.Phase = attempt.Landing
	case step.Phase == attempt.Working:
		c.stop(Transition{Cause: AttemptInterrupted, Node: n})
	case verdict.Ruling == attempt.Fails:
		step.Why = verdict.Why
		return c.fail(p, n, step)
	case verdict.Ruling == attempt.Again:
		c.note(n, FellShort, fmt.Sprintf("attempt %d of %d: %s", step.Attempts, c.record.MaxAttempts, verdict.Why))
		step.NoteShortfall(verdict.Why, verdict.Output)
	default:
		c.askPerson(n, step, verdict, findings)
	}
	return p
}

// askPerson ends the run after an attempt that fell short through no fault of the work, and so is not counted.
func (c *chooser) askPerson(n *plan.Node, step *attempt.Step, verdict attempt.Verdict, findings attempt.Findings) {
	ending := Transition{Node: n, Detail: verdict.Why}
	switch verdict.Ruling {
	case attempt.WasDenied:
		ending.Cause = CallsDenied
		ending.Paths = step.Answer.Denied
		ending.Fix = step.Answer.Allow
	case attempt.WasHeldBack:
		ending.Cause = HeldBack
		for _, h := range step.Held {
			ending.Paths = append(ending.Paths, h.Path)
		}
		step.Held = nil // the person deals with these
	case attempt.Conflicts:
		ending.Cause = LandingConflict
		ending.Paths = findings.Conflicts
	default:
		ending.Cause = AgentBlocked
		verdict.Why = "it was blocked, and a person has been told: " + verdict.Why
	}
	step.NoteShortfall(verdict.Why, verdict.Output)
	step.UncountAttempt()
	c.stop(ending)
}

// recordLanding marks an action done if its work has landed.
func (c *chooser) recordLanding(p *plan.Plan, n *plan.Node, step *attempt.Step, last *Result) *plan.Plan {
	passed := step.Passed
	if last.Status != Succeeded {
		step.Phase = passed.Judged
		step.Passed = attempt.Pass{}
		if last.Status == Stale {
			return p
		}
		return c.applyVerdict(p, n, step, last)
	}
	if step.Verify != c.ownCheck(n) && !passed.Weakened {
		passed = attempt.Pass{Unproven: editedCheck, Weakened: true}
	}
	p = c.decision.mark(p, engine.Mark{ID: n.ID, Outcome: engine.Done})
	if passed.Unproven != "" {
		c.decision.Evidence[n.Index] = evidence.Unproven
		if passed.Weakened {
			c.decision.Evidence[n.Index] = evidence.Weakened
		}
		c.note(n, OnlyClaimed, passed.Unproven)
	}
	step.Why = passed.Unproven
	if len(last.Paths) > 0 {
		step.Deleted = last.Paths
		step.Kept = last.Kept
	}
	step.Close(c.submission())
	return p
}

func (c *chooser) fail(p *plan.Plan, n *plan.Node, step *attempt.Step) *plan.Plan {
	p = c.decision.mark(p, engine.Mark{ID: n.ID, Outcome: engine.Fail, Reason: step.Why})
	if p.Format.Shape == plan.List {
		c.stop(Transition{Cause: StepFailed, Node: n, Detail: step.Why})
	}
	step.Failed = true
	step.Undone = !c.Work[n.Key].Landed && !step.BeganInCheckout
	step.Close(c.submission())
	return p
}
