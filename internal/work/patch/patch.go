// Package patch has git write a set of changes as a patch for `git apply`.
// Git works in a temporary repository, so the user's repository and settings play no part.
package patch

import (
	"iter"
	"slices"
	"strconv"
	"strings"
)

// Patch is a change.Set in git's format. It is stored.
type Patch struct {
	// Text is valid UTF-8, since any other content goes in as binary.
	Text string `json:"patch"`
	// LeftOut has the changed files that Text lacks.
	LeftOut []Omission `json:"left_out"`
	// Shared has the files in Text that hold someone else's edits too, or may.
	Shared []string `json:"shared"`
}

// Omission is a file that a patch leaves out.
type Omission struct {
	Path string `json:"path"`
	Why  string `json:"why"`
}

// Within returns the patch with as many whole files as fit in limit bytes. It names the others, with why.
func (p Patch) Within(limit int, why string) Patch {
	var text strings.Builder
	p.LeftOut = slices.Clone(p.LeftOut)
	for path, section := range sections(p.Text) {
		if text.Len()+len(section) <= limit {
			text.WriteString(section)
		} else {
			p.LeftOut = append(p.LeftOut, Omission{path, why})
		}
	}
	p.Text = text.String()
	return p
}

const sectionStart = "diff --git "

// sections yields each path in a patch, with the text that changes it.
func sections(text string) iter.Seq2[string, string] {
	return func(yield func(path, section string) bool) {
		for rest := text; rest != ""; {
			heading, _, _ := strings.Cut(rest, "\n")
			end := 0
			for strings.HasPrefix(rest[end:], heading+"\n") { // a link that became a file has its heading twice
				if next := strings.Index(rest[end:], "\n"+sectionStart); next >= 0 {
					end += next + 1
				} else {
					end = len(rest)
				}
			}
			if end == 0 || !yield(pathIn(heading), rest[:end]) {
				return
			}
			rest = rest[end:]
		}
	}
}

// pathIn returns the path in the first line of a file's section, which has it twice.
func pathIn(heading string) string {
	names := strings.TrimPrefix(heading, sectionStart)
	name := names[:len(names)/2]
	if unquoted, err := strconv.Unquote(name); err == nil {
		name = unquoted
	}
	return strings.TrimPrefix(name, "a/")
}
