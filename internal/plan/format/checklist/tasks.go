package checklist

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"planwatchd/internal/base/lazyregexp"
	"planwatchd/internal/base/text"
	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format/markdown"
)

// criteriaID names the task of the criteria that belong to no other.
const criteriaID = "criteria"

// cutTaskName splits the words of an item that calls itself a task. id is "" if it has no number.
func (d *dialect) cutTaskName(it *item) (id, words string, isTask bool) {
	patterns := []*lazyregexp.Regexp{taskHeading, taskID}
	switch {
	case it.isTitle:
		return "", it.words, false
	case it.id != "" && (it.line.Heading > 0 || d.taskItem != nil):
		return it.id, it.words, taskID.MatchString(it.id)
	case it.isTaskBox() && d.taskItem == nil: // it is none if a heading above it is one, so taskOf decides
		match := taskHeading.FindStringSubmatch(it.words)
		return match[1], cmp.Or(it.words[len(match[0]):], it.words), false
	case it.line.Heading == 0 && (d.taskItem == nil || it.marker == nil):
		return it.id, it.words, false
	case it.line.Heading == 0:
		patterns = []*lazyregexp.Regexp{d.taskItem}
	}
	name := strings.TrimLeftFunc(it.words, markdown.IsDecoration)
	for _, pattern := range patterns {
		if match := pattern.FindStringSubmatch(name); match != nil {
			return match[1], cmp.Or(strings.TrimLeft(name[len(match[0]):], " —–-"), name), true
		}
	}
	if it.line.Heading == 0 {
		return "", it.words, false
	}
	id, words = (&dialect{id: numberedID}).cutID(it.words)
	id = cmp.Or(it.line.Ordinal, id)
	isListed := it.parent.line != nil && it.parent.line.Heading > 1 && isTitled(it.parent.words, d.tasksUnder)
	return id, words, id != "" && isListed
}

// isTaskBox reports whether an item is a box such as "Task 2.1: Wire the probe".
func (it *item) isTaskBox() bool {
	return it.line.Heading == 0 && it.marker != nil && it.id == "" && taskHeading.MatchString(it.words)
}

// namedTaskOf returns the nearest item that calls itself a task, which may be the step itself, or nil.
func (d *dialect) namedTaskOf(step *item) *item {
	return step.nearest(func(it *item) bool {
		_, _, isTask := d.cutTaskName(it)
		return isTask
	})
}

// taskOf returns the item whose task a step is part of, or nil if it is a task by itself.
func (d *dialect) taskOf(step *item) *item {
	owner := d.namedTaskOf(step)
	if owner == nil {
		owner = step.nearest(func(it *item) bool { return it.isParent && (it.isTask || it.isTaskBox()) })
	}
	if owner == step {
		return nil
	}
	return owner
}

// isForPerson reports whether a step, or something that it is under, is kept from an agent.
func (d *Doc) isForPerson(step *item, known map[*item]bool) bool {
	return step.isUnder(func(it *item) bool {
		if _, ok := known[it]; !ok {
			known[it] = d.dialect.forPerson != nil && d.dialect.forPerson.MatchString(it.words) ||
				slices.ContainsFunc(it.lines, func(l markdown.Line) bool {
					key, _, _ := plan.ReadDetail(&l)
					return key == plan.DetailAgent
				})
		}
		return known[it]
	})
}

// buildTasks gathers the steps into tasks. A step for a person, or another task, divides one in two.
func (d *Doc) buildTasks() {
	var criteria, task *plan.Task
	var previous *item
	var tasks []*plan.Task
	owners := map[*item]*plan.Task{}
	for i, step := range d.steps {
		n := d.plan.Nodes[i+1]
		owner := d.dialect.taskOf(step)
		n.IsCriterion = owner == nil && step.criteria != noCriteria
		switch {
		case n.ForPerson || owner == nil && !n.IsCriterion:
			previous = nil
			continue
		case owner == nil:
			if criteria == nil {
				criteria = &plan.Task{ID: criteriaID, Text: "Check that these hold, and mend what does not"}
				tasks = append(tasks, criteria)
			}
			task = criteria
		case owner != previous:
			task = d.newTask(owner, len(owners)+1)
			if first := owners[owner]; first != nil {
				task.ID = first.ID
			}
			owners[owner] = task
			tasks = append(tasks, task)
		}
		previous = owner
		n.Task = task
		if n.MayOverlap { // the tag is the step's, and says nothing of the rest of its task
			n.MayOverlap = false
			n.Files = nil
		}
		task.Parts = append(task.Parts, plan.TaskPart{
			Index: n.Index, Line: n.Line, Text: markdown.Excerpt(d.src, step.lines), Under: pathTo(step, owner),
		})
	}
	d.nameTasks(tasks)
}

func (d *Doc) newTask(owner *item, position int) *plan.Task {
	id, words, _ := d.dialect.cutTaskName(owner)
	return &plan.Task{
		ID: cmp.Or(id, "task-"+strconv.Itoa(position)), Text: clipWords(words), Within: pathTo(owner, nil),
		First: owner.line.Number, End: cmp.Or(owner.end, math.MaxInt),
	}
}

// nameTasks gives the tasks ids that no step has. If one number is a step's, all gain "task-", so that they look alike.
func (d *Doc) nameTasks(tasks []*plan.Task) {
	taken := map[string]bool{}
	for n := range d.plan.Actions {
		taken[n.ID] = true
	}
	clashes := slices.ContainsFunc(tasks, func(task *plan.Task) bool { return taken[task.ID] })
	repeats := map[string]int{}
	for i, task := range tasks {
		if clashes && task.ID[0] >= '0' && task.ID[0] <= '9' {
			task.ID = "task-" + task.ID
		}
		for wanted := task.ID; taken[task.ID]; task.ID = wanted + "-" + strconv.Itoa(repeats[wanted]+1) {
			repeats[wanted]++
		}
		taken[task.ID] = true
		if i+1 < len(tasks) && tasks[i+1].First > task.First { // the next may be inside it
			task.End = min(task.End, tasks[i+1].First)
		}
	}
}

// The bounds on what a step is told of the headings and items above it.
const mostAbove, longestAbove = 4, 200

func clipWords(words string) string {
	return text.Clip(words[:min(len(words), 8*longestAbove)], longestAbove) // many steps may share one long line
}

// pathTo names the nearest headings and items that an item is under, up to top, which may be nil.
func pathTo(it, top *item) string {
	var above []string
	for it = it.parent; it != top && it.line != nil && len(above) < mostAbove; it = it.parent {
		if !it.isTitle && it.words != "" {
			above = append(above, clipWords(it.words))
		}
	}
	slices.Reverse(above)
	return strings.Join(above, " > ")
}

// hasOnlyCriteria reports whether the file's only boxes say when it is done, while its tasks have none.
func (d *Doc) hasOnlyCriteria(f *file) bool {
	isWork := func(step *item) bool { return step.criteria == noCriteria || d.dialect.namedTaskOf(step) != nil }
	if slices.ContainsFunc(d.steps, isWork) {
		return false
	}
	return slices.ContainsFunc(f.lines, func(l markdown.Line) bool {
		heading := item{line: &l, words: plainText(l.Body)}
		namesWork := heading.isNumbered() || l.Heading > 1 && markdown.Mentions(heading.words, workWords)
		return l.IsProse() && (namesWork || strings.HasPrefix(l.Body, "<task"))
	})
}

var workWords = []string{"steps", "tasks", "implementation", "changes", "plan", "approach"}

// validationCommands returns the commands that are listed, and the scripts in fences, under a heading for them.
func validationCommands(f *file) (commands []string) {
	var section markdown.Section
	for i := range f.lines {
		l := &f.lines[i]
		switch code, _, isCode := markdown.CodeSpan(l.Body[max(0, strings.IndexByte(l.Body, '`')):]); {
		case l.Heading > 0 && l.IsProse():
			section.PassHeading(l, opensWith(plainText(l.Body), validationHeadings))
		case !section.Open():
		case l.IsFence() && slices.Contains([]string{"", "sh", "bash", "shell"}, l.Block.Info):
			var script []string
			for line := range l.Block.RawLines {
				script = append(script, strings.TrimPrefix(markdown.Trim(line), "$ "))
			}
			commands = append(commands, strings.Join(script, "\n"))
		case l.IsProse() && l.Bullet && isCode && code != "":
			commands = append(commands, code)
		}
	}
	return commands
}
