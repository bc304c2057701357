package crashproof

import (
	"cmp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"planwatchd/internal/format/markdown"
	"planwatchd/internal/plan"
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
}

// marker returns how a step's state is written.
func marker(state plan.State) string {
	switch state {
	case plan.InProgress:
		return "[~]"
	case plan.Success:
		return "[x]"
	case plan.Blocked:
		return "[!]"
	case plan.Skipped:
		return "[-]"
	default:
		return "[ ]"
	}
}

// String returns the canonical spelling, without the bullet or heading mark.
func (s stepLine) String() string {
	word := cmp.Or(s.word, "Step")
	if strings.EqualFold(word, "Step") {
		word = "Step"
	}
	line := marker(s.state) + " " + word + " " + strconv.Itoa(s.number) + ":"
	if s.suffix != "" {
		line = marker(s.state) + " " + word + strconv.Itoa(s.number) + s.suffix + ":"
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
	var pictured plan.State
	rest := l.Body
	title := rest // where the title begins if no step name follows
	for range 12 {
		rest = markdown.TrimLeft(rest)
		if after, found := s.cutMarker(rest); found {
			rest = after
			for closed := true; closed; {
				rest, closed = emphasis.CutCloser(rest)
			}
			title = rest
			continue
		}
		if state, after, found := plan.CutEmoji(rest); found {
			pictured, rest, title = cmp.Or(pictured, state), after, after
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
		s.title = emphasis.Close(markdown.TrimLeft(after))
		s.findLateMarker()
	} else {
		s.title, s.number = markdown.TrimLeft(title), ordinal(l.Ordinal)
		if number, after, found := strings.Cut(s.title, ". "); found && s.number == 0 && ordinal(number) > 0 { // "[x] 2. title"
			s.title, s.number = markdown.TrimLeft(after), ordinal(number)
		}
	}
	if s.marker == "" && pictured != "" && (s.word != "" || l.Bullet) {
		s.take(pictured, marker(pictured))
	}
	return s, s.marker != "" || s.word != ""
}

func ordinal(s string) int {
	n, err := strconv.Atoi(s)
	if err != nil || n > 1_000_000 {
		return 0
	}
	return n
}

func (s *stepLine) take(state plan.State, written string) {
	switch state {
	case plan.Failed:
		state = plan.Blocked
	case plan.Pruned:
		state = plan.Skipped
	default:
	}
	s.state, s.marker = state, written
}

// cutMarker cuts a checkbox, known or not. A link is no checkbox.
func (s *stepLine) cutMarker(text string) (string, bool) {
	opener, inner, rest, ok := plan.CutBrackets(strings.TrimPrefix(text, `\`))
	if !ok || opener != "[" || s.marker != "" {
		return text, false
	}
	state, known := plan.Marker(inner)
	if !known && (len(inner) > 16 || ordinal(strings.TrimPrefix(inner, "^")) > 0 || rest != "" && strings.IndexByte("(:[", rest[0]) >= 0) {
		return text, false
	}
	s.take(state, "["+inner+"]")
	return rest, true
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
	s.word, s.number = word, ordinal(digits[:len(digits)-len(rest)])
	if after := strings.TrimPrefix(rest, "."); after != "" && after[0] < utf8.RuneSelf && markdown.StartsWord(after) && (after == rest || after[0] <= '9') {
		s.number, rest = -1, strings.TrimLeftFunc(after, markdown.IsWord)
	}
	if after, found := strings.CutPrefix(rest, "步"); found {
		s.suffix, rest = "步", after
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
	for _, known := range stepWords {
		if strings.EqualFold(word, known) {
			return true
		}
	}
	return false
}

// findLateMarker takes a marker from the start or the end of the title.
func (s *stepLine) findLateMarker() {
	if s.marker != "" {
		return
	}
	title := markdown.TrimRight(s.title)
	var late stepLine
	if rest, found := late.cutMarker(title); found && late.state != "" {
		s.take(late.state, late.marker)
		s.title = markdown.TrimLeft(rest)
		return
	}
	at := strings.LastIndex(markdown.Mask(title), " [")
	late = stepLine{}
	if rest, found := late.cutMarker(title[at+1:]); at >= 0 && found && rest == "" && late.state != "" {
		s.take(late.state, late.marker)
		s.title = markdown.TrimRight(title[:at])
		return
	}
	at = strings.LastIndexByte(title, ' ')
	if state, rest, found := plan.CutEmoji(title[at+1:]); at >= 0 && found && rest == "" {
		s.take(state, marker(state))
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
	return !markdown.StartsWord(word) || isStatus || strings.HasSuffix(before, "— ") || strings.HasSuffix(before, " - ")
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
