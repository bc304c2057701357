package engine

import (
	"slices"

	"planwatchd/internal/plan"
)

// Ready returns the actions that may be worked on now, in the plan's order. Only where the plan says that they do
// not depend on each other are there several.
func (position Position) Ready() []*plan.Node {
	switch n := position.Node; {
	case n == nil || !slices.Contains([]Need{Act, Continue, Unblock}, position.Need):
		return nil
	case n.MayOverlap:
		return readyInList(n)
	case position.Need == Unblock:
		return nil
	case IsInParallel(n):
		if ready := readyUnder(position.Plan.Root()); slices.Contains(ready, n) {
			return ready
		}
	}
	return []*plan.Node{position.Node}
}

// IsInParallel reports whether an AND above n has children that do not depend on each other.
func IsInParallel(n *plan.Node) bool {
	for n = n.Parent; n != nil; n = n.Parent {
		if n.Kind == plan.And && n.Parallel {
			return true
		}
	}
	return false
}

func readyUnder(n *plan.Node) (ready []*plan.Node) {
	switch {
	case n == nil || !n.State.Open():
		return nil
	case n.Kind == plan.Action:
		return []*plan.Node{n}
	case n.Kind == plan.Or:
		return readyUnder(n.Chosen())
	}
	for _, child := range n.Children {
		ready = append(ready, readyUnder(child)...)
		if !n.Parallel && !child.State.Finished() {
			break
		}
	}
	return ready
}

// readyInList returns the open steps among n's neighbours that may overlap, less those that wait for an earlier one
// which names the same file.
func readyInList(n *plan.Node) (ready []*plan.Node) {
	steps := n.Parent.Children
	overlaps := func(i int) bool { return i >= 0 && i < len(steps) && steps[i].MayOverlap && steps[i].Phase == n.Phase }
	first := slices.Index(steps, n)
	for overlaps(first - 1) {
		first--
	}
	if slices.ContainsFunc(steps[:first], func(s *plan.Node) bool { return !s.State.Finished() }) {
		return []*plan.Node{n} // someone has begun it out of order
	}
	var taken []string
	for i := first; overlaps(i); i++ {
		step := steps[i]
		isFree := !slices.ContainsFunc(step.Files, func(file string) bool { return slices.Contains(taken, file) })
		if step.State == plan.InProgress || step.State == plan.Pending && isFree {
			ready = append(ready, step)
		}
		if !step.State.Finished() {
			taken = append(taken, step.Files...)
		}
	}
	return ready
}
