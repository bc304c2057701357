// Package checklist reads the plans that other tools keep, and changes their markers.
// Nothing in such a file is a command. It does no I/O.
package checklist

import (
	"slices"

	"planwatchd/internal/base/lazyregexp"
	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format/markdown"
)

// dialect is how one tool writes its plans. A new one is a row in dialects and a sample in ../testdata/others.
type dialect struct {
	name  plan.FormatName
	title string // the name in a sentence

	// places are patterns for the end of a plan's path. A file in one of sharedPlaces must also pass
	// matchesContent.
	places, sharedPlaces []string
	// matchesContent recognizes the dialect by content, so that a file which the user names may be anywhere.
	matchesContent func(*file) bool
	// documents are patterns for a part of the path of the tool's other files, which are never plans.
	documents []string
	// template holds lines that, all together, show the tool's template as it was installed.
	template []string
	// reusesFile is set if the tool writes each new plan to the same path. The title is then part of the plan's id.
	reusesFile bool

	// boxes and words are what we write between brackets, and as a status.
	boxes, words spelling
	// meanings holds the markers that mean something else than in our own step lists.
	meanings map[string]plan.State
	// id matches the start of a step's label. Its first group is the id.
	id *lazyregexp.Regexp
	// group matches the start of a heading whose number goes before the ids under it.
	group *lazyregexp.Regexp

	// taskItem matches the start of a box that is one task with the boxes under it, as a taskHeading is in any dialect.
	taskItem *lazyregexp.Regexp
	// tasksUnder begin the headings under which each numbered heading is a task.
	tasksUnder []string
	// forPerson matches the items and headings whose work the tool gives to its user.
	forPerson *lazyregexp.Regexp
	// commitNote matches the commit that the tool records on a task when it ticks it.
	commitNote *lazyregexp.Regexp

	// onlyUnder returns the heading under which alone boxes are steps. It is nil if they may be anywhere.
	onlyUnder func(heading string) bool
	// asideHeadings and optionalHeadings begin the sections whose boxes are no steps, or need not be done.
	asideHeadings, optionalHeadings []string

	overlapTag   bool // [P] before a task's words says that it may be done beside its neighbours
	optionalStar bool // a star after the box makes a step optional
	phaseStatus  bool // a phase may have a status beside its boxes
	looseBodies  bool // a step's lines are not indented, and go on to the next step or heading
	todos        bool // the steps are in the frontmatter
	ledger       bool // the tool records finished groups in another file
}

// spelling maps each state that a marker can express to its text.
type spelling map[plan.State]string

var (
	plainBoxes  = spelling{plan.Pending: " ", plan.Success: "x"}
	statusWords = spelling{plan.Pending: "pending", plan.InProgress: "in_progress", plan.Success: "complete"}

	taskID     = lazyregexp.New(`^\[?((?:T|TASK)-?\d+[a-zA-Z]?(?:[-.][0-9a-zA-Z]{1,3})*)\]?[.:：]?(?:[\s\pZ]+|$)`)
	numberedID = lazyregexp.New(`^(\d{1,4}(?:\.\d{1,4}[a-z]?)+|\d{1,4}[a-z]?\.)[.:)]?(?:[\s\pZ]+|$)`)
	stepID     = lazyregexp.New(`^Step (\d+[a-z]?(?:\.\d+)*)\s*[.:：—–-]\s*`)
	taskGroup  = lazyregexp.New(`^Task ([A-Z]?\d+[a-zA-Z]?(?:\.\d+)*)\b`)
	// taskHeading matches the start of a heading that names a task, as taskID does too. A phase is none.
	taskHeading = lazyregexp.New(
		`^(?i:task|iteration|tarea|tâche|aufgabe|задача|任务|タスク)[\s\pZ]*#?([A-Z]?\d+[a-zA-Z]?(?:[.-]\d+)*)\b[\s\pZ.:：)—–-]*`)
)

// The headings and captions that mean the same in every dialect, as markdown.Fold gives them.
var (
	// criteriaHeadings begin the sections whose boxes say when work is done.
	criteriaHeadings = []string{
		"success-criteria", "acceptance-criteria", "acceptance-checklist", "definition-of-done", "done-when",
		"done-criteria", "exit-criteria", "completion-criteria", "验收标准", "完了条件", "受け入れ基準",
	}
	// checkHeadings are such sections too, unless they stand between other work.
	checkHeadings = []string{
		"acceptance", "verification", "validation", "final-checks", "final-checklist", "final-verification",
		"verification-checklist", "validation-checklist", "completion-checklist", "completion-verification",
	}
	// deferredHeadings begin the sections whose work is put aside.
	deferredHeadings = []string{
		"deferred", "out-of-scope", "superseded", "obsolete", "non-goals",
		"future-work", "future-enhancements", "future-improvements",
	}
	deferredWork = lazyregexp.New(`(?i)^\PL*deferred (?:\pL+ )?(?:work|tasks|items)\b|^\PL*deferred (?:to|until) `)
	// validationHeadings begin the sections that list a plan's own test commands.
	validationHeadings = []string{"validation-commands", "verification-commands", "test-commands"}
)

// dialects is tried in order, and is never changed. The last row takes any checklist that the user names.
var dialects = []dialect{
	{
		name:         "kiro",
		title:        "Kiro",
		places:       []string{".kiro/specs/*/tasks.md"},
		documents:    []string{".kiro/specs", ".kiro/settings", ".kiro/steering"},
		boxes:        spelling{plan.Pending: " ", plan.InProgress: "-", plan.Success: "x"},
		meanings:     map[string]plan.State{"-": plan.InProgress, "~": plan.Pending},
		id:           numberedID,
		optionalStar: true,
	},
	{
		name:      "openspec",
		title:     "OpenSpec",
		places:    []string{"openspec/changes/*/tasks.md"},
		documents: []string{"openspec/changes", "openspec/specs", "openspec/schemas"},
		boxes:     plainBoxes,
		meanings:  map[string]plan.State{"~": plan.Skipped},
		id:        numberedID,
	},
	{
		name:           "spec-kit",
		title:          "spec-kit",
		places:         []string{"specs/[0-9]*/tasks.md", ".specify/specs/*/tasks.md"},
		sharedPlaces:   []string{"specs/*/tasks.md", "docs/specs/*/tasks.md"},
		matchesContent: hasTaskIDs,
		documents:      []string{".specify", "specs/[0-9]*/checklists", "specs/[0-9]*/plan.md", "specs/[0-9]*/spec.md"},
		boxes:          spelling{plan.Pending: " ", plan.Success: "X"},
		id:             taskID,
		taskItem:       taskID,
		overlapTag:     true,
	},
	{
		name:        "planning-with-files",
		title:       "planning-with-files",
		places:      []string{".planning/*/task_plan.md", "task_plan.md"},
		documents:   []string{"templates/task_plan*.md"},
		reusesFile:  true,
		boxes:       plainBoxes,
		words:       statusWords,
		meanings:    map[string]plan.State{"~": plan.Skipped},
		phaseStatus: true,
	},
	{
		name:   "conductor",
		title:  "Conductor",
		places: []string{"conductor/tracks/*/plan.md"},
		documents: []string{
			"conductor/tracks", "conductor/archive", "conductor/tracks.md", "conductor/workflow.md",
		},
		boxes:      spelling{plan.Pending: " ", plan.InProgress: "~", plan.Success: "x"},
		taskItem:   lazyregexp.New(`^Task(?: (\d+(?:\.\d+)*))?[:：]\s*`),
		forPerson:  lazyregexp.New(`(?i)\bUser Manual Verification\b|^Task: (?:Conductor - )?Phase Verification\b`),
		commitNote: lazyregexp.New(`[ (\[][0-9a-f]{7,40}[)\]]?$`),
	},
	{
		name:           "cursor",
		title:          "Cursor",
		sharedPlaces:   []string{".cursor/plans/*.md", ".cursor/plans/*/*.md"},
		matchesContent: hasTodos,
		documents:      []string{".cursor/commands", ".cursor/rules", ".cursor/plans/archive*"},
		boxes:          plainBoxes,
		words: spelling{
			plan.Pending: "pending", plan.InProgress: "in_progress", plan.Success: "completed", plan.Skipped: "cancelled",
		},
		onlyUnder: isTodosHeading,
		todos:     true,
	},
	{
		name:           "superpowers",
		title:          "superpowers",
		sharedPlaces:   []string{"docs/superpowers/plans/*.md", "docs/plans/*.md"},
		matchesContent: isSuperpowers,
		documents:      []string{"docs/superpowers/specs", ".superpowers"},
		boxes:          plainBoxes,
		id:             stepID,
		group:          taskGroup,
		asideHeadings:  []string{"self-review", "plan-self-review", "plan-review"},
		looseBodies:    true,
		ledger:         true,
	},
	{ // Ralph
		name:      "checklist",
		title:     "checklist",
		places:    []string{".ralph/fix_plan.md", "fix_plan.md", "@fix_plan.md"},
		documents: []string{"templates/fix_plan.md"},
		template: []string{
			"[ ] Set up basic project structure", "[ ] Extended feature set", "[x] Project initialization",
		},
		boxes:            plainBoxes,
		optionalHeadings: []string{"optional", "future", "nice-to-have"},
	},
	{ // ralphex
		name:           "checklist",
		title:          "checklist",
		sharedPlaces:   []string{"docs/plans/*.md"},
		matchesContent: isRalphex,
		boxes:          plainBoxes,
		words:          statusWords,
		id:             numberedID,
		tasksUnder:     taskSections,
		forPerson:      lazyregexp.New(`(?i)^Post-Completion\b`),
		phaseStatus:    true,
	},
	{ // Codex ExecPlans
		name:           "checklist",
		title:          "checklist",
		matchesContent: isExecPlan,
		documents:      []string{".agent/PLANS.md", ".agents/PLANS.md"},
		boxes:          plainBoxes,
		onlyUnder:      isProgressHeading,
	},
	{
		name:           "checklist",
		title:          "checklist",
		matchesContent: hasSteps,
		boxes:          plainBoxes,
		words:          statusWords,
		id:             numberedID,
		tasksUnder:     taskSections,
		phaseStatus:    true,
	},
}

var taskSections = []string{"tasks", "implementation-steps"}

// byName holds the rows that have each public name, in order. It is never changed.
var byName = func() map[plan.FormatName][]*dialect {
	rows := map[plan.FormatName][]*dialect{}
	for i := range dialects {
		rows[dialects[i].name] = append(rows[dialects[i].name], &dialects[i])
	}
	return rows
}()

// Formats returns the traits of each public name, once.
func Formats() (formats []plan.Format) {
	states := []plan.State{plan.Pending, plan.InProgress, plan.Success, plan.Blocked, plan.Skipped}
	for i := range dialects {
		d := &dialects[i]
		if rows := byName[d.name]; d != rows[len(rows)-1] { // the last is the most general
			continue
		}
		unspelled := func(s plan.State) bool { return d.boxes[s] == "" && d.words[s] == "" }
		formats = append(formats, plan.Format{
			Name:    d.name,
			Title:   d.title,
			Shape:   plan.List,
			States:  states,
			Spelled: slices.DeleteFunc(slices.Clone(states), unspelled),

			MarkersOnly:   true,
			NeverArchived: true,
			NeedsAdoption: true,
			IDIsPath:      true,
		})
	}
	return formats
}

func isTodosHeading(heading string) bool {
	return slices.Contains([]string{"to-dos", "todos"}, markdown.Fold(heading))
}

func isProgressHeading(heading string) bool { return opensWith(heading, []string{"progress"}) }
