package run

import (
	"cmp"
	"time"

	"planwatchd/internal/agent/headless"
	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
	"planwatchd/internal/rules/approval"
	"planwatchd/internal/rules/attempt"
	"planwatchd/internal/rules/landing"
)

// The waits after a limit that names no end: the first, which then doubles, and the longest.
const (
	firstBackoff   = 2 * time.Second
	longestBackoff = 15 * time.Minute
)

// nextForAgentStep picks the next directive for an open action that is handed over. It goes by the action's
// stored step and not by the last result, so a new process resumes just where a dead one stopped.
func (c *chooser) nextForAgentStep(n *plan.Node) Directive {
	step := c.Attempts.Of(n)
	switch {
	case step != nil && step.Phase == attempt.Over && step.Submission == c.submission():
		return end(AlreadyExecuted, n)
	case step != nil && step.Phase == attempt.Landing:
		hasChecks := c.ownCheck(n) != "" || c.planCheckFor(n) != ""
		return Directive{Kind: Land, Node: n, LandingID: step.Passed.ID, OnlyIfFresh: hasChecks && !c.rechecked}
	case step != nil && step.Phase == attempt.Answered, step != nil && step.Phase == attempt.Working:
		return c.judge(n, step)
	case (step == nil || step.Phase == attempt.Over) && n.State == plan.InProgress:
		return end(ProseInProgress, n)
	}
	if ending, reached := c.capReached(n); reached {
		return ending
	}
	switch {
	case step == nil || step.Phase == attempt.Over:
		return c.baseline(n, true)
	case step.Attempts == 0 && step.Verify != c.ownCheck(n):
		return c.baseline(n, false) // its check has been edited
	case c.justDid(Attempt, n) && c.last.Turn.Ending == headless.Limited:
		return c.waitOut(n, step, c.last.Turn)
	case c.justDid(EnterCopy, n):
		return c.attempt(n, step)
	}
	return Directive{Kind: EnterCopy, Node: n}
}

// justDid reports whether the last directive was of this kind, and for this action.
func (c *chooser) justDid(kind Kind, n *plan.Node) bool {
	return c.last != nil && c.last.Kind == kind && sameAction(c.position.Plan, c.last.Node) == n
}

func (c *chooser) submission() int64 { return c.record.Submitted.UnixNano() }

func (c *chooser) isOutOfTime() bool {
	return c.record.hasAgent() && !c.Now.Before(c.record.Deadline())
}

func (c *chooser) capReached(n *plan.Node) (Directive, bool) {
	most := c.record.Approval.Agent.MaxCost
	switch {
	case c.isOutOfTime():
		return c.atCap(OutOfTime, n), true
	case most > 0 && c.Attempts.Spend.USD >= most:
		return c.atCap(OutOfMoney, n), true
	}
	return Directive{}, false
}

func (c *chooser) atCap(cause Cause, n *plan.Node) Directive {
	d := end(cause, n)
	d.Ending.Caps = c.record.Approval.Agent.Caps
	d.Ending.Spend = c.Attempts.Spend
	return d
}

// ownCheck returns an action's Verify command, or "" if it has none that may run.
func (c *chooser) ownCheck(n *plan.Node) string {
	if check, isCommand := c.command(n, approval.Verify); isCommand {
		return check
	}
	return ""
}

// baseline learns what passes before any work is done.
func (c *chooser) baseline(n *plan.Node, isNew bool) Directive {
	d := Directive{Kind: Baseline, Node: n, Command: c.ownCheck(n), IsNew: isNew}
	if needsPlanCheck := d.Command == "" || !c.Attempts.HasBegun(); needsPlanCheck && !c.planCheckIsFresh {
		d.PlanCheck = c.record.planCheck()
	}
	return d
}

// planCheckFor returns --check if an attempt at the action is judged by it, or else "".
func (c *chooser) planCheckFor(n *plan.Node) string {
	if c.ownCheck(n) == "" || attempt.Completes(c.position.Plan, n) {
		return c.record.planCheck()
	}
	return ""
}

func (c *chooser) attempt(n *plan.Node, step *attempt.Step) Directive {
	approved := c.record.Approval
	p := c.position.Plan
	d := Directive{Kind: Attempt, Node: n, Command: c.ownCheck(n), PlanCheck: c.planCheckFor(n), Spent: c.Attempts.Spend}
	if n.State == plan.Pending {
		var err error
		d.start, _, err = engine.Apply(p, engine.Mark{ID: n.ID, Outcome: engine.Started})
		if err != nil {
			return Directive{Kind: End, Ending: Transition{Cause: Broken, Err: err}}
		}
	}
	step.Note = cmp.Or(approved.NotesOf(n), step.Note)
	step.StartAttempt()
	d.Attempt = step.Attempts
	d.Attempts = max(c.record.MaxAttempts, step.Attempts)
	words := approved.WordsOf(p, c.Prose)
	d.Prompt = attempt.PromptInput{
		Approval: approved, Words: words, History: c.Attempts, Action: words.Plan.Nodes[n.Index],
		Step: *step, Attempts: d.Attempts, Copy: c.last.Copy,
	}.Prompt()
	return d
}

// waitOut has the run sleep through a limit, unless that would take it past its cap.
func (c *chooser) waitOut(n *plan.Node, step *attempt.Step, turn headless.Turn) Directive {
	const mostDoublings = 20
	until := c.Now.Add(min(firstBackoff<<min(c.limits-1, mostDoublings), longestBackoff))
	if turn.ResetAt.After(until) {
		until = turn.ResetAt
	}
	if until.After(c.record.Deadline()) {
		d := c.atCap(LimitOutlastsCap, n)
		d.Ending.Detail = turn.Problem
		d.Ending.ResetAt = turn.ResetAt
		return d
	}
	c.note(n, Waits, turn.Problem)
	return Directive{
		Kind: Sleep, Node: n, Until: until, Previous: turn.Problem,
		Attempt: step.Attempts + 1, Attempts: c.record.MaxAttempts, Spent: c.Attempts.Spend,
	}
}

// isLost reports whether the work of an action's last attempt is gone.
func (c *chooser) isLost(n *plan.Node) bool { return !c.Work[n.Key].Attempted || c.Work[n.Key].IsLost }

// judge runs the checks after an attempt. One that was cut off is judged only if its check can prove it done.
func (c *chooser) judge(n *plan.Node, step *attempt.Step) Directive {
	d := Directive{Kind: Judge, Node: n, Command: c.ownCheck(n), PlanCheck: c.planCheckFor(n)}
	d.Attempt = step.Attempts
	d.Began = step.Began
	for _, h := range c.Work[n.Key].Held {
		if h.Why == landing.Unreadable {
			d.Unreadable = append(d.Unreadable, h.Path)
		}
	}
	claim := step.Answer.Outcome
	provesNothing := step.Phase == attempt.Working && !step.Before.Failed()
	if provesNothing || c.isLost(n) || claim == attempt.Blocked || claim == attempt.Failed {
		d.Command = ""
		d.PlanCheck = ""
	}
	return d
}

// finalPlanCheck returns the directive that keeps a plan from completing until --check has passed on all its work.
func (c *chooser) finalPlanCheck() (Directive, bool) {
	obstacle := MayComplete(Completion{
		By: ByRun, Plan: c.position.Plan, Attempts: c.Attempts,
		HasPlanCheck: c.record.planCheck() != "" && c.Approved, PlanCheckIsFresh: c.planCheckIsFresh,
	})
	if obstacle != PlanCheckDue {
		return Directive{}, false
	}
	c.holdsOpen = true
	if c.Cancelled {
		return end(Cancel, nil), true
	}
	if c.last == nil || c.last.Kind != Baseline {
		return Directive{Kind: Baseline, Node: c.position.Plan.Root(), PlanCheck: c.record.planCheck()}, true
	}
	d := end(PlanCheckFailsAtEnd, nil)
	d.Ending.Detail = c.Attempts.PlanCheck.Failure
	return d, true
}
