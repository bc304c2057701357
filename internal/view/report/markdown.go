package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"planwatchd/internal/base/lazyregexp"
	"planwatchd/internal/base/text"
	"planwatchd/internal/view"
)

// mostListed bounds each list, since a pull request's description holds about 65,000 characters.
const mostListed = 60

// Markdown returns the report as a pull request's description. It is safe for a terminal too.
func (r Report) Markdown() string {
	blocks := []string{"# " + inline(r.Title), r.headline()}
	if r.Hint != "" {
		blocks = append(blocks, inline(r.Hint))
	}
	blocks = slices.Concat(blocks,
		section("Needs a person", r.Needs, needBlock),
		section("What was done", r.Actions(Verified, Claimed), stepBlock),
		section("Tried and undone", r.Actions(Undone, Rejected), stepBlock),
		section("Not done", r.Actions(Blocked, Failed, Running, Unfinished, Pending), func(s Step) string {
			return "- " + name(s.Node, s.Label) + " (" + strings.ToLower(s.Outcome.Title()) + ")"
		}))
	return strings.Join(blocks, "\n\n") + "\n"
}

func (r Report) headline() string {
	line := fmt.Sprintf("**%s.** %d of %s done", r.Stage.Title(), r.Progress.Done, text.Count(r.Progress.Total, "step"))
	if counts := r.Counts(); counts != "" {
		line += ": " + counts
	}
	line += "."
	if check := r.Summary.Check; check != nil && check.Passed {
		line += " The plan's check passed when it last ran."
	}
	var by, branch string
	if r.Run != nil && r.Run.Agent != "" {
		by = "agent " + code(r.Run.Agent)
	}
	if r.Branch != "" {
		branch = "branch " + code(r.Branch)
	}
	facts := joinKnown(diffstat(r.Changes), Duration(r.Summary.Millis), view.Spend(r.Summary.Spend), by, branch)
	return strings.TrimSpace(line + "\n\n" + facts)
}

// section returns a heading and one list, or nothing.
func section[T any](heading string, items []T, block func(T) string) []string {
	if len(items) == 0 {
		return nil
	}
	var blocks []string
	for _, item := range items[:min(len(items), mostListed)] {
		blocks = append(blocks, block(item))
	}
	if extra := len(items) - mostListed; extra > 0 {
		blocks = append(blocks, fmt.Sprintf("- and %d more, which `planwatchd report --html` shows", extra))
	}
	gap := "\n"
	if slices.ContainsFunc(blocks, func(b string) bool { return strings.Contains(b, "\n") }) {
		gap = "\n\n"
	}
	return []string{"## " + heading, strings.Join(blocks, gap)}
}

// item makes a list item of some paragraphs, less the empty ones.
func item(paragraphs ...string) string {
	paragraphs = slices.DeleteFunc(paragraphs, func(p string) bool { return p == "" })
	indented := strings.ReplaceAll(strings.Join(paragraphs, "\n\n"), "\n", "\n  ")
	return "- " + strings.ReplaceAll(indented, "\n  \n", "\n\n")
}

func needBlock(n Need) string {
	heading := "**" + n.Kind.Title() + "**"
	if n.Node != "" {
		heading += " · " + name(n.Node, n.Label)
	}
	if n.Kind == Question || strings.Contains(n.Text, "\n") {
		return item(heading, quote(n.Text), inline(n.Hint))
	}
	return item(heading, inline(n.Text+" "+n.Hint))
}

func stepBlock(s Step) string {
	evidence := s.Evidence
	if s.HasChangedTests() {
		evidence = "It changed tests, as said above."
	}
	if s.Outcome != Rejected && len(s.Rejections) > 0 {
		evidence += " Its earlier work was rejected: " + period(s.Rejections[len(s.Rejections)-1])
	}
	if s.ChangedTests == "" && len(s.CheckFiles) > 0 {
		evidence += " It changed existing check files: " + paths(s.CheckFiles) + "."
	}
	for _, answer := range s.Answers {
		evidence += " It asked: " + period(text.Line(answer.Question, 300)) +
			" The answer: " + period(text.Line(answer.Text, 300))
	}
	const mostFiles = 5
	var files []string
	for _, f := range s.Changes.Files[:min(len(s.Changes.Files), mostFiles)] {
		files = append(files, code(f.Path)+" "+cmp.Or(parenthesized(f.Uncounted), lineCounts(f.Added, f.Removed)))
	}
	if len(s.Changes.Files) > mostFiles {
		files = append(files, "and more ("+diffstat(s.Changes)+")")
	}
	return item("**"+name(s.Node, s.Label)+"**", inline(s.Outcome.Title()+". "+evidence), quote(text.Clip(s.Note, 1500)),
		joinKnown(strings.Join(files, ", "), s.Cost()))
}

func parenthesized(s string) string {
	if s == "" {
		return ""
	}
	return "(" + inline(s) + ")"
}

func name(id, label string) string { return inline(id + " " + text.Line(label, 300)) }

// quote makes a block quotation of someone's lines.
func quote(words string) string {
	var lines []string
	for line := range strings.Lines(strings.TrimSpace(words)) {
		lines = append(lines, strings.TrimSpace("> "+inline(line)))
	}
	return strings.Join(lines, "\n")
}

var (
	// active matches a word that a forge makes a link, a mention, an emoji or a reference that closes an issue.
	active = lazyregexp.New(`(?i)[^\s(]*(://|www\.|mailto:|@\w|#\d|\bgh-\d|:[a-z_+-]+:)([^\s]*[^\s.,;:)])?`)
	markup = lazyregexp.New("[\\\\`*\\[\\]<>|~$]|&#?\\w+;|\\b_+|_+\\b|#+$")
	// blockStart matches what would begin a heading, a list or a rule.
	blockStart = lazyregexp.New(`^([#=+:-]|\d+[.)]( |$))`)
)

// inline makes one line of Markdown that shows words as they are, but for their code spans.
func inline(words string) string {
	var spans []Span
	for _, span := range Spans(text.Line(words, 4000)) {
		at := 0
		for _, match := range active.FindAllStringIndex(span.Text, -1) {
			if !span.IsCode {
				spans = append(spans, Span{Text: span.Text[at:match[0]]}, Span{span.Text[match[0]:match[1]], true})
				at = match[1]
			}
		}
		spans = append(spans, Span{span.Text[at:], span.IsCode})
	}
	var b strings.Builder
	for _, span := range spans {
		switch {
		case !span.IsCode:
			b.WriteString(markup.ReplaceAllStringFunc(span.Text, escapeMarks))
		case strings.HasSuffix(b.String(), "`"): // the two runs of backticks would be read as one
			b.WriteString(" " + code(span.Text))
		default:
			b.WriteString(code(span.Text))
		}
	}
	return blockStart.ReplaceAllStringFunc(b.String(), escapeMarks)
}

func escapeMarks(s string) string {
	var b strings.Builder
	for _, r := range s {
		if strings.ContainsRune("\\`*[]<>|~$&_#=+-.:)", r) {
			b.WriteByte('\\')
		}
		b.WriteRune(r)
	}
	return b.String()
}
