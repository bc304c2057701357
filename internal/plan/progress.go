package plan

import (
	"iter"
	"slices"
)

// Progress counts actions or steps.
type Progress struct {
	Done    int `json:"done"`
	Total   int `json:"total"`
	Percent int `json:"percent"`
}

// Progress counts a step list as written. Of an OR it counts one alternative,
// the one that succeeded or is being tried, so a finished tree is at 100%.
func (p *Plan) Progress() Progress {
	var pr Progress
	if len(p.Nodes) > 0 {
		pr.count(p.Root())
	}
	pr.Total = max(pr.Total, p.StepList.Total)
	if pr.Total > 0 {
		pr.Percent = 100 * pr.Done / pr.Total
	}
	return pr
}

func (pr *Progress) count(n *Node) {
	switch {
	case n.Kind == Action:
		pr.Total++
		if n.State == Success {
			pr.Done++
		}
	case n.Kind == Or && len(n.Children) > 0:
		chosen := n.Chosen()
		if chosen == nil {
			chosen = n.Children[0]
		}
		pr.count(chosen)
	default:
		for _, c := range n.Children {
			pr.count(c)
		}
	}
}

// Chosen returns the alternative of an OR that counts: the one that succeeded,
// else the one under way, else the best untried one. It is nil if none is left.
func (n *Node) Chosen() *Node {
	ranked := n.Ranked()
	for _, state := range []State{Success, InProgress, Pending} {
		for _, c := range ranked {
			if c.State == state {
				return c
			}
		}
	}
	return nil
}

// Achieved reports whether the actions under n add up to its success,
// whatever the groups between claim.
func (n *Node) Achieved() bool {
	if n.Kind == Action || n.State == Failed {
		return n.State.Finished()
	}
	if n.Kind == Or {
		return slices.ContainsFunc(n.Children, (*Node).Achieved)
	}
	return !slices.ContainsFunc(n.Children, func(c *Node) bool { return !c.Achieved() })
}

// Current returns the step to work on: the first in progress, else the first
// unfinished one, with the plan's criteria last. It is nil when all are finished.
func (p *Plan) Current() *Node { return currentOf(p.Actions) }

func currentOf(steps iter.Seq[*Node]) *Node {
	var first *Node
	for n := range steps {
		if n.State == InProgress {
			return n
		}
		if !n.State.Finished() && (first == nil || first.IsCriterion && !n.IsCriterion) {
			first = n
		}
	}
	return first
}
