package approval

import (
	"fmt"
	"slices"

	"planwatchd/internal/plan"
)

// Work is all that an approval says about one action, apart from its place.
type Work struct {
	Items      []Item
	NoRollback bool // as in Place
}

func (w Work) equal(other Work) bool {
	return w.NoRollback == other.NoRollback && slices.EqualFunc(w.Items, other.Items, func(a, b Item) bool {
		a.Node = b.Node
		return a == b
	})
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
	Now    Work // empty for a removed action
	Was    Work // of an edited or removed action
	// Settled marks finished work that a person has approved just as it is. Nothing else may be left
	// out of a prompt: an edit can make any status pending again, and a rollback may yet run.
	Settled bool
}

// Review lists the actions that have items in file order, and then those that have been removed.
// last is nil if there is no approval to compare with.
func (p Proposal) Review(last *Approval) (entries []Entry) {
	now := actionsOf(p.widest)
	var was approvedActions
	if last != nil {
		was = actionsOf(*last)
	}
	var order []int
	for _, key := range now.order {
		if earlier := was.byKey[key]; earlier != nil {
			order = append(order, earlier.index)
		}
	}
	keptOrder := longestRising(order)
	for _, key := range now.order {
		action := now.byKey[key]
		e := Entry{Node: action.Items[0].Node, Now: action.Work}
		if last != nil {
			e.Change, e.Was = was.compare(key, action, keptOrder)
			e.Settled = e.Change == Unchanged && p.plan.Node(key).State.Finished()
		}
		entries = append(entries, e)
	}
	for _, key := range was.order {
		if gone := was.byKey[key]; now.byKey[key] == nil {
			entries = append(entries, Entry{Node: gone.Items[0].Node, Change: Removed, Was: gone.Work})
		}
	}
	return entries
}

// approvedActions is an approval's work, by action.
type approvedActions struct {
	order    []plan.NodeKey
	byKey    map[plan.NodeKey]*approvedAction
	declined map[plan.NodeKey]string // labels
}

type approvedAction struct {
	Work
	index int    // in order
	path  string // names the groups above it, and each score on the way
}

func actionsOf(a Approval) approvedActions {
	actions := approvedActions{byKey: map[plan.NodeKey]*approvedAction{}, declined: map[plan.NodeKey]string{}}
	above := map[int]string{} // the path of the latest group at each depth
	for _, item := range a.Items {
		at := item.Place
		path := fmt.Sprintln(above[at.Depth-1], at.Key, at.Kind, at.Score)
		switch {
		case item.Role == Group:
			above[at.Depth] = path
		case item.Declined && item.Inferred:
			actions.declined[at.Key] = item.Text
		case item.isWork() && actions.byKey[at.Key] == nil:
			actions.byKey[at.Key] = &approvedAction{Work{[]Item{item.shown()}, at.NoRollback}, len(actions.order), path}
			actions.order = append(actions.order, at.Key)
		case item.isWork():
			actions.byKey[at.Key].Items = append(actions.byKey[at.Key].Items, item.shown())
		}
	}
	return actions
}

func (was approvedActions) compare(key plan.NodeKey, now *approvedAction, keptOrder map[int]bool) (Change, Work) {
	earlier := was.byKey[key]
	if label := now.Items[0]; label.Inferred && was.declined[key] == label.Text {
		rest := Work{now.Items[1:], now.NoRollback}
		if earlier == nil && len(rest.Items) == 0 || earlier != nil && rest.equal(earlier.Work) {
			return Declined, Work{}
		}
	}
	switch {
	case earlier == nil:
		return Added, Work{}
	case !now.equal(earlier.Work):
		return Edited, earlier.Work
	case !keptOrder[earlier.index] || now.path != earlier.path:
		return Moved, Work{}
	}
	return Unchanged, Work{}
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
