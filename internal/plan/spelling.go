package plan

import (
	"strings"
	"unicode/utf8"

	"planwatchd/internal/format/markdown"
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

// CutStatus reads the value of a plan's status line. note is what follows the
// status and its decoration.
func CutStatus(value string) (status Status, note string, ok bool) {
	decoration := func(r rune) bool { return markdown.IsDecoration(r) || r == '[' || r == ']' }
	rest := strings.TrimLeftFunc(value, decoration)
	endsPhrase := func(r rune) bool { return !markdown.IsWord(r) && !markdown.IsSpace(r) && r != '_' && r != '-' }
	end := strings.IndexFunc(rest, endsPhrase)
	if end < 0 {
		end = len(rest)
	}
	phrase, _, _ := strings.Cut(rest[:end], " -")
	phrase = strings.TrimRightFunc(phrase, decoration)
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
