package plan

import (
	"path"
	"strings"

	"planwatchd/internal/plan/format/markdown"
)

// WholeTree is the Restore path that stands for the work tree, less what git ignores.
const WholeTree = "."

const pathSeparators = ",，、;"

// writtenPath is one item of a list of paths.
type writtenPath struct {
	text   string
	quoted bool
}

// cutPaths divides a value at its separators. It takes whole what cutQuoted finds at
// the start of an item, whose rest is where the next item may begin.
func cutPaths(value string, cutQuoted func(string) (inner, rest string, ok bool)) (items []writtenPath) {
	if isNothing(value) {
		return nil
	}
	for value != "" {
		value = markdown.TrimLeft(value)
		inner, rest, quoted := cutQuoted(value)
		if quoted {
			value = rest
		} else {
			inner, value = cutBeforeAny(value, pathSeparators)
			inner, _, _ = strings.Cut(inner, " (")
		}
		items = append(items, writtenPath{inner, quoted})
		value = strings.TrimLeft(value, pathSeparators)
	}
	return items
}

func cutBeforeAny(s, chars string) (before, rest string) {
	if at := strings.IndexAny(s, chars); at >= 0 {
		return s[:at], s[at:]
	}
	return s, ""
}

// cutCodePath cuts a code span from the start of s, and any remark after it.
func cutCodePath(s string) (inner, rest string, ok bool) {
	inner, rest, ok = markdown.CodeSpan(s)
	_, rest = cutBeforeAny(rest, "`"+pathSeparators)
	return inner, rest, ok
}

// cutQuotedPath is cutCodePath for quotation marks too, where "and" may lead to the next path.
func cutQuotedPath(s string) (inner, rest string, ok bool) {
	inner, rest, ok = markdown.CodeSpan(s)
	for _, quotes := range [][2]string{{`"`, `"`}, {"'", "'"}, {"“", "”"}, {"‘", "’"}} {
		if after, opened := strings.CutPrefix(s, quotes[0]); opened {
			inner, rest, ok = strings.Cut(after, quotes[1])
		}
	}
	if next, joined := strings.CutPrefix(rest, " and "); joined {
		return inner, next, ok
	}
	_, rest = cutBeforeAny(rest, "`\"“"+pathSeparators)
	return inner, rest, ok
}

// SplitPaths reads text such as "a, b and c" as a list.
func SplitPaths(text string) (paths []string) {
	for part := range strings.SplitSeq(strings.ReplaceAll(" "+text, " and ", ", "), ", ") {
		if part := markdown.Trim(part); part != "" {
			paths = append(paths, part)
		}
	}
	return paths
}

// readPaths splits a list of paths at commas, inside code spans too.
func readPaths(value string) (paths []string) {
	for _, item := range cutPaths(value, cutCodePath) {
		paths = append(paths, SplitPaths(item.text)...)
	}
	return paths
}

// readRestore adds the paths of a Restore line, and refuses those that cannot be put back.
func (ds *Diagnostics) readRestore(w *Work, line int, value string) {
	if value == "" {
		ds.Error(line, BadDetail, "the line names no path", "list the paths after the colon, with commas between")
	}
	for _, item := range cutPaths(value, cutQuotedPath) {
		parts := SplitPaths(item.text)
		for _, part := range parts { // a quoted path that does not exist is read as these too
			ds.checkRestorable(line, part)
		}
		if item.quoted && len(parts) > 0 {
			parts = []string{item.text}
			w.RestoreQuoted = append(w.RestoreQuoted, path.Clean(item.text))
		}
		for _, part := range parts {
			w.Restore = append(w.Restore, path.Clean(part))
		}
	}
}

func (ds *Diagnostics) checkRestorable(line int, written string) {
	clean := path.Clean(written)
	first, _, _ := strings.Cut(clean, "/")
	switch {
	case first == "" || first == ".." || first == "~" || strings.EqualFold(first, ".git"):
		ds.Error(line, BadDetail, "cannot restore "+Excerpt(written),
			"name files or folders inside the project, relative to its root and outside .git")
	case clean == AndOrFile || strings.HasSuffix(clean, AndOrSuffix):
		ds.Error(line, BadDetail, "cannot restore the plan itself",
			"leave it out; its progress is kept whatever is rolled back")
	case strings.ContainsAny(written, "*{"):
		ds.Error(line, BadDetail, "cannot restore the pattern "+Excerpt(written),
			"name each file, the folder that holds them, or . for the whole work tree")
	}
}
