package andor

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"planwatchd/internal/format/markdown"
	"planwatchd/internal/plan"
)

// nodeLine is what one line of the tree says.
type nodeLine struct {
	kind    plan.Kind
	shouted bool       // the kind is in capitals
	label   string     // as written
	score   string     // in canonical spelling; "" without one
	state   plan.State // "" without one
	note    string     // what follows the status, with the space before it
	problem *problem
}

// problem is a reason not to trust a line.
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
	return strings.TrimSuffix(string(n.kind)+": "+n.label, " ") + score + " [" + string(cmp.Or(n.state, plan.Pending)) + "]" + n.note
}

// head is a node line up to its label.
type head struct {
	nodeLine
	unticked bool // an empty checkbox, which any status tag outranks
	rest     string
}

// readHead reads the type of a node and whatever status or score stands around it.
func readHead(body string) (h head, ok bool) {
	for _, kind := range [...]plan.Kind{plan.Action, plan.And, plan.Or} {
		if rest, found := strings.CutPrefix(body, string(kind)); found && strings.HasPrefix(rest, ": ") { // nearly every node
			return head{nodeLine: nodeLine{kind: kind, shouted: true}, rest: markdown.TrimLeft(rest[1:])}, true
		}
	}
	var emphasis markdown.Emphasis
	rest := body
	for range 16 {
		before := rest
		rest = markdown.TrimLeft(rest)
		spaced := len(rest) < len(before)
		if after, found := emphasis.Cut(rest); found && (h.kind == "" || !spaced || !strings.HasPrefix(rest, "`")) {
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
			h.score, rest = s.text, s.rest
			continue
		}
		if number := strings.TrimLeft(rest, "0123456789."); strings.HasPrefix(number, ":") { // "ACTION 2:"
			rest = number
		}
		after, separated := markdown.CutAny(rest, ":", "：", "— ", "– ", "- ", "→ ")
		if !separated && (!h.shouted || !spaced) {
			return h, false
		}
		for closed := true; closed; {
			after, closed = emphasis.CutCloser(after)
		}
		h.rest = emphasis.Close(markdown.TrimLeft(after))
		return h, true
	}
	return h, false
}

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
			h.kind, h.shouted = kind, bracketed || word == string(kind)
			return rest, true
		}
	}
	return s, false
}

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
		h.agree(state)
	}
	return rest, ok
}

// agree records one of the places where a line states its status.
func (n *nodeLine) agree(state plan.State) {
	switch state {
	case plan.Skipped:
		state = plan.Pruned
	case plan.Blocked:
		n.problem = &problem{plan.UnknownStatus, "a node cannot be blocked; only a crash-proof step can", statusHint}
		return
	default:
	}
	if n.state != "" && n.state != state {
		n.problem = &problem{plan.UnclearLine, "the line says both " + string(n.state) + " and " + string(state),
			"keep one status; put a command that mentions another in backticks"}
	}
	n.state = state
}

func unknownStatus(word string) *problem {
	if _, known := plan.StateWord(word); known {
		return &problem{plan.UnclearLine, "cannot tell whether " + word + " is the status or part of the label", statusHint}
	}
	return &problem{plan.UnknownStatus, "unknown node status " + plan.Excerpt(word), statusHint}
}

// read finishes the line. Only an alternative is expected to have a score.
func (h head) read(alternative bool) nodeLine {
	n := h.nodeLine
	n.label = " " + h.rest // a tag or score may come first
	if t, found := findTag(n.label, n.state != ""); found && (t.rank != loose || !h.unticked || t.state != plan.Success) {
		n.takeTag(t, n.label)
	} else if at := strings.Index(markdown.Mask(n.label), "<!--"); at > 1 && strings.HasSuffix(markdown.TrimRight(n.label), "-->") {
		n.label, n.note = n.label[:at], " "+n.label[at:]
	}
	if n.state == "" && h.unticked {
		n.state = plan.Pending
	}
	if n.findLabel(); n.score == "" {
		n.takeScore(alternative)
	}
	n.findLabel()
	n.label = markdown.TrimLeft(n.label)
	if n.label == "" && n.kind == plan.Action && n.problem == nil {
		n.problem = &problem{plan.UnclearLine, "the action has no label", "say what it does after `ACTION:`"}
	}
	return n
}

// findLabel takes the words after a tag or score for the label, if there were none before it.
func (n *nodeLine) findLabel() {
	if n.label = markdown.TrimRight(n.label); n.label == "" {
		n.label, n.note = markdown.TrimRight(strings.TrimPrefix(n.note, " —")), ""
	}
}

// takeTag splits s at its status tag into the label and the note.
func (n *nodeLine) takeTag(t tag, s string) {
	if t.state == "" {
		n.problem = unknownStatus(t.remark)
		return
	}
	n.agree(t.state)
	if t.rival != "" {
		n.agree(t.rival)
	}
	n.label, n.note = trimLabel(s[:t.start], t.state), s[t.end:]
	for {
		state, rest, pictured := plan.CutEmoji(markdown.TrimLeft(n.note))
		if !pictured {
			break
		}
		n.agree(state)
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
		pictured, _, _ := plan.CutEmoji(bare[len(bare)-size:])
		if size+1 >= len(bare) || pictured != state && r != '—' && r != '→' {
			return label
		}
		label = bare[:len(bare)-size]
	}
}
