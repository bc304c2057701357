package andor

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"planwatchd/internal/format/markdown"
	"planwatchd/internal/plan"
)

// tag is a stretch of a line that may be its status.
type tag struct {
	start, end int
	state      plan.State // "" for a bracketed word that is no status
	remark     string     // "why" in "[FAILED: why]", or the unknown word
	rank       rank
	rival      plan.State // another status that is just as likely meant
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

// findTag finds the status after the label in s. When the head of the line has
// given one already, only a canonical tag counts as a second opinion.
func findTag(s string, stated bool) (best tag, found bool) {
	masked := markdown.Mask(s)
	settled := false // best is followed by nothing, or by what reads as a note
	for i, previous := 0, ' '; i < len(s); {
		i = skipMiddle(i, len(s))
		r, size := utf8.DecodeRuneInString(masked[i:])
		possible := i > 0 && mayOpenTag(previous, r)
		if previous, i = r, i+size; !possible {
			continue
		}
		t, ok := readTag(s, i-size)
		if !ok {
			continue
		}
		i, previous = t.end, ']'
		rest := markdown.TrimLeft(s[t.end:])
		ends := rest == "" || opensNote(rest)
		switch {
		case !ends && (t.rank < synonym || t.end-t.start < len("[done]") || isMidSentence(s[:t.start])), stated && (t.rank < canonical || !ends):
		case t.rank > best.rank, t.rank == best.rank && !settled:
			best, settled = t, ends
		case t.rank == best.rank && rest == "" && t.state != best.state:
			best.rival = t.state
		}
	}
	if best.rank == 0 && !stated {
		best = lastWord(s, masked)
	}
	return best, best.rank > 0
}

// lastWord reads a status in capitals that ends the line without brackets. One
// that claims an outcome must be set off somehow, or it is refused as unclear.
func lastWord(s, masked string) tag {
	masked = markdown.TrimRight(masked)
	at := strings.LastIndexByte(masked, ' ') + 1
	word := strings.Trim(masked[at:], "*_{}")
	state, known := plan.StateWord(word)
	if !known || at < 2 || len(word) < len("DONE") || word != strings.ToUpper(word) || word == strings.ToLower(word) || isMidSentence(s[:at]) {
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
		return previous == ' ' || previous == '\t' || previous >= utf8.RuneSelf || strings.ContainsRune(")]`*", previous)
	default:
		return r >= utf8.RuneSelf
	}
}

func readTag(s string, at int) (tag, bool) {
	for _, state := range [...]plan.State{plan.Pending, plan.Success, plan.InProgress, plan.Failed, plan.Pruned} {
		if end := at + len(state) + 2; end <= len(s) && s[at-1] == ' ' && s[at] == '[' && s[end-1] == ']' && s[at+1:end-1] == string(state) {
			return tag{start: at, end: end, state: state, rank: canonical}, true // nearly every tag
		}
	}
	rest := strings.TrimLeft(s[at:min(len(s), at+4)], "*_`\\")
	wrap := strings.TrimSuffix(s[at:min(len(s), at+4)-len(rest)], `\`)
	rest = s[min(len(s), at+4)-len(rest):]
	opener, inner, after, ok := plan.CutBrackets(rest)
	if word, opened := strings.CutPrefix(rest, "["); !ok && opened && len(word) <= len(plan.InProgress) && s[at-1] == ' ' {
		cutOff := word != "" && strings.Trim(word, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_") == ""
		return tag{start: at, end: len(s), remark: rest, rank: unknownWord}, cutOff
	}
	if !ok {
		return readLooseTag(s, at)
	}
	if closed := strings.TrimLeft(after, wrap); len(after)-len(closed) >= len(wrap) {
		after = after[len(wrap):]
	} else {
		return tag{}, false
	}
	t := tag{start: at, end: len(s) - len(after), rank: synonym}
	word := strings.Trim(inner, "*`")
	if field, isField := markdown.ReadField(word); isField && field.Key == "status" {
		word = field.Value
	}
	word, t.remark = cutRemark(word)
	if t.state, ok = plan.Marker(word); !ok {
		word, t.remark = cutShouted(strings.Trim(inner, "*`"))
		t.state, ok = plan.StateWord(word)
	}
	glued := s[at-1] < utf8.RuneSelf && !strings.ContainsRune(" \t)]`*", rune(s[at-1]))
	switch {
	case !ok:
		t.rank, t.remark = unknownWord, inner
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
		if rest, ok = markdown.CutAny(s[at:], "— ", "– ", "→ ", "-> ", "=> ", "- ", "status:", "Status:"); !ok {
			return tag{}, false
		}
	}
	words := strings.TrimLeft(rest, " *")
	after := strings.TrimLeftFunc(words[:min(len(words), 32)], func(r rune) bool { return unicode.IsLetter(r) || r == '_' || r == ' ' })
	word := strings.TrimRight(words[:min(len(words), 32)-len(after)], " ")
	if said, known := plan.StateWord(word); known && (state == "" && isPlainStatus(word) || said == state) {
		state, rest = said, strings.TrimLeft(words[len(word):], "*")
	}
	return tag{start: at, end: len(s) - len(rest), state: state, rank: loose}, state != ""
}

// cutRemark splits "FAILED: needs a compiler" into the word and the remark.
func cutRemark(inner string) (word, remark string) {
	cut, width := len(inner), 0
	for _, sep := range []string{":", "：", "—", "–", " - ", ",", ";", " ("} {
		if i := strings.Index(inner, sep); i > 0 && i < cut {
			cut, width = i, len(strings.TrimSuffix(sep, "("))
		}
	}
	return markdown.Trim(inner[:cut]), markdown.Trim(inner[cut+width:])
}

// cutShouted splits "SUCCESS on the second try" after its word in capitals.
func cutShouted(inner string) (word, remark string) {
	remark = strings.TrimLeft(inner, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_")
	if markdown.StartsWord(remark) || remark == strings.ToUpper(remark) && strings.ContainsFunc(remark, unicode.IsUpper) {
		return "", "" // "SUCCESS PARTIAL" is a word of its own
	}
	return inner[:len(inner)-len(remark)], strings.TrimFunc(remark, func(r rune) bool { return markdown.IsDecoration(r) || r == '→' })
}

// isPlainStatus tells "(done)" from the end of a label such as "Handle 404 (error)".
func isPlainStatus(word string) bool {
	return len(word) > 1 && word == strings.ToUpper(word) && word != "OK" ||
		slices.Contains([]string{"done", "completed", "succeeded", "failed", "pending", "todo", "not-started", "in-progress", "pruned", "skipped"}, markdown.Fold(word))
}

// isMidSentence tells "a badge for [SUCCESS] runs" from "build [SUCCESS] took a minute".
func isMidSentence(before string) bool {
	before = strings.TrimRight(before[max(0, len(before)-16):], " ")
	return slices.Contains([]string{"a", "an", "the", "for", "to", "as", "of", "with", "when", "if", "is", "and", "or", "echo", "grep"}, before[strings.LastIndexByte(before, ' ')+1:])
}

// isTagLike tells "[MAYBE]" and "[?]" from "[ -f .env ]" and "[score: 0.7]".
func isTagLike(inner string) bool {
	if inner == "?" || inner != "" && strings.TrimFunc(inner, markdown.IsEmoji) == "" {
		return true
	}
	return inner == strings.TrimSpace(inner) && strings.ContainsFunc(inner, unicode.IsLetter) &&
		!strings.ContainsFunc(inner, func(r rune) bool { return !unicode.IsLetter(r) && !strings.ContainsRune(" _-", r) })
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
