package approval

import (
	"slices"

	"planwatchd/internal/plan"
)

// Receipt is what a person approved, in words. It serves only to show what has
// changed since, and allows nothing.
type Receipt struct {
	Outline plan.Outline `json:"outline"`
	// Scores and Actions are by index in the outline.
	Scores  map[int]string `json:"scores,omitempty"`
	Actions map[int]Terms  `json:"actions,omitempty"`
}

// Terms is all that an approval says about one action, apart from its place.
type Terms struct {
	Items []Item `json:"items"`
	// NoRollback says that the action claims to leave nothing behind, so the work tree is not compared.
	NoRollback bool `json:"no_rollback,omitempty"`
}

func (t Terms) equal(other Terms) bool {
	return t.NoRollback == other.NoRollback && slices.EqualFunc(t.Items, other.Items, func(a, b Item) bool {
		a.Node = b.Node
		return a == b
	})
}

func (p Proposal) terms(n *plan.Node, infer bool) Terms {
	items := slices.DeleteFunc(slices.Clone(p.byNode[n.Index]), func(item Item) bool { return item.Inferred && !infer })
	return Terms{Items: items, NoRollback: len(items) > 0 && n.NeedsNoRollback()}
}

// Receipt describes Grant(infer).
func (p Proposal) Receipt(infer bool) Receipt {
	r := Receipt{Outline: p.plan.Outline(), Scores: map[int]string{}, Actions: map[int]Terms{}}
	for i, n := range p.plan.Nodes {
		if n.IsAlternative() {
			r.Scores[i] = scoreOf(n)
		}
		if terms := p.terms(n, infer); len(terms.Items) > 0 {
			r.Actions[i] = terms
		}
	}
	return r
}

// Sound reports whether a receipt that was read from a file describes a tree.
func (r Receipt) Sound() bool {
	for i, e := range r.Outline {
		if e.Parent < 0 || e.Parent > max(i-1, 0) {
			return false
		}
	}
	return len(r.Outline) > 0
}

// Change says how an action differs from the last approval.
type Change string

// The changes.
const (
	Unchanged Change = "" // or there is no approval to compare with
	Added     Change = "new"
	Edited    Change = "changed"
	Moved     Change = "moved" // in order, in nesting, or by a score
	Removed   Change = "removed"
	// Declined has an inferred command that the last approval left as prose, and no other change.
	Declined Change = "declined"
)

// Entry is one action in a review.
type Entry struct {
	Node   string // its id; for a removed action, the one that it had
	Change Change
	Now    Terms // empty for a removed action
	Was    Terms // of an edited or removed action
	// Settled marks finished work that a person has approved just as it is. Nothing else may be left
	// out of a prompt: a status is only an edit away from pending, and a rollback may yet run.
	Settled bool
}

// Review lists the actions that have items in file order, and then those that have been removed.
// last is nil if there is no approval to compare with.
func (p Proposal) Review(last *Receipt) (entries []Entry) {
	var c comparison
	if last != nil {
		c = compare(*last, p.plan)
	}
	for n := range p.plan.Actions {
		e := Entry{Node: n.ID, Now: p.terms(n, true)}
		if len(e.Now.Items) == 0 {
			continue
		}
		if last != nil {
			e.Change, e.Was = c.change(n, e.Now, p.terms(n, false))
			e.Settled = e.Change == Unchanged && n.State.Finished()
		}
		entries = append(entries, e)
	}
	for i, n := range c.found {
		if was, approved := c.Actions[i]; approved && (n == nil || len(p.byNode[n.Index]) == 0) {
			entries = append(entries, Entry{Node: c.Outline[i].ID, Change: Removed, Was: was})
		}
	}
	return entries
}

// comparison matches a receipt with a later version of its plan.
type comparison struct {
	Receipt
	found   []*plan.Node       // by index in the outline
	origin  map[*plan.Node]int // the reverse
	inOrder map[int]bool       // the approved actions that have kept their order
}

func compare(last Receipt, p *plan.Plan) comparison {
	c := comparison{Receipt: last, found: p.Follow(last.Outline), origin: map[*plan.Node]int{}}
	for i, n := range c.found {
		if n != nil {
			c.origin[n] = i
		}
	}
	var order []int
	for n := range p.Actions {
		if i, known := c.origin[n]; known && len(last.Actions[i].Items) > 0 {
			order = append(order, i)
		}
	}
	c.inOrder = longestRising(order)
	return c
}

func (c comparison) change(n *plan.Node, now, withoutInferred Terms) (Change, Terms) {
	i, known := c.origin[n]
	was, approved := c.Actions[i]
	switch {
	case !known:
		return Added, Terms{}
	case !now.equal(was) && withoutInferred.equal(was) && c.Outline[i].Label == n.Text:
		return Declined, Terms{}
	case !approved:
		return Added, Terms{}
	case !now.equal(was):
		return Edited, was
	case !c.inOrder[i] || !c.samePlace(i, n):
		return Moved, Terms{}
	default:
		return Unchanged, Terms{}
	}
}

// samePlace reports whether a node is under the same groups as before, with the same scores.
func (c comparison) samePlace(i int, n *plan.Node) bool {
	for ; n != nil; i, n = c.Outline[i].Parent, n.Parent {
		if c.found[i] != n || c.Outline[i].Kind != n.Kind || c.Scores[i] != scoreOf(n) {
			return false
		}
	}
	return true
}

// longestRising returns a largest set of the distinct numbers that are in rising order.
func longestRising(numbers []int) map[int]bool {
	var ends []int // ends[k] is the least number that ends a rising sequence of k+1
	before := map[int]int{}
	for _, number := range numbers {
		k, _ := slices.BinarySearch(ends, number)
		if k > 0 {
			before[number] = ends[k-1]
		}
		if k == len(ends) {
			ends = append(ends, number)
		}
		ends[k] = number
	}
	rising := map[int]bool{}
	if len(ends) > 0 {
		for number, more := ends[len(ends)-1], true; more; number, more = before[number] {
			rising[number] = true
		}
	}
	return rising
}
