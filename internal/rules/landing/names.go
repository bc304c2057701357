package landing

import (
	"path"
	"strings"
	"unicode"
)

// names reports whether the step's text names a path, or a folder that holds it and is not above root.
// So "dist/" names what is built there, but "src/" does not name src/.env.
func (d Decider) names(file, root string) bool {
	for ; len(file) >= len(root) && file != "."; file = path.Dir(file) {
		if mentions(d.step.Text, relative(d.workDir, file)) {
			return true
		}
		if d.workDir != "" && strings.Contains(file, "/") && mentions(d.step.Text, file) {
			return true
		}
	}
	return false
}

// relative returns the way from the folder dir to file. Both start at the top.
func relative(dir, file string) string {
	up := ""
	for ; dir != "" && dir != "."; dir = path.Dir(dir) {
		if rest, ok := strings.CutPrefix(file, dir+"/"); ok {
			return up + rest
		}
		up += "../"
	}
	return up + file
}

// mentions reports whether text has name as a whole path. A plain word, such as "build",
// counts only where it is written as a path: with a slash, in quotes, or as an item of a list of files.
func mentions(text, name string) bool {
	for from := 0; ; {
		i := strings.Index(text[from:], name)
		if i < 0 {
			return false
		}
		start := from + i
		from = start + 1
		before, hasDot := strings.CutSuffix(text[:start], "./")
		after, hasSlash := strings.CutPrefix(text[start+len(name):], "/")
		if hasSlash {
			after = strings.TrimLeft(after, "*")
		}
		if before != "" && inPath(before[len(before)-1]) || continuesPath(after) {
			continue
		}
		isWord := !strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) })
		if !isWord || hasDot || hasSlash || isQuoted(before, after) || isListed(before, after) {
			return true
		}
	}
}

func inPath(c byte) bool {
	return c >= 0x80 || unicode.IsLetter(rune(c)) || unicode.IsDigit(rune(c)) || strings.IndexByte("/._-~@+", c) >= 0
}

// continuesPath reports whether the text after a name makes it a longer one. A full stop does not.
func continuesPath(after string) bool {
	after = strings.TrimPrefix(after, ".")
	return after != "" && inPath(after[0])
}

func isQuoted(before, after string) bool {
	return before != "" && after != "" && before[len(before)-1] == after[0] && strings.ContainsAny(after[:1], "`\"'")
}

// isListed reports whether a name is a whole item on a line that starts with "Files:".
func isListed(before, after string) bool {
	line := strings.TrimLeft(before[strings.LastIndexByte(before, '\n')+1:], " \t-*")
	items, isList := strings.CutPrefix(line, "Files:")
	items = strings.TrimSpace(items)
	after = strings.TrimLeft(after, " ")
	return isList && (items == "" || strings.HasSuffix(items, ",")) && (after == "" || after[0] == ',' || after[0] == '\n')
}
