package andor

import (
	"cmp"
	"math"
	"strconv"
	"strings"

	"planwatchd/internal/base/text"
	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format/markdown"
)

// The scores of an action that is replanned, and of the subtree that stands in for it.
const (
	replannedScore = "0.9"
	subtreeScore   = "0.5"
)

// Graft returns the text in which the action with this index is an OR of itself and the tree of sub.
// That tree is written from what its nodes mean, so the caller may have changed their work.
func (d *Doc) Graft(index int, sub *Doc) string {
	e := d.entryOf(index)
	out := text.NewSplicer(d.src)
	columns, rest := markdown.Margin(e.line.Text, math.MaxInt)
	margin := strings.TrimSuffix(e.line.Text, rest)
	step := "  "
	if strings.HasSuffix(margin, "\t") {
		step = "\t"
	}
	// The text of a numbered item, or of a drawn branch, begins further in.
	step += strings.Repeat(" ", max(len(e.line.Ordinal), e.line.Indent-columns))
	or := nodeLine{kind: plan.Or, label: e.label, score: e.score, state: e.state}
	out.InsertLineBefore(e.line.Start, cmp.Or(e.line.Prefix(), "- ")+or.String())
	action := e.nodeLine
	action.score = replannedScore
	out.Replace(text.Span{Start: e.line.Start, End: e.line.BodySpan().End}, margin+step+"- "+action.String())
	end := e.line.End()
	shift := step
	if e.line.Heading > 0 { // its lines needed no indentation
		shift += step
	}
	move := func(line string, start int) {
		if rest, isInMargin := strings.CutPrefix(line, margin); isInMargin && strings.TrimSpace(rest) != "" {
			out.Replace(text.Span{Start: start + len(margin), End: start + len(margin)}, shift)
		}
	}
	for i := range e.under {
		l := &e.under[i]
		move(l.Text, l.Start)
		if l.Block != nil {
			for line, start := range l.Block.RawLines {
				move(line, start)
			}
			move(l.Closer())
		}
		end = l.End()
	}
	for _, n := range sub.plan.Nodes[1:] { // its root only holds the subtree
		indent := margin + strings.Repeat(step, n.Depth)
		added := sub.entryOf(n.Index)
		line := nodeLine{kind: n.Kind, label: added.label}
		if n.Depth == 1 {
			line.score = subtreeScore
		} else if n.IsAlternative() {
			line.score = plan.FormatScore(n.Score)
		}
		out.InsertLine(end, indent+"- "+line.String())
		for _, detail := range detailLines(n, added.label) {
			out.InsertLine(end, strings.TrimRight(indent+step+detail, " "))
		}
	}
	return out.String()
}

// detailLines writes what an action declares.
func detailLines(n *plan.Node, label string) (lines []string) {
	if n.Body != "" {
		lines = strings.Split(n.Body, "\n")
	}
	add := func(key, value string) {
		if value != "" {
			lines = append(lines, "- "+key+": "+value)
		}
	}
	if n.Run != plan.LabelCommand(label) {
		lines = append(lines, commandLines("Run", n.Run)...)
	}
	lines = append(lines, commandLines("Verify", n.Verify)...)
	lines = append(lines, commandLines("Rollback", n.Rollback)...)
	for _, path := range n.Restore {
		add("Restore", codeSpan(path))
	}
	for _, path := range n.Files {
		add("Files", codeSpan(path))
	}
	if n.Timeout > 0 {
		add("Timeout", n.Timeout.String())
	}
	if n.Retries > 0 {
		add("Retries", strconv.Itoa(n.Retries))
	}
	if n.ForPerson {
		add("Agent", "none")
	}
	if n.NoRecheck {
		add("Recheck", "no")
	}
	return lines
}

func commandLines(key string, c plan.Command) []string {
	head := "- " + key + ":"
	switch {
	case c.Form == plan.Absent:
		return nil
	case c.Form == plan.Nothing:
		return []string{head + " none"}
	case c.Form != plan.Explicit:
		return []string{head + " " + c.Text}
	case c.Fence == "" && !strings.Contains(c.Text, "\n"):
		return []string{head + " " + codeSpan(c.Text)}
	}
	fence := "``" + backticksAround(c.Text)
	lines := []string{head, "  " + fence + c.Fence}
	for line := range strings.SplitSeq(c.Text, "\n") {
		lines = append(lines, "  "+line)
	}
	return append(lines, "  "+fence)
}

func codeSpan(s string) string {
	ticks := backticksAround(s)
	if len(ticks) > 1 {
		s = " " + s + " "
	}
	return ticks + s + ticks
}

// backticksAround returns more backticks than s has in a row.
func backticksAround(s string) string {
	ticks := "`"
	for strings.Contains(s, ticks) {
		ticks += "`"
	}
	return ticks
}
