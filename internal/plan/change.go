package plan

import (
	"cmp"
	"slices"
)

// Condition is all that working on a plan can change about a node.
type Condition struct {
	State         State
	Reason        Reason
	RollbackState RollbackState
}

// Condition returns the node's own.
func (n *Node) Condition() Condition { return Condition{n.State, n.Reason, n.RollbackState} }

// SameCondition compares two nodes' conditions without copying them.
func (n *Node) SameCondition(other *Node) bool {
	return n.State == other.State && n.Reason == other.Reason && n.RollbackState == other.RollbackState
}

// Header is all that working on a plan can change outside its nodes.
type Header struct {
	Status        Status
	RecoveryCount int
	LastModified  string
	NextAction    string
}

// Header returns the plan's own.
func (p *Plan) Header() Header {
	return Header{p.Status, p.StepList.RecoveryCount, p.StepList.LastModified, p.StepList.NextAction}
}

// NodeChange is one node's move to another condition.
type NodeChange struct {
	Index    int // in Plan.Nodes
	ID       string
	From, To Condition
}

// HeaderChange is the header's move. If it stays as it is, From and To are equal.
type HeaderChange struct{ From, To Header }

// Changes is what is to become of one version of a plan. The engine decides
// them, and a format turns them into splices. The zero value changes nothing.
type Changes struct {
	Header HeaderChange
	Nodes  []NodeChange // in file order
}

// ChangeHeader returns the changes that edit makes to the plan's header.
func (p *Plan) ChangeHeader(edit func(*Header)) Changes {
	change := HeaderChange{From: p.Header(), To: p.Header()}
	edit(&change.To)
	return Changes{Header: change}
}

// Change returns the changes that edit makes to the node's condition.
func (n *Node) Change(edit func(*Condition)) Changes {
	change := NodeChange{Index: n.Index, ID: n.ID, From: n.Condition(), To: n.Condition()}
	edit(&change.To)
	if change.From == change.To {
		return Changes{}
	}
	return Changes{Nodes: []NodeChange{change}}
}

// ChangesTo returns the changes that turn p into after, which is an edited clone of p.
func (p *Plan) ChangesTo(after *Plan) Changes {
	changes := Changes{Header: HeaderChange{From: p.Header(), To: after.Header()}}
	for i, n := range p.Nodes {
		if m := after.Nodes[i]; !n.SameCondition(m) {
			changes.Nodes = append(changes.Nodes, NodeChange{Index: i, ID: n.ID, From: n.Condition(), To: m.Condition()})
		}
	}
	return changes
}

// With returns the plan as the changes leave it. It is p itself if there are none.
func (p *Plan) With(changes Changes) *Plan {
	if changes.IsEmpty() {
		return p
	}
	after := p.Clone()
	if header := changes.Header.To; header != changes.Header.From {
		after.Status = header.Status
		after.StepList.RecoveryCount = header.RecoveryCount
		after.StepList.LastModified = header.LastModified
		after.StepList.NextAction = header.NextAction
	}
	for _, change := range changes.Nodes {
		n := after.Nodes[change.Index]
		n.State = change.To.State
		n.Reason = change.To.Reason
		n.RollbackState = change.To.RollbackState
	}
	return after
}

// IsEmpty reports whether nothing changes.
func (c Changes) IsEmpty() bool { return len(c.Nodes) == 0 && c.Header.From == c.Header.To }

// Then returns c followed by later, which was decided on the plan as c leaves it.
func (c Changes) Then(later Changes) Changes {
	both := Changes{Header: c.Header}
	switch {
	case c.Header.From == c.Header.To:
		both.Header = later.Header
	case later.Header.From != later.Header.To:
		both.Header.To = later.Header.To
	}
	all := slices.Concat(c.Nodes, later.Nodes)
	slices.SortStableFunc(all, func(a, b NodeChange) int { return cmp.Compare(a.Index, b.Index) })
	for _, change := range all {
		if last := len(both.Nodes) - 1; last >= 0 && both.Nodes[last].Index == change.Index {
			both.Nodes[last].To = change.To
		} else {
			both.Nodes = append(both.Nodes, change)
		}
	}
	both.Nodes = slices.DeleteFunc(both.Nodes, func(change NodeChange) bool { return change.From == change.To })
	return both
}
