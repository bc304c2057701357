package run

import (
	"slices"
	"strings"
	"time"

	"planwatchd/internal/agent/headless"
	"planwatchd/internal/plan"
	"planwatchd/internal/rules/attempt"
)

// The waits after a limit that names no end: the first, which then doubles, and the longest.
const (
	firstBackoff   = 2 * time.Second
	longestBackoff = 15 * time.Minute
)

// outage is why an agent cannot work: a limit, or trouble, which lasts for the rest of the run's process.
type outage struct {
	turn   headless.Turn
	until  time.Time
	limits int // in a row
}

func (o outage) isOver(now time.Time) bool {
	return o.turn.Ending != headless.Trouble && !now.Before(o.until)
}

func (m *Progress) noteOutage(r Result) {
	const mostDoublings = 20
	o := m.outages[r.Agent.Name]
	switch {
	case r.Kind == Sleep:
		o.until = time.Time{}
	case r.Turn.Ending == headless.Limited:
		if o.isOver(r.Ended) { // turns that ran side by side have met one limit
			o.limits++
		}
		o.turn = r.Turn
		o.until = r.Ended.Add(min(firstBackoff<<min(o.limits-1, mostDoublings), longestBackoff))
		if r.Turn.ResetAt.After(o.until) {
			o.until = r.Turn.ResetAt
		}
	case r.Turn.Ending == headless.Trouble:
		o.turn = r.Turn
	case o.isOver(r.Ended):
		o = outage{}
	}
	m.outages[r.Agent.Name] = o
}

// workersFor returns the agents for a step's next attempt, in the order in which they are asked.
// The last of several attempts goes to the last agent.
func (c *chooser) workersFor(step *attempt.Step) []headless.Program {
	workers := c.record.Approval.Agent.Workers()
	if last := len(workers) - 1; step.Attempts > 0 && step.Attempts+1 >= c.record.MaxAttempts {
		return slices.Concat(workers[last:], workers[:last])
	}
	return workers
}

// withAgent has the first of some agents that can work do something. If none can, the run waits or stops.
func (c *chooser) withAgent(n *plan.Node, agents []headless.Program, do func(headless.Program) Directive) Directive {
	var soonest headless.Program
	for _, agent := range agents {
		o := c.outages[agent.Name]
		if o.isOver(c.Now) {
			return do(agent)
		}
		if o.turn.Ending == headless.Limited && (soonest.Name == "" || o.until.Before(c.outages[soonest.Name].until)) {
			soonest = agent
		}
	}
	if soonest.Name != "" {
		return c.waitOut(n, soonest)
	}
	d := end(AgentTrouble, n)
	d.Ending.Fix = c.outages[agents[0].Name].turn.Fix
	for _, agent := range agents {
		d.Ending.Detail = strings.TrimPrefix(d.Ending.Detail+"; "+c.outages[agent.Name].turn.Problem, "; ")
	}
	return d
}

// waitOut has the run sleep through a limit, unless that would take it past its cap.
func (c *chooser) waitOut(n *plan.Node, agent headless.Program) Directive {
	o := c.outages[agent.Name]
	if o.until.After(c.record.Deadline()) {
		d := c.atCap(LimitOutlastsCap, n)
		d.Ending.Detail = o.turn.Problem
		d.Ending.ResetAt = o.turn.ResetAt
		return d
	}
	return Directive{
		Kind: Sleep, Node: n, Agent: agent, Until: o.until, Previous: o.turn.Problem,
		Attempt: c.Attempts.Of(n).Attempts + 1, Attempts: c.record.MaxAttempts, Spent: c.Attempts.Spend,
	}
}

// recordTurn takes in a turn that does not count. The turn itself is in the attempt history already.
func (c *chooser) recordTurn(last *Result) {
	switch ending := last.Turn.Ending; {
	case ending == headless.OverBudget && c.isOutOfTime():
		c.stop(c.atCap(OutOfTime, last.Node).Ending)
	case ending == headless.OverBudget && last.Lane != 0: // it had only a share
	case ending == headless.OverBudget:
		c.stop(c.atCap(OutOfMoney, last.Node).Ending)
	case len(c.record.Approval.Agent.Fallbacks) > 0 && last.Kind != Review:
		c.note(last.Node, AgentIsOut, last.Turn.Problem)
	}
}
