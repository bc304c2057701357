package plan

import (
	"slices"
	"strings"
)

// Key names a plan through every move, new title, archiving and restore. All our state of it is stored under the key.
type Key string

// NodeKey names a node of one plan through every edit. An id is only a position. No node has the key 0.
type NodeKey int

// Outline is what it takes to recognise a plan and its nodes in a later version. One is stored for each plan.
type Outline struct {
	PlanID    string  `json:"plan_id"`
	Generated string  `json:"generated,omitempty"`
	Over      bool    `json:"over,omitempty"` // as Status.Over
	Nodes     []Entry `json:"nodes"`          // one for each of Plan.Nodes
	// Removed holds the nodes that edits took out, the latest first, so that one which is put back has its key again.
	Removed []Entry `json:"removed,omitempty"`
	// LastKey is the highest key that any node has had.
	LastKey NodeKey `json:"last_key"`
}

// Entry describes one node in an outline.
type Entry struct {
	Key     NodeKey `json:"key"`
	ID      string  `json:"id"`
	Kind    Kind    `json:"kind"`
	Label   string  `json:"label"`
	Command string  `json:"command,omitempty"` // "" if the action has only its label
	Details string  `json:"details,omitempty"` // its other commands and its Restore paths
	Parent  int     `json:"parent"`            // its index in Nodes; the root is its own parent
	Begun   bool    `json:"begun,omitempty"`
}

// Outline describes a valid plan as it is, with no history.
func (p *Plan) Outline() Outline {
	o := Outline{PlanID: p.ID, Generated: p.Generated, Over: p.Status.Over(), Nodes: make([]Entry, len(p.Nodes))}
	for i, n := range p.Nodes {
		e := Entry{Key: n.Key, ID: n.ID, Kind: n.Kind, Label: n.Text, Begun: n.hasBegun()}
		if n.Run.Form != Label {
			e.Command = n.Run.Text
		}
		if n.Verify.Declared() || n.Rollback.Declared() || len(n.Restore) > 0 {
			e.Details = strings.Join(append([]string{n.Verify.Text, n.Rollback.Text}, n.Restore...), "\n")
		}
		if n.Parent != nil {
			e.Parent = n.Parent.Index
		}
		o.Nodes[i] = e
		o.LastKey = max(o.LastKey, n.Key)
	}
	return o
}

func (n *Node) hasBegun() bool { return n.State != Pending && n.State != Pruned }

// IsTree reports whether an outline that was read from a file describes a tree.
func (o Outline) IsTree() bool {
	for i, e := range o.Nodes {
		if e.Parent < 0 || e.Parent > max(i-1, 0) {
			return false
		}
	}
	return len(o.Nodes) > 0
}

// WithProgressOf returns the outline with the statuses of a later version, if that has the same nodes.
func (o Outline) WithProgressOf(p *Plan) Outline {
	if len(p.Nodes) != len(o.Nodes) {
		return o
	}
	o.Nodes = slices.Clone(o.Nodes)
	for i, n := range p.Nodes {
		o.Nodes[i].Begun = n.hasBegun()
	}
	return o
}

// Node returns the node with a key, or nil if this version has none.
func (p *Plan) Node(key NodeKey) *Node {
	if i := int(key) - 1; i >= 0 && i < len(p.Nodes) && p.Nodes[i].Key == key { // no edit has moved it
		return p.Nodes[i]
	}
	for _, n := range p.Nodes {
		if n.Key == key {
			return n
		}
	}
	return nil
}

// KeyRanges lists the keys of a plan's nodes in file order, as runs of consecutive keys. Most plans need one.
type KeyRanges []struct {
	First NodeKey `json:"first"`
	Count int     `json:"count"`
}

// KeyRanges returns the keys of the plan's nodes.
func (p *Plan) KeyRanges() (ranges KeyRanges) {
	for i, n := range p.Nodes {
		if i == 0 || n.Key != p.Nodes[i-1].Key+1 {
			ranges = append(ranges, KeyRanges{{First: n.Key}}...)
		}
		ranges[len(ranges)-1].Count++
	}
	return ranges
}

// SetNodeKeys gives the nodes the keys of a version with the same nodes. It reports false if the numbers differ.
func (p *Plan) SetNodeKeys(ranges KeyRanges) bool {
	total := 0
	for _, r := range ranges {
		total += max(0, r.Count)
	}
	if total != len(p.Nodes) {
		return false
	}
	nodes := p.Nodes
	for _, r := range ranges {
		for i := range r.Count {
			nodes[0].Key = r.First + NodeKey(i)
			nodes = nodes[1:]
		}
	}
	return true
}

// TakeKeys gives a plan the keys of the version that it was rewritten from.
func (p *Plan) TakeKeys(from *Plan) {
	p.Key = from.Key
	p.SetNodeKeys(from.KeyRanges())
}
