package run

import (
	"cmp"
	"time"

	"planwatchd/internal/agent/headless"
	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
	"planwatchd/internal/rules/attempt"
	"planwatchd/internal/rules/proof"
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
	if step != nil && step.Phase == attempt.InReview && c.record.Approval.Agent.Reviewer.Name == "" {
		step.Phase = attempt.Landing
	}
	switch {
	case step != nil && step.Phase == attempt.Over && step.Submission == c.submission():
		return end(AlreadyExecuted, n)
	case step != nil && step.Phase == attempt.Landing:
		hasChecks := len(c.checksOf(n).Commands()) > 0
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
	case !c.Attempts.HasBegun() && !c.hasTried && len(c.trial(n).Checks.Commands()) > 0:
		return c.trial(n)
	case step == nil || step.Phase == attempt.Over:
		return c.baseline(n, true)
	case step.Attempts == 0 && step.Verify != c.ownCheck(n).Command:
		return c.baseline(n, false) // its check has been edited, or it has been reopened
	case (c.justDid(Attempt, n) || c.justDid(Review, n)) && c.last.Turn.Ending == headless.Limited:
		return c.waitOut(n, step, c.last.Turn)
	case step.Phase == attempt.InReview:
		return c.review(n, step)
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

func (c *chooser) attempt(n *plan.Node, step *attempt.Step) Directive {
	d := Directive{Kind: Attempt, Node: n, Checks: c.checksOf(n), Spent: c.Attempts.Spend}
	if n.State == plan.Pending {
		var err error
		d.start, _, err = engine.Apply(c.position.Plan, engine.Mark{ID: n.ID, Outcome: engine.Started})
		if err != nil {
			return Directive{Kind: End, Ending: Transition{Cause: Broken, Err: err}}
		}
	}
	step.Note = cmp.Or(c.record.Approval.NotesOf(n), step.Note)
	step.Covers = n.Covers
	step.StartAttempt()
	d = c.withPrompt(d, step)
	d.Prompt.Copy = c.last.Copy
	d.Prompt.Earlier = proof.Checks{Others: d.Checks.Others}.Commands()
	return d
}

func (c *chooser) review(n *plan.Node, step *attempt.Step) Directive {
	return c.withPrompt(Directive{Kind: Review, Node: n, Spent: c.Attempts.Spend}, step)
}

func (c *chooser) withPrompt(d Directive, step *attempt.Step) Directive {
	d.Attempt = step.Attempts
	d.Attempts = max(c.record.MaxAttempts, step.Attempts)
	words := c.record.Approval.WordsOf(c.position.Plan, c.Prose)
	d.Prompt = attempt.PromptInput{
		Approval: c.record.Approval, Words: words, History: c.Attempts, Action: words.Plan.Nodes[d.Node.Index],
		Step: *step, Attempts: d.Attempts,
	}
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
