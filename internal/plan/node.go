package plan

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"
)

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

// HasOutcome reports whether the node has been dealt with, well or badly.
func (s State) HasOutcome() bool { return s.Finished() || s == Failed }

// Open reports whether the node has no outcome yet.
func (s State) Open() bool { return s == Pending || s == InProgress }

// InList returns the state that a step has where a tree's action would have this one.
func (s State) InList() State {
	switch s {
	case Failed:
		return Blocked
	case Pruned:
		return Skipped
	default:
		return s
	}
}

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

// RollbackState says how far an action's rollback has come. A plan file has it on a Cleanup line.
type RollbackState string

// The rollback states. The zero value means that the plan does not say.
const (
	RollbackPending RollbackState = "pending"
	// RollbackRunning is written before a run starts a rollback, so that one which is cut off shows.
	RollbackRunning RollbackState = "running"
	RollbackDone    RollbackState = "done"
	RollbackFailed  RollbackState = "failed"
)

// IsUnfinished reports whether the rollback is due, or has begun and has no outcome.
func (r RollbackState) IsUnfinished() bool { return r == RollbackPending || r == RollbackRunning }

// Evidence says what stands behind a success. The values are public.
type Evidence string

// The kinds of evidence.
const (
	Verified Evidence = "verified" // we saw its command or its check pass
	Claimed  Evidence = "claimed"  // someone says so
)

// Node is a group, an action or a step.
type Node struct {
	*Work                 // never nil, and shared between clones
	Key           NodeKey // its place in the file, counted from 1, until Follow has carried an earlier one
	ID            string
	Index         int // in Plan.Nodes
	Kind          Kind
	State         State
	Text          string
	Score         float64
	Scored        bool
	Depth         int
	Line          int
	Number        int    // of a step
	Note          string // what follows the status on the line
	Reason        Reason
	RollbackState RollbackState
	Parent        *Node
	// Evidence, CheckApproved and Question are not in the file. Project.ForDisplay sets them.
	Evidence      Evidence
	CheckApproved bool
	Question      string // of the agent that is blocked at it
	// HandedOver is not in the file either. A run sets it on the actions that it gives to an agent.
	HandedOver bool
	// Landed is set in a failed plan that is to be described. It says that an agent's work for the action is in place.
	Landed bool
	// Covers is set on a step that stands for its task. It has the steps that are handed over with it, itself too.
	Covers   []NodeKey
	step     *stepWords
	Children []*Node
}

// Work is what an action declares in its label and detail lines.
type Work struct {
	Run      Command
	Verify   Command
	Rollback Command
	// Restore holds paths in the root, or WholeTree.
	Restore []string
	// RestoreQuoted holds those of them that were written in backticks or quotes.
	RestoreQuoted []string
	Files         []string
	Timeout       time.Duration
	// Body is the lines under the action that are no details, as they are written.
	Body string
	// Retries is how many more times the commands are run after a failure.
	Retries int
	// ForPerson is `Agent: none`, which keeps the action from a headless agent.
	ForPerson bool
	// NoRecheck is `Recheck: no`: later steps and the plan's end do not run the action's check again.
	NoRecheck bool
	// Parallel is `Parallel: yes` under a group: an AND's children are independent, and an OR's may race.
	Parallel bool
	// MayOverlap is spec-kit's [P]. Files then holds the paths that the task's text mentions.
	MayOverlap bool
	// Task is the one that a step of another tool's list belongs to, or nil.
	Task *Task
	// IsCriterion says that a step tells when the whole list is done. It comes last, wherever it stands.
	IsCriterion bool
	// Phase is the line of the heading or item that a step of another tool's list is directly under, or 0.
	Phase int
}

// Produces returns the files that a Files line promises. A path that a task only mentions may be one to delete.
func (w *Work) Produces() []string {
	if w.MayOverlap {
		return nil
	}
	return w.Files
}

// Command is text that may be meant for a shell.
type Command struct {
	Text string
	Form Form
	// Fence is the language of the code fence that it is in, in lower case, if it has one.
	Fence string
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

// DeclaresRollback reports whether the action says how to roll it back.
func (n *Node) DeclaresRollback() bool { return n.Rollback.Declared() || len(n.ToRestore()) > 0 }

// ToRestore returns the paths that rolling back the action puts back. For a handed-over action that is the whole
// tree, which matters where its work was done in the checkout: by a person, or under an earlier release.
func (n *Node) ToRestore() []string {
	if n.HandedOver && n.Rollback.Form != Nothing && !slices.Contains(n.Restore, WholeTree) {
		return append(slices.Clone(n.Restore), WholeTree)
	}
	return n.Restore
}

// OnlyToUndo returns the paths to which undoing an agent's work is limited, or nil for no limit.
func (w *Work) OnlyToUndo() []string {
	if w.Rollback.Form == Nothing {
		return w.Restore
	}
	return nil
}

// NeedsNoRollback reports whether the action says that it leaves nothing behind.
func (w *Work) NeedsNoRollback() bool { return w.Rollback.Form == Nothing && len(w.Restore) == 0 }

// Adopt makes child the last child of n.
func (n *Node) Adopt(child *Node) {
	n.Children = append(n.Children, child)
	child.Parent = n
	child.Depth = n.Depth + 1
	child.ID = n.ID + "." + strconv.Itoa(len(n.Children))
}

// IsAlternative reports whether n is a child of an OR.
func (n *Node) IsAlternative() bool { return n.Parent != nil && n.Parent.Kind == Or }

// IsWithin reports whether n is the node above, or lies under it.
func (n *Node) IsWithin(above *Node) bool {
	for n != nil && n != above {
		n = n.Parent
	}
	return n != nil
}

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
func (n *Node) Why() string { return cmp.Or(n.Reason.String(), n.Note) }

// FormatScore writes a score as the AND/OR format does: 0.9, 0.85, 1.0.
func FormatScore(score float64) string {
	if score == float64(int(score)) {
		return strconv.FormatFloat(score, 'f', 1, 64)
	}
	return strconv.FormatFloat(score, 'f', -1, 64)
}
