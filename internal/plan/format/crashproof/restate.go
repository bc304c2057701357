package crashproof

import (
	"slices"
	"strings"

	"planwatchd/internal/base/text"
	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format/markdown"
)

// restate returns the body of e's line with another state, and with no byte changed but
// those of its markers. ok is false if every such line would read as a different step.
func (e *entry) restate(state plan.State) (body string, ok bool) {
	body = e.line.Body
	// Going from the last marker to the first keeps the positions of those still to come.
	for _, at := range slices.Backward(e.findMarkers()) {
		restated := body[:at.Start] + plan.RestateMarker(body[at.Start:at.End], state) + body[at.End:]
		if reads, same := e.reread(restated); same {
			body = restated
			ok = reads == state
		}
	}
	return body, ok
}

// reread returns the state of e's line with another body, and whether it is still the same step.
func (e *entry) reread(body string) (state plan.State, same bool) {
	line, keepsPrefix := e.line.WithBody(body)
	s, isStep := readStep(line)
	if s.word == "" {
		s.number = e.number
		s.takeOwnName()
	}
	return s.state, keepsPrefix && isStep && s.word == e.word && s.label() == e.label()
}

// findMarkers returns the markers that agree with e's state, and stand before its title
// or at either end of it. Some may turn out to be part of the label.
func (e *entry) findMarkers() []text.Span {
	body := e.line.Body
	var spans []text.Span
	headEnd := min(e.titleAt+1, len(body))
	for _, m := range plan.FindMarkers(body, text.Span{End: headEnd}) {
		headEnd = max(headEnd, m.End)
		if m.State.InList() == e.state {
			spans = append(spans, m.Span)
		}
	}
	for _, span := range trailingMarkers(body[headEnd:], e.state) {
		spans = append(spans, text.Span{Start: headEnd + span.Start, End: headEnd + span.End})
	}
	return spans
}

// trailingMarkers returns the run of markers for this state that ends the title, before any comment.
// A marker includes a word after it that says the same, as in "⏳ pending".
func trailingMarkers(title string, state plan.State) (spans []text.Span) {
	const longestRun = 512 // bounds the work on an enormous line
	if at := strings.Index(markdown.Mask(title), "<!--"); at >= 0 && strings.HasSuffix(markdown.Trim(title), "-->") {
		title = title[:at]
	}
	isPadding := func(r rune) bool { return markdown.IsSpace(r) || strings.ContainsRune("*_~`", r) }
	end := len(title)
	for _, m := range slices.Backward(plan.FindMarkers(title, text.Span{Start: max(0, end-longestRun), End: end})) {
		after := strings.TrimRightFunc(title[m.End:end], isPadding)
		said, _ := plan.StateWord(markdown.Trim(after))
		if m.State.InList() != state || after != "" && said.InList() != state {
			break
		}
		spans = slices.Insert(spans, 0, text.Span{Start: m.Start, End: m.End + len(after)})
		end = m.Start
	}
	return spans
}
