package crashproof

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format/markdown"
)

// stepWords are what people call a step.
var stepWords = []string{
	"step", "task", "bước", "schritt", "étape", "etape", "paso", "passo", "stap", "steg", "krok", "langkah",
	"шаг", "步骤", "步驟", "ステップ", "단계", "第",
}

// stepLine is what a line that may be a step says.
type stepLine struct {
	state   plan.State // "" without a marker, or with an unknown one
	marker  string     // as written, with its brackets
	legend  bool       // the marker is in backticks
	word    string     // "Step"; "" on a line that is only a checkbox
	number  int        // 0 without one; -1 for "2a" or "2.1"
	suffix  string     // the 步 of 第1步
	labeled bool       // a colon or dash follows the number
	title   string     // as written
	titleAt int        // where the title begins in the line's body
}

// String returns the canonical spelling, without the bullet or heading mark.
func (s stepLine) String() string {
	word := cmp.Or(s.word, "Step")
	if strings.EqualFold(word, "Step") {
		word = "Step"
	}
	line := plan.Checkbox(s.state) + " " + word + " " + strconv.Itoa(s.number) + ":"
	if s.suffix != "" {
		line = plan.Checkbox(s.state) + " " + word + strconv.Itoa(s.number) + s.suffix + ":"
	}
	if s.title == "" {
		return line
	}
	return line + " " + s.title
}

// readStep reads a line that has a marker, a step's name, or both.
func readStep(l *markdown.Line) (s stepLine, ok bool) {
	if !l.IsProse() {
		return s, false
	}
	var emphasis markdown.Emphasis
	var emojiState plan.State
	rest := l.Body
	title := rest // where the title begins if no step name follows
	const mostParts = 12
	for range mostParts {
		rest = markdown.TrimLeft(rest)
		if after, found := s.cutMarker(rest); found {
			rest = emphasis.CutClosers(after)
			title = rest
			continue
		}
		if state, after, found := plan.CutEmoji(rest); found {
			emojiState = cmp.Or(emojiState, state)
			rest = after
			title = after
			continue
		}
		after, found := emphasis.Cut(rest)
		if !found {
			break
		}
		s.legend = s.legend || s.marker == "" && rest[0] == '`'
		rest = after
	}
	if after, named := s.cutName(rest, &emphasis, isStepWord); named {
		s.titleAt = len(l.Body) - len(markdown.TrimLeft(after))
		s.title = emphasis.Close(markdown.TrimLeft(after))
		s.findLateMarker()
	} else {
		s.title = markdown.TrimLeft(title)
		s.titleAt = len(l.Body) - len(s.title)
		s.number = ordinal(l.Ordinal)
		number, after, found := strings.Cut(s.title, ". ") // "[x] 2. title"
		if found && s.number == 0 && ordinal(number) > 0 {
			s.title = markdown.TrimLeft(after)
			s.number = ordinal(number)
		}
	}
	if s.marker == "" && emojiState != "" && (s.word != "" || l.Bullet) {
		s.setMarker(emojiState, plan.Checkbox(emojiState.InList()))
	}
	return s, s.marker != "" || s.word != ""
}

// ordinal reads a step's number, and returns 0 for anything else.
func ordinal(s string) int {
	n, err := strconv.Atoi(s)
	if err != nil || n > 1_000_000 {
		return 0
	}
	return n
}

func (s *stepLine) setMarker(state plan.State, written string) {
	s.state = state.InList()
	s.marker = written
}

// cutMarker cuts a checkbox, known or not. A link is no checkbox.
func (s *stepLine) cutMarker(text string) (string, bool) {
	opener, inner, rest, ok := plan.CutBrackets(strings.TrimPrefix(text, `\`))
	if !ok || opener != "[" || s.marker != "" {
		return text, false
	}
	state, known := plan.Marker(inner)
	if !known && (len(inner) > 16 || isLinkOrFootnote(inner, rest)) {
		return text, false
	}
	s.setMarker(state, "["+inner+"]")
	return rest, true
}

// isLinkOrFootnote looks at the inside of a pair of brackets, and at what follows them.
func isLinkOrFootnote(inner, rest string) bool {
	return ordinal(strings.TrimPrefix(inner, "^")) > 0 || rest != "" && strings.IndexByte("(:[", rest[0]) >= 0
}

// cutName cuts "Step 3:" in any of its spellings.
func (s *stepLine) cutName(text string, emphasis *markdown.Emphasis, accept func(word string) bool) (string, bool) {
	rest := strings.TrimLeftFunc(text, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsMark(r) })
	word := text[:len(text)-len(rest)]
	if !accept(word) {
		return text, false
	}
	digits := strings.TrimLeftFunc(rest, func(r rune) bool { return markdown.IsSpace(r) || r == '#' || r == '-' })
	rest = strings.TrimLeft(digits, "0123456789")
	if len(rest) == len(digits) || len(digits)-len(rest) > 6 {
		return text, false
	}
	s.word = word
	s.number = ordinal(digits[:len(digits)-len(rest)])
	if after, found := cutSubNumber(rest); found {
		s.number = -1
		rest = after
	}
	if after, found := strings.CutPrefix(rest, "步"); found {
		s.suffix = "步"
		rest = after
	}
	if total, found := markdown.CutAny(rest, "/", " of "); found && strings.TrimLeft(total, "0123456789") != total {
		rest = strings.TrimLeft(total, "0123456789")
	}
	rest, _ = emphasis.CutCloser(rest)
	if after, found := s.cutMarker(markdown.TrimLeft(rest)); found {
		rest = after
	}
	rest, s.labeled = markdown.CutAny(markdown.TrimLeft(rest), ":", "：", "—", "–", "- ", ". ", ")", "、")
	rest, _ = emphasis.CutCloser(rest)
	return rest, true
}

// cutSubNumber cuts the "a" of "2a" or the ".1" of "2.1" from the start of s.
func cutSubNumber(s string) (rest string, found bool) {
	rest, dotted := strings.CutPrefix(s, ".")
	if !markdown.StartsWord(rest) || rest[0] >= utf8.RuneSelf || dotted && rest[0] > '9' {
		return s, false
	}
	return strings.TrimLeftFunc(rest, markdown.IsWord), true
}

// takeOwnName reads a title such as "Adım 2: …" or "Phase 2: …" as a step's name
// in a word that we do not know, if the number is the one that the step has.
func (s *stepLine) takeOwnName() {
	named := *s
	rest, found := named.cutName(s.title, &markdown.Emphasis{}, func(word string) bool { return word != "" })
	if found && named.labeled && named.number == s.number {
		*s = named
		s.title = markdown.TrimLeft(rest)
	}
}

func isStepWord(word string) bool {
	return slices.ContainsFunc(stepWords, func(known string) bool { return strings.EqualFold(word, known) })
}

// findLateMarker takes a marker from the start or the end of the title.
func (s *stepLine) findLateMarker() {
	if s.marker != "" {
		return
	}
	title := markdown.TrimRight(s.title)
	var late stepLine
	if rest, found := late.cutMarker(title); found && late.state != "" {
		s.setMarker(late.state, late.marker)
		s.title = markdown.TrimLeft(rest)
		return
	}
	at := strings.LastIndex(markdown.Mask(title), " [")
	late = stepLine{}
	if rest, found := late.cutMarker(title[at+1:]); at >= 0 && found && rest == "" && late.state != "" {
		s.setMarker(late.state, late.marker)
		s.title = markdown.TrimRight(title[:at])
		return
	}
	at = strings.LastIndexByte(title, ' ')
	if state, rest, found := plan.CutEmoji(title[at+1:]); at >= 0 && found && rest == "" {
		s.setMarker(state, plan.Checkbox(state.InList()))
		s.title = markdown.TrimRight(title[:at])
	}
}

// label returns the title without the remarks that trail it: a comment, a
// status emoji and what follows it, or the words after a strike-through.
func (s stepLine) label() string {
	label := s.title
	if inner, ok := strings.CutPrefix(label, "~~"); ok {
		if struck, _, closed := strings.Cut(inner, "~~"); closed {
			label = struck
		}
	}
	masked := markdown.Mask(label)
	if at := strings.Index(masked, "<!--"); at > 0 {
		masked = masked[:at]
	}
	for at, r := range masked {
		if r < utf8.RuneSelf || at == 0 {
			continue
		}
		if _, rest, ok := plan.CutEmoji(masked[at:]); ok && endsLabel(masked[:at], rest) {
			masked = strings.TrimRight(masked[:at], " —–-")
			break
		}
	}
	return markdown.Trim(label[:len(masked)])
}

// endsLabel tells "Publish — ✅ done today" from "Show ✅ on success".
func endsLabel(before, after string) bool {
	word, _, _ := strings.Cut(markdown.TrimLeft(after), " ")
	_, isStatus := plan.StateWord(word)
	afterDash := strings.HasSuffix(before, "— ") || strings.HasSuffix(before, " - ")
	return !markdown.StartsWord(word) || isStatus || afterDash
}

// isLegend reports whether the line explains a marker, as "[x] — complete" does.
func (s stepLine) isLegend() bool {
	if s.word != "" {
		return false
	}
	meaning, explained := markdown.CutAny(s.title, "—", "–", "- ", "=", ":")
	meaning, _, _ = strings.Cut(meaning, ",")
	_, isStatus := plan.StateWord(markdown.Trim(meaning))
	return s.legend || explained || isStatus
}
