package andor

import "planwatchd/internal/base/text"

// NodeSpans returns where each node is with the lines under it, in file order.
func (d *Doc) NodeSpans() (spans []text.Span) {
	for _, e := range d.entries {
		span := e.line.Span()
		if len(e.under) > 0 && e.node != nil { // a single-child OR has no node to keep its lines
			span.End = e.under[len(e.under)-1].End()
		}
		spans = append(spans, span)
	}
	return spans
}
