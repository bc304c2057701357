package run

import (
	"cmp"

	"planwatchd/internal/agent/headless"
	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
	"planwatchd/internal/rules/attempt"
	"planwatchd/internal/rules/proof"
)

// nextForAgentStep picks the next directive for an open action that is handed over. It goes by the action's
// stored step and not by the last result, so a new process resumes just where a dead one stopped.
func (c *chooser) nextForAgentStep(n *plan.Node) Directive {
	terms := c.record.Approval.Agent
	step := c.Attempts.Of(n)
	if step != nil && step.Phase == attempt.InReview && terms.Reviewer.Name == "" {
		step.Phase = attempt.Landing
	}
	switch {
	case step != nil && step.Phase == attempt.Over && step.Submission == c.submission():
		return end(AlreadyExecuted, n)
	case step != nil && step.Question != "" && step.Submission == c.submission(): // another step has woken the run
		return Directive{Kind: End, Ending: Transition{Cause: AgentBlocked, Node: n, Detail: step.Question}}
	case step != nil && step.Phase == attempt.Landing:
		hasChecks := len(c.checksOf(n).Commands()) > 0
		return Directive{Kind: Land, Node: n, LandingID: step.Passed.ID, OnlyIfFresh: hasChecks && c.rechecked != n.Key}
	case step != nil && step.Phase == attempt.Answered, step != nil && step.Phase == attempt.Working:
		return c.judge(n, step)
	case (step == nil || step.Phase == attempt.Over) && n.State == plan.InProgress:
		return end(ProseInProgress, n)
	}
	if step != nil && step.Phase == attempt.Failing && !c.mayReplan(n, step) {
		return Directive{Kind: GiveUp, Node: n}
	}
	if ending, reached := c.capReached(n); reached {
		return ending
	}
	switch {
	case !c.Attempts.HasBegun() && !c.hasTried && len(c.trial(n).Checks.Commands()) > 0:
		return c.trial(n)
	case step == nil || step.Phase == attempt.Over:
		return c.baseline(n, true)
	case step.Phase == attempt.Ready && step.Attempts == 0 && step.Verify != c.ownCheck(n).Command:
		return c.baseline(n, false) // its check has been edited, or it has been reopened
	case step.Phase == attempt.InReview:
		return c.withAgent(n, []headless.Program{terms.Reviewer}, c.turn(Review, n, step))
	case step.Phase == attempt.Failing:
		return c.withAgent(n, terms.Workers(), c.turn(Replan, n, step))
	}
	return c.withAgent(n, c.workersFor(step), func(agent headless.Program) Directive {
		if !c.justDid(EnterCopy, n) || c.last.Lane != c.lane {
			return Directive{Kind: EnterCopy, Node: n, Lane: c.lane}
		}
		return c.attempt(n, step, agent)
	})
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

func (c *chooser) attempt(n *plan.Node, step *attempt.Step, agent headless.Program) Directive {
	var start plan.Changes
	if n.State == plan.Pending && !isAhead(n) {
		var err error
		start, _, err = engine.Apply(c.position.Plan, engine.Mark{ID: n.ID, Outcome: engine.Started})
		if err != nil {
			return Directive{Kind: End, Ending: Transition{Cause: Broken, Err: err}}
		}
	}
	if isAhead(n) && step.Attempts == 0 {
		c.note(n, Races, "")
	}
	step.Note = cmp.Or(c.record.Approval.NotesOf(n), step.Note)
	step.Covers = n.Covers
	step.StartAttempt(agent.Name)
	d := c.turn(Attempt, n, step)(agent)
	d.start = start
	d.Checks = c.checksOf(n)
	d.Prompt.Copy = c.last.Copy
	d.Prompt.Copy.HasEdits = c.Work[n.Key].Unlanded && c.last.Copy.EarlierPatch == ""
	d.Prompt.Earlier = proof.Checks{Others: d.Checks.Others}.Commands()
	return d
}

// turn returns what makes the directive for an agent's turn at a step.
func (c *chooser) turn(kind Kind, n *plan.Node, step *attempt.Step) func(headless.Program) Directive {
	return func(agent headless.Program) Directive {
		d := Directive{Kind: kind, Node: n, Agent: agent, Spent: c.Attempts.Spend}
		if kind == Replan { // it changes the plan, so the run waits for it
			d.Budget = c.budgetIn(0)
		} else {
			d.Lane = c.lane
			d.Budget = c.budgetIn(c.lane)
		}
		d.Attempt = step.Attempts
		d.Attempts = max(c.record.MaxAttempts, step.Attempts)
		words := c.record.Approval.WordsOf(c.position.Plan, c.Prose)
		d.Prompt = attempt.PromptInput{
			Approval: c.record.Approval, Words: words, History: c.Attempts, Action: words.Plan.Nodes[n.Index],
			Step: *step, Attempts: d.Attempts, Place: c.Place, Agent: agent,
		}
		return d
	}
}
