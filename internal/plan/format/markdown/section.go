package markdown

import (
	"slices"
	"strings"
)

// What marks a heading or a caption whose content is not the plan itself. Real
// work is about logs and old code too, so those words count only in these phrases.
var (
	asideOpeners = []string{"example", "examples", "legend", "template", "discarded", "superseded", "rejected"}
	asideTitles  = []string{"log", "history", "changelog"}
	asidePhrases = []string{
		"for example", "example:", "e.g", "legend:", "status legend", "marker legend", "not the plan",
		"first draft", "old draft", "old plan", "old tree", "old steps", "original plan", "original tree",
		"previous attempt", "previous plan", "previous tree", "previous version",
		"progress log", "session log", "execution log", "recovery log", "work log", "run log",
	}
)

var stepsHeadings = []string{
	"steps", "tasks", "các bước", "schritte", "étapes", "pasos", "passos", "шаги", "步骤", "ステップ",
}

// MentionsSteps reports whether a heading or caption speaks of steps or tasks.
func MentionsSteps(caption string) bool { return Mentions(caption, stepsHeadings) }

// Mentions reports whether a heading or caption holds one of the words or phrases.
func Mentions(caption string, words []string) bool {
	caption = strings.ToLower(caption)
	return slices.ContainsFunc(words, func(word string) bool {
		before, after, found := strings.Cut(caption, word)
		if !found || word[0] >= 0xe0 { // scripts written without spaces
			return found
		}
		return !StartsWord(after) && (before == "" || !StartsWord(before[len(before)-1:]))
	})
}

// IsExampleOrLog reports whether a heading or caption introduces an example, a legend or a log.
func IsExampleOrLog(caption string) bool {
	words := strings.FieldsFunc(strings.ToLower(caption), func(r rune) bool { return !IsWord(r) })
	opensAsAside := len(words) > 0 && slices.Contains(asideOpeners, words[0])
	isAsideTitle := len(words) == 1 && slices.Contains(asideTitles, words[0])
	return opensAsAside || isAsideTitle || Mentions(caption, asidePhrases)
}

// Section follows the headings of a file to tell whether the current line is
// under one of interest.
type Section struct{ level int }

// PassHeading moves past a heading, which begins the section if opens is true.
// The section ends at a heading of the same or a higher rank.
func (s *Section) PassHeading(heading *Line, opens bool) {
	if heading.Heading <= s.level {
		s.level = 0
	}
	if opens && s.level == 0 {
		s.level = heading.Heading
	}
}

// Open reports whether the section has begun and not ended.
func (s *Section) Open() bool { return s.level > 0 }

// IsConflict reports whether git left the line to open an unresolved conflict.
func IsConflict(line string) bool {
	return strings.HasPrefix(line, "<<<<<<<") && (len(line) == 7 || line[7] == ' ')
}

// IsConflictEnd reports whether git left the line to close an unresolved conflict.
func IsConflictEnd(line string) bool {
	return strings.HasPrefix(line, ">>>>>>>") && (len(line) == 7 || line[7] == ' ')
}
