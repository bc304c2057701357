package timeline

import (
	"cmp"
	"slices"
	"time"

	"planwatchd/internal/base/text"
	"planwatchd/internal/plan"
	"planwatchd/internal/rules/attempt"
	"planwatchd/internal/rules/evidence"
)

// Cause is what is known of a change besides its effect on the plan.
type Cause struct {
	Time time.Time
	Who  Who
	// Evidence is what we saw of actions, by their index.
	Evidence evidence.Facts
	// Attempts is what a run's agent has put into the plan, or nil.
	Attempts *attempt.History
	// Took is how long our commands took, or 0.
	Took time.Duration
	// Reason is what was said about the node with the id Node, which the plan may shorten or drop.
	Node, Reason string
}

// entry describes an event of a node, or with nil of the whole plan.
func (c Cause) entry(n *plan.Node, what What, reason string) Entry {
	e := Entry{Time: c.Time.UTC(), What: what, Who: c.Who, Reason: text.Clip(reason, maxReason)}
	c.addSpend(&e, n)
	if n == nil {
		return e
	}
	e.Node = n.ID
	e.Label = text.Clip(n.Text, maxLabel)
	if n.Kind != plan.Action {
		return e
	}
	if what.endsWork() || what == CheckPassed || what == CheckFailed {
		e.Millis = millis(c.Took)
	}
	switch {
	case what == Done && c.Evidence[n.Index] == evidence.Seen:
		e.Evidence = plan.Verified
	case what == Done:
		e.Evidence = plan.Claimed
	}
	return e
}

// addSpend gives the end of an action, or of the whole plan, what an agent has used for it.
func (c Cause) addSpend(e *Entry, n *plan.Node) {
	isOutcome := e.What == Done || e.What == Failed || e.What == Blocked || e.What == Completed
	if c.Attempts == nil || !isOutcome && e.What != AttemptFailed && e.What != Waiting {
		return
	}
	if n == nil {
		e.Spend = c.Attempts.Spend
	} else if step := c.Attempts.Of(n); step != nil {
		e.Spend = step.Spend
		if isOutcome {
			e.Attempts = step.Attempts
		}
	}
}

// condition is what the timeline follows of a node.
type condition struct {
	State    plan.State         `json:"state"`
	Rollback plan.RollbackState `json:"rollback,omitempty"`
	Reason   string             `json:"reason,omitempty"`
}

func conditionOf(n *plan.Node) condition {
	own := n.Reason
	own.Rollback = ""
	return condition{n.State, n.RollbackState, cmp.Or(own.String(), n.Note)}
}

// move is a node's way from one condition to the one that it has.
type move struct {
	from condition
	node *plan.Node
}

// entries describes a move. Most give one entry, and some none.
func (m move) entries(c Cause) (entries []Entry) {
	n := m.node
	var reason, given string
	if conditionOf(n).Reason != m.from.Reason {
		reason = cmp.Or(n.Reason.Text, n.Note)
	}
	if n.ID == c.Node {
		given = c.Reason
	}
	if what := m.ofState(); what != "" {
		entries = append(entries, c.entry(n, what, cmp.Or(given, reason)))
	}
	if what := m.ofRollback(); what == RollbackFailed {
		entries = append(entries, c.entry(n, what, cmp.Or(given, n.Reason.Rollback)))
	} else if what != "" {
		entries = append(entries, c.entry(n, what, given))
	}
	switch {
	case len(entries) > 0 || given == "" && reason == "":
	case reason != "" && n.State == plan.InProgress && n.Reason.Label == plan.LabelFailed:
		entries = append(entries, c.entry(n, CheckFailed, cmp.Or(given, reason))) // such a step stays in progress
	default:
		entries = append(entries, c.entry(n, Noted, cmp.Or(given, reason)))
	}
	return entries
}

// ofState names the change of state, or returns "". The start of a group is told by
// that of its action, and what becomes of the top group by the plan's status.
func (m move) ofState() What {
	n := m.node
	isGroup := n.Kind != plan.Action
	if n.State == m.from.State || isGroup && (n.Parent == nil || n.State.Open() && m.from.State.Open()) {
		return ""
	}
	switch n.State {
	case plan.InProgress:
		if isGroup {
			return Reopened
		}
		return Started
	case plan.Success:
		return Done
	case plan.Failed:
		return Failed
	case plan.Blocked:
		if n.Reason.Label == plan.LabelFailed && conditionOf(n).Reason != m.from.Reason {
			return Failed // a step has no such state
		}
		return Blocked
	case plan.Skipped:
		return Skipped
	case plan.Pruned:
		return Pruned
	default:
		return Reopened
	}
}

// ofRollback names the rollback's progress, or returns "". That one is due follows from a failure.
func (m move) ofRollback() What {
	switch m.node.RollbackState {
	case m.from.Rollback:
		return ""
	case plan.RollbackRunning:
		return RollbackStarted
	case plan.RollbackDone:
		return RolledBack
	case plan.RollbackFailed:
		return RollbackFailed
	default:
		return ""
	}
}

// ofStatus names a change of the plan's status, or returns "".
func ofStatus(from, to plan.Status) What {
	switch {
	case from == to:
		return ""
	case to == plan.StatusCompleted:
		return Completed
	case to == plan.StatusFailed:
		return Failed
	case to == plan.StatusAbandoned:
		return Abandoned
	case from == plan.StatusDraft:
		return Started
	default:
		return Reopened
	}
}

// The order in which the parts of one change are told.
const (
	planOpens = iota
	actionEnds
	groupEnds
	leftOut
	workBegins
	planEnds
)

// describe returns a line for each entry of one change, with causes before their effects.
func describe(moves []move, from, to plan.Status, c Cause) []line {
	var parts [planEnds + 1][]line
	for _, m := range moves {
		for _, e := range m.entries(c) {
			l := line{Entry: &e, Node: m.node.Key}
			part := actionEnds
			switch {
			case e.What.beginsWork():
				part = workBegins
			case e.What == Pruned:
				part = leftOut
			case m.node.Kind != plan.Action:
				part = groupEnds
			}
			parts[part] = append(parts[part], l)
		}
	}
	slices.Reverse(parts[groupEnds]) // the innermost first
	if what := ofStatus(from, to); what != "" {
		part := planOpens
		if to.Over() {
			part = planEnds
		}
		parts[part] = []line{{Entry: new(c.entry(nil, what, ""))}}
	}
	return slices.Concat(parts[:]...)
}

// Changed returns what to append to a log for a change that we wrote. The plans have the same nodes.
func Changed(before, after *plan.Plan, c Cause) []byte {
	var moves []move
	update := line{Conditions: map[plan.NodeKey]condition{}}
	for i, n := range after.Nodes {
		old := before.Nodes[i]
		if !n.SameCondition(old) || n.Note != old.Note || c.Reason != "" && n.ID == c.Node {
			moves = append(moves, move{conditionOf(old), n})
			update.Conditions[n.Key] = conditionOf(n)
		}
	}
	if len(moves) == 0 && before.Status == after.Status {
		return nil
	}
	update.Status = after.Status
	return encodeLines(append(describe(moves, before.Status, after.Status, c), update))
}

// Event returns what to append to a log for something that changes no status. n is nil for the whole plan.
func Event(n *plan.Node, what What, reason string, c Cause) []byte {
	return encodeLines([]line{{Entry: new(c.entry(n, what, reason))}})
}
