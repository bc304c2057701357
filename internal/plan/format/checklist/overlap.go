package checklist

import (
	"path"
	"slices"
	"strings"

	"planwatchd/internal/base/lazyregexp"
)

var (
	// overlapTag matches [P] among the tags that a task's words begin with.
	overlapTag = lazyregexp.New(`^(?:\[[^\]]*\]\s*)*\[P\]`)
	// pathLike matches a word with a slash or an extension, or a well-known file that has neither.
	pathLike = lazyregexp.New(
		`^(?:[^:]*[\w\])]/[^:]*|[\w.-]*\w\w\.[a-zA-Z]\w*|\w\.\w\w+|\.[a-z][\w.-]+|[A-Z][a-z]+file)$`)
	lineSuffix = lazyregexp.New(`(?::\d[\d:-]*|::\w+|#L\d+.*)$`)
)

// mentionedPaths returns the words of a task that look like paths. One too many only keeps two tasks apart.
func mentionedPaths(text string) (paths []string) {
	isBreak := func(r rune) bool { return r <= ' ' || strings.ContainsRune("`\"',;*，。、（）：\u00a0", r) }
	for word := range strings.FieldsFuncSeq(strings.ReplaceAll(text, "](", " "), isBreak) {
		word = strings.TrimRight(strings.TrimLeft(word, "(["), ".:)]!?")
		word = lineSuffix.ReplaceAllString(word, "")
		if pathLike.MatchString(word) {
			paths = append(paths, path.Clean(word))
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}
