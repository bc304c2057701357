package andor

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format/markdown"
)

// score is a stretch of a line that gives a score.
type score struct {
	text    string // in canonical spelling
	remark  string // "fast" in "(score: 0.9, fast)"
	rest    string // what follows it
	named   bool   // it says "score"; "(0.25)" does not
	problem *problem
}

// takeScore moves the score out of the label or the note. A node that is no
// alternative has one only if it ends its label with "(score: N)".
func (n *nodeLine) takeScore(alternative bool) {
	if !alternative && n.note == "" && !strings.ContainsAny(n.label, "([（［【") {
		return
	}
	s, at, found := lastScore(n.label, alternative)
	inNote, noteHasOne := cutScore(strings.TrimLeft(n.note, " \t—–-,"), alternative)
	if noteHasOne && !s.named && (alternative || inNote.problem == nil) {
		n.note = inNote.rest
		if markdown.StartsWord(markdown.TrimLeft(n.note)) {
			n.note = " — " + markdown.TrimLeft(n.note)
		}
		n.keepScore(inNote)
		return
	}
	if !found || !alternative && (s.problem != nil || s.rest != "") {
		return
	}
	if remark := strings.TrimLeft(s.rest, " \t—–-,:"); remark != "" {
		n.note = " — " + remark + n.note
	}
	n.label = markdown.TrimRight(n.label[:at])
	if bare := strings.TrimRight(n.label, "—–,;|"); s.named && bare != "" {
		n.label = markdown.TrimRight(bare)
	}
	n.keepScore(s)
}

func (n *nodeLine) keepScore(s score) {
	n.score = s.text
	if s.remark != "" {
		n.note = " — " + s.remark + n.note
	}
	if n.problem == nil {
		n.problem = s.problem
	}
}

// lastScore finds the last score in a label, outside code and quotes.
func lastScore(label string, alternative bool) (best score, at int, found bool) {
	masked := markdown.Mask(label)
	for i := 1; i < len(masked); i = skipMiddle(i+1, len(masked)) {
		switch c := masked[i]; {
		case c == '(' || c == '[' || c == 0xef || c == 0xe3: // the last two begin full-width brackets
		case strings.IndexByte("sS*_", c) >= 0 && masked[i-1] == ' ' && alternative:
		default:
			continue
		}
		s, ok := cutScore(label[i:], alternative)
		if ok && (s.named && !markdown.StartsWord(s.rest) || s.rest == "" && !best.named) {
			best = s
			at = i
			found = true
			if strings.HasSuffix(label[:i], " - ") && markdown.StartsWord(label[i:]) {
				at -= len("- ")
			}
			i = len(label) - len(s.rest) - 1
		}
	}
	return best, at, found
}

// cutScore cuts "(score: 0.9)", "[Score = 70%]" or "score: .7" from the start
// of s, and with unnamed also "(0.25)".
func cutScore(s string, unnamed bool) (score, bool) {
	bare := strings.TrimLeft(s[:min(len(s), 3)], "*_")
	wrap := s[:min(len(s), 3)-len(bare)]
	s = s[len(wrap):]
	_, inner, rest, bracketed := plan.CutBrackets(s)
	if !bracketed {
		inner = s[:min(len(s), 40)]
	}
	value, named, joined := cutKeyword(strings.TrimLeft(inner, " *_"))
	number, tail := cutNumber(value)
	if !bracketed {
		rest = s[len(inner)-len(tail):]
		tail = ""
	}
	result := score{
		named:  named,
		rest:   strings.TrimPrefix(rest, wrap),
		remark: strings.TrimSpace(strings.TrimLeft(tail, " ,;，—–-:*_")),
	}
	onlyNumber := bracketed && number != "" && result.remark == "" // "(0.25)"
	setOff := bracketed || number != "" && (joined || rest == "")  // not "score 5 points"
	isScore := named && setOff || unnamed && onlyNumber
	if !isScore {
		return score{}, false
	}
	parsed, ok := parseScore(number)
	switch {
	case !ok && !joined && number == "", !named && (!ok || parsed > 1):
		return score{}, false
	case !ok || markdown.StartsWord(tail):
		result.problem = &problem{plan.BadScore, "cannot read the score " + plan.Excerpt(value), scoreHint}
	case parsed < 0 || parsed > 1:
		result.problem = &problem{plan.BadScore, "the score " + number + " is outside 0 to 1", scoreHint}
	case number[0] != '.' && number[len(number)-1] != '.' && strings.Trim(number, "0123456789.") == "":
		result.text = number
	default:
		result.text = plan.FormatScore(parsed)
	}
	return result, true
}

const scoreHint = "write a number from 0.0 to 1.0, as in (score: 0.7)"

// cutKeyword cuts "score:" or the like. joined is false for a bare "score".
func cutKeyword(s string) (rest string, named, joined bool) {
	for _, word := range []string{"score", "confidence", "likelihood", "probability", "评分", "分数"} {
		if len(s) >= len(word) && strings.EqualFold(s[:len(word)], word) {
			rest, joined = markdown.CutAny(strings.TrimLeft(s[len(word):], " *_"), ":", "：", "=", "≈")
			return strings.TrimLeftFunc(rest, isSpaceOrEmphasis), true, joined
		}
	}
	return s, false, false
}

func isSpaceOrEmphasis(r rune) bool { return markdown.IsSpace(r) || strings.ContainsRune("*_~", r) }

// cutNumber cuts a number in any of its spellings and returns it in ASCII.
func cutNumber(s string) (number, rest string) {
	var b []byte
	rest = s
	for rest != "" && len(b) < 20 {
		r, size := utf8.DecodeRuneInString(rest)
		if r >= '！' && r <= '～' { // the full-width forms of ASCII
			r -= '！' - '!'
		}
		next, _ := utf8.DecodeRuneInString(rest[size:])
		digitNext := next >= '0' && next <= '9' || next >= '０' && next <= '９'
		switch {
		case r >= '0' && r <= '9', r == '%' && len(b) > 0:
			b = append(b, byte(r))
		case (r == '.' || r == ',') && digitNext:
			b = append(b, byte(r))
		case r == '/' && digitNext && len(b) > 0, r == '-' && len(b) == 0 && (digitNext || next == '.'):
			b = append(b, byte(r))
		case markdown.IsSpace(r) && next == '%':
		default:
			return string(b), rest
		}
		rest = rest[size:]
	}
	return string(b), rest
}

// parseScore reads a decimal, a percentage or a ratio.
func parseScore(number string) (float64, bool) {
	number = strings.ReplaceAll(number, ",", ".")
	if percent, ok := strings.CutSuffix(number, "%"); ok {
		number = percent + "e-2"
	}
	top, bottom, isRatio := strings.Cut(number, "/")
	value, err := strconv.ParseFloat(top, 64)
	if err != nil || !isRatio {
		return value, err == nil
	}
	divisor, err := strconv.ParseFloat(bottom, 64)
	if err != nil || divisor == 0 {
		return 0, false
	}
	return value / divisor, true
}
