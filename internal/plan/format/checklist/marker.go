package checklist

import (
	"cmp"
	"strings"
	"unicode"
	"unicode/utf8"

	"planwatchd/internal/base/lazyregexp"
	"planwatchd/internal/base/text"
	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format/markdown"
)

// marker is the checkbox or status word that holds a state. It is the only part of the file that we write.
type marker struct {
	text.Span // between a box's brackets, or a status word
	written   string
	line      int
	state     plan.State
	isWord    bool
	unknown   bool // it is read as open
	// missing is the start of the line to add at Span, for a todo that has no status.
	missing string
}

// cutBrackets reads the brackets that a line's body begins with, unless they are a link's.
func cutBrackets(l *markdown.Line) (m marker, label string, ok bool) {
	bare := strings.TrimLeft(l.Body, `*_\`)
	opener, inner, rest, ok := plan.CutBrackets(bare)
	isLink := strings.HasPrefix(rest, "(") && markdown.StartsWord(inner) && !strings.EqualFold(inner, "x")
	isCode := inner == "" && rest != "" && markdown.TrimLeft(rest) == rest // as in []string
	isCode = isCode || isSample(l)
	if !ok || !l.IsProse() || opener != "[" || isLink || isCode || isLinkTarget(rest) {
		return marker{}, "", false
	}
	_, size := utf8.DecodeRuneInString(bare)
	start := l.BodyStart() + len(l.Body) - len(bare) + size
	emphasis := strings.TrimSuffix(l.Body[:len(l.Body)-len(bare)], `\`)
	label, closed := strings.CutPrefix(rest, emphasis)
	if !closed {
		label = emphasis + markdown.TrimLeft(rest)
	}
	return marker{Span: text.Span{Start: start, End: start + len(inner)}, written: inner, line: l.Number}, label, true
}

// isSample reports whether a line is in a code span, whose backtick the scanner has taken for a drawn branch.
func isSample(l *markdown.Line) bool {
	_, rest, ok := markdown.CodeSpan(markdown.TrimLeft(l.Text))
	return ok && len(rest) < len(l.Body) && !markdown.StartsWord(rest)
}

func isLinkTarget(s string) bool {
	_, ok := markdown.CutAny(s, "(http", "(#", "(./", ": http")
	return ok
}

// cutBox reads the checkbox that a line begins with. A letter or digit other than x makes none, as in [P] or [1].
func (d *dialect) cutBox(l *markdown.Line) (m marker, label string, ok bool) {
	m, label, ok = cutBrackets(l)
	symbol := strings.TrimSuffix(markdown.Trim(m.written), "\ufe0f")
	if !ok || utf8.RuneCountInString(symbol) > 1 {
		return marker{}, "", false
	}
	state, known := d.meanings[symbol]
	if !known {
		state, known = plan.Marker(symbol)
	}
	if !known && (markdown.StartsWord(symbol) || !l.Bullet) {
		return marker{}, "", false
	}
	m.state = asStep(state)
	m.unknown = !known
	return m, label, true
}

func isBox(l *markdown.Line) bool {
	_, _, ok := new(dialect).cutBox(l)
	return ok
}

// cutWord reads the status word in brackets that an item or a heading begins with.
func cutWord(l *markdown.Line) (m marker, label string, ok bool) {
	m, label, ok = cutBrackets(l)
	state, known := stateOf(markdown.Trim(m.written))
	m.state = state
	m.isWord = true
	return m, label, ok && known && (l.Bullet || l.Heading > 0) && !strings.HasPrefix(label, "[")
}

// cutLastWord reads the status word in brackets that a heading ends with.
func cutLastWord(l *markdown.Line) (m marker, label string, ok bool) {
	body, closes := strings.CutSuffix(strings.TrimRightFunc(l.Body, markdown.IsDecoration), "]")
	open := strings.LastIndexByte(body, '[')
	word := body[open+1:]
	if key, value, isField := markdown.CutField(word); isField && statusKeys[markdown.Fold(key)] {
		word = value
	}
	state, known := stateOf(word)
	if !closes || open < 0 || !known {
		return marker{}, "", false
	}
	span := text.Span{Start: l.BodyStart() + len(body) - len(word), End: l.BodyStart() + len(body)}
	return marker{Span: span, written: word, line: l.Number, state: state, isWord: true}, body[:open], true
}

var statusKeys = map[string]bool{
	"status": true, "状态": true, "狀態": true, "状態": true, "ステータス": true, "상태": true,
	"estado": true, "statut": true, "stato": true, "статус": true, "الحالة": true,
}

// readStatusLine reads a line such as "**Status:** in_progress (since Monday)".
func readStatusLine(l *markdown.Line) (m marker, ok bool) {
	key, value, isField := markdown.CutField(strings.TrimPrefix(l.Body, "-"))
	if !isField || !l.IsProse() || l.Heading > 0 || !statusKeys[markdown.Fold(key)] {
		return marker{}, false
	}
	rest := strings.TrimLeftFunc(value, func(r rune) bool { return markdown.IsDecoration(r) || r == '[' })
	word := statusPhrase(rest)
	state, known := stateOf(word)
	if pictured, after, isEmoji := plan.CutEmoji(value); isEmoji && !known {
		rest = value
		word = value[:len(value)-len(after)]
		state = asStep(pictured)
		known = true
	}
	start := l.End() - len(rest)
	span := text.Span{Start: start, End: start + len(word)}
	return marker{Span: span, written: word, line: l.Number, state: state, isWord: true, unknown: !known}, word != ""
}

var leadingWords = lazyregexp.New(`^([\pL\pM]+(?:[_/-][\pL\pM]+)*)((?: [\pL\pM]+)?)(?: [\pL\pM]+)*`)

// statusPhrase returns the words that s begins with: the two or the one that name a state, or else all of them,
// so that a mark leaves no part of "Not yet wired" behind.
func statusPhrase(s string) string {
	match := leadingWords.FindStringSubmatch(s)
	if match == nil {
		return ""
	}
	for _, phrase := range []string{match[1] + match[2], match[1]} {
		if _, known := stateOf(phrase); known {
			return phrase
		}
	}
	return match[0]
}

// stateOf reads a status word. One that is not known is open.
func stateOf(word string) (state plan.State, known bool) {
	switch markdown.Fold(word) {
	case "dropped", "rejected", "obsolete", "superseded", "wontfix", "已取消":
		return plan.Skipped, true
	case "完了", "완료", "completado", "erledigt", "terminé":
		return plan.Success, true
	case "進行中", "en-progreso", "en-cours":
		return plan.InProgress, true
	case "待开始", "待处理", "未着手", "pendiente", "ausstehend":
		return plan.Pending, true
	}
	state, known = plan.StateWord(word)
	return asStep(state), known
}

// asStep returns the state of a step that is nearest to a state.
func asStep(state plan.State) plan.State {
	return cmp.Or(state, plan.Pending).InList()
}

// cutStar cuts the star that makes a step optional from what follows its box.
func cutStar(label string) (rest string, ok bool) {
	rest, ok = markdown.CutAny(label, `\*`, "*")
	if first, _ := utf8.DecodeRuneInString(rest); !ok || !markdown.IsSpace(first) && !unicode.IsDigit(first) {
		return label, false
	}
	return rest, true
}

// cutID splits a label into the step's own id, if it has one, and its words.
func (d *dialect) cutID(label string) (id, words string) {
	words = plainText(label)
	if d.id == nil {
		return "", words
	}
	match := d.id.FindStringSubmatch(words)
	if match == nil {
		return "", words
	}
	return strings.TrimSuffix(match[1], "."), words[len(match[0]):]
}

var (
	// skipRemark matches a remark that stands apart from the words of a step, so that "Count SKIPPED tests" is work.
	skipRemark = lazyregexp.New(`(?:^|[(\[（]|[—–-] |\x{23ED}\x{FE0F}? ?)` +
		`(?:SKIPPED|CANCELL?ED|DEFERRED|POSTPONED|SUPERSEDED|OBSOLETE|スキップ|跳过)(?:$|[)\]）:：（]| [(—–-]| (?i:by|to|until) )`)
	// quietRemark matches one in any case, which must open the label as a tag or close it.
	quietRemark = lazyregexp.New(`(?i)^[(\[]` + putAside + `[)\]:]|^` + putAside + `(?::| (?:by|to|until)\b[^:]*:)|` +
		`[(\[]` + putAside + `(?:` + remarkGoesOn + `.*)?[)\]]\.?$|[—–-] ` + putAside + `(?:\.?$|` + remarkGoesOn + `)`)
	// removal matches a step for which being obsolete is the reason to do it.
	removal = lazyregexp.New(`(?i)^(?:remove|delete|drop|deprecate|retire|archive)\b`)
	// leadingTags matches such tags as [P] and [US1].
	leadingTags = lazyregexp.New(`^(?:\[[A-Z]{1,3}[\d.-]*\] *)+`)
	outdated    = lazyregexp.New(`(?i)superseded|obsolete`)
)

const (
	putAside     = `(?:skipped|deferred|postponed|superseded|obsolete|out of scope|won['’]?t (?:do|fix))`
	remarkGoesOn = `(?:[:;]| [—–-] | (?:by|to|until|for now|because|since)\b)`
)

// saysSkipped reports whether a label says in words that its step is not to be done.
func saysSkipped(label, words string, anyCase bool) bool {
	label = markdown.Trim(label)
	if strings.HasPrefix(label, "~~") && strings.HasSuffix(label, "~~") && strings.Count(label, "~~") == 2 {
		return true
	}
	const end = 2000 // of a very long label, only the ends are searched
	if len(words) > 2*end {
		words = words[:end] + words[len(words)-end:]
	}
	if anyCase {
		words = strings.ToUpper(words)
	}
	words = strings.ReplaceAll(strings.ReplaceAll(markdown.Mask(words), "*", ""), "_", "")
	words = leadingTags.ReplaceAllString(words, "")
	if removal.MatchString(words) {
		words = outdated.ReplaceAllString(words, "old")
	}
	return skipRemark.MatchString(words) || quietRemark.MatchString(words)
}

// isLegend reports whether the words after a box only say what the marker means, as in "[x] = done".
func isLegend(label string) bool {
	meaning, explains := markdown.CutAny(markdown.Trim(label), "=", "—", "–", "- ", ":")
	_, isState := stateOf(markdown.Trim(meaning))
	return explains && isState
}

func plainText(s string) string { return markdown.Plain(markdown.Trim(s)) }

// opensWith reports whether a heading begins with one of the phrases, which are written as markdown.Fold gives them.
func opensWith(heading string, phrases []string) bool {
	heading = markdown.Fold(strings.TrimLeftFunc(heading, markdown.IsDecoration))
	for _, phrase := range phrases {
		if rest, found := strings.CutPrefix(heading, phrase); found && !markdown.StartsWord(rest) {
			return true
		}
	}
	return false
}
