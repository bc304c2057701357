package format

import (
	"math"
	"slices"
	"sort"
	"strings"
	"sync"

	"planwatchd/internal/base/text"
	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format/markdown"
)

var (
	// essentialWords mark a heading or a key for what nobody can go on without.
	essentialWords = []string{
		"goal", "goals", "objective", "objectives", "purpose", "aim", "task", "summary", "description", "scope",
		"constraint", "constraints", "requirement", "requirements", "rules", "guardrails", "invariants", "assumptions",
		"do not", "don't", "don’t", "never", "must", "important", "warning", "gotchas", "criteria", "done",
		"decision", "decisions", "decided", "handoff", "handover",
		"ziel", "objectif", "objetivo", "цель", "mục tiêu", "目标", "约束", "决策", "决定", "目的", "制約",
	}
	// boilerplateHeadings begin what the formats' own templates put in every plan.
	boilerplateHeadings = []string{"trigger check", "recovery instructions", "legend", "failure summary"}
	// bookkeepingKeys are the fields, without hyphens, that a report has in another form or does not need.
	bookkeepingKeys = []string{
		"planid", "title", "author", "created", "generated", "lastmodified", "status", "planstatus",
		"checkpoint", "totalsteps", "recoverycount", "dependson", "legend",
	}
	checkpointKeys = []string{
		"current", "currentstep", "completed", "completedsteps", "inprogress", "blocked", "skipped", "next", "nextaction",
	}
)

// Prose returns what a valid plan says outside its nodes, in file order. Only a report needs it, so parsing skips it.
func (d *Document) Prose() []plan.Passage {
	if !d.Plan.Valid() {
		return nil
	}
	src, _, _ := text.Decode(d.Data) // it has been parsed
	r := proseReader{src: src, nodes: d.source().NodeSpans()}
	front, lines := markdown.Split(src)
	if front != nil && front.Closed {
		r.readFrontmatter(front.Lines())
	} else {
		lines = markdown.Scan(src, 0, 1)
	}
	r.read(lines)
	r.begin("", false)
	promoteContext(r.passages)
	r.placeInSections()
	for task := range d.Plan.Tasks {
		own := passagesOf(task, r.passages)
		for i := range own {
			own[i].Task = task.ID
		}
	}
	return r.passages
}

func passagesOf(task *plan.Task, all []plan.Passage) []plan.Passage {
	from := func(line int) int { return sort.Search(len(all), func(i int) bool { return all[i].Line >= line }) }
	return all[from(task.First):from(task.End)]
}

// addProseToTasks gives each task its prose. Taking it from Prose keeps a task to the words that are approved.
func (d *Document) addProseToTasks() {
	prose := sync.OnceValue(d.Prose)
	for task := range d.Plan.Tasks {
		for _, passage := range passagesOf(task, prose()) {
			part := plan.TaskPart{Line: passage.Line, Text: passage.Text}
			if !strings.Contains(passage.Heading, task.Text) && !strings.Contains(task.Within, passage.Heading) {
				part.Text = passage.Heading + ":\n" + passage.Text
			}
			task.Parts = append(task.Parts, part)
		}
		slices.SortStableFunc(task.Parts, func(a, b plan.TaskPart) int { return a.Line - b.Line })
	}
}

func (r *proseReader) placeInSections() {
	for i := range r.passages {
		at := sort.Search(len(r.headings), func(h int) bool { return r.headings[h].Number > r.passages[i].Line }) - 1
		if at < 0 {
			continue
		}
		section := plan.Lines{From: r.headings[at].Number, To: math.MaxInt}
		ends := func(l *markdown.Line) bool { return l.Heading <= r.headings[at].Heading }
		if next := slices.IndexFunc(r.headings[at+1:], ends); next >= 0 {
			section.To = r.headings[at+1+next].Number
		}
		r.passages[i].Section = section
	}
}

// promoteContext takes a section such as Context for the goal, in a plan that has nothing more essential.
func promoteContext(passages []plan.Passage) {
	if slices.ContainsFunc(passages, func(p plan.Passage) bool { return p.Weight == plan.Essential }) {
		return
	}
	for i, p := range passages {
		if markdown.Mentions(p.Heading, []string{"context", "background", "overview", "problem"}) {
			passages[i].Weight = plan.Essential
		}
	}
}

// proseReader cuts the lines that belong to no node into passages.
type proseReader struct {
	src      string
	nodes    []text.Span
	passages []plan.Passage
	headings []*markdown.Line // but for the title

	// The sections that the current line is in.
	section                            string
	titled                             bool
	essential, boilerplate, checkpoint markdown.Section

	current plan.Passage
	lines   []markdown.Line // of current
	inField bool            // current began with a "Key:" line
}

// begin ends the current passage, and starts one.
func (r *proseReader) begin(heading string, essential bool) {
	r.current.Text = strings.Trim(r.current.Text+"\n"+markdown.Excerpt(r.src, r.lines), "\n")
	if r.current.Text != "" {
		r.passages = append(r.passages, r.current)
	}
	r.current = plan.Passage{Heading: heading, Weight: plan.Background}
	if essential {
		r.current.Weight = plan.Essential
	}
	r.lines = nil
	r.inField = false
}

// beginSection starts a passage of the current section. What stands under the title is taken for the goal.
func (r *proseReader) beginSection() { r.begin(r.section, r.essential.Open() || r.section == "") }

func (r *proseReader) beginField(l *markdown.Line, key, value string) {
	r.begin(key, isEssential(key))
	r.current.Line = l.Number
	r.current.Text = markdown.Trim(value)
	r.inField = true
}

func (r *proseReader) add(l *markdown.Line) {
	if r.current.Line == 0 {
		r.current.Line = l.Number
	}
	r.lines = append(r.lines, *l)
}

func (r *proseReader) readFrontmatter(lines []markdown.Line) {
	for i := range lines {
		l := &lines[i]
		key, value, isField := markdown.CutField(l.Body)
		switch startsKey := isField && !l.Bullet && l.Indent == lines[0].Indent; {
		case l.Heading > 0: // a comment
		case r.touchesNode(l):
		case startsKey && isAmong(bookkeepingKeys, key):
			r.begin("", false)
		case startsKey && strings.Trim(value, "|>+-[] ") == "": // the value is on the next lines
			r.beginField(l, key, "")
		case startsKey:
			r.beginField(l, key, value)
		case r.inField:
			r.add(l)
		}
	}
}

func (r *proseReader) read(lines []markdown.Line) {
	r.beginSection()
	for i := range lines {
		l := &lines[i]
		switch isNode := r.touchesNode(l); {
		case l.IsFence() && (isNode || r.checkpoint.Open()):
			r.read(l.Inside())
		case isNode:
			r.beginSection()
		case l.Heading > 0 && l.IsProse():
			r.passHeading(l)
		case !r.boilerplate.Open() && !isFurniture(l):
			r.readLine(l)
		}
	}
}

func (r *proseReader) touchesNode(l *markdown.Line) bool {
	i := sort.Search(len(r.nodes), func(i int) bool { return r.nodes[i].End > l.Start })
	return i < len(r.nodes) && r.nodes[i].Start < l.End()
}

func (r *proseReader) passHeading(l *markdown.Line) {
	heading := markdown.Plain(markdown.Trim(l.Body))
	isTitle := l.Heading == 1 && !r.titled
	r.titled = true
	if !isTitle {
		r.headings = append(r.headings, l)
		r.section = heading
		r.essential.PassHeading(l, isEssential(heading))
		r.boilerplate.PassHeading(l, markdown.Mentions(heading, boilerplateHeadings))
		r.checkpoint.PassHeading(l, markdown.Mentions(heading, []string{"checkpoint", "检查点"}))
	}
	r.beginSection()
}

// readLine adds a line to the current passage. One such as "Goal: …" starts its own, wherever it stands.
func (r *proseReader) readLine(l *markdown.Line) {
	key, value, isField := markdown.CutField(l.Body)
	isField = isField && l.Block == nil
	inHeader := r.section == "" && l.Indent == 0
	switch {
	case isField && (inHeader || r.checkpoint.Open()) && isAmong(bookkeepingKeys, key):
	case isField && r.checkpoint.Open() && isAmong(checkpointKeys, key):
	case isField && l.Indent == 0 && !r.essential.Open() && isEssential(key) && len(strings.Fields(key)) <= 3:
		r.beginField(l, key, value)
	case r.inField && l.AfterBlank && !l.Bullet && l.Indent == 0 && (r.current.Text != "" || len(r.lines) > 0):
		r.beginSection()
		r.add(l)
	default:
		r.add(l)
	}
}

// isFurniture reports whether a line is a rule, or part of a legend of the step markers.
func isFurniture(l *markdown.Line) bool {
	marker, _, isCode := markdown.CodeSpan(l.Body)
	isLegend := isCode && len(marker) == len("[x]") && marker[0] == '[' && marker[2] == ']' ||
		strings.HasPrefix(l.Body, "Use these completion markers")
	return l.Block == nil && (isLegend || strings.Trim(l.Body, "-*_= ") == "")
}

func isEssential(heading string) bool { return markdown.Mentions(heading, essentialWords) }

func isAmong(keys []string, key string) bool {
	return slices.Contains(keys, strings.ReplaceAll(markdown.Fold(key), "-", ""))
}
