package plan

import (
	"slices"
	"strings"
)

// Outline is what it takes to recognise the nodes of one version of a plan in
// a later one. It has an entry for each of Plan.Nodes, and can be stored.
type Outline []Entry

// Entry describes one node in an outline.
type Entry struct {
	ID      string `json:"id"`
	Kind    Kind   `json:"kind"`
	Label   string `json:"label"`
	Command string `json:"command,omitempty"` // "" if the action has only its label
	Details string `json:"details,omitempty"` // its other commands and its Restore paths
	Parent  int    `json:"parent"`            // its index; the root is its own parent
	Begun   bool   `json:"begun,omitempty"`
}

// Outline describes the nodes of a valid plan.
func (p *Plan) Outline() Outline {
	outline := make(Outline, len(p.Nodes))
	for i, n := range p.Nodes {
		outline[i] = Entry{ID: n.ID, Kind: n.Kind, Label: n.Text, Begun: n.State != Pending && n.State != Pruned}
		if n.Run.Form != Label {
			outline[i].Command = n.Run.Text
		}
		if n.Verify.Declared() || n.Rollback.Declared() || len(n.Restore) > 0 {
			outline[i].Details = strings.Join(append([]string{n.Verify.Text, n.Rollback.Text}, n.Restore...), "\n")
		}
		if n.Parent != nil {
			outline[i].Parent = n.Parent.Index
		}
	}
	return outline
}

// OutlineOf describes one node, as the last entry, and the groups above it. It is for when no other need be followed.
func (p *Plan) OutlineOf(n *Node) (path Outline) {
	whole := p.Outline()
	for ; n != nil; n = n.Parent {
		path = append(path, whole[n.Index])
	}
	slices.Reverse(path)
	for i := range path {
		path[i].Parent = max(0, i-1)
	}
	return path
}

// Follow finds the nodes of an earlier version in the valid plan p, through
// added, removed, moved and reworded nodes. It returns one for each entry of
// was: nil for a node that is gone, or that cannot be told from its twins.
//
// It is the only rule for "the same action". A caller that needs more, such as
// unchanged commands, checks the node that it gets.
func (p *Plan) Follow(was Outline) []*Node {
	f := follower{was: was, now: p.Outline(), plan: p}
	f.found = make([]*Node, len(was))
	f.taken = make([]bool, len(p.Nodes))
	if len(was) == 0 {
		return nil
	}
	f.pair(0, 0)
	// The strongest likeness is tried first.
	f.pairBy(func(o Outline, e Entry) likeness {
		return likeness{kind: e.Kind, label: e.Label, command: e.Command, parentLabel: o[e.Parent].Label}
	})
	f.pairBy(func(_ Outline, e Entry) likeness { return likeness{kind: e.Kind, label: e.Label, command: e.Command} })
	f.pairBy(func(_ Outline, e Entry) likeness { return likeness{kind: e.Kind, command: e.Command} })
	f.pairBy(func(_ Outline, e Entry) likeness { return likeness{kind: e.Kind, label: e.Label} })
	f.pairBy(func(o Outline, e Entry) likeness {
		return likeness{kind: e.Kind, command: e.Command, details: e.Details, parentLabel: o[e.Parent].Label}
	})
	f.pairByPlace()
	return f.found
}

// likeness is what two nodes must share in order to be taken for one.
type likeness struct {
	kind                                 Kind
	label, command, details, parentLabel string
}

type follower struct {
	was, now Outline
	plan     *Plan
	found    []*Node // by index in was
	taken    []bool  // by index in now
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

func (f *follower) pairBy(describe func(Outline, Entry) likeness) {
	was := map[likeness][]int{}
	now := map[likeness][]int{}
	for i, e := range f.was {
		if key := describe(f.was, e); f.found[i] == nil {
			was[key] = append(was[key], i)
		}
	}
	for i, e := range f.now {
		if key := describe(f.now, e); !f.taken[i] {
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
	nowBegun := slices.DeleteFunc(slices.Clone(now), func(i int) bool { return !f.now[i].Begun })
	if len(wasBegun) > 0 && f.pairInOrder(wasBegun, nowBegun) {
		f.pairInOrder(
			slices.DeleteFunc(was, func(i int) bool { return f.was[i].Begun }),
			slices.DeleteFunc(now, func(i int) bool { return f.now[i].Begun }))
		return
	}
	if f.pairInOrder(was, now) {
		return
	}
	sameID := func(i, j int) bool { return f.was[i].ID == f.now[j].ID }
	if len(wasBegun) == 0 && len(now) > len(was) && slices.EqualFunc(was, now[:len(was)], sameID) {
		f.pairInOrder(was, now[:len(was)])
	}
}

// pairByPlace takes a node for a reworded one if it has filled that one's place:
// under the same parent, after the same sibling, and with nothing else added there.
func (f *follower) pairByPlace() {
	children := make([][]int, len(f.was))
	for i, e := range f.was[1:] {
		children[e.Parent] = append(children[e.Parent], i+1)
	}
	for i := range f.was { // a parent comes before its children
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
