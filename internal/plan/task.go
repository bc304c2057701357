package plan

import (
	"slices"
	"strings"
)

// Task is the steps of another tool's list that go to an agent together. Its steps remain the nodes:
// they are what progress counts, and what our state is stored under. It is shared between clones.
type Task struct {
	ID, Text string
	// Within is the headings and items above it, or "".
	Within string
	// Parts are its steps and the prose between them, in file order.
	Parts []TaskPart
	// First and End bound the lines whose prose is its own.
	First, End int
}

// TaskPart is a step of a task, or some of its prose.
type TaskPart struct {
	Index int // of the step in Plan.Nodes, or 0 for prose
	Line  int
	// Text is the prose, or the step's own lines. Under is what stands between the task and the step.
	Text, Under string
}

// StepsOf returns the steps of a task.
func (p *Plan) StepsOf(task *Task) (steps []*Node) {
	for _, part := range task.Parts {
		if part.Index != 0 {
			steps = append(steps, p.Nodes[part.Index])
		}
	}
	return steps
}

// Lead returns the step that a task has come to: the current one, or else the first that was not skipped.
func (p *Plan) Lead(task *Task) *Node {
	steps := p.StepsOf(task)
	if n := currentOf(slices.Values(steps)); n != nil {
		return n
	}
	return steps[max(0, slices.IndexFunc(steps, func(n *Node) bool { return n.State == Success }))]
}

// Tasks yields each task once, in file order.
func (p *Plan) Tasks(yield func(*Task) bool) {
	seen := map[*Task]bool{nil: true}
	for n := range p.Actions {
		if !seen[n.Task] && !yield(n.Task) {
			return
		}
		seen[n.Task] = true
	}
}

// Units yields the actions in file order, and of each task only its lead.
func (p *Plan) Units(yield func(*Node) bool) {
	leads := map[*Task]*Node{}
	for task := range p.Tasks {
		leads[task] = p.Lead(task)
	}
	for n := range p.Actions {
		if (n.Task == nil || leads[n.Task] == n) && !yield(n) {
			return
		}
	}
}

// Named returns the steps that an id stands for, given the node that Find has found for it.
func (p *Plan) Named(n *Node, id string) []*Node {
	if n.Task != nil && n.Task.ID == id {
		return p.StepsOf(n.Task)
	}
	return []*Node{n}
}

// FoldTasks makes the lead of each open task stand for all of it, with the task's id, text and body.
// It is for a clone that a run with an agent reads, and may be repeated.
func (p *Plan) FoldTasks() {
	for n := range p.Actions {
		n.unfold()
	}
	for task := range p.Tasks {
		lead := p.Lead(task)
		if lead.State.Finished() {
			continue
		}
		work := *lead.Work
		work.Body, lead.Covers = p.describe(task, lead)
		lead.step = &stepWords{lead.Work, lead.ID, lead.Text}
		lead.Work = &work
		lead.ID = task.ID
		lead.Text = task.Text
	}
}

// stepWords is what a step has of its own, while it stands for its task.
type stepWords struct {
	work     *Work
	id, text string
}

func (n *Node) unfold() {
	if n.step != nil {
		n.Work = n.step.work
		n.ID = n.step.id
		n.Text = n.step.text
		n.step = nil
		n.Covers = nil
	}
}

// AsStep returns a copy of the node as its file has it, even if it stands for its task.
func (n *Node) AsStep() *Node {
	step := *n
	step.unfold()
	return &step
}

// describe returns the body of a task, and the steps that it asks for. It leaves out those that were put aside.
func (p *Plan) describe(task *Task, lead *Node) (body string, open []NodeKey) {
	var lines []string
	under := ""
	for _, part := range task.Parts {
		n := p.Nodes[part.Index]
		switch {
		case part.Index == 0:
			lines = append(lines, part.Text)
			continue
		case n.State.Open() || n == lead:
			open = append(open, n.Key)
		case n.State != Success:
			continue
		}
		if part.Under != under && part.Under != "" {
			lines = append(lines, part.Under+":")
		}
		under = part.Under
		box := "- [ ] "
		if n.State == Success {
			box = "- [x] "
		}
		lines = append(lines, box+n.Text)
		if part.Text != "" {
			lines = append(lines, part.Text)
		}
	}
	if task.Within != "" {
		lines = append(lines, "Part of: "+task.Within)
	}
	return strings.Join(lines, "\n"), open
}
