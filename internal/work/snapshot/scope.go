package snapshot

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"planwatchd/internal/base/fault"
)

// A resolvedScope is a Scope together with the ignore rules and link targets of one time.
type resolvedScope struct {
	Whole bool
	Rules ignoreRules
	Named map[string][]string // each named path to the links on its way, and where it ends
}

func (a resolvedScope) equal(b resolvedScope) bool {
	return a.Whole == b.Whole && a.Rules.equal(b.Rules) && maps.EqualFunc(a.Named, b.Named, slices.Equal)
}

// addScopes appends the scopes that the list lacks.
func addScopes(list []resolvedScope, more ...resolvedScope) []resolvedScope {
	for _, w := range more {
		if !slices.ContainsFunc(list, w.equal) {
			list = append(list, w)
		}
	}
	return list
}

func (h header) wholeScope() (resolvedScope, bool) {
	for _, w := range h.Views {
		if w.Whole {
			return resolvedScope{Whole: true, Rules: w.Rules}, true
		}
	}
	return resolvedScope{}, false
}

// namedIn returns what a name stood for in the first of the scopes that has it.
func namedIn(scopes []resolvedScope, name string) ([]string, bool) {
	for _, w := range scopes {
		if paths, ok := w.Named[name]; ok {
			return paths, true
		}
	}
	return nil, false
}

// A pathSet says which paths are in any of some scopes.
type pathSet struct {
	wholes  []*matcher
	named   []string
	leading map[string]bool // the folders above the named paths
}

func newPathSet(pool *matcherPool, scopes ...resolvedScope) pathSet {
	s := pathSet{leading: map[string]bool{}}
	for _, w := range scopes {
		if w.Whole {
			s.wholes = append(s.wholes, pool.get(w.Rules))
		}
		for _, paths := range w.Named {
			s.named = append(s.named, paths...)
		}
	}
	for _, path := range s.named {
		for dir := range above(path) {
			s.leading[dir] = true
		}
	}
	return s
}

// prefetch speeds up questions about the entries.
func (s pathSet) prefetch(entries []entry) {
	for _, m := range s.wholes {
		m.prefetch(entries)
	}
}

func (s pathSet) inWhole(path string, isFolder bool) bool {
	return slices.ContainsFunc(s.wholes, func(m *matcher) bool { return !m.ignores(path, isFolder) })
}

func (s pathSet) includes(path string, isFolder bool) bool {
	return withinAny(s.named, path) || s.inWhole(path, isFolder)
}

// reaches also accepts the folders on the way to a named path.
func (s pathSet) reaches(path string, isFolder bool) bool {
	return s.leading[path] || s.includes(path, isFolder)
}

// namesPartOf reports whether a path is, or leads to, one that was named inside the folder.
func (s pathSet) namesPartOf(dir, path string) bool {
	return s.leading[path] || slices.ContainsFunc(s.named, func(named string) bool {
		return within(dir, named) && within(named, path)
	})
}

// follow returns the links that a named path goes through, and then where it ends. Look returns the entry at a path.
func (v *Vault) follow(name string, look func(path string) entry) ([]string, error) {
	const mostLinks = 40
	var links []string
	at := v.root
	rest := strings.Split(name, "/")
	if filepath.IsAbs(name) {
		at = "/"
	}
	for hops := 0; len(rest) > 0; {
		at = filepath.Join(at, rest[0])
		rest = rest[1:]
		rel := v.relative(at)
		e := look(rel)
		if filepath.IsLocal(rel) {
			at = filepath.Join(v.root, e.Path)
		}
		if e.Kind != link {
			continue
		}
		if filepath.IsLocal(rel) {
			links = append(links, e.Path)
		}
		hops++
		if hops > mostLinks { // a loop has no target
			return slices.Compact(slices.Sorted(slices.Values(links))), nil
		}
		at = filepath.Dir(at)
		rest = append(strings.Split(e.Link, "/"), rest...)
		if filepath.IsAbs(e.Link) {
			at = "/"
		}
	}
	end := v.relative(at)
	if !filepath.IsLocal(end) || slices.Contains(strings.Split(end, "/"), ".git") {
		return links, fault.New(fault.OutsideRoot, "%s leads out of the project", name).
			WithHint("take it out of Restore:, and undo it with a Rollback: command")
	}
	return append(links, end), nil
}
