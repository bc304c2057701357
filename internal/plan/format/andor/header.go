package andor

import (
	"strings"

	"planwatchd/internal/base/text"
	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format/markdown"
)

// statusLine is one place where the file states the plan's status.
type statusLine struct {
	whole text.Span // what canonical spelling replaces: from the line's start to the status word
	value text.Span
	key   string // what canonical spelling puts before the value
}

// cutTitle reads the title from "# AND/OR Plan: title".
func cutTitle(l *markdown.Line) (string, bool) {
	const name = "AND/OR Plan"
	body := strings.TrimLeftFunc(l.Body, markdown.IsDecoration)
	if body == "" || body[0]|0x20 != 'a' {
		return "", false
	}
	body = strings.Join(strings.FieldsFunc(body, markdown.IsSpace), " ")
	if !l.IsProse() || len(body) < len(name) {
		return "", false
	}
	isName := strings.EqualFold(strings.Replace(body[:len(name)], "-", "/", 1), name)
	if !isName || markdown.StartsWord(body[len(name):]) {
		return "", false
	}
	return strings.Trim(strings.TrimLeft(body[len(name):], " *_:：—–-"), " *#"), true
}

func isTitle(l *markdown.Line) bool {
	_, ok := cutTitle(l)
	return ok
}

// readHeader finds the title, the time of generation and the status.
func (d *Doc) readHeader(front *markdown.Frontmatter, loc location) {
	p := d.plan
	if front != nil {
		d.readFields(front.Lines(), true)
	}
	heading := ""
	var aside markdown.Section
	for i := range loc.before {
		l := &loc.before[i]
		if title, ok := cutTitle(l); ok && p.Title == "" {
			p.Title = markdown.Plain(title)
			d.headerEnd = l.End()
		} else if l.Heading == 1 && heading == "" {
			heading = markdown.Plain(markdown.Trim(l.Body))
			d.headerEnd = l.End()
		}
		if l.Heading > 0 {
			aside.PassHeading(l, opensNonPlanSection(l))
		}
		if !aside.Open() {
			d.readFields(loc.before[i:i+1], false)
		}
	}
	for _, footer := range [][]markdown.Line{loc.tree, loc.after} {
		for i := 0; i < len(footer) && p.Status == ""; i++ {
			if footer[i].Indent <= 0 && !footer[i].Bullet {
				d.readFields(footer[i:i+1], false)
			}
		}
	}
	if p.Title == "" {
		p.Title = heading
	}
}

// readFields reads "Generated:" and "Status:", which may share a line.
func (d *Doc) readFields(lines []markdown.Line, inFrontmatter bool) {
	for i := range lines {
		l := &lines[i]
		if l.Block != nil || inFrontmatter && l.Indent != 0 {
			continue
		}
		for start, rest := l.BodyStart(), l.Body; rest != ""; {
			cell, after, _ := strings.Cut(rest, " | ")
			field, _ := markdown.ReadField(cell)
			switch {
			case field.Key == "generated" && d.generated == "":
				d.generated = strings.TrimFunc(field.Value, markdown.IsDecoration)
				d.headerEnd = max(d.headerEnd, l.End())
			case field.Key == "status" || field.Key == "plan-status":
				at := statusLine{value: text.Span{Start: start + len(cell) - len(field.Value), End: start + len(cell)}}
				at.whole = at.value
				if !inFrontmatter && len(rest) == len(l.Body) && l.Heading == 0 {
					at.whole.Start = l.Start
					at.key = "Status: "
				}
				d.readStatus(l.Number, field.Value, at)
			}
			start += len(rest) - len(after)
			rest = after
		}
	}
}

// readStatus takes the plan's status from one status line. Several must agree.
func (d *Doc) readStatus(line int, value string, at statusLine) {
	p := d.plan
	status, note, ok := plan.CutStatus(value)
	switch {
	case !ok:
		p.Diagnostics.Error(line, plan.UnknownStatus, "unknown plan status "+plan.Excerpt(value),
			"use in_progress, completed, failed, draft or abandoned")
	case p.Status != "" && p.Status != status:
		message := "the plan's status is given twice, as " + string(p.Status) + " and as " + string(status)
		p.Diagnostics.Error(line, plan.UnclearLine, message, "keep one Status line")
	default:
		at.value.End -= len(note)
		at.whole.End = at.value.End
		d.statuses = append(d.statuses, at)
		if p.Status == "" {
			p.Status = status
			p.StatusLine = line
		}
	}
}
