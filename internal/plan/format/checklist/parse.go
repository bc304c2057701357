package checklist

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"planwatchd/internal/base/text"
	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format/markdown"
)

// Doc is a plan together with the place of its markers in the text.
type Doc struct {
	src       string
	dialect   *dialect
	plan      *plan.Plan
	marked    []*item
	steps     []*item         // those of marked that are no parents; step i is node i+1
	completed map[string]bool // the groups that the ledger calls complete
}

// Plan returns what the file means.
func (d *Doc) Plan() *plan.Plan { return d.plan }

// CutOff reports whether the text stops in the middle of a step, as a file that is still being written does.
func (d *Doc) CutOff() bool {
	if len(d.steps) == 0 {
		return false
	}
	last := d.steps[len(d.steps)-1]
	return last.words == "" && last.line.End() == len(d.src)
}

// NodeSpans returns where the steps and every marker are, in file order.
func (d *Doc) NodeSpans() (spans []text.Span) {
	for _, it := range d.marked {
		spans = append(spans, it.spans()...)
	}
	slices.SortFunc(spans, func(a, b text.Span) int { return a.Start - b.Start })
	return spans
}

// Parse reads src, which is at name in the root, in one of the Formats. ledger is the content of the file that
// LedgerOf names, or nil. What is wrong is in the plan's diagnostics.
func Parse(format plan.FormatName, src, name string, ledger []byte) *Doc {
	f := scan(name, src)
	p := &plan.Plan{Status: plan.StatusInProgress, StatusLine: 1}
	d := &Doc{src: src, dialect: dialectOf(format, f), plan: p}
	p.ID, p.Title = d.dialect.identify(f)
	p.Diagnostics.CheckConflicts(f.lines)
	found := d.read(f)
	d.marked = found.marked
	d.steps = slices.DeleteFunc(slices.Clone(d.marked), func(it *item) bool { return it.isParent })
	const fix = "write each step as `- [ ] what to do` and tick those that are done, or " + plan.ConvertAdvice
	switch {
	case !p.Valid():
	case len(d.steps) == 0:
		p.Diagnostics.Error(1, plan.NoNodes, "no step has a checkbox or a status, so the plan's progress is unknown", fix)
	case d.hasOnlyCriteria(f):
		p.Diagnostics.Error(d.steps[0].line.Number, plan.NoNodes,
			"only these criteria have checkboxes, and the tasks have none, so the plan's progress is unknown", fix)
	}
	if !p.Valid() {
		return d
	}
	if d.dialect.ledger {
		d.completed = completedGroups(ledger, name)
	}
	d.build()
	d.buildTasks()
	p.StepList.Validation = validationCommands(f)
	d.warn(found)
	return d
}

// read finds the items, in the frontmatter or in the body.
func (d *Doc) read(f *file) outline {
	diagnostics := &d.plan.Diagnostics
	if !d.dialect.todos {
		return readOutline(f, d.dialect, diagnostics)
	}
	if f.front != nil && len(f.front.Inner) > plan.MaxFrontmatter {
		diagnostics.Error(f.front.Number, plan.OverLimit, "the frontmatter is larger than the limit of 64 KiB",
			"split the plan, or move long texts to its body")
		return outline{}
	}
	diagnostics.CheckConflicts(frontLines(f))
	if lines := todoLines(f); lines != nil {
		return outline{marked: readTodos(f.src, lines, diagnostics)}
	}
	return readOutline(f, d.dialect, diagnostics)
}

// genericTitles are what templates call every plan, as markdown.Fold gives them.
var genericTitles = []string{"", "tasks", "task-plan", "implementation-plan", "implementation-tasks", "実装計画"}

// identify returns a plan's id and title.
func (d *dialect) identify(f *file) (id, title string) {
	title = f.title()
	if d.todos {
		title = cmp.Or(scalar(topField(f, "name")), title)
	}
	id = cmp.Or(f.path, string(d.name))
	hasOwnFolder := slices.ContainsFunc(slices.Concat(d.places, d.sharedPlaces), func(place string) bool {
		return strings.HasSuffix(path.Dir(place), "*") && !d.todos && endsInAny(f.path, []string{place})
	})
	if d.reusesFile && !hasOwnFolder && title != "" {
		id += ": " + text.Clip(title, 200)
	}
	if kind, subject, found := strings.Cut(title, ": "); found && slices.Contains(genericTitles, markdown.Fold(kind)) {
		title = subject
	}
	if hasOwnFolder && slices.Contains(genericTitles, markdown.Fold(title)) {
		title = path.Base(path.Dir(f.path))
	}
	return id, cmp.Or(title, path.Base(id))
}

// build makes a node of each step, under a root that is not in the file.
func (d *Doc) build() {
	p := d.plan
	root := &plan.Node{Work: &plan.Work{}, Kind: plan.And, State: plan.InProgress, Text: p.Title, Depth: -1}
	p.Nodes = append(make([]*plan.Node, 0, len(d.steps)+1), root)
	ids := d.uniqueIDs()
	forPerson := map[*item]bool{}
	for i, step := range d.steps {
		n := &plan.Node{
			Index:  i + 1,
			Kind:   plan.Action,
			State:  d.stateOf(step, step.marker.state),
			Text:   step.words,
			Line:   step.line.Number,
			Number: i + 1,
			Work:   &plan.Work{Body: d.bodyOf(step), ForPerson: d.isForPerson(step, forPerson)},
		}
		if step.parent != nil && step.parent.line != nil {
			n.Phase = step.parent.line.Number
		}
		if d.dialect.overlapTag && overlapTag.MatchString(step.words) {
			n.MayOverlap = true
			n.Files = mentionedPaths(step.words + "\n" + markdown.Excerpt(d.src, step.lines))
		}
		root.Adopt(n)
		n.ID = ids[i]
		p.Nodes = append(p.Nodes, n)
	}
	p.StepList.Total = len(d.steps)
	if p.Current() == nil {
		p.Status = plan.StatusCompleted
	}
}

// stateOf returns the state of a step whose marker says this.
func (d *Doc) stateOf(step *item, marked plan.State) plan.State {
	switch {
	case marked.Finished():
		return marked
	case step.isUnder(func(it *item) bool { return it.skipped }) || step.optional && marked == plan.Pending:
		return plan.Skipped
	case d.completed[step.group] || step.isUnder((*item).isCommitted):
		return plan.Success
	default:
		return marked
	}
}

// uniqueIDs returns each step's own id, or else its position. One that is taken gains "-2", "-3" and so on.
func (d *Doc) uniqueIDs() []string {
	first := map[string]*item{}
	for _, it := range slices.Concat(d.steps, d.marked) { // a parent's id must not come to mean another step
		if it.id != "" && first[it.id] == nil {
			first[it.id] = it
		}
	}
	ids := make([]string, len(d.steps))
	repeats := map[string]int{}
	for i, step := range d.steps {
		wanted := cmp.Or(step.id, strconv.Itoa(i+1))
		id := wanted
		for first[id] != nil && first[id] != step {
			repeats[wanted]++
			id = wanted + "-" + strconv.Itoa(repeats[wanted]+1)
		}
		if step.id != "" && id != step.id {
			message := fmt.Sprintf("the id %s is also on line %d, so this step is called %s", step.id,
				first[step.id].line.Number, id)
			d.plan.Diagnostics.Warn(step.line.Number, plan.DuplicateStep, message, "renumber it, or delete it if it is a copy")
		}
		first[id] = step
		ids[i] = id
	}
	return ids
}

// bodyOf returns a step's own lines, and then the nearest headings and items that it is under.
func (d *Doc) bodyOf(step *item) string {
	if step.parent == nil {
		return step.body
	}
	body := markdown.Excerpt(d.src, step.lines)
	if above := pathTo(step, nil); above != "" {
		return strings.TrimLeft(body+"\nPart of: "+above, "\n")
	}
	return body
}
