package checklist

import (
	"planwatchd/internal/base/text"
	"planwatchd/internal/plan/format/markdown"
)

// item is a heading, a list item or a todo. One with a marker is a step, unless another is under it.
type item struct {
	line   *markdown.Line
	parent *item
	marker *marker // nil if it has none
	// status is the word on a phase's Status line. It is also the marker, unless the heading has one.
	status     *marker
	statusLine text.Span
	id         string // as the file has it
	words      string
	// lines are those under it that belong to no other item with a marker.
	lines []markdown.Line
	body  string // of a todo

	isParent bool // a marker is under it
	// isTask says that the steps under it are one task, although it does not call itself one.
	isTask  bool
	isTitle bool // it is the file's first heading, and of the first rank
	end     int  // the first line that is no longer under it, or 0 if all are
	skipped bool // its label says that it is skipped
	// committed says that its tool has ticked it and noted its commit, but has left every box under it open.
	committed bool

	// An item passes these on to those under it.
	optional bool
	aside    aside
	criteria criteria
	listed   bool   // it is where the dialect keeps its steps
	group    string // the number of the task that it is in
}

// aside is the reason why the checkboxes of a section are not steps.
type aside uint8

const (
	noAside aside = iota
	example       // its heading or caption calls it an example
	legend        // its boxes explain the markers
	remarks       // the dialect keeps no steps there
)

// criteria says whether the boxes of a section tell when work is done, rather than what to do.
type criteria uint8

const (
	noCriteria    criteria = iota
	closingChecks          // only if no other work follows
	sureCriteria
)

// outline is the items found in a file.
type outline struct {
	marked []*item // in file order
	phases []*item // the headings that should have a marker, or one under them
	// uncounted are open boxes that were not counted, though they may be work.
	uncounted []*item
	// unmarked are items without a marker that may be steps.
	unmarked []*item
	headings []*item
}

// spans returns where an item with a marker is. Only a step has the lines under it: a parent's are the plan's prose.
func (it *item) spans() []text.Span {
	spans := []text.Span{it.line.Span()}
	if it.status != nil {
		spans = append(spans, it.statusLine)
	}
	for i := 0; i < len(it.lines) && !it.isParent; i++ {
		spans = append(spans, text.Span{Start: it.lines[i].Start, End: it.lines[i].End()})
	}
	return spans
}
