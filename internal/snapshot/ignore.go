package snapshot

import (
	"slices"

	"planwatchd/internal/git"
)

// ignoreRules is all that decided what git ignored at one time.
type ignoreRules struct {
	Tops    map[string]git.Excludes // the root and the nested repositories; no rule from above applies in one
	Files   map[string]string       // the text of each folder's .gitignore
	Tracked map[string]bool         // what counts although a pattern excludes it, and the folders above that
}

// A matcher applies ignore rules. The rules for a folder must be complete before it is asked about what is in there.
type matcher struct {
	rules   ignoreRules
	folders map[string]*folderRules
}

// folderRules is what applies to the things in one folder.
type folderRules struct {
	excluded bool // the folder itself is
	foldCase bool
	lists    []patternList // the weakest first
}

type patternList struct {
	patterns []pattern
	// A path from the root becomes one from the patterns' folder by losing cut bytes and gaining prefix.
	cut    int
	prefix string
}

func newMatcher(rules ignoreRules) *matcher {
	return &matcher{rules, map[string]*folderRules{}}
}

func (m *matcher) rulesIn(dir string) *folderRules {
	if known := m.folders[dir]; known != nil {
		return known
	}
	r := &folderRules{}
	cut := len(join(dir, ""))
	if top, ok := m.rules.Tops[dir]; ok || dir == "." {
		r.foldCase = top.FoldCase
		for _, f := range top.Files {
			r.lists = append(r.lists, patternList{parsePatterns(f.Text, r.foldCase), cut, f.Prefix})
		}
	} else {
		parent, _ := split(dir)
		*r = *m.rulesIn(parent)
		r.excluded = m.excludes(dir, true)
	}
	if text := m.rules.Files[dir]; text != "" {
		r.lists = append(slices.Clip(r.lists), patternList{parsePatterns(text, r.foldCase), cut, ""})
	}
	m.folders[dir] = r
	return r
}

// excludes reports whether the patterns exclude a path, or a folder above it.
func (m *matcher) excludes(path string, isFolder bool) bool {
	if path == "." {
		return false
	}
	dir, _ := split(path)
	r := m.rulesIn(dir)
	if r.excluded {
		return true
	}
	for _, list := range slices.Backward(r.lists) {
		rel := list.prefix + path[list.cut:]
		if r.foldCase {
			rel = lowerASCII(rel)
		}
		_, name := split(rel)
		last := rel[len(rel)-1]
		for i := len(list.patterns) - 1; i >= 0; i-- {
			if p := &list.patterns[i]; (p.last == last || p.last == 0) && p.matches(rel, name, isFolder) {
				return !p.negated
			}
		}
	}
	return false
}

func (m *matcher) ignores(path string, isFolder bool) bool {
	return !m.rules.Tracked[path] && m.excludes(path, isFolder)
}

// track has a path count although a pattern excludes it.
func (m *matcher) track(path string) {
	m.rules.Tracked[path] = true
	for dir := range above(path) {
		m.rules.Tracked[dir] = true
	}
}
