package plan

import (
	"slices"
	"strings"

	"planwatchd/internal/plan/format/markdown"
)

// ReadBody fills in n.Body from the lines under it, once its Reason has been read. src is the whole file.
// A note is part of the body, unless the Reason holds all of it.
func (n *Node) ReadBody(src string, under []markdown.Line) {
	var body []markdown.Line
	for i := 0; i < len(under); i++ {
		key, value, isDetail := ReadDetail(&under[i])
		switch {
		case !isDetail || (key.Executes() || key == DetailRetries) && isNested(under[:i+1]):
			body = append(body, under[i])
		case key == DetailNotes || key == DetailReason:
			if !strings.Contains(n.Reason.String(), value) || goesOn(under[i:]) {
				body = append(body, under[i])
			}
		case value == "" && i+1 < len(under) && under[i+1].IsFence():
			i++
		case value == "":
			i += len(itemsUnder(under[i:]))
		}
	}
	n.Body = markdown.Excerpt(src, body)
}

// goesOn reports whether the second of the lines continues the first.
func goesOn(lines []markdown.Line) bool {
	if len(lines) < 2 {
		return false
	}
	next := &lines[1]
	_, _, isField := markdown.CutField(next.Body)
	return next.IsFence() || next.Indent > lines[0].Indent || !next.Bullet && !next.AfterBlank && !isField
}

// noteKeys begin the lines of a body that record what happened, rather than what to do.
var noteKeys = []string{"note", "notes", "reason", "decision", "decided", "why", "result", "outcome"}

// Notes returns on one line what the plan records about the node: its reason, then the notes in its body.
func (n *Node) Notes() string {
	var notes []string
	lines := markdown.Scan(n.Body, 0, 1)
	for i := 0; i < len(lines); i++ {
		field, _ := markdown.ReadField(lines[i].Body)
		if !slices.Contains(noteKeys, field.Key) {
			continue
		}
		note := []string{field.Value}
		first := lines[i]
		for ; i+1 < len(lines) && goesOn([]markdown.Line{first, lines[i+1]}); i++ {
			note = append(note, n.Body[lines[i+1].Start:lines[i+1].End()])
		}
		notes = append(notes, strings.Join(strings.Fields(strings.Join(note, " ")), " "))
	}
	for _, said := range []string{n.Note, n.Reason.String()} {
		if said != "" && !strings.Contains(strings.Join(notes, "; "), said) {
			notes = slices.Insert(notes, 0, said)
		}
	}
	for i := range len(notes) - 1 {
		notes[i] = strings.TrimSuffix(notes[i], ".")
	}
	return strings.Join(notes, "; ")
}
