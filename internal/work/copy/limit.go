package workcopy

import (
	"cmp"
	"slices"

	"planwatchd/internal/rules/landing"
)

// A unit is an untracked file or folder that is either copied or stays behind, as a whole.
type unit struct {
	*entry
	bytes int64
}

// applyLimit leaves the largest units behind, until the untracked files that remain fit.
func (s *scan) applyLimit(limit int64) {
	if limit <= 0 {
		return
	}
	var units []unit
	total := addUnits(&units, s.top)
	if total <= limit {
		return
	}
	slices.SortStableFunc(units, func(a, b unit) int { return cmp.Compare(b.bytes, a.bytes) })
	for _, u := range units {
		if total > limit {
			s.leave(u.entry, u.bytes, OverLimit)
			total -= u.bytes
		}
	}
	s.flatten()
}

// addUnits adds the units of an entry, and returns their bytes on disk. A folder of installed packages or of build
// output is one unit, since a part of it would mislead. So is a folder of many things of which none stands out.
func addUnits(units *[]unit, e *entry) (bytes int64) {
	if !e.isFolder() {
		if e.Tracked {
			return 0
		}
		*units = append(*units, unit{e, e.Status.onDisk})
		return e.Status.onDisk
	}
	start := len(*units)
	var largest int64
	for _, child := range e.children {
		size := addUnits(units, child)
		bytes += size
		largest = max(largest, size)
	}
	if e.Tracked || e.parent == nil {
		return bytes
	}
	if class := e.class(); class == landing.Dependency || class == landing.BuildOutput || largest < bytes/10 {
		*units = append((*units)[:start], unit{e, bytes})
	}
	return bytes
}
