package run

// Steps that do not depend on each other go on side by side, but only their agents' turns do so at the same time.
// Each has a lane, with a copy of its own. Everything else, from a check to a landing, is still one directive
// after another, in the run's own copy, so all work is checked on top of what has landed.

import (
	"cmp"
	"maps"
	"slices"

	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
	"planwatchd/internal/rules/attempt"
)

func (c *chooser) jobs() int {
	if c.isSerial {
		return 1
	}
	return cmp.Or(c.record.Approval.Agent.Jobs, c.record.Jobs, 1)
}

// ready returns the actions that a run with an agent may work on, those that race included.
func (c *chooser) ready() (ready []*plan.Node) {
	if !c.record.hasAgent() {
		return nil
	}
	for _, n := range c.position.Ready() {
		ready = append(ready, n)
		if !mayRace(n) || c.jobs() == 1 {
			continue
		}
		for _, other := range n.Parent.Ranked() {
			if other != n && other.State == plan.Pending && mayRace(other) {
				ready = append(ready, other)
			}
		}
	}
	return ready
}

// mayRace reports whether an action may be attempted before its turn. One with a Rollback may act outside its copy.
func mayRace(n *plan.Node) bool {
	return n.IsAlternative() && n.Parent.Parallel && n.HandedOver && !n.Rollback.Declared()
}

// isAhead reports whether an action races before its turn. The plan says nothing of it until that comes.
func isAhead(n *plan.Node) bool { return n.IsAlternative() && n.Parent.Chosen() != n }

// startRacer has the plan say that an action whose turn has come has been attempted already.
func (c *chooser) startRacer(n *plan.Node) {
	step := c.Attempts.Of(n)
	if n.State != plan.Pending || !n.IsAlternative() || isAhead(n) || step == nil || !step.HasBegun() {
		return
	}
	if position, _, err := engine.NextAfter(c.position.Plan, engine.Mark{ID: n.ID, Outcome: engine.Started}); err == nil {
		c.position = position
	}
}

func (c *chooser) isSideBySide(ready []*plan.Node) bool {
	isBesideBlocked := c.position.Need == engine.Unblock && len(ready) > 0
	return len(ready) > 1 || len(c.lanes) > 0 || len(c.decision.parked) > 0 || isBesideBlocked
}

// park puts off an ending that holds up one step only, and reports whether it has.
func (c *chooser) park(ending Transition, ready []*plan.Node) bool {
	if !ending.Cause.concernsOneStep() || !c.isSideBySide(ready) {
		return false
	}
	parked := map[plan.NodeKey]Transition{ending.Node.Key: ending}
	maps.Copy(parked, c.decision.parked)
	c.decision.parked = parked
	event := Event{Node: ending.Node, Kind: HeldUp, Detail: ending.Detail, Ending: ending}
	c.decision.Events = append(c.decision.Events, event)
	return true
}

// unpark drops the endings that someone has dealt with.
func (c *chooser) unpark(p *plan.Plan) {
	c.decision.parked = maps.Clone(c.decision.parked)
	maps.DeleteFunc(c.decision.parked, func(key plan.NodeKey, ending Transition) bool {
		n := p.Node(key)
		isSettled := n == nil || !n.State.Open() && n.State != plan.Blocked || engine.IsDiscarded(n)
		return isSettled || ending.Cause == AgentBlocked && c.Attempts.QuestionOf(n) == "" ||
			ending.Cause == StepFailed && n.State.Open()
	})
}

// putsOffFailure reports whether the failure of an action, which may be nil, would end the plan. The plan then says
// nothing of it until the steps beside it have gone as far as they can.
func (c *chooser) putsOffFailure(n *plan.Node) bool {
	return n != nil && n.State.Open() && c.record.hasAgent() && engine.IsInParallel(n) && !engine.HasFallback(n)
}

// gaveUp returns the action of the last directive if that was a GiveUp, or else 0.
func (c *chooser) gaveUp() plan.NodeKey {
	if c.last == nil || c.last.Kind != GiveUp {
		return 0
	}
	return c.last.Node.Key
}

// isDoomed reports whether an action is in an alternative that is about to fail, so that its work would be undone.
func (c *chooser) isDoomed(n *plan.Node) bool {
	return slices.ContainsFunc(c.Attempts.Steps, func(step attempt.Step) bool {
		failing := c.position.Plan.Node(step.Action)
		if step.Phase != attempt.Failing || failing == n || isAhead(failing) || c.mayReplan(failing, &step) {
			return false
		}
		for above := failing; above != nil; above = above.Parent {
			if above.IsAlternative() && n.IsWithin(above) && !engine.HasFallback(failing) {
				return true
			}
		}
		return false
	})
}

// unwantedLane returns the directive that ends a turn whose work could no longer land.
func (c *chooser) unwantedLane() (Directive, bool) {
	for _, lane := range slices.Sorted(maps.Keys(c.lanes)) {
		was := c.lanes[lane].Node
		if n := c.position.Plan.Node(was.Key); n == nil || !n.State.Open() || engine.IsDiscarded(n) || c.isDoomed(n) {
			return Directive{Kind: EndLane, Node: was, Lane: lane}, true
		}
	}
	return Directive{}, false
}

func (c *chooser) isInLane(n *plan.Node) bool {
	for _, d := range c.lanes {
		if d.Node.Key == n.Key {
			return true
		}
	}
	return false
}

// budgetIn returns what a turn may cost: an even share of the money that no turn under way may spend.
func (c *chooser) budgetIn(lane int) float64 {
	left := c.record.Approval.Agent.MaxCost
	if left == 0 {
		return 0
	}
	left -= c.Attempts.Spend.USD
	for _, d := range c.lanes {
		left -= d.Budget
	}
	if lane == 0 {
		return left
	}
	return left / float64(c.jobs()-len(c.lanes))
}

// rank orders what the ready steps want to do next. The lowest goes first.
type rank uint8

const (
	goesOnWithLast rank = iota // so that the run's own copy need not be made again
	startsTurn
	checksOrLands
	startsTurnLater
	stopsRun
	waitsForLanes
	sleeps
	givesUp
	needsPerson
	cannotGoOn
)

// chooseAmong picks the next directive for steps that go on side by side.
func (c *chooser) chooseAmong(ready []*plan.Node) Directive {
	for _, n := range ready {
		c.startRacer(n)
	}
	hasRoom := c.takeLane()
	unjudged := 0
	for _, step := range c.Attempts.Steps {
		if step.Phase == attempt.Answered {
			unjudged++
		}
	}
	best := c.planNeeds()
	bestRank := cannotGoOn
	consider := func(d Directive, r rank) {
		if r == startsTurn && (unjudged > c.jobs() || c.jobs() == 1) {
			r = startsTurnLater // or ever more work would be done on old files
		}
		if r < bestRank {
			best = d
			bestRank = r
		}
	}
	collect := Directive{Kind: Collect, Node: c.position.Plan.Root()}
	if c.HasTurnToCollect {
		consider(collect, startsTurn)
	} else if len(c.lanes) > 0 {
		consider(collect, waitsForLanes)
	}
	for n := range c.position.Plan.Actions {
		ending, isParked := c.decision.parked[n.Key]
		ending.Node = n
		switch {
		case isParked && !isAhead(n):
			consider(Directive{Kind: End, Ending: ending}, needsPerson)
		case isParked, !slices.ContainsFunc(ready, func(r *plan.Node) bool { return r.Key == n.Key }):
		case !c.isInLane(n) && !c.isDoomed(n):
			d := c.nextFor(n)
			consider(d, c.rankOf(d, n, hasRoom))
		}
	}
	return best
}

// takeLane picks the lane for the next turn, and reports whether one may start.
func (c *chooser) takeLane() bool {
	if len(c.lanes) >= c.jobs() {
		return false
	}
	if c.jobs() > 1 {
		for c.lane = 1; c.lanes[c.lane].Node != nil; {
			c.lane++
		}
	}
	return c.record.Approval.Agent.MaxCost == 0 || c.budgetIn(c.lane) > 0 || len(c.lanes) == 0
}

func (c *chooser) rankOf(d Directive, n *plan.Node, hasRoom bool) rank {
	last := c.last
	followsLast := last != nil && last.Node.Key == n.Key && (last.Lane == 0 || last.Kind == EnterCopy)
	isStart := slices.Contains([]Kind{Trial, Baseline, EnterCopy, Attempt, Review, Replan}, d.Kind)
	switch {
	case d.Kind == Attempt: // it has been counted, and so must be made
		return goesOnWithLast
	case isStart && !hasRoom, isAhead(n) && slices.Contains([]Kind{Land, Replan, GiveUp}, d.Kind):
		return cannotGoOn
	case d.Kind == End && !d.Ending.Cause.concernsOneStep():
		return stopsRun
	case d.Kind == End && isAhead(n):
		return cannotGoOn
	case d.Kind == End:
		return needsPerson
	case d.Kind == Sleep:
		return sleeps
	case d.Kind == GiveUp && c.putsOffFailure(n):
		return givesUp
	case d.Kind == SnapshotForPerson: // the run ends after it
		return needsPerson
	case followsLast:
		return goesOnWithLast
	case isStart:
		return startsTurn
	}
	return checksOrLands
}

// Overlap returns how many agents may work at once on a plan whose actions are handed over, and the ids of the
// alternatives that race.
func Overlap(p *plan.Plan, jobs int) (atOnce int, racing []string) {
	atOnce = 1
	for n := range p.Actions {
		if jobs == 1 || !n.HandedOver || !n.State.Open() {
			continue
		}
		isRival := func(other *plan.Node) bool { return other != n && other.State.Open() && mayRace(other) }
		if mayRace(n) && slices.ContainsFunc(n.Parent.Children, isRival) {
			racing = append(racing, n.ID)
		}
		if len(racing) > 0 || n.MayOverlap || engine.IsInParallel(n) {
			atOnce = jobs
		}
	}
	return atOnce, racing
}
