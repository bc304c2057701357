// Package plan is the model that both plan formats are read into, with the
// spellings and diagnostics that they share. It does no I/O.
package plan

import "planwatchd/internal/base/hint"

// Limits on one plan. Each is checked before the memory for it is spent.
const (
	MaxBytes = 4 << 20
	MaxLines = 250_000 // that are not blank
	MaxNodes = 20_000
	MaxDepth = 64
	// These bound the subtree that re-planning adds.
	MaxSubtreeNodes = 15
	MaxSubtreeDepth = 3
	MaxSubtreeBytes = 16 << 10
	MaxFrontmatter  = 64 << 10
)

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

// Over reports whether the plan has reached an end, good or bad. A failed plan is Open too, since it can be retried.
func (s Status) Over() bool { return s != StatusDraft && s != StatusInProgress }

// Plan is what a plan file means.
type Plan struct {
	Format Format
	// Key is not in the file. It is "" until package project has identified the plan and keyed its nodes.
	Key Key
	ID  string // plan-id, or the title with Generated
	// Generated is the value of an AND/OR plan's line of that name.
	Generated string
	Title     string
	Status    Status
	// StatusLine is where the file states its status, or 1.
	StatusLine int
	// Nodes are in file order, the root first. The steps of a crash-proof plan
	// are the children of a root that is not in the file. An invalid plan may have none.
	Nodes []*Node
	// Uncounted is how many lines may be work, though they are no nodes.
	Uncounted   int
	StepList    StepList
	Diagnostics Diagnostics
	boxes       Boxes // see OpenBoxes

	// The file does not say the rest. Project.ForDisplay sets it.

	Address hint.Address
	// TakenBy is the run that is doing what the plan needs next, or is about to. It is 0 if none is.
	TakenBy int
	// MayReplan says that it is a failed tree, with an approved agent.
	MayReplan bool
	// Branch is the git branch for its work, or "". Worktree is the root's place in that one's worktree, if it exists.
	Branch, Worktree string
}

// StepList holds what only a plan of the shape List has.
type StepList struct {
	Author        string
	Checkpoint    string
	Total         int // total-steps, as written
	RecoveryCount int
	LastModified  string
	DependsOn     []string
	DependsOnLine int
	Unmet         []string // dependencies that are not complete; set by whoever can see the other plans
	NextAction    string
	// Validation has the commands that another tool's list names for checking its work. They are only ever offered.
	Validation []string
}

// Root returns the top of the tree. The plan must be valid.
func (p *Plan) Root() *Node { return p.Nodes[0] }

// Valid reports whether the plan may be written, run and archived.
func (p *Plan) Valid() bool { return !p.Diagnostics.HasErrors() }

// Find returns the node with the id, or else the lead of the task that has it, or nil.
func (p *Plan) Find(id string) *Node {
	for _, n := range p.Nodes {
		if id != "" && (n.ID == id || n.step != nil && n.step.id == id) {
			return n
		}
	}
	for task := range p.Tasks {
		if task.ID == id {
			return p.Lead(task)
		}
	}
	return nil
}

// Actions yields the actions or steps in file order.
func (p *Plan) Actions(yield func(*Node) bool) {
	for _, n := range p.Nodes {
		if n.Kind == Action && !yield(n) {
			return
		}
	}
}

// Outcomes counts the actions that have one.
func (p *Plan) Outcomes() (count int) {
	for n := range p.Actions {
		if n.State.HasOutcome() {
			count++
		}
	}
	return count
}

// Unwritten is how much work the plan hints at without listing it.
func (p *Plan) Unwritten() int { return max(p.StepList.Total-len(p.Root().Children), p.Uncounted) }

// Clone returns a copy whose states can be changed without touching p.
func (p *Plan) Clone() *Plan {
	c := *p
	nodes := make([]Node, len(p.Nodes))
	links := make([]*Node, 2*len(p.Nodes))
	c.Nodes = links[:len(nodes):len(nodes)]
	links = links[len(nodes):]
	for i, n := range p.Nodes {
		nodes[i] = *n
		c.Nodes[i] = &nodes[i]
		nodes[i].Children = links[:0:len(n.Children)]
		links = links[len(n.Children):]
		if n.Parent != nil {
			parent := &nodes[n.Parent.Index]
			nodes[i].Parent = parent
			parent.Children = append(parent.Children, &nodes[i])
		}
	}
	return &c
}

// Stages selects what a rewrite tidies besides the changes that it was given.
type Stages struct {
	Spelling     bool // canonical node, step and status lines
	Consequences bool // single-child ORs, the checkpoint and total-steps
}
