package plan

import (
	"slices"
)

// maxRemoved bounds Outline.Removed.
const maxRemoved = 1000

// Follow gives each node of a valid plan the key that it had in an earlier version, through added, removed,
// moved and reworded nodes. A node that is new, or cannot be told from its twins, gets a new key.
// It returns the outline to store for this version.
//
// It is the only rule for "the same action". A caller that needs more, such as
// unchanged commands, checks the node that has the key.
func (p *Plan) Follow(was Outline) Outline {
	f := newFollower(was, p)
	f.pairAlike()
	f.pairByPlace()
	now := f.now
	now.LastKey = was.LastKey
	for i, e := range f.was {
		if n := f.found[i]; n != nil {
			n.Key = e.Key
		} else if len(now.Removed) < maxRemoved {
			e.Parent = 0
			now.Removed = append(now.Removed, e)
		}
	}
	for i, n := range p.Nodes {
		if !f.taken[i] {
			now.LastKey++
			n.Key = now.LastKey
		}
		now.Nodes[i].Key = n.Key
	}
	return now
}

// Continues reports whether a valid plan is a later version of the outlined one, although its ID may differ,
// as after a corrected title. It must have the same Generated line, and most of the old actions.
//
// If work had begun, most of that must still show, and the plan must be mostly the old actions unless all the new
// ones are still to do: unrelated plans share routine steps. If none had, it must be mostly the old actions,
// and the old plan must not have been given up.
func (p *Plan) Continues(was Outline) bool {
	if p.Generated != was.Generated {
		return false
	}
	was.Removed = nil
	f := newFollower(was, p)
	f.pairAlike()
	var before, kept, now, begun, stillBegun int
	for i, e := range was.Nodes {
		if e.Kind != Action {
			continue
		}
		before++
		n := f.found[i]
		if n != nil {
			kept++
		}
		if e.Begun {
			begun++
		}
		if e.Begun && n != nil && n.hasBegun() {
			stillBegun++
		}
	}
	hasOtherWork := false
	for n := range p.Actions {
		now++
		hasOtherWork = hasOtherWork || n.hasBegun() && !f.taken[n.Index]
	}
	isMostlyOld := 2*kept > now
	switch {
	case 2*kept <= before:
		return false
	case begun > 0:
		return 2*stillBegun > begun && (isMostlyOld || !hasOtherWork)
	}
	return isMostlyOld && !was.Over
}

// likeness is what two nodes must share in order to be taken for one.
type likeness struct {
	kind                                 Kind
	label, command, details, parentLabel string
}

// follower pairs the nodes of an outline with those of a plan.
type follower struct {
	was     []Entry // the outline's nodes, and then its removed ones
	present int     // how many of was are not removed
	now     Outline
	plan    *Plan
	found   []*Node // by index in was
	taken   []bool  // by index in the plan
}

func newFollower(was Outline, p *Plan) *follower {
	f := &follower{was: slices.Concat(was.Nodes, was.Removed), present: len(was.Nodes), now: p.Outline(), plan: p}
	f.found = make([]*Node, len(f.was))
	f.taken = make([]bool, len(p.Nodes))
	return f
}

// pairAlike pairs nodes by what they say. The strongest likeness is tried first.
func (f *follower) pairAlike() {
	if f.present == 0 {
		return
	}
	sameNode := func(a, b Entry) bool {
		return a.Kind == b.Kind && a.Label == b.Label && a.Command == b.Command && a.Parent == b.Parent
	}
	if slices.EqualFunc(f.was[:f.present], f.now.Nodes, sameNode) {
		for i := range f.present {
			f.pair(i, i)
		}
		return
	}
	f.pair(0, 0)
	byText := func(_ []Entry, e Entry) likeness { return likeness{kind: e.Kind, label: e.Label, command: e.Command} }
	f.pairBy(f.present, func(all []Entry, e Entry) likeness {
		return likeness{kind: e.Kind, label: e.Label, command: e.Command, parentLabel: all[e.Parent].Label}
	})
	f.pairBy(f.present, byText)
	f.pairBy(len(f.was), byText)
	byCommand := func(_ []Entry, e Entry) likeness { return likeness{kind: e.Kind, command: e.Command} }
	f.pairBy(f.present, byCommand)
	f.pairBy(f.present, func(_ []Entry, e Entry) likeness { return likeness{kind: e.Kind, label: e.Label} })
	f.pairBy(len(f.was), byCommand)
	f.pairBy(f.present, func(all []Entry, e Entry) likeness {
		return likeness{kind: e.Kind, command: e.Command, details: e.Details, parentLabel: all[e.Parent].Label}
	})
}

func (f *follower) pair(was, now int) {
	f.found[was] = f.plan.Nodes[now]
	f.taken[now] = true
}

// pairInOrder pairs two lists of indexes if they are equally long.
func (f *follower) pairInOrder(was, now []int) bool {
	if len(was) != len(now) {
		return false
	}
	for i := range was {
		f.pair(was[i], now[i])
	}
	return true
}

// pairBy pairs those of the first count entries that are still free.
func (f *follower) pairBy(count int, describe func([]Entry, Entry) likeness) {
	was := map[likeness][]int{}
	now := map[likeness][]int{}
	for i, e := range f.was[:count] {
		if key := describe(f.was, e); f.found[i] == nil {
			was[key] = append(was[key], i)
		}
	}
	for i, e := range f.now.Nodes {
		if key := describe(f.now.Nodes, e); !f.taken[i] {
			now[key] = append(now[key], i)
		}
	}
	for key, twins := range was {
		if key.label != "" || key.command != "" || key.details != "" {
			f.pairTwins(twins, now[key])
		}
	}
}

// pairTwins pairs nodes that look alike, of which some may have been added, removed
// or moved. Work that had begun is looked for among work that has begun.
func (f *follower) pairTwins(was, now []int) {
	wasBegun := slices.DeleteFunc(slices.Clone(was), func(i int) bool { return !f.was[i].Begun })
	nowBegun := slices.DeleteFunc(slices.Clone(now), func(i int) bool { return !f.now.Nodes[i].Begun })
	if len(wasBegun) > 0 && f.pairInOrder(wasBegun, nowBegun) {
		f.pairInOrder(
			slices.DeleteFunc(was, func(i int) bool { return f.was[i].Begun }),
			slices.DeleteFunc(now, func(i int) bool { return f.now.Nodes[i].Begun }))
		return
	}
	if f.pairInOrder(was, now) {
		return
	}
	sameID := func(i, j int) bool { return f.was[i].ID == f.now.Nodes[j].ID }
	if len(wasBegun) == 0 && len(now) > len(was) && slices.EqualFunc(was, now[:len(was)], sameID) {
		f.pairInOrder(was, now[:len(was)])
	}
}

// pairByPlace takes a node for a reworded one if it has filled that one's place:
// under the same parent, after the same sibling, and with nothing else added there.
func (f *follower) pairByPlace() {
	children := make([][]int, f.present)
	for i := 1; i < f.present; i++ {
		children[f.was[i].Parent] = append(children[f.was[i].Parent], i)
	}
	for i := range f.present { // a parent comes before its children
		parent := f.found[i]
		if parent == nil {
			continue
		}
		was := map[place][]int{}
		var after *Node
		for _, child := range children[i] {
			if f.found[child] != nil {
				after = f.found[child]
			} else {
				at := place{after, f.was[child].Kind}
				was[at] = append(was[at], child)
			}
		}
		now := f.untakenChildren(parent)
		for at, gone := range was {
			f.pairInOrder(gone, now[at])
		}
	}
}

// place is a gap between the siblings that have been recognised.
type place struct {
	after *Node // nil before the first
	kind  Kind
}

func (f *follower) untakenChildren(parent *Node) map[place][]int {
	untaken := map[place][]int{}
	var after *Node
	for _, child := range parent.Children {
		if f.taken[child.Index] {
			after = child
		} else {
			at := place{after, child.Kind}
			untaken[at] = append(untaken[at], child.Index)
		}
	}
	return untaken
}
