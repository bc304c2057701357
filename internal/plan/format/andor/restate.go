package andor

import (
	"strings"

	"planwatchd/internal/base/text"
	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format/markdown"
)

// statusPlaces are the places in a node line's body that give its status.
type statusPlaces struct {
	body string
	// box is the checkbox before the label, if there is one.
	box text.Span
	// tag is the status after the label, if there is one, and remark the "why" of "[FAILED: why]".
	tag    text.Span
	remark string
	// others are any further statuses, before the label or beside the tag. They repeat box and tag, or replace
	// them.
	others []text.Span
	// labelEnd is where a tag can be added.
	labelEnd int
}

// restate returns the body of e's line with another state, and with no byte changed but those of its
// statuses. ok is false if every such line would read as a different node.
func (e *entry) restate(state plan.State) (body string, ok bool) {
	for _, body := range findStatuses(e.line.Body).restatements(state) {
		if e.wouldReadAs(body, state) {
			return body, true
		}
	}
	return "", false
}

// wouldReadAs reports whether e's line, with this body, would be the same node in this state.
func (e *entry) wouldReadAs(body string, state plan.State) bool {
	_, keepsPrefix := e.line.WithBody(body)
	h, isNode := readHead(body)
	if !keepsPrefix || !isNode {
		return false
	}
	n := h.read(e.parent != nil && e.parent.kind == plan.Or)
	return n.problem == nil && n.state == state && n.kind == e.kind && n.label == e.label && n.score == e.score
}

// findStatuses takes apart the body of a line that is known to be a node.
func findStatuses(body string) statusPlaces {
	h, _ := readHead(body)
	places := statusPlaces{body: body, labelEnd: len(markdown.TrimRight(body))}
	for _, m := range plan.FindMarkers(body, text.Span{End: h.length}) {
		if places.box.End == 0 && isCheckbox(body[m.Start:m.End]) {
			places.box = m.Span
		} else {
			places.others = append(places.others, m.Span)
		}
	}
	s := h.afterHead()
	inBody := func(span text.Span) text.Span { return markdown.BeforeClose(body, s, span) }
	if t, found := h.statusTag(s); found {
		places.tag = inBody(text.Span{Start: t.end - len(markdown.TrimLeft(s[t.start:t.end])), End: t.end})
		places.remark = t.remark
		for _, span := range repetitions(s, t) {
			places.others = append(places.others, inBody(span))
		}
	} else if at, found := trailingComment(s); found {
		comment := inBody(text.Span{Start: at, End: at + 1})
		places.labelEnd = len(markdown.TrimRight(body[:comment.Start]))
	}
	return places
}

// isCheckbox tells "[ ]" and "[x]" from "[todo]" and "⏳".
func isCheckbox(marker string) bool {
	opener, inner, _, _ := plan.CutBrackets(marker)
	return opener == "[" && len(markdown.Trim(inner)) <= 1
}

// repetitions finds the statuses in s that say the same as its tag t and are no part
// of the label: emoji just before it, statuses just after it, and a tag that ends the line.
func repetitions(s string, t tag) (spans []text.Span) {
	lead := text.Span{Start: len(trimLabel(s[:t.start], t.state)), End: t.start}
	for _, m := range plan.FindMarkers(s, lead) {
		spans = append(spans, m.Span)
	}
	end := t.end
	for {
		next, found := statusAt(s, len(s)-len(markdown.TrimLeft(s[end:])))
		if !found || !sameState(next.state, t.state) {
			break
		}
		spans = append(spans, withoutRemark(s, text.Span{Start: next.start, End: next.end}, next.remark))
		end = next.end
	}
	note := s[end:]
	last, found := findTag(note, false)
	if found && last.rank >= t.rank && sameState(last.state, t.state) && markdown.Trim(note[last.end:]) == "" {
		spans = append(spans, withoutRemark(s, text.Span{Start: end + last.start, End: end + last.end}, last.remark))
	}
	return spans
}

// statusAt reads the tag at s[at], unless it begins a sentence as in "— pending review". An emoji always counts.
func statusAt(s string, at int) (tag, bool) {
	if at == len(s) {
		return tag{}, false
	}
	t, found := readTag(s, at)
	if rest := markdown.TrimLeft(s[t.end:]); found && (rest == "" || opensNote(rest)) {
		return t, true
	}
	state, rest, found := plan.CutEmoji(s[at:])
	return tag{start: at, end: len(s) - len(rest), state: state}, found
}

func sameState(a, b plan.State) bool { return treeState(a) == treeState(b) }

// withoutRemark shortens the span of a tag in s to what comes before its remark.
func withoutRemark(s string, span text.Span, remark string) text.Span {
	if at := strings.LastIndex(s[span.Start:span.End], remark); at > 0 {
		span.End = span.Start + at
	}
	return span
}

// restatements returns ways to give the line another state, those nearest to its present style first.
// Several are needed because a style may not carry over: a bare DONE is refused where a bare TODO is
// not, and after a ticked box only a canonical tag is a status.
func (p statusPlaces) restatements(state plan.State) []string {
	canonical := "[" + string(state) + "]"
	hasTag := p.tag.End > 0
	hasBox := p.box.End > 0
	if !hasTag && !hasBox && len(p.others) == 0 {
		return []string{p.body[:p.labelEnd] + " " + canonical + p.body[p.labelEnd:], canonical + " " + p.body}
	}
	boxStates := []plan.State{state, plan.Pending} // any other status outranks an empty box
	if state == plan.Failed && (hasTag || len(p.others) > 0) {
		boxStates = boxStates[1:] // no symbol says FAILED
	}
	var bodies []string
	for _, boxState := range boxStates {
		for _, tag := range p.tagSpellings(state) {
			bodies = append(bodies, p.with(boxState, tag, state))
		}
	}
	// The last resort is to put the status first: a tag would take the ✅ that ends a label for its own.
	if hasTag && p.remark == "" {
		p.tag.Start = len(markdown.TrimRight(p.body[:p.tag.Start]))
		untagged := p.with(state, "", state)
		bodies = append(bodies, untagged, canonical+" "+untagged)
	}
	return bodies
}

// tagSpellings returns the tag with another state: in its own style, in capitals, and in canonical form.
func (p statusPlaces) tagSpellings(state plan.State) []string {
	if p.tag.End == 0 {
		return []string{""}
	}
	status := withoutRemark(p.body, p.tag, p.remark)
	written := p.body[status.Start:status.End]
	remark := p.body[status.End:p.tag.End]
	canonical := "[" + string(state) + "]"
	if p.remark != "" {
		canonical = "[" + string(state) + ": " + p.remark + "]"
	}
	return []string{
		plan.RestateMarker(written, state) + remark,
		plan.RestateMarker(strings.ToUpper(written), state) + remark,
		canonical,
	}
}

// with returns the body with the box in boxState, this tag, and the other statuses in state.
func (p statusPlaces) with(boxState plan.State, tag string, state plan.State) string {
	out := text.NewSplicer(p.body)
	out.Replace(p.box, plan.RestateMarker(p.body[p.box.Start:p.box.End], boxState))
	out.Replace(p.tag, tag)
	for _, span := range p.others {
		out.Replace(span, plan.RestateMarker(p.body[span.Start:span.End], state))
	}
	return out.String()
}
