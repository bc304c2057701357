package plan

import "planwatchd/internal/plan/format/markdown"

// Extent is the line of a node together with the lines that belong under it.
type Extent struct {
	Node        *Node
	First, Last int // line numbers
}

// ExtentOf returns the extent of the node that is written on this line.
func ExtentOf(n *Node, line *markdown.Line, under []markdown.Line) Extent {
	e := Extent{Node: n, First: line.Number, Last: line.Number}
	if len(under) > 0 {
		e.Last = under[len(under)-1].Number
	}
	return e
}

// ReadNotes looks through the lines that are neither nodes nor details, for open boxes
// and for near misses of a detail line. lines is the whole body, and extents are in file order.
func (p *Plan) ReadNotes(lines []markdown.Line, extents []Extent) {
	var sections sections
	var latest Extent
	latestAt := 0    // its index in lines
	adjoins := false // no blank line or heading has come since it ended
	for i := range lines {
		l := &lines[i]
		if len(extents) > 0 && l.Number == extents[0].First {
			latest = extents[0]
			latestAt = i
			extents = extents[1:]
			adjoins = true
			sections.passNode(l)
			continue
		}
		within := l.Number <= latest.Last
		adjoins = within || adjoins && !l.AfterBlank && l.Heading == 0
		if !l.IsProse() {
			continue
		}
		if adjoins && latest.Node.Kind == Action {
			p.Diagnostics.checkNearMiss(latest.Node, lines[latestAt+1:i+1], lines[i+1:])
		}
		if !within {
			sections.pass(l)
		}
		label, isOpen := readOpenBox(l)
		switch {
		case !isOpen || sections.inAside():
		case within:
			p.boxes = append(p.boxes, Box{Line: l.Number, Text: label, node: latest.Node.Index})
		default:
			p.boxes = append(p.boxes, Box{Line: l.Number, Text: label, Heading: sections.moreWork()})
		}
	}
	p.warnOfOpenBoxes()
}
