package view

import (
	"cmp"
	"strings"

	"planwatchd/internal/base/hint"
	"planwatchd/internal/base/text"
	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
)

// Next is what a plan needs now.
type Next struct {
	Need engine.Need `json:"need"`
	// Node is the action to work on; with rollbacks due, the one after it.
	Node      *Task  `json:"node"`
	Rollbacks []Task `json:"cleanup,omitempty"`
	// Unconfirmed are rollbacks that nobody has confirmed, and that no run does unasked.
	Unconfirmed []Task   `json:"unconfirmed_cleanup,omitempty"`
	WaitsFor    []string `json:"waits_for,omitempty"`
	Unwritten   int      `json:"unwritten_steps,omitempty"`
	// OpenBoxes are the checkboxes that are left once every step is done.
	OpenBoxes plan.Boxes `json:"open_boxes,omitempty"`
	// Ready has every action that may be worked on now, where there are several. While a run is at work, it has
	// those that are left to a person.
	Ready []Task `json:"ready,omitempty"`
	// Question is the first that an agent has asked, at the action QuestionAt, and nobody has answered.
	Question   string `json:"question,omitempty"`
	QuestionAt string `json:"question_at,omitempty"`
	// Run is the run that has the next turn, with the need "running".
	Run int `json:"run,omitempty"`
	// Branch and Worktree are as in plan.Plan.
	Branch   string `json:"branch,omitempty"`
	Worktree string `json:"worktree,omitempty"`
	// BranchIsTold leaves them out of Lines, where other words say as much.
	BranchIsTold bool `json:"-"`
	// Address is for the hints about this plan.
	Address hint.Address `json:"-"`
	// Agent, if set, is one that the hint offers to hand the plan back to.
	Agent string `json:"-"`

	underWay []string // the ids of the steps that Run is at work on side by side
	mayReplan bool
}

// Task is an action or step with what it declares. Nothing in it has been run or approved.
type Task struct {
	ID       string     `json:"id"`
	Text     string     `json:"text"`
	Status   plan.State `json:"status"`
	Line     int        `json:"line"`
	Run      string     `json:"run,omitempty"`
	Verify   string     `json:"verify,omitempty"`
	Rollback string     `json:"rollback,omitempty"`
	Restore  []string   `json:"restore,omitempty"`
	Files    []string   `json:"files,omitempty"`
	Reason   string     `json:"reason,omitempty"`
	Body     string     `json:"body,omitempty"`
	// CheckApproved says that `mark done` and MCP's finish run Verify.
	CheckApproved bool `json:"verify_approved,omitempty"`

	rollbackBegun bool
	blocker       string // the reason, less a label that only says "Blocked"
}

// TaskOf describes a node.
func TaskOf(n *plan.Node) Task {
	t := Task{
		ID:       n.ID,
		Text:     n.Text,
		Status:   n.State,
		Line:     n.Line,
		Verify:   n.Verify.Text,
		Rollback: n.Rollback.Text,
		Restore:  n.Restore,
		Files:    n.Produces(),
		Reason:   n.Why(),
		Body:     n.Body,
	}
	t.rollbackBegun = n.RollbackState == plan.RollbackRunning
	t.CheckApproved = n.CheckApproved
	t.blocker = cmp.Or(n.Reason.Cause(), n.Note)
	if n.Reason.Label == plan.LabelBlocked {
		t.blocker = n.Reason.Text
	}
	if n.Run.Form != plan.Label {
		t.Run = n.Run.Text
	}
	return t
}

// TasksOf describes each node.
func TasksOf(nodes []*plan.Node) []Task {
	var tasks []Task
	for _, n := range nodes {
		tasks = append(tasks, TaskOf(n))
	}
	return tasks
}

// NextOf describes the engine's answer.
func NextOf(position engine.Position) Next {
	next := nextOf(position)
	for n := range position.Plan.Actions {
		if n.Question != "" && next.Question == "" && position.Plan.Status.Open() && !engine.IsDiscarded(n) {
			next.Question = n.Question
			next.QuestionAt = n.ID
		}
	}
	return next
}

// QuestionLines gives an agent's question whole, and how to answer it.
func (n Next) QuestionLines(s Style) []string {
	if n.Question == "" {
		return nil
	}
	return []string{
		"The agent at " + n.QuestionAt + " asks: " + s.command(n.Question),
		n.Address.Sprintf("A person answers with %s.", hint.Answer.With(n.QuestionAt, "TEXT")),
	}
}

func nextOf(position engine.Position) Next {
	if position.Plan.TakenBy != 0 {
		return runningNext(position)
	}
	n := Next{
		Address:     position.Plan.Address,
		Branch:      position.Plan.Branch,
		Worktree:    position.Plan.Worktree,
		Need:        position.Need,
		mayReplan:   position.Plan.MayReplan,
		Rollbacks:   TasksOf(position.Rollbacks),
		Unconfirmed: TasksOf(position.Unconfirmed),
		WaitsFor:    position.Plan.StepList.Unmet,
		Unwritten:   position.Plan.Unwritten(),
		OpenBoxes:   position.Plan.OpenBoxes(),
	}
	if position.Node != nil {
		task := TaskOf(position.Node)
		n.Node = &task
	}
	if ready := position.Ready(); len(ready) > 1 {
		n.Ready = TasksOf(ready)
	}
	return n
}

// Name returns the task's id and label.
func (t Task) Name(s Style) string { return t.ID + " " + s.Text(t.Text) }

// HowToRollBack says in one line how to roll the task back.
func (t Task) HowToRollBack(s Style) string {
	var ways []string
	if t.Rollback != "" {
		ways = append(ways, "Rollback: "+s.Text(t.Rollback))
	}
	if len(t.Restore) > 0 {
		ways = append(ways, "Restore: "+s.Text(strings.Join(t.Restore, ", ")))
	}
	if len(ways) == 0 {
		return "no rollback is declared, so remove whatever it left behind"
	}
	if t.rollbackBegun {
		return strings.Join(ways, "; ") + " (already started: check what is undone before going on)"
	}
	return strings.Join(ways, "; ")
}

// rollbackLine names the task to roll back, and says how.
func (t Task) rollbackLine(s Style) string { return "undo " + t.Name(s) + " — " + t.HowToRollBack(s) }

// detailLines lists what the task declares, except a command that its label already shows.
func (t Task) detailLines(s Style) (lines []string) {
	details := []struct{ key, value string }{
		{"Run", t.Run},
		{"Verify", t.Verify},
		{"Rollback", t.Rollback},
		{"Restore", strings.Join(t.Restore, ", ")},
		{"Files", strings.Join(t.Files, ", ")},
	}
	for _, d := range details {
		if d.value != "" && t.Text != "`"+d.value+"`" {
			lines = append(lines, "  "+d.key+": "+s.command(d.value))
		}
	}
	return lines
}

// Headline says in one line what is next.
func (n Next) Headline(s Style) string {
	switch n.Need {
	case engine.Running:
		return n.runningHeadline(s)
	case engine.Act:
		return n.Node.Name(s)
	case engine.Continue:
		return n.Node.Name(s) + " (already started: check what is done before going on)"
	case engine.RollBack:
		return n.Rollbacks[0].rollbackLine(s)
	case engine.Unblock:
		if n.Node.Status != plan.Blocked {
			return n.Node.Name(s) + " is needed, but is PRUNED or has only PRUNED alternatives"
		}
		if n.Node.blocker != "" {
			return n.Node.Name(s) + " is blocked: " + s.Text(n.Node.blocker)
		}
		return n.Node.Name(s) + " is blocked"
	case engine.Dependency:
		return "complete " + s.Text(strings.Join(n.WaitsFor, ", ")) + " first (depends-on)"
	case engine.MoreSteps:
		if n.heldOpen() {
			return n.boxesHeadline(s)
		}
		return n.Address.Sprintf("write or rule out %s that the plan hints at but does not list; %s shows where",
			text.Count(n.Unwritten, "step"), hint.Check)
	case engine.Failed:
		if n.mayReplan {
			return n.Address.Sprintf("nothing: the plan has failed; %s reopens it, and %s", hint.Retry, replanHint())
		}
		return n.Address.Sprintf("nothing: the plan has failed; %s reopens it", hint.Retry)
	case engine.Abandoned:
		return n.Address.Sprintf("nothing: the plan is abandoned; %s reopens it", hint.Retry)
	default:
		return "nothing: the plan is complete"
	}
}

// markHint says how to record an action's outcome.
func markHint(id string) hint.Hint {
	return hint.New("%s (or `failed --reason TEXT`) records the outcome", hint.Mark.With(id, "done"))
}

// Instruction says how to record the outcome of what is next, or "" if there is none to record.
func (n Next) Instruction() string { return n.instruction().For(n.Address).String() }

func (n Next) instruction() hint.Hint {
	switch n.Need {
	case engine.Running:
		return hint.New("`planwatchd wait %d` returns when the run ends or needs someone", n.Run)
	case engine.Act, engine.Continue:
		how := markHint(n.Node.ID)
		if n.Node.CheckApproved {
			how = hint.New("%s; `done` runs the Verify: first, as does the MCP tool finish", how)
		}
		if n.Agent != "" {
			how = hint.New("%s goes on; or, by hand, %s", hint.Run, how).WithAgent(n.Agent)
		}
		return how
	case engine.RollBack:
		return hint.New("%s (or `rollback-failed --reason TEXT`) records the outcome",
			hint.Mark.With(n.Rollbacks[0].ID, "rolled-back"))
	case engine.Unblock:
		if n.Node.Status != plan.Blocked {
			return hint.Text("edit the plan: set a status back to PENDING, or delete the node")
		}
		return hint.New("%s reopens a blocked step, and %s closes it", hint.Retry, hint.Mark.With(n.Node.ID, "done"))
	case engine.MoreSteps:
		if n.heldOpen() {
			return boxesInstruction()
		}
		return nil
	default:
		return nil
	}
}

// Lines says in full what is next.
func (n Next) Lines(s Style) []string {
	lines := []string{"Next: " + n.Headline(s)}
	switch n.Need {
	case engine.RollBack:
		for _, t := range n.Rollbacks[1:] {
			lines = append(lines, "Then: "+t.rollbackLine(s))
		}
		if n.Node != nil {
			lines = append(lines, "Then: "+n.Node.Name(s))
		}
	case engine.Act, engine.Continue:
		lines = append(lines, n.Node.detailLines(s)...)
		lines = append(lines, n.Node.BodyLines(s, LongestPassage)...)
	case engine.Unblock:
		lines = append(lines, n.Node.BodyLines(s, LongestPassage)...)
	default:
	}
	for _, t := range n.Ready {
		if t.ID != n.Node.ID {
			lines = append(lines, "Also ready: "+t.Name(s))
		}
	}
	lines = append(lines, n.QuestionLines(s)...)
	for _, t := range n.Unconfirmed {
		confirm := n.Address.Sprintf("%s confirms it", hint.Mark.With(t.ID, "rolled-back"))
		lines = append(lines, "Reminder: "+t.rollbackLine(s)+"; "+confirm)
	}
	if n.Branch != "" && !n.BranchIsTold {
		lines = append(lines, n.branchLine(s))
	}
	return lines
}

// command keeps a command whole for a person, who may be about to run it.
func (s Style) command(command string) string {
	if s.Quoted {
		return s.Text(command)
	}
	return strings.ReplaceAll(text.EscapeLines(command), "\n", "\n    ")
}
