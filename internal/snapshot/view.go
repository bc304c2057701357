package snapshot

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"planwatchd/internal/fault"
)

// A view is a Scope, fixed by the ignore rules and link targets of one time.
type view struct {
	Whole bool
	Rules ignoreRules
	Named map[string][]string // each named path to the links on its way, and where it ends
}

func (a view) equal(b view) bool {
	return a.Whole == b.Whole && a.Rules.equal(b.Rules) && maps.EqualFunc(a.Named, b.Named, slices.Equal)
}

// addViews appends the views that the list lacks.
func addViews(list []view, more ...view) []view {
	for _, w := range more {
		if !slices.ContainsFunc(list, w.equal) {
			list = append(list, w)
		}
	}
	return list
}

func (h header) wholeView() (view, bool) {
	for _, w := range h.Views {
		if w.Whole {
			return view{Whole: true, Rules: w.Rules}, true
		}
	}
	return view{}, false
}

// namedIn returns what a name stood for in the first of the views that has it.
func namedIn(views []view, name string) ([]string, bool) {
	for _, w := range views {
		if paths, ok := w.Named[name]; ok {
			return paths, true
		}
	}
	return nil, false
}

// A cover says which paths are in any of some views.
type cover struct {
	wholes  []*matcher
	named   []string
	leading map[string]bool // the folders above the named paths
}

func newCover(pool *matcherPool, views ...view) cover {
	c := cover{leading: map[string]bool{}}
	for _, w := range views {
		if w.Whole {
			c.wholes = append(c.wholes, pool.get(w.Rules))
		}
		for _, paths := range w.Named {
			c.named = append(c.named, paths...)
		}
	}
	for _, path := range c.named {
		for dir := range above(path) {
			c.leading[dir] = true
		}
	}
	return c
}

// prefetch speeds up questions about the entries.
func (c cover) prefetch(entries []entry) {
	for _, m := range c.wholes {
		m.prefetch(entries)
	}
}

func (c cover) inWhole(path string, isFolder bool) bool {
	return slices.ContainsFunc(c.wholes, func(m *matcher) bool { return !m.ignores(path, isFolder) })
}

func (c cover) includes(path string, isFolder bool) bool {
	return withinAny(c.named, path) || c.inWhole(path, isFolder)
}

// reaches also accepts the folders on the way to a named path.
func (c cover) reaches(path string, isFolder bool) bool {
	return c.leading[path] || c.includes(path, isFolder)
}

// namesPartOf reports whether a path is, or leads to, one that was named inside the folder.
func (c cover) namesPartOf(dir, path string) bool {
	return c.leading[path] || slices.ContainsFunc(c.named, func(named string) bool {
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
