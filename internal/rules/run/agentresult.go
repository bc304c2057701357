package run

import (
	"cmp"
	"slices"

	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
	"planwatchd/internal/rules/attempt"
)

// EventKind is a kind of Event.
type EventKind uint8

// The kinds.
const (
	Stranded    EventKind = iota // someone else has given the action an outcome, so its work will not land
	FellShort                    // an attempt was not enough
	Waits                        // for a limit to end
	OnlyClaimed                  // the action is done, on the agent's word
	AgentIsOut                   // at a limit or in trouble, so that the next one is asked
	HeldUp                       // by Detail, while other steps go on
	WillFail                     // by Detail, once the steps beside it are through
	Races                        // an alternative is attempted before its turn
	Replanned                    // the action has got one more alternative, unless Detail says why not
	Reopened                     // by the final checks
	Reviewed                     // and the reviewer had no objection
)

// Event is something to tell of a handed-over action that no change of its state says.
type Event struct {
	Node   *plan.Node
	Kind   EventKind
	Detail string
	Ending Transition // for HeldUp
}

func (c *chooser) note(n *plan.Node, what EventKind, detail string) {
	c.decision.Events = append(c.decision.Events, Event{Node: n, Kind: what, Detail: detail})
}

// supervise takes the last result into the attempt history, and returns the plan with any outcome that follows.
func (c *chooser) supervise(p *plan.Plan) *plan.Plan {
	if last := c.last; last != nil {
		c.recordChecks(last)
		n := sameAction(p, last.Node)
		if last.Kind == Land {
			n = p.Node(last.Node.Key) // its work is in the checkout, even if its commands were edited meanwhile
		}
		switch {
		case last.Status == CutOff && last.Kind.isForAgentStep() && !c.Cancelled && c.isOutOfTime():
			c.stop(c.atCap(OutOfTime, last.Node).Ending)
		case last.Status == CutOff && last.Kind.isForAgentStep():
			c.stop(Transition{Cause: Cancel, Node: last.Node})
		case last.Status == NotBegun && last.Kind.isForAgentStep():
			c.stop(last.notBegun())
		case last.Kind == Trial:
			c.recordTrial(last)
		case last.Kind == FinalChecks:
			p = c.recordFinalChecks(p, last.Findings)
		case !last.Turn.Ending.Counts():
			c.recordTurn(last)
		case n != nil && n.Kind == plan.Action && (c.record.hasAgent() || c.Attempts.Of(n) != nil):
			p = c.recordStepResult(p, n, last)
		}
		c.holdsOpen = last.Kind == FinalChecks && c.ending != nil
	}
	p = c.markFailures(p)
	c.closeSteps(p)
	c.unpark(p)
	return p
}

// closeSteps ends the attempts at actions that have got an outcome in another way, or no longer count.
func (c *chooser) closeSteps(p *plan.Plan) {
	for i := range c.Attempts.Steps {
		step := &c.Attempts.Steps[i]
		n := p.Node(step.Action)
		switch {
		case step.Phase == attempt.Over:
		case n.State == plan.Pruned && step.HasBegun():
			step.Why = cmp.Or(step.Why, "it raced an alternative with a better score, which passed")
			step.Close(c.submission())
		case engine.IsDiscarded(n) && n.State != plan.Pending:
			step.Close(c.submission())
		case !n.State.Open():
			step.Close(c.submission())
			if c.Work[n.Key].Unlanded {
				c.note(n, Stranded, "")
			}
		}
	}
}

// recordChecks keeps what a result says of the project's files.
func (c *chooser) recordChecks(last *Result) {
	c.Attempts.NoteSlow(last.Findings.Slow)
	switch {
	case last.Kind != Judge && last.Findings.Plan.Ran:
		c.Attempts.PlanCheck = last.Findings.Plan
	case slices.Contains([]Kind{Act, RollBack, Restore, TakeOut}, last.Kind):
		c.Attempts.NoteFilesChanged()
	}
	if last.Kind == Act { // the steps beside it are merged with what it has changed
		c.Attempts.Landings++
	}
}

func (c *chooser) stop(ending Transition) { c.ending = &ending }

func (c *chooser) recordStepResult(p *plan.Plan, n *plan.Node, last *Result) *plan.Plan {
	step := c.Attempts.Of(n)
	switch {
	case last.Outcome() == engine.Fail && c.putsOffFailure(n):
		step = c.Attempts.Begin(n)
		step.Why = last.Failure
		step.Phase = attempt.Failing
		c.note(n, WillFail, last.Failure)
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
	case last.Kind == Replan && step != nil:
		c.Attempts.Replans++
		step.MayReplan = false
		c.note(n, Replanned, last.Failure)
	case last.Kind == Review && step != nil && step.Phase == attempt.InReview:
		if last.Status != Stale {
			return c.recordReview(p, n, step, last.Turn)
		}
		step.Phase = step.Passed.Judged // its work no longer fits the checkout
	case last.Kind == Land && step != nil && step.Phase == attempt.Landing:
		return c.recordLanding(p, n, step, last)
	}
	return p
}

func (c *chooser) recordBaseline(n *plan.Node, last *Result) {
	earlier := *cmp.Or(c.Attempts.Of(n), &attempt.Step{})
	step := c.Attempts.Begin(n)
	switch {
	case earlier.Failed:
		step.Shortfalls = []string{"before it was reopened: " + earlier.Why}
	case earlier.Phase == attempt.Over && c.Work[n.Key].Landed:
		step.CheckFiles = earlier.CheckFiles
		step.ChangedTests = earlier.ChangedTests
	case earlier.Phase != attempt.Over:
		*step = earlier
		step.Action = n.Key
		step.Phase = attempt.Ready
	}
	if earlier.Phase == attempt.Over {
		step.NoteRejections(earlier, c.Work[n.Key].Landed)
	}
	step.SawLandings = c.Attempts.Landings
	step.Verify = last.Checks.Own.Command
	step.Before = last.Findings.Own.Brief()
	step.PlanCheckBefore = last.Findings.Plan.Brief()
}
