// Package plan is the model that both plan formats are read into, with the
// spellings and diagnostics that they share. It does no I/O.
package plan

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"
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

// Kind is the type of a node.
type Kind string

// The kinds. A crash-proof step is an Action.
const (
	And    Kind = "AND"
	Or     Kind = "OR"
	Action Kind = "ACTION"
)

// State is the state of a node.
type State string

// The states. Failed and Pruned are for trees, Blocked and Skipped for steps.
const (
	Pending    State = "PENDING"
	InProgress State = "IN_PROGRESS"
	Success    State = "SUCCESS"
	Failed     State = "FAILED"
	Pruned     State = "PRUNED"
	Blocked    State = "BLOCKED"
	Skipped    State = "SKIPPED"
)

// Finished reports whether an AND needs nothing more from a child in this state.
func (s State) Finished() bool { return s == Success || s == Skipped }

// Open reports whether the node has no outcome yet.
func (s State) Open() bool { return s == Pending || s == InProgress }

// StepStatus is a state under the name that it has for a crash-proof step.
type StepStatus string

// AsStep returns that name.
func (s State) AsStep() StepStatus {
	switch s {
	case Pending:
		return "not_started"
	case Success:
		return "complete"
	default:
		return StepStatus(strings.ToLower(string(s)))
	}
}

// Cleanup says how far the undoing of an action has come.
type Cleanup string

// The cleanup states. The zero value means that the plan does not say.
const (
	CleanupPending Cleanup = "pending"
	CleanupDone    Cleanup = "done"
	CleanupFailed  Cleanup = "failed"
)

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

// Node is a group, an action or a step.
type Node struct {
	Work
	ID       string
	Index    int // in Plan.Nodes
	Kind     Kind
	State    State
	Text     string
	Score    float64
	Scored   bool
	Depth    int
	Line     int
	Number   int    // of a step
	Note     string // what follows the status on the line
	Reason   string // the Reason line, or a step's last Notes line
	Cleanup  Cleanup
	Parent   *Node
	Children []*Node
}

// Work is what an action declares in its label and detail lines.
type Work struct {
	Run      Command
	Verify   Command
	Rollback Command
	Restore  []string
	Files    []string
	Timeout  time.Duration
}

// Command is text that may be meant for a shell.
type Command struct {
	Text string
	Form Form
}

// Form says how a command was written, which decides whether it may run.
type Form uint8

// The forms.
const (
	Absent   Form = iota
	Explicit      // in backticks or a fence: a command
	Bare          // a detail value without backticks: a command if it looks like one
	Label         // a bare label: proposed as a command if it looks like one
	Prose         // a list of things for someone to do
	Nothing       // "Rollback: none"
)

// Declared reports whether there is something to do.
func (c Command) Declared() bool { return c.Form != Absent && c.Form != Nothing }

// DeclaresUndo reports whether the action says how to undo it.
func (w *Work) DeclaresUndo() bool { return w.Rollback.Declared() || len(w.Restore) > 0 }

// NeedsNoUndo reports whether the action says that it leaves nothing behind.
func (w *Work) NeedsNoUndo() bool { return w.Rollback.Form == Nothing && len(w.Restore) == 0 }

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

// Adopt makes child the last child of n.
func (n *Node) Adopt(child *Node) {
	n.Children = append(n.Children, child)
	child.Parent, child.Depth = n, n.Depth+1
	child.ID = n.ID + "." + strconv.Itoa(len(n.Children))
}

// IsAlternative reports whether n is a child of an OR.
func (n *Node) IsAlternative() bool { return n.Parent != nil && n.Parent.Kind == Or }

// Ranked returns the children in the order in which they are tried: by falling
// score under an OR, with ties in file order.
func (n *Node) Ranked() []*Node {
	byScore := func(a, b *Node) int { return cmp.Compare(b.Score, a.Score) }
	if n.Kind != Or || slices.IsSortedFunc(n.Children, byScore) {
		return n.Children
	}
	return slices.SortedStableFunc(slices.Values(n.Children), byScore)
}

// Walk yields n and everything under it, in the order of execution.
func (n *Node) Walk(yield func(*Node) bool) { n.walk(yield) }

func (n *Node) walk(yield func(*Node) bool) bool {
	if !yield(n) {
		return false
	}
	for _, c := range n.Ranked() {
		if !c.walk(yield) {
			return false
		}
	}
	return true
}

// Why returns the recorded reason for the node's state, if there is one.
func (n *Node) Why() string { return cmp.Or(n.Reason, n.Note) }

// FormatScore writes a score as the AND/OR format does: 0.9, 0.85, 1.0.
func FormatScore(score float64) string {
	if score == float64(int(score)) {
		return strconv.FormatFloat(score, 'f', 1, 64)
	}
	return strconv.FormatFloat(score, 'f', -1, 64)
}

// Stages selects what a rewrite tidies besides the changes that it was given.
type Stages struct {
	Spelling     bool // canonical node, step and status lines
	Consequences bool // single-child ORs, the checkpoint and total-steps
}
