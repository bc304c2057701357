package plan

import (
	"cmp"
	"strings"
	"unicode"
	"unicode/utf8"

	"planwatchd/internal/base/text"
	"planwatchd/internal/plan/format/markdown"
)

// StateWord reads a word for a node's or step's state, in any letter case.
func StateWord(word string) (State, bool) {
	switch s := State(word); s {
	case Pending, InProgress, Success, Failed, Pruned, Blocked, Skipped:
		return s, true
	}
	if len(word) > 24 {
		return "", false
	}
	switch markdown.Fold(word) {
	case "pending", "todo", "to-do", "not-started", "notstarted", "unstarted", "open",
		"queued", "waiting", "planned", "待办", "未开始":
		return Pending, true
	case "in-progress", "inprogress", "wip", "doing", "running", "started", "active",
		"ongoing", "working", "进行中":
		return InProgress, true
	case "success", "succeeded", "successful", "done", "complete", "completed", "finished",
		"ok", "pass", "passed", "成功", "完成", "已完成":
		return Success, true
	case "failed", "fail", "failure", "error", "errored", "失败":
		return Failed, true
	case "pruned", "not-needed", "unneeded", "n/a":
		return Pruned, true
	case "skipped", "skip", "cancelled", "canceled", "跳过":
		return Skipped, true
	case "blocked", "stuck", "on-hold":
		return Blocked, true
	}
	return "", false
}

// InCapitals reports whether a word has capital letters and no small ones.
func InCapitals(word string) bool {
	return word == strings.ToUpper(word) && word != strings.ToLower(word)
}

// CutEmoji cuts an emoji that stands for a state from the start of s.
func CutEmoji(s string) (state State, rest string, ok bool) {
	r, size := utf8.DecodeRuneInString(s)
	switch r {
	case '⏳', '⌛', '⬜', '☐', '🔲', '⚪':
		state = Pending
	case '🔄', '🚧', '🔁', '▶', '🟡', '🏃':
		state = InProgress
	case '✅', '✔', '✓', '☑', '🟢':
		state = Success
	case '❌', '✗', '✘', '✖', '❎', '🔴':
		state = Failed
	case '✂':
		state = Pruned
	case '⏭', '⏩':
		state = Skipped
	case '⛔', '🚫', '🛑':
		state = Blocked
	default:
		return "", s, false
	}
	return state, strings.TrimPrefix(s[size:], "\ufe0f"), true
}

// Marker reads what stands between the brackets of a checkbox or a status tag.
func Marker(inner string) (State, bool) {
	inner = markdown.Trim(inner)
	switch inner {
	case "":
		return Pending, true
	case "~", "～", "/", ">":
		return InProgress, true
	case "x", "X", "ｘ", "Ｘ":
		return Success, true
	case "!", "！":
		return Blocked, true
	case "-", "–", "—", "－":
		return Skipped, true
	}
	pictured, word, hasEmoji := CutEmoji(inner)
	if hasEmoji && word == "" {
		return pictured, true
	}
	return StateWord(markdown.TrimLeft(word))
}

// CutBrackets cuts a short bracketed group of any width from the start of s.
// opener is "[" or "(", whichever the group's brackets are a form of.
func CutBrackets(s string) (opener, inner, rest string, ok bool) {
	const longest = 300
	first, size := utf8.DecodeRuneInString(s)
	switch first {
	case '[', '［', '【':
		opener = "["
	case '(', '（':
		opener = "("
	default:
		return "", "", s, false
	}
	depth := 0
	for i, r := range s[:min(len(s), longest)] {
		switch r {
		case '[', '［', '【', '(', '（':
			depth++
		case ']', '］', '】', ')', '）':
			depth--
			if depth == 0 {
				return opener, strings.TrimSuffix(s[size:i], `\`), s[i+utf8.RuneLen(r):], true
			}
		}
	}
	return "", "", s, false
}

// statusWord reads a word for a plan's status.
func statusWord(word string) (Status, bool) {
	switch markdown.Fold(word) {
	case "draft", "proposed", "planning", "ready", "approved":
		return StatusDraft, true
	case "abandoned", "cancelled", "canceled", "aborted", "superseded", "dropped":
		return StatusAbandoned, true
	case "paused", "review", "in-review":
		return StatusInProgress, true
	}
	state, _ := StateWord(word)
	return statusOf(state)
}

// statusOf returns the plan status that a state's word or emoji stands for on a status line.
func statusOf(state State) (Status, bool) {
	switch state {
	case Pending:
		return StatusDraft, true
	case InProgress, Blocked:
		return StatusInProgress, true
	case Success:
		return StatusCompleted, true
	case Failed:
		return StatusFailed, true
	default:
		return "", false
	}
}

func decoratesStatus(r rune) bool { return markdown.IsDecoration(r) || r == '[' || r == ']' }

// CutStatus reads the value of a plan's status line. note is what follows the
// status and its decoration.
func CutStatus(value string) (status Status, note string, ok bool) {
	rest := strings.TrimLeftFunc(value, decoratesStatus)
	endsPhrase := func(r rune) bool { return !markdown.IsWord(r) && !markdown.IsSpace(r) && r != '_' && r != '-' }
	end := strings.IndexFunc(rest, endsPhrase)
	if end < 0 {
		end = len(rest)
	}
	phrase, _, _ := strings.Cut(rest[:end], " -")
	phrase = strings.TrimRightFunc(phrase, decoratesStatus)
	if phrase == "" {
		state, after, _ := CutEmoji(value)
		status, ok = statusOf(state)
		return status, after, ok
	}
	status, ok = statusWord(phrase)
	note = strings.TrimLeft(rest[len(phrase):], "*_`\"'”’]")
	if _, after, found := CutEmoji(markdown.TrimLeft(note)); found {
		note = after
	}
	return status, note, ok
}

// SaysMore reports whether a status line's value tells more than the status
// that it is read as, so that respelling it would lose something.
func SaysMore(value string) bool {
	words := []string{"blocked", "stuck", "hold", "paused", "review", "ready", "approved", "superseded"}
	return markdown.Mentions(value, words)
}

// spelling is how a state is written in each style of marker.
type spelling struct {
	symbol string // in a checkbox; "" if there is none
	emoji  string
	word   string // in small letters; in capitals it is the state's own name
}

func spellingOf(state State) spelling {
	switch state {
	case InProgress:
		return spelling{"~", "🔄", "in progress"}
	case Success:
		return spelling{"x", "✅", "done"}
	case Failed:
		return spelling{"", "❌", "failed"}
	case Pruned:
		return spelling{"-", "✂\ufe0f", "pruned"}
	case Blocked:
		return spelling{"!", "⛔", "blocked"}
	case Skipped:
		return spelling{"-", "⏩", "skipped"}
	default:
		return spelling{" ", "⏳", "pending"}
	}
}

// Checkbox returns the canonical marker of a step's state.
func Checkbox(state State) string { return "[" + spellingOf(state).symbol + "]" }

// RestateMarker returns a marker or status tag that says state in the style in which it is written: a
// checkbox stays a checkbox, an emoji an emoji, and a word keeps its case. Brackets and emphasis stay.
// written must not include a remark.
func RestateMarker(written string, state State) string {
	to := spellingOf(state)
	start, end := findStateWord(written)
	switch {
	case start < end:
		word := inCaseOf(written[start:end], to.word, string(state))
		return replaceEmoji(written[:start], to.emoji) + word + replaceEmoji(written[end:], to.emoji)
	case replaceEmoji(written, "") != written:
		return replaceEmoji(written, to.emoji)
	}
	return replaceSymbol(written, cmp.Or(to.symbol, string(state)))
}

// RestateStatus is RestateMarker for the value of a plan's status line, and keeps any note in it.
// word is the status as the format spells it.
func RestateStatus(value string, status Status, word string) string {
	_, note, _ := CutStatus(value)
	written := strings.TrimSuffix(value, note)
	restated := replaceEmoji(written, statusEmoji(status))
	if phrase := strings.TrimFunc(written, decoratesStatus); phrase != "" {
		restated = strings.Replace(restated, phrase, inCaseOf(phrase, word, strings.ToUpper(word)), 1)
	}
	if reads, _, _ := CutStatus(restated + note); reads != status {
		return word + note // no emoji says "abandoned" by itself
	}
	return restated + note
}

func statusEmoji(status Status) string {
	switch status {
	case StatusDraft:
		return spellingOf(Pending).emoji
	case StatusInProgress:
		return spellingOf(InProgress).emoji
	case StatusCompleted:
		return spellingOf(Success).emoji
	case StatusFailed:
		return spellingOf(Failed).emoji
	default:
		return spellingOf(Skipped).emoji
	}
}

// findStateWord finds the first word or phrase in s that names a state. Without one, start equals end.
func findStateWord(s string) (start, end int) {
	var starts, ends []int
	inWord := false
	for i, r := range s + " " {
		switch isWord := markdown.IsWord(r); {
		case isWord && !inWord:
			starts = append(starts, i)
		case !isWord && inWord:
			ends = append(ends, i)
		}
		inWord = markdown.IsWord(r)
	}
	const longestPhrase = 2 // words, as in "not started"
	for i, start := range starts {
		for _, end := range ends[i:min(len(ends), i+longestPhrase)] {
			if _, known := StateWord(s[start:end]); known {
				return start, end
			}
		}
	}
	return 0, 0
}

// inCaseOf returns small or capitals, or small with capital initials, to match the case of model.
func inCaseOf(model, small, capitals string) string {
	first, _ := utf8.DecodeRuneInString(model)
	switch {
	case model == strings.ToUpper(model):
		return capitals
	case !unicode.IsUpper(first):
		return small
	}
	words := strings.FieldsFunc(small, func(r rune) bool { return !unicode.IsLetter(r) })
	for i, word := range words {
		words[i] = strings.ToUpper(word[:1]) + word[1:]
	}
	return strings.Join(words, " ")
}

// replaceEmoji puts emoji in place of each one in s that stands for a state.
func replaceEmoji(s, emoji string) string {
	var b strings.Builder
	for s != "" {
		_, rest, found := CutEmoji(s)
		if found {
			b.WriteString(emoji)
		} else {
			b.WriteByte(s[0])
			rest = s[1:]
		}
		s = rest
	}
	return b.String()
}

// replaceSymbol puts symbol in the checkbox that s holds, if it holds one.
func replaceSymbol(s, symbol string) string {
	opener := strings.IndexAny(s, "[［【(（")
	if opener < 0 {
		return s
	}
	_, size := utf8.DecodeRuneInString(s[opener:])
	before := s[:opener+size]
	inside := s[opener+size:]
	for i, r := range inside {
		if state, known := Marker(string(r)); known && state != Pending {
			return before + inside[:i] + symbol + inside[i+utf8.RuneLen(r):]
		}
	}
	return before + symbol + markdown.TrimLeft(inside)
}

// FoundMarker is a checkbox, a status in brackets or a status emoji.
type FoundMarker struct {
	text.Span
	State State
}

// FindMarkers returns the markers within a span of s. It does not judge whether they are meant as markers.
func FindMarkers(s string, within text.Span) []FoundMarker {
	var found []FoundMarker
	for at := within.Start; at < within.End; {
		state, rest, ok := CutEmoji(s[at:])
		if _, inner, after, bracketed := CutBrackets(s[at:]); bracketed {
			state, ok = Marker(inner)
			rest = after
		}
		if !ok {
			at++
			continue
		}
		end := len(s) - len(rest)
		found = append(found, FoundMarker{text.Span{Start: at, End: end}, state})
		at = end
	}
	return found
}
