package plan

import (
	"fmt"
	"slices"
	"strings"

	"planwatchd/internal/base/text"
	"planwatchd/internal/plan/format/markdown"
)

// Box is an unticked checkbox in a plan's own text that is no step or action.
type Box struct {
	Line int    `json:"line"`
	Text string `json:"text"`
	// Heading is the heading for more work that it stands under, if any. Such a box holds the plan open.
	Heading string `json:"heading,omitempty"`

	node int // the index of the node that it is under, or else of the root
}

// Boxes is some boxes, in file order.
type Boxes []Box

// OpenBoxes returns the boxes that are left when every step is done, and none before then.
// Those under a skipped step, or in an alternative that was not taken, are nobody's work.
func (p *Plan) OpenBoxes() (open Boxes) {
	if len(p.boxes) == 0 || !p.Root().Achieved() || p.Unwritten() > 0 {
		return nil
	}
	done := make([]bool, len(p.Nodes))
	for i, n := range p.Nodes {
		done[i] = n.Parent == nil || done[n.Parent.Index] && n.State != Skipped && n.Achieved()
	}
	for _, box := range p.boxes {
		if done[box.node] {
			open = append(open, box)
		}
	}
	return open
}

// HasMoreWork reports whether boxes under a heading for more work are all that keeps the plan from completing.
func (p *Plan) HasMoreWork() bool { return len(p.OpenBoxes().MoreWork()) > 0 }

// MoreWork returns those that stand under a heading for more work.
func (boxes Boxes) MoreWork() Boxes {
	return slices.DeleteFunc(slices.Clone(boxes), func(box Box) bool { return box.Heading == "" })
}

// String counts the boxes and names the first few, in one line.
func (boxes Boxes) String() string {
	const most = 5
	var names []string
	for _, box := range boxes[:min(most, len(boxes))] {
		names = append(names, fmt.Sprintf("line %d %s", box.Line, Excerpt(box.Text)))
	}
	if len(boxes) > most {
		names = append(names, fmt.Sprintf("and %d more", len(boxes)-most))
	}
	count := fmt.Sprintf("%d open boxes", len(boxes))
	if len(boxes) == 1 {
		count = "1 open box"
	}
	return count + " (" + strings.Join(names, ", ") + ")"
}

func (p *Plan) warnOfOpenBoxes() {
	if !p.Valid() || p.Status == StatusAbandoned || p.Status == StatusFailed {
		return
	}
	for _, box := range p.OpenBoxes() {
		message := "every step is done, but this box is open, so the plan is not archived unasked"
		if box.Heading != "" && p.Status != StatusCompleted {
			message = "every step is done, but this box under " + Excerpt(box.Heading) + " keeps the plan from completing"
		}
		p.Diagnostics.Warn(box.Line, OpenBox, message,
			"tick it or make it a step; `planwatchd archive --plan FILE` puts the plan away as it is")
	}
}

// HasOpenBox reports whether ReadNotes takes a line of the plan's own text for an open box.
func HasOpenBox(l *markdown.Line) bool {
	_, ok := readOpenBox(l)
	return ok
}

// readOpenBox reads a line that has an unticked box at its start, at the end of an item, or in a table's cell.
func readOpenBox(l *markdown.Line) (label string, ok bool) {
	body := markdown.TrimRight(l.Body)
	isItem := l.Bullet || l.Heading > 0
	label, ok = cutOpenBox(body, isItem)
	switch {
	case ok:
	case isItem:
		label, ok = strings.CutSuffix(body, " [ ]")
	case strings.HasPrefix(markdown.TrimLeft(l.Text), "|"):
		label, ok = readBoxInRow(body)
	}
	label = markdown.Trim(label)
	if !ok || label == "" || isLegend(label) || isStruckOut(label) {
		return "", false
	}
	return text.Clip(markdown.Plain(label), 200), true
}

// cutOpenBox cuts an unticked box from the start of s. Only in an item can a word such as [TODO] be one.
func cutOpenBox(s string, isItem bool) (rest string, ok bool) {
	bare := strings.TrimLeft(s, `*_\`)
	if rest, ok := markdown.CutAny(bare, "☐", "⬜", "🔲", "□"); ok {
		return strings.TrimLeft(rest, "*_\ufe0f"), true
	}
	opener, inner, rest, ok := CutBrackets(bare)
	if !ok || opener != "[" {
		return "", false
	}
	isLink := strings.HasPrefix(rest, "(") || strings.HasPrefix(rest, "[")
	isCode := inner == "" && markdown.StartsWord(rest) // as in []string
	if isLink || isCode || markdown.StartsWord(inner) && !isItem {
		return "", false
	}
	state, _ := Marker(strings.TrimSuffix(inner, `\`))
	if after, closes := strings.CutPrefix(rest, s[:len(s)-len(bare)]); closes {
		rest = after
	} else {
		rest = strings.TrimRight(rest, "*_")
	}
	return rest, state.Open() || state == Blocked || inner == "?"
}

// readBoxInRow returns the words of a table's row, if a cell begins with an unticked box.
func readBoxInRow(row string) (label string, found bool) {
	var cells []string
	for cell := range strings.SplitSeq(row, "|") {
		cell = markdown.Trim(cell)
		if rest, isBox := cutOpenBox(cell, false); isBox && cell != "[]" {
			found = true
			cell = markdown.Trim(rest)
		}
		if cell != "" {
			cells = append(cells, cell)
		}
	}
	return strings.Join(cells, ", "), found
}

// isLegend reports whether the words after a box only say what the marker means, as "— not started" does.
func isLegend(label string) bool {
	meaning, explained := markdown.CutAny(label, "—", "–", "- ", "=", ":")
	if end := strings.IndexAny(meaning, ",.;([|·"); end >= 0 {
		meaning = meaning[:end]
	}
	_, isState := StateWord(markdown.Trim(meaning))
	return isState || explained && len(wordsOf(meaning)) <= 2
}

func isStruckOut(label string) bool { return strings.HasPrefix(label, "~~") }
