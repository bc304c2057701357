package format

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"planwatchd/internal/base/lazyregexp"
	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format/andor"
	"planwatchd/internal/plan/format/markdown"
)

var (
	draftHeading = lazyregexp.New(`(?i)^#+ *AND/OR Plan\b`)
	draftRoot    = lazyregexp.New(`^[-*] +\**(?:AND|OR|ACTION)\b`)
	draftHeader  = lazyregexp.New(`(?i)^\**(?:Generated|Status)\**:`)
	draftFence   = lazyregexp.New("^(?:`{3,}|~{3,})")
)

// DraftBody returns the prose and tree of the last plan in an agent's answer, without its header or the talk around it.
func DraftBody(answer string) string {
	lines := strings.Split(strings.ReplaceAll(answer, "\r\n", "\n"), "\n")
	start := slices.IndexFunc(lines, draftRoot.MatchString)
	for i, line := range lines {
		if draftHeading.MatchString(line) {
			start = i
		}
	}
	if start < 0 {
		return ""
	}
	fence := openFence(lines[:start])
	var body []string
	inHeader := true
	for _, line := range lines[start:] {
		if fence != "" && strings.HasPrefix(line, fence) {
			break
		}
		inHeader = inHeader && (line == "" || draftHeading.MatchString(line) || draftHeader.MatchString(line))
		if !inHeader {
			body = append(body, line)
		}
	}
	return strings.TrimSpace(strings.Join(body, "\n")) + "\n"
}

// openFence returns the code fence that is still open after lines, or "".
func openFence(lines []string) (fence string) {
	for _, line := range lines {
		switch found := draftFence.FindString(line); {
		case fence == "":
			fence = found
		case strings.HasPrefix(found, fence):
			fence = ""
		}
	}
	return fence
}

// Draft returns the AND/OR plan with this title and body, and what keeps it from being a new plan.
func Draft(title, body string, now time.Time) (doc *Document, problems []string) {
	doc = Parse(AndOr, []byte(andor.Header(title, now)+body))
	if body == "" {
		return doc, []string{"the answer has no tree"}
	}
	for _, d := range doc.Plan.Diagnostics {
		if d.Severity == plan.Error {
			line := max(1, d.Line-strings.Count(andor.Header(title, now), "\n"))
			problems = append(problems, fmt.Sprintf("line %d: %s (%s)", line, d.Message, d.Hint))
		}
	}
	if slices.ContainsFunc(doc.Plan.Nodes, func(n *plan.Node) bool { return n.State != plan.Pending }) {
		problems = append(problems, "no work is done yet, so every node must be [PENDING]")
	}
	return doc, problems
}

// OneActionBody is the body of a plan that has the whole task as its only action.
func OneActionBody(title string) string {
	return "## Tree\n\n- AND: " + title + " [PENDING]\n  - ACTION: Do the whole task: " + title + " [PENDING]\n"
}

// TitleOf returns a document's first heading, or the name that a JSON object gives itself, or "".
// It leaves out brackets, which a plan's title could not hold.
func TitleOf(src string) string {
	var object struct{ Title, Name, Description, Project string }
	_ = json.Unmarshal([]byte(src), &object) // most documents are no JSON
	title := cmp.Or(object.Title, object.Name, object.Description, object.Project)
	_, lines := markdown.Split(src)
	if i := slices.IndexFunc(lines, func(l markdown.Line) bool { return l.Heading == 1 && l.IsProse() }); i >= 0 {
		title = strings.TrimPrefix(markdown.Plain(markdown.Trim(lines[i].Body)), "Plan: ")
	}
	return markdown.Trim(strings.NewReplacer("[", "", "]", "").Replace(title))
}
