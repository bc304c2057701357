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

	standing []*node // run, and not undone
	halted   bool    // a rollback has failed
}

func expect(root *node) expectation {
	e := expectation{status: plan.StatusFailed}
	if e.attempt(root) {
		e.status = plan.StatusCompleted
	}
	return e
}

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
		for _, c := range slices.SortedStableFunc(slices.Values(n.children), func(a, b *node) int { return cmp.Compare(b.score, a.score) }) {
			before := len(e.standing)
			if e.attempt(c) {
				return true
			}
			if e.undoTo(before); e.halted {
				break
			}
		}
		return false
	default:
		e.effects, e.standing = append(e.effects, entryOf(run, n)), append(e.standing, n)
		return n.succeeds()
	}
}

func (e *expectation) undoTo(length int) {
	for len(e.standing) > length && !e.halted {
		last := len(e.standing) - 1
		if n := e.standing[last]; n.rollback != absent {
			e.effects, e.halted = append(e.effects, entryOf(rollback, n)), n.rollback == fails
		}
		e.standing = e.standing[:last]
	}
}
