package andor

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format/markdown"
)

// nodeLine is what one line of the tree says.
type nodeLine struct {
	kind       plan.Kind
	inCapitals bool       // of the kind
	label      string     // as written
	score      string     // in canonical spelling; "" without one
	state      plan.State // "" without one
	note       string     // what follows the status, with the space before it
	problem    *problem
}

// problem is an error in a node line. It becomes a diagnostic.
type problem struct {
	code          plan.Code
	message, hint string
}

const statusHint = "end the line with [PENDING], [IN_PROGRESS], [SUCCESS], [FAILED] or [PRUNED]"

// String returns the canonical spelling, without the bullet.
func (n nodeLine) String() string {
	score := ""
	if n.score != "" {
		score = " (score: " + n.score + ")"
	}
	state := string(cmp.Or(n.state, plan.Pending))
	return strings.TrimSuffix(string(n.kind)+": "+n.label, " ") + score + " [" + state + "]" + n.note
}

// head is a node line up to its label.
type head struct {
	nodeLine
	unticked bool   // an empty checkbox, which any status tag overrides
	length   int    // in the line's body
	rest     string // the label and all after it, less the marks that close the head's emphasis
}

// readHead reads the type of a node and whatever status or score stands around it.
func readHead(body string) (h head, ok bool) {
	// The fast path: nearly every node begins in the canonical way.
	for _, kind := range [...]plan.Kind{plan.Action, plan.And, plan.Or} {
		if rest, found := strings.CutPrefix(body, string(kind)); found && strings.HasPrefix(rest, ": ") {
			h.kind = kind
			h.inCapitals = true
			h.length = len(kind) + len(": ")
			h.rest = markdown.TrimLeft(rest[1:])
			return h, true
		}
	}
	var emphasis markdown.Emphasis
	rest := body
	const mostParts = 16
	for range mostParts {
		before := rest
		rest = markdown.TrimLeft(rest)
		spaced := len(rest) < len(before)
		labelIsCode := h.kind != "" && spaced && strings.HasPrefix(rest, "`")
		if after, found := emphasis.Cut(rest); found && !labelIsCode {
			rest = after
			continue
		}
		if after, found := h.cutKind(rest); found {
			rest = after
			continue
		}
		if after, found := h.cutStatus(rest); found {
			rest = after
			continue
		}
		if h.kind == "" {
			r, size := utf8.DecodeRuneInString(rest)
			if !markdown.IsEmoji(r) {
				return h, false
			}
			rest = rest[size:]
			continue
		}
		if s, found := cutScore(rest, true); found && s.problem == nil && s.remark == "" {
			h.score = s.text
			rest = s.rest
			continue
		}
		if number := strings.TrimLeft(rest, "0123456789."); strings.HasPrefix(number, ":") { // "ACTION 2:"
			rest = number
		}
		after, separated := markdown.CutAny(rest, ":", "：", "— ", "– ", "- ", "→ ")
		if !separated && (!h.inCapitals || !spaced) {
			return h, false
		}
		h.length = len(body) - len(after)
		h.rest = emphasis.Close(markdown.TrimLeft(emphasis.CutClosers(after)))
		return h, true
	}
	return h, false
}

// cutKind cuts AND, OR or ACTION from the start of s, unless the head has its kind already.
func (h *head) cutKind(s string) (string, bool) {
	if h.kind != "" {
		return s, false
	}
	_, word, rest, bracketed := plan.CutBrackets(s)
	if !bracketed {
		rest = strings.TrimLeftFunc(s, markdown.IsWord)
		word = s[:len(s)-len(rest)]
	}
	for _, kind := range []plan.Kind{plan.And, plan.Or, plan.Action} {
		if strings.EqualFold(word, string(kind)) {
			h.kind = kind
			h.inCapitals = bracketed || word == string(kind)
			return rest, true
		}
	}
	return s, false
}

// cutStatus cuts a checkbox, a status in brackets or a status emoji from the start of s.
func (h *head) cutStatus(s string) (string, bool) {
	state, rest, ok := plan.CutEmoji(s)
	if opener, inner, after, bracketed := plan.CutBrackets(s); bracketed {
		if opener == "[" && markdown.Trim(inner) == "" {
			h.unticked = true
			return after, true
		}
		state, ok = plan.Marker(inner)
		rest = after
		if !ok && opener == "[" && h.kind == "" && isTagLike(inner) {
			h.problem = unknownStatus(inner)
			return after, true
		}
	}
	if ok {
		h.addStatus(state)
	}
	return rest, ok
}

// treeState reads "skipped" as the nearest state that a tree has.
func treeState(state plan.State) plan.State {
	if state == plan.Skipped {
		return plan.Pruned
	}
	return state
}

// addStatus records a status that the line states. A second one that differs is a problem.
func (n *nodeLine) addStatus(state plan.State) {
	state = treeState(state)
	if state == plan.Blocked {
		const message = "a node cannot be blocked; only a crash-proof step can"
		n.problem = &problem{plan.UnknownStatus, message, statusHint}
		return
	}
	if n.state != "" && n.state != state {
		n.problem = &problem{plan.UnclearLine, "the line says both " + string(n.state) + " and " + string(state),
			"keep one status; put a command that mentions another in backticks"}
	}
	n.state = state
}

func unknownStatus(word string) *problem {
	if _, known := plan.StateWord(word); known {
		message := "cannot tell whether " + word + " is the status or part of the label"
		return &problem{plan.UnclearLine, message, statusHint}
	}
	return &problem{plan.UnknownStatus, "unknown node status " + plan.Excerpt(word), statusHint}
}

// afterHead returns the text in which a tag or score is looked for.
// It begins with a space, since either may come first.
func (h *head) afterHead() string { return " " + h.rest }

// statusTag finds the tag that counts in s, the text after the head.
// After an empty checkbox, "(done)" is part of the label.
func (h *head) statusTag(s string) (tag, bool) {
	t, found := findTag(s, h.state != "")
	return t, found && (t.rank != loose || !h.unticked || t.state != plan.Success)
}

// trailingComment finds where the comment that ends s begins.
func trailingComment(s string) (at int, found bool) {
	at = strings.Index(markdown.Mask(s), "<!--")
	return at, at > 1 && strings.HasSuffix(markdown.TrimRight(s), "-->")
}

// read finishes the line. Only an alternative is expected to have a score.
func (h head) read(alternative bool) nodeLine {
	n := h.nodeLine
	n.label = h.afterHead()
	if t, found := h.statusTag(n.label); found {
		n.takeTag(t, n.label)
	} else if at, found := trailingComment(n.label); found {
		n.note = " " + n.label[at:]
		n.label = n.label[:at]
	}
	if n.state == "" && h.unticked {
		n.state = plan.Pending
	}
	n.labelFromNote()
	if n.score == "" {
		n.takeScore(alternative)
	}
	n.labelFromNote()
	n.label = markdown.TrimLeft(n.label)
	if n.label == "" && n.kind == plan.Action && n.problem == nil {
		n.problem = &problem{plan.UnclearLine, "the action has no label", "say what it does after `ACTION:`"}
	}
	return n
}

// labelFromNote takes the words after a tag or score for the label, if there were none before it.
func (n *nodeLine) labelFromNote() {
	n.label = markdown.TrimRight(n.label)
	if n.label == "" {
		n.label = markdown.TrimRight(strings.TrimPrefix(n.note, " —"))
		n.note = ""
	}
}

// takeTag splits s at its status tag into the label and the note.
func (n *nodeLine) takeTag(t tag, s string) {
	if t.state == "" {
		n.problem = unknownStatus(t.remark)
		return
	}
	n.addStatus(t.state)
	if t.conflict != "" {
		n.addStatus(t.conflict)
	}
	n.label = trimLabel(s[:t.start], t.state)
	n.note = s[t.end:]
	for {
		state, rest, found := plan.CutEmoji(markdown.TrimLeft(n.note))
		if !found {
			break
		}
		n.addStatus(state)
		n.note = rest
	}
	if t.remark != "" {
		n.note = " — " + t.remark + n.note
	}
}

// trimLabel drops what only led up to the tag: a dash, or an emoji that says the same.
func trimLabel(label string, state plan.State) string {
	for {
		label = markdown.TrimRight(label)
		bare := strings.TrimSuffix(label, "\ufe0f")
		r, size := utf8.DecodeLastRuneInString(bare)
		emojiState, _, _ := plan.CutEmoji(bare[len(bare)-size:])
		if size+1 >= len(bare) || emojiState != state && r != '—' && r != '→' {
			return label
		}
		label = bare[:len(bare)-size]
	}
}
