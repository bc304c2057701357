package andor

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format/markdown"
)

// tag is a stretch of a line that may be its status.
type tag struct {
	start, end int
	state      plan.State // "" for a bracketed word that is no status
	remark     string     // "why" in "[FAILED: why]", or the unknown word
	rank       rank
	conflict   plan.State // another status that is just as likely meant
}

// rank orders the ways of writing a status. The highest on a line wins, and
// the others are text.
type rank int

const (
	unknownWord rank = iota + 1 // [MAYBE]
	loose                       // ✅, (done), — done
	inCode                      // `[SUCCESS]`
	synonym                     // [done]
	canonical                   // [SUCCESS]
)

const capitals = "ABCDEFGHIJKLMNOPQRSTUVWXYZ_"

// findTag finds the status after the label in s. If the head of the line has
// stated one already, only a canonical tag that ends the label counts.
func findTag(s string, stated bool) (best tag, found bool) {
	masked := markdown.Mask(s)
	bestEndsLabel := false
	for i, previous := 0, ' '; i < len(s); {
		start := skipMiddle(i, len(s))
		r, size := utf8.DecodeRuneInString(masked[start:])
		possible := start > 0 && mayOpenTag(previous, r)
		previous = r
		i = start + size
		if !possible {
			continue
		}
		t, ok := readTag(s, start)
		if !ok {
			continue
		}
		i = t.end
		previous = ']'
		rest := markdown.TrimLeft(s[t.end:])
		endsLabel := rest == "" || opensNote(rest)
		switch {
		case !endsLabel && !t.countsBeforeWords(s):
		case stated && (t.rank < canonical || !endsLabel):
		case t.rank > best.rank, t.rank == best.rank && !bestEndsLabel:
			best = t
			bestEndsLabel = endsLabel
		case t.rank == best.rank && rest == "" && t.state != best.state:
			best.conflict = t.state
		}
	}
	if best.rank == 0 && !stated {
		best = lastWord(s, masked)
	}
	return best, best.rank > 0
}

// countsBeforeWords reports whether t, a tag in s, is plainly a status even though more words follow it.
func (t tag) countsBeforeWords(s string) bool {
	return t.rank >= synonym && t.end-t.start >= len("[done]") && !isMidSentence(s[:t.start])
}

// lastWord reads a status in capitals that ends the line without brackets. One
// that claims an outcome must be set off somehow, or it is refused as unclear.
func lastWord(s, masked string) tag {
	masked = markdown.TrimRight(masked)
	at := strings.LastIndexByte(masked, ' ') + 1
	word := strings.Trim(masked[at:], "*_{}")
	state, known := plan.StateWord(word)
	if !known || at < 2 || len(word) < len("DONE") || !plan.InCapitals(word) || isMidSentence(s[:at]) {
		return tag{}
	}
	before := strings.TrimRight(s[:at], " |:")
	if len(before) == at-1 && word == masked[at:] && !state.Open() {
		return tag{start: at, end: len(s), remark: word, rank: unknownWord}
	}
	return tag{start: len(before), end: len(s), state: state, rank: loose}
}

// skipMiddle bounds the work on an enormous line, whose status and score are near one of its ends.
func skipMiddle(at, length int) int {
	const near = 32 << 10
	if at > near {
		return max(at, length-near)
	}
	return at
}

// mayOpenTag is a cheap first test: a tag does not begin inside an ASCII word or path.
func mayOpenTag(previous, r rune) bool {
	switch r {
	case '[':
		return true
	case '(', '*', '_', '`', '\\', '-', '=', 's', 'S':
		return mayPrecedeTag(previous)
	default:
		return r >= utf8.RuneSelf
	}
}

func mayPrecedeTag(r rune) bool {
	return r == ' ' || r >= utf8.RuneSelf || strings.ContainsRune("\t)]`*", r)
}

// readCanonicalTag is the fast path of readTag: nearly every tag is spelled like " [PENDING]".
func readCanonicalTag(s string, at int) (tag, bool) {
	if s[at-1] != ' ' || s[at] != '[' {
		return tag{}, false
	}
	for _, state := range [...]plan.State{plan.Pending, plan.Success, plan.InProgress, plan.Failed, plan.Pruned} {
		if end := at + len(state) + 2; end <= len(s) && s[end-1] == ']' && s[at+1:end-1] == string(state) {
			return tag{start: at, end: end, state: state, rank: canonical}, true
		}
	}
	return tag{}, false
}

// readTag reads the tag that begins at s[at], which is not the first byte.
func readTag(s string, at int) (tag, bool) {
	if t, ok := readCanonicalTag(s, at); ok {
		return t, true
	}
	marks := s[at:min(len(s), at+4)]
	marks = marks[:len(marks)-len(strings.TrimLeft(marks, "*_`\\"))]
	wrap := strings.TrimSuffix(marks, `\`) // the emphasis or backticks around the tag
	rest := s[at+len(marks):]
	opener, inner, after, ok := plan.CutBrackets(rest)
	word, opened := strings.CutPrefix(rest, "[")
	if !ok && opened && len(word) <= len(plan.InProgress) && s[at-1] == ' ' {
		cutOff := word != "" && strings.Trim(word, capitals) == "" // "[PEND"
		return tag{start: at, end: len(s), remark: rest, rank: unknownWord}, cutOff
	}
	if !ok {
		return readLooseTag(s, at)
	}
	if closers := len(after) - len(strings.TrimLeft(after, wrap)); closers < len(wrap) {
		return tag{}, false
	}
	after = after[len(wrap):]
	t := tag{start: at, end: len(s) - len(after), rank: synonym}
	word = strings.Trim(inner, "*`")
	if field, isField := markdown.ReadField(word); isField && field.Key == "status" {
		word = field.Value
	}
	word, t.remark = cutRemark(word)
	t.state, ok = plan.Marker(word)
	if !ok {
		word, t.remark = cutCapitals(strings.Trim(inner, "*`"))
		t.state, ok = plan.StateWord(word)
	}
	glued := !mayPrecedeTag(rune(s[at-1])) // as in "items[x]"
	switch {
	case !ok:
		t.rank = unknownWord
		t.remark = inner
		return t, opener == "[" && isTagLike(inner) && !glued && !strings.HasPrefix(after, "(")
	case opener == "(":
		t.rank = loose
		return t, isPlainStatus(word) && !glued
	case strings.Contains(wrap, "`"):
		t.rank = inCode
	case word == string(t.state):
		t.rank = canonical
	}
	return t, !glued || t.rank == canonical && !strings.HasSuffix(s[:at], `\`)
}

// readLooseTag reads an emoji, or a status word after a dash, an arrow or "status:".
func readLooseTag(s string, at int) (tag, bool) {
	state, rest, ok := plan.CutEmoji(s[at:])
	if !ok {
		rest, ok = markdown.CutAny(s[at:], "— ", "– ", "→ ", "-> ", "=> ", "- ", "status:", "Status:")
		if !ok {
			return tag{}, false
		}
	}
	words := strings.TrimLeft(rest, " *")
	start := words[:min(len(words), 32)]
	after := strings.TrimLeftFunc(start, func(r rune) bool { return unicode.IsLetter(r) || r == '_' || r == ' ' })
	word := strings.TrimRight(start[:len(start)-len(after)], " ")
	if said, known := plan.StateWord(word); known && (state == "" && isPlainStatus(word) || said == state) {
		state = said
		rest = strings.TrimLeft(words[len(word):], "*")
	}
	return tag{start: at, end: len(s) - len(rest), state: state, rank: loose}, state != ""
}

// cutRemark splits "FAILED: needs a compiler" into the word and the remark.
func cutRemark(inner string) (word, remark string) {
	cut := len(inner)
	width := 0
	for _, sep := range []string{":", "：", "—", "–", " - ", ",", ";", " ("} {
		if i := strings.Index(inner, sep); i > 0 && i < cut {
			cut = i
			width = len(strings.TrimSuffix(sep, "("))
		}
	}
	return markdown.Trim(inner[:cut]), markdown.Trim(inner[cut+width:])
}

// cutCapitals splits "SUCCESS on the second try" after its word in capitals.
func cutCapitals(inner string) (word, remark string) {
	remark = strings.TrimLeft(inner, capitals)
	moreCapitals := remark == strings.ToUpper(remark) && strings.ContainsFunc(remark, unicode.IsUpper)
	if markdown.StartsWord(remark) || moreCapitals {
		return "", "" // "SUCCESS PARTIAL" is a word of its own
	}
	word = inner[:len(inner)-len(remark)]
	return word, strings.TrimFunc(remark, func(r rune) bool { return markdown.IsDecoration(r) || r == '→' })
}

// isPlainStatus tells "(done)" from the end of a label such as "Handle 404 (error)".
func isPlainStatus(word string) bool {
	switch markdown.Fold(word) {
	case "done", "completed", "succeeded", "failed", "pruned", "skipped":
		return true
	case "pending", "todo", "not-started", "in-progress":
		return true
	}
	return len(word) > 1 && word == strings.ToUpper(word) && word != "OK"
}

// isMidSentence tells "a badge for [SUCCESS] runs" from "build [SUCCESS] took a minute".
func isMidSentence(before string) bool {
	before = strings.TrimRight(before[max(0, len(before)-16):], " ")
	switch before[strings.LastIndexByte(before, ' ')+1:] {
	case "a", "an", "the", "for", "to", "as", "of", "with", "when", "if", "is", "and", "or", "echo", "grep":
		return true
	}
	return false
}

// isTagLike tells "[MAYBE]" and "[?]" from "[ -f .env ]" and "[score: 0.7]".
func isTagLike(inner string) bool {
	if inner == "?" || inner != "" && strings.TrimFunc(inner, markdown.IsEmoji) == "" {
		return true
	}
	isSymbol := func(r rune) bool { return !unicode.IsLetter(r) && !strings.ContainsRune(" _-", r) }
	onlyWords := strings.ContainsFunc(inner, unicode.IsLetter) && !strings.ContainsFunc(inner, isSymbol)
	return onlyWords && inner == strings.TrimSpace(inner)
}

// opensNote reports whether s, which follows a tag, reads as a remark on the
// node rather than as more of a command.
func opensNote(s string) bool {
	if _, ok := markdown.CutAny(s, "- ", "-> ", "-- ", "<!--", "<-", "//", "# ", "=> ", "score", "Score"); ok {
		return true
	}
	r, _ := utf8.DecodeRuneInString(s)
	return strings.ContainsRune("—–←→(（[【:：,，。*_", r) || markdown.IsEmoji(r) || s == "."
}
