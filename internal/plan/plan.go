// Package plan is the model that both plan formats are read into, with the
// spellings and diagnostics that they share. It does no I/O.
package plan

import (
	"slices"
)

// Limits on one plan. Each is checked before the memory for it is spent.
const (
	MaxBytes       = 4 << 20
	MaxLines       = 250_000 // that are not blank
	MaxNodes       = 20_000
	MaxDepth       = 64
	MaxFrontmatter = 64 << 10
)

// Format is one of the two kinds of plan file.
type Format string

// The formats.
const (
	AndOr      Format = "and-or"
	CrashProof Format = "crash-proof"
)

// AndOrFile is where a project keeps its AND/OR plan.
const AndOrFile = ".and-or-plan.md"

// Status is the state of a whole plan.
type Status string

// The plan statuses.
const (
	StatusDraft      Status = "draft"
	StatusInProgress Status = "in_progress"
	StatusCompleted  Status = "completed"
	StatusFailed     Status = "failed"
	StatusAbandoned  Status = "abandoned"
)

// Open reports whether anyone may still be expected to work on the plan.
func (s Status) Open() bool { return s != StatusCompleted && s != StatusAbandoned }

// Unfinished reports whether the plan has yet to reach any end, good or bad.
func (s Status) Unfinished() bool { return s == StatusDraft || s == StatusInProgress }

// RollbackFailure introduces the part of a Reason line that is about its rollback.
const RollbackFailure = "rollback failed: "

// Plan is what a plan file means.
type Plan struct {
	Format Format
	ID     string // plan-id, or the title with Generated
	Title  string
	Status Status
	// StatusLine is where the file states its status, or 1.
	StatusLine int
	// Nodes are in file order, the root first. The steps of a crash-proof plan
	// are the children of a root that is not in the file. An invalid plan may have none.
	Nodes []*Node
	// Uncounted is how many lines may be work, though they are no nodes.
	Uncounted   int
	Steps       Steps
	Diagnostics Diagnostics
}

// Steps holds what only a crash-proof plan has.
type Steps struct {
	Author        string
	Checkpoint    string
	Total         int // total-steps, as written
	RecoveryCount int
	LastModified  string
	DependsOn     []string
	DependsOnLine int
	Unmet         []string // dependencies that are not complete; set by whoever can see the other plans
	NextAction    string
}

// Root returns the top of the tree. The plan must be valid.
func (p *Plan) Root() *Node { return p.Nodes[0] }

// Valid reports whether the plan may be written, run and archived.
func (p *Plan) Valid() bool { return !p.Diagnostics.HasErrors() }

// Find returns the node with the id, or nil.
func (p *Plan) Find(id string) *Node {
	for _, n := range p.Nodes {
		if n.ID == id && id != "" {
			return n
		}
	}
	return nil
}

// FindAgain finds an action after the plan may have been edited: the one with
// the same commands in the same place, or else the only such one.
func (p *Plan) FindAgain(was *Node) *Node {
	var alike []*Node
	for n := range p.Actions {
		if n.Run == was.Run && n.Verify == was.Verify && n.Rollback == was.Rollback && (n.Text == was.Text || n.ID == was.ID) {
			alike = append(alike, n)
		}
	}
	if len(alike) > 1 { // ids may have shifted, but the action that ran is still marked
		marked := slices.DeleteFunc(slices.Clone(alike), func(n *Node) bool {
			return n.Text != was.Text || n.State != InProgress && n.Cleanup != CleanupPending
		})
		if len(marked) == 1 {
			return marked[0]
		}
		alike = slices.DeleteFunc(alike, func(n *Node) bool { return n.ID != was.ID || n.Text != was.Text })
	}
	if len(alike) != 1 {
		return nil
	}
	return alike[0]
}

// Actions yields the actions or steps in file order.
func (p *Plan) Actions(yield func(*Node) bool) {
	for _, n := range p.Nodes {
		if n.Kind == Action && !yield(n) {
			return
		}
	}
}

// Unwritten is how much work the plan hints at without listing it.
func (p *Plan) Unwritten() int { return max(p.Steps.Total-len(p.Root().Children), p.Uncounted) }

// Clone returns a copy whose states can be changed without touching p.
func (p *Plan) Clone() *Plan {
	c := *p
	nodes := make([]Node, len(p.Nodes))
	links := make([]*Node, 2*len(p.Nodes))
	c.Nodes, links = links[:len(nodes):len(nodes)], links[len(nodes):]
	for i, n := range p.Nodes {
		nodes[i] = *n
		c.Nodes[i] = &nodes[i]
		nodes[i].Children, links = links[:0:len(n.Children)], links[len(n.Children):]
		if n.Parent != nil {
			parent := &nodes[n.Parent.Index]
			nodes[i].Parent, parent.Children = parent, append(parent.Children, &nodes[i])
		}
	}
	return &c
}

// Stages selects what a rewrite tidies besides the changes that it was given.
type Stages struct {
	Spelling     bool // canonical node, step and status lines
	Consequences bool // single-child ORs, the checkpoint and total-steps
}
