package crashproof

import "planwatchd/internal/text"

// NodeSpans returns where each step is with the lines under it, in file order.
func (d *Doc) NodeSpans() (spans []text.Span) {
	for _, e := range d.entries {
		span := e.line.Span()
		if len(e.under) > 0 {
			span.End = e.under[len(e.under)-1].End()
		}
		spans = append(spans, span)
	}
	return spans
}
