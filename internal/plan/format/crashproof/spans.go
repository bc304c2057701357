package crashproof

import "planwatchd/internal/base/text"

// NodeSpans returns where each step is with the lines under it, in file order.
func (d *Doc) NodeSpans() (spans []text.Span) {
	for _, e := range d.entries {
		spans = append(spans, text.Span{Start: e.line.Start, End: e.end()})
	}
	return spans
}

// end returns where the last line of the step ends.
func (e *entry) end() int {
	if len(e.under) > 0 {
		return e.under[len(e.under)-1].End()
	}
	return e.line.End()
}
