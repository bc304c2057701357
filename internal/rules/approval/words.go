package approval

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"planwatchd/internal/base/lazyregexp"
	"planwatchd/internal/plan"
)

// Words is all the text of a plan that may reach an agent. Prompts are built from nothing else in it.
type Words struct {
	Plan  *plan.Plan // as WithAgentSteps returns it
	Prose []plan.Passage

	approval Approval
	unseen   map[plan.NodeKey]bool // the steps whose words nobody was shown
}

// WordsOf returns the words of a valid plan whose commands a covers.
func (a Approval) WordsOf(p *plan.Plan, prose []plan.Passage) Words {
	w := Words{Plan: a.WithAgentSteps(p), Prose: prose, approval: a, unseen: map[plan.NodeKey]bool{}}
	for _, item := range a.Items {
		if item.Unseen && item.Node != "" {
			w.unseen[item.Place.Key] = true
		}
	}
	return w
}

// WithAgentSteps returns a copy of a plan in which the actions that go to an agent are HandedOver,
// and one step stands for each open task.
func (a Approval) WithAgentSteps(p *plan.Plan) *plan.Plan {
	marked := p.Clone()
	for n := range marked.Actions {
		_, isCommand := a.Command(n, Run)
		n.HandedOver = !isCommand && !n.ForPerson
	}
	marked.FoldTasks()
	return marked
}

// Piece is one part of the words, as a person is shown it.
type Piece struct {
	// Node is nil for the title and the prose.
	Node   *plan.Node
	Text   string
	IsNote bool
	// IsIdle says that it cannot reach an agent as the list stands, since its work is finished or is a person's.
	IsIdle bool
	Line   int
}

// Pieces returns the words in file order. A task is made of those of its steps and its prose.
// An action that is kept for a person has none, unless it is in another tool's list.
func (w Words) Pieces() []Piece {
	pieces := []Piece{{Text: w.Plan.Title}}
	isOver := map[string]bool{}
	for task := range w.Plan.Tasks {
		isOver[task.ID] = w.Plan.Lead(task).State.Finished()
	}
	for _, passage := range w.Prose {
		pieces = append(pieces, Piece{Text: PassageText(passage), IsIdle: isOver[passage.Task], Line: passage.Line})
	}
	for task := range w.Plan.Tasks { // as a rule, its steps' bodies have these words already
		step := w.Plan.StepsOf(task)[0].AsStep()
		if !step.IsCriterion && (!strings.Contains(step.Body, task.Text) || !strings.Contains(step.Body, task.Within)) {
			pieces = append(pieces, Piece{Text: joinLines(task.Within, task.Text), IsIdle: isOver[task.ID], Line: task.First})
		}
	}
	for _, n := range w.Plan.Nodes {
		isIdle := false
		if w.Plan.Format.MarkersOnly && n.Kind == plan.Action {
			n = n.AsStep()
			n.HandedOver = true
			isIdle = n.ForPerson || n.State.Finished() && (n.Task == nil || isOver[n.Task.ID])
		}
		label := w.label(n)
		if label == "" {
			continue
		}
		if !n.HandedOver {
			pieces = append(pieces, Piece{Node: n, Text: label})
			continue
		}
		pieces = append(pieces, Piece{Node: n, Text: TaskText(n), IsIdle: isIdle, Line: n.Line})
		_, notes := splitNotes(n)
		for _, note := range notes {
			pieces = append(pieces, Piece{Node: n, Text: note, IsNote: true, IsIdle: isIdle, Line: n.Line})
		}
	}
	return pieces
}

// IsUnseen reports whether a step was finished when the plan was approved, so that nobody was shown its words.
func (w Words) IsUnseen(n *plan.Node) bool { return w.unseen[n.Key] && n.HandedOver }

// Label is what a prompt calls a node. A command stands for its action, whose label nobody has approved.
func (w Words) Label(n *plan.Node) string {
	if w.IsUnseen(n) {
		return "(finished earlier)"
	}
	if n.Task != nil {
		return n.Task.Text
	}
	return w.label(n)
}

func (w Words) label(n *plan.Node) string {
	command, isCommand := w.approval.Command(n, Run)
	switch {
	case n.Kind == plan.Action && isCommand:
		return "`" + command + "`"
	case n.Kind == plan.Action && !n.HandedOver, n.ID == "":
		return ""
	}
	return n.Text
}

// PassageText returns a passage as an agent gets it.
func PassageText(passage plan.Passage) string {
	if passage.Heading == "" {
		return passage.Text
	}
	return passage.Heading + ":\n" + passage.Text
}

// TaskText returns an action as an agent gets it, less its notes.
func TaskText(n *plan.Node) string {
	if n.Verify.Declared() {
		return joinLines(TaskProse(n), "Verify: "+n.Verify.Text)
	}
	return TaskProse(n)
}

// TaskProse is TaskText without the check. The files that it names may land, though they would be held back otherwise.
func TaskProse(n *plan.Node) string {
	body, _ := splitNotes(n)
	var files string
	if len(n.Produces()) > 0 {
		files = "Files: " + strings.Join(n.Produces(), ", ")
	}
	return joinLines(n.Text, body, files)
}

var noteLine = lazyregexp.New(`(?i)^[\s>*+_-]*(?:notes|reason)[*_]*:[*_]*\s*(.*)`)

// splitNotes separates an action's body from the notes that its author has left on it.
func splitNotes(n *plan.Node) (body string, notes []string) {
	var kept []string
	for line := range strings.SplitSeq(n.Body, "\n") {
		if match := noteLine.FindStringSubmatch(line); match != nil {
			notes = append(notes, match[1])
		} else {
			kept = append(kept, line)
		}
	}
	if n.State.Open() && n.Reason.Label == "" {
		notes = append(notes, n.Reason.Text)
	}
	notes = slices.DeleteFunc(append(notes, n.Note), func(note string) bool { return note == "" })
	return strings.TrimSpace(strings.Join(kept, "\n")), notes
}

func joinLines(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n")
}

// Sum names a piece. Ticking a box in it, or indenting it, changes nothing that an agent is asked to do.
func (p Piece) Sum() string {
	unticked := strings.ReplaceAll(strings.ReplaceAll(p.Text, "[x]", "[ ]"), "[X]", "[ ]")
	sum := sha256.Sum256([]byte(strings.Join(strings.Fields(unticked), " ")))
	return hex.EncodeToString(sum[:16])
}

func (w Words) items() (items []Item) {
	for _, piece := range w.Pieces() {
		item := Item{Role: Word, Text: piece.Sum(), Unseen: piece.IsIdle}
		if piece.IsNote {
			item.Role = Note
		} else if n := piece.Node; n != nil {
			item.Node = n.ID
			item.Place = placeOf(n)
			item.Place.NoRollback = n.Rollback.Form == plan.Nothing
			item.Place.HandedOver = n.HandedOver
			item.Place.Parallel = n.Parallel
		}
		items = append(items, item)
	}
	return items
}
