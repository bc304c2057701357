package delta

import (
	"slices"
	"strings"

	"planwatchd/internal/rules/landing"
)

// This file has Prepare's rules for files that tools write: nobody could resolve a conflict in those.

// isCache reports whether a path is a cache among dependencies, which changes merely by their being used.
func isCache(class landing.Class, path string) bool {
	return class == landing.Dependency && slices.ContainsFunc(strings.Split(path, "/"), func(name string) bool {
		return name == "__pycache__" || name == ".cache" || name == ".vite"
	})
}

// resolveGenerated decides a generated file that holds neither side. It reports false if the usual merge applies.
func (p *preparation) resolveGenerated(f File, now content) (content, bool) {
	switch {
	case now.sameContent(f.Before) && !f.After.Lost, now.sameContent(f.After):
		return content{}, false
	case isCache(f.Class, f.Path):
		if f.After.Type == Absent && now.hasContent() {
			return content{}, true
		}
		return now, true
	case p.delta.reversed && f.Class == landing.Dependency:
		p.reinstalled = append(p.reinstalled, f.Path)
		return now, true
	}
	return now, p.delta.reversed && f.Class == landing.BuildOutput
}

// keepReinstalled leaves all dependencies alone if a reversal finds that some were installed again.
// Taking out the rest would leave packages with half of their files.
func (p *preparation) keepReinstalled() {
	if len(p.reinstalled) == 0 {
		return
	}
	for name, e := range p.entries {
		if e.class == landing.Dependency {
			p.leave(name)
		}
	}
}

// removeCaches adds the removal of caches that are all that is left of a package.
// Python would still import a folder that holds nothing but __pycache__.
func (p *preparation) removeCaches(class landing.Class, paths []string) error {
	for _, path := range paths {
		now, err := p.tree.content(path)
		if err != nil {
			return err
		}
		if now.Type == special {
			continue
		}
		p.entries[path] = entry{class: class, before: now}
		if err := p.keepIfOccupied(path); err != nil {
			return err
		}
	}
	return nil
}
