package main

import (
	"cmp"
	"slices"

	"planwatchd/internal/plan"
)

// An expectation is how a plan goes when nothing is killed. It comes from plain
// recursion over the generated tree, and shares no code with the engine.
type expectation struct {
	effects transcript
	status  plan.Status

	applied []*node // actions that have run and are not rolled back
	halted  bool    // a rollback has failed
}

func expect(root *node) expectation {
	e := expectation{status: plan.StatusFailed}
	if e.attempt(root) {
		e.status = plan.StatusCompleted
	}
	return e
}

// attempt records the commands that n would run, and reports whether it succeeds.
func (e *expectation) attempt(n *node) bool {
	switch n.kind {
	case plan.And:
		for _, c := range n.children {
			if !e.attempt(c) {
				return false
			}
		}
		return true
	case plan.Or:
		for _, c := range bestFirst(n.children) {
			before := len(e.applied)
			if e.attempt(c) {
				return true
			}
			e.rollBackTo(before)
			if e.halted {
				break
			}
		}
		return false
	default:
		e.effects = append(e.effects, entryOf(command, n))
		e.applied = append(e.applied, n)
		return n.succeeds()
	}
}

func bestFirst(alternatives []*node) []*node {
	byScore := func(a, b *node) int { return cmp.Compare(b.score, a.score) }
	return slices.SortedStableFunc(slices.Values(alternatives), byScore)
}

// rollBackTo rolls back the latest actions until only length are applied, or a rollback fails.
func (e *expectation) rollBackTo(length int) {
	for len(e.applied) > length && !e.halted {
		last := len(e.applied) - 1
		if n := e.applied[last]; n.rollback != absent {
			e.effects = append(e.effects, entryOf(rollback, n))
			e.halted = n.rollback == fails
		}
		e.applied = e.applied[:last]
	}
}
