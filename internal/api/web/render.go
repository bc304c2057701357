package web

import (
	"bytes"
	"embed"
	"fmt"
	"html/template"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"planwatchd/internal/base/text"
	"planwatchd/internal/plan"
	"planwatchd/internal/view"
	"planwatchd/internal/view/report"
)

//go:embed assets templates
var files embed.FS

// pages draws a content. Its templates are parsed on demand, since every hook pays for what is done at start-up.
type pages struct{ *template.Template }

func parsePages() pages {
	functions := template.FuncMap{
		"safe": text.EscapeLines, "line": text.Line, "count": text.Count, "spans": report.Spans, "base": filepath.Base,
		"duration": report.Duration, "spend": view.Spend, "ago": ago, "activity": activity, "role": view.JobRole,
		"link": link, "mark": markOf, "tree": treeOf, "bar": barOf, "groups": groupsOf, "logLines": logLines,
		"style": func() (template.CSS, error) {
			css, err := files.ReadFile("assets/style.css")
			return template.CSS(css), err
		},
	}
	return pages{template.Must(template.New("").Funcs(functions).ParseFS(files, "templates/*.html"))}
}

func (p pages) render(c content) ([]byte, error) {
	var page bytes.Buffer
	err := p.ExecuteTemplate(&page, "layout", c)
	return page.Bytes(), err
}

// link returns the relative address of a page about a plan. more has further names and values.
func link(page string, r report.Report, more ...string) string {
	query := url.Values{"root": {r.Root}, "key": {string(r.Key)}}
	if r.Key == "" {
		query = url.Values{"root": {r.Root}, "path": {r.Path}}
	}
	for pair := range slices.Chunk(more, 2) {
		query.Set(pair[0], pair[1])
	}
	return page + "?" + query.Encode()
}

// StepLink returns the address of a step's page, or of its section in a file.
func (c content) StepLink(id string) string {
	if c.IsFile {
		return "#step-" + id
	}
	return link("step", c.Report, "id", id)
}

// At returns the content with a step as its subject.
func (c content) At(step *report.Step) content {
	c.Step = step
	if c.IsFile {
		c.Diff = c.Diffs[step.Node]
	}
	return c
}

func ago(t time.Time) string {
	switch d := time.Since(t); {
	case d < time.Minute:
		return "just now"
	case d < time.Hour:
		return fmt.Sprintf("%d min ago", int(d.Minutes()))
	case d < 48*time.Hour:
		return fmt.Sprintf("%d h ago", int(d.Hours()))
	}
	return t.Local().Format("2 Jan 2006")
}

// activity says what each of a run's lanes is doing.
func activity(r *view.Run) (lines []doing) {
	if r == nil || r.Activity == nil {
		return nil
	}
	a := *r.Activity
	job, latest, _ := strings.Cut(view.ActivityLine(a, time.Now()), " │ ")
	return append(lines, doing{a.Node, a.Label, job, latest})
}

type doing struct{ Node, Label, Job, Latest string }

// branch is a node of the drawn tree.
type branch struct {
	report.Step
	Link     string
	IsOpen   bool
	Children []*branch
	// Done and Total count the actions under a group, less those that were given up.
	Done, Total int
}

func (b *branch) count(step report.Step) {
	switch {
	case step.Type != plan.Action || step.Outcome == report.Undone || step.Outcome == report.Skipped:
	case step.Outcome == report.Verified || step.Outcome == report.Claimed:
		b.Done++
		b.Total++
	default:
		b.Total++
	}
}

// treeOf nests a report's steps. In a large plan, only the groups with work under way start unfolded.
func treeOf(c content) []*branch {
	const large = 100
	above := []*branch{{Step: report.Step{Depth: -1}}}
	for _, step := range c.Report.Steps {
		for above[len(above)-1].Depth >= step.Depth {
			above = above[:len(above)-1]
		}
		isQuiet := step.Outcome != report.Unfinished && step.Outcome != report.Failed
		b := &branch{Step: step, IsOpen: len(c.Report.Steps) < large || len(above) == 1 || !isQuiet}
		if step.Type == plan.Action && (!c.IsFile || step.HasBegun()) {
			b.Link = c.StepLink(step.Node)
		}
		for _, group := range above {
			group.count(step)
		}
		parent := above[len(above)-1]
		parent.Children = append(parent.Children, b)
		above = append(above, b)
	}
	return above[0].Children
}

// segment is a part of a progress bar, in percent.
type segment struct {
	Outcome  report.Outcome
	X, Width float64
}

func barOf(r report.Report) (segments []segment) {
	x := 0.0
	drawn := []report.Outcome{report.Verified, report.Claimed, report.Running, report.Blocked, report.Failed}
	for _, outcome := range drawn {
		boxes := 0
		for _, step := range r.Actions(outcome) {
			boxes += step.Boxes
		}
		width := min(100-x, 100*float64(boxes)/float64(max(1, r.Progress.Total)))
		if width > 0 {
			segments = append(segments, segment{outcome, x, width})
		}
		x += width
	}
	return segments
}

// group is one heading of the board.
type group struct {
	Stage   report.Stage
	Title   string
	Reports []report.Report
}

func groupsOf(reports []report.Report) []group {
	groups := []group{
		{Stage: report.Stuck, Title: "Needs you"}, {Stage: report.Working, Title: "At work"},
		{Stage: report.Finished, Title: "Ready to review"}, {Stage: report.Idle, Title: "Not running"},
		{Stage: report.Abandoned, Title: "Given up"},
	}
	for i, g := range groups {
		groups[i].Reports = slices.DeleteFunc(slices.Clone(reports), func(r report.Report) bool { return r.Stage != g.Stage })
	}
	return slices.DeleteFunc(groups, func(g group) bool { return len(g.Reports) == 0 })
}

// logLine is a line of a run's log, with a class for its colour.
type logLine struct{ Class, Text string }

func logLines(output string) (lines []logLine) {
	classes := map[string]string{
		"▶": "start", "✓": "good", "✗": "bad", "⟳": "warn", "↩": "warn", "↻": "warn",
		"warning:": "warn",
	}
	for line := range strings.Lines(output) {
		first, _, _ := strings.Cut(line, " ")
		lines = append(lines, logLine{classes[first], line})
	}
	return lines
}
