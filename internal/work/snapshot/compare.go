package snapshot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"
)

// Compare says how the project differs from the start of the spans, and whose doing that is.
func (v *Vault) Compare(ctx context.Context, u Undo) (Difference, error) {
	pool := v.newMatcherPool(ctx)
	defer pool.close()
	c, err := v.newComparison(pool, u)
	if err != nil {
		return Difference{}, err
	}
	d := c.files()
	err = v.compareRepositories(ctx, c, &d)
	return d, cmp.Or(pool.err, err)
}

// A comparison judges paths by a sequence of snapshots. Its only I/O is to ask git what they ignored.
type comparison struct {
	pool      *matcherPool
	snapshots []*manifest // before and after each span, and then now
	spans     []Span
	scope     pathSet
	journal   journal // of a restore to the same start that did not finish

	skip, worktrees []string
	plans           map[string]bool
	coverage        map[*manifest]pathSet
}

func (c *comparison) start() *manifest { return c.snapshots[0] }
func (c *comparison) now() *manifest   { return c.snapshots[len(c.snapshots)-1] }

func (v *Vault) newComparison(pool *matcherPool, u Undo) (*comparison, error) {
	if len(u.Spans) == 0 {
		return nil, errors.New("there is no snapshot to compare with")
	}
	c := &comparison{
		pool: pool, spans: u.Spans, skip: slices.Clone(v.skip), plans: map[string]bool{}, coverage: map[*manifest]pathSet{},
	}
	var ids []ID
	for _, span := range u.Spans {
		ids = append(ids, span.Before, span.After)
	}
	j, err := v.loadJournal()
	if err != nil {
		return nil, err
	}
	if j.Start == ids[0] {
		c.journal = j
	}
	loaded := map[ID]*manifest{}
	for _, id := range append(ids, u.Now) {
		if loaded[id] == nil {
			m, err := v.load(id)
			if err != nil {
				return nil, err
			}
			loaded[id] = m
			c.register(m)
			c.journal.correctModes(m)
		}
		c.snapshots = append(c.snapshots, loaded[id])
	}
	c.scope, err = v.scopeAt(pool, c.start(), u.Scope)
	return c, cmp.Or(pool.err, err)
}

// register records what a snapshot covers, and what it says to leave alone.
func (c *comparison) register(m *manifest) {
	c.coverage[m] = newPathSet(c.pool, m.Views...)
	c.skip = slices.Compact(slices.Sorted(slices.Values(append(c.skip, m.Skip...))))
	c.worktrees = append(c.worktrees, m.Worktrees...)
	for i := range m.entries {
		if m.entries[i].Plan {
			c.plans[m.entries[i].Path] = true
		}
	}
}

// scopeAt returns what a scope meant when a snapshot was taken.
func (v *Vault) scopeAt(pool *matcherPool, m *manifest, s Scope) (pathSet, error) {
	var w resolvedScope
	if s.Whole {
		w, _ = m.wholeScope()
		if !w.Whole {
			return pathSet{}, errors.New("the snapshot does not cover the whole work tree")
		}
	}
	w.Named = map[string][]string{}
	covered := newPathSet(pool, m.Views...)
	for _, name := range s.Paths {
		name = v.relative(name)
		paths, ok := namedIn(m.Views, name)
		if !ok {
			var err error
			paths, err = v.follow(name, m.at)
			if err != nil {
				return pathSet{}, err
			}
		}
		for _, path := range paths {
			if !covered.includes(path, m.at(path).Kind == folder) {
				return pathSet{}, fmt.Errorf("the snapshot does not cover %s", name)
			}
		}
		w.Named[name] = paths
	}
	return newPathSet(pool, w), nil
}

func (c *comparison) leftAlone(path string) bool {
	return c.plans[path] || withinAny(c.skip, path) || slices.ContainsFunc(c.worktrees, func(dir string) bool {
		return within(dir, path) && !c.scope.namesPartOf(dir, path)
	})
}

// inAnySpan reports whether differs holds for the snapshots before and after a span.
func (c *comparison) inAnySpan(differs func(i, j int) bool) bool {
	for span := range c.spans {
		if differs(2*span, 2*span+1) {
			return true
		}
	}
	return false
}

// blame says who changed a path.
type blame uint8

const (
	bySpans blame = 1 << iota
	byOthers
	byBoth = bySpans | byOthers
)

// files sorts the paths that differ from the start by who changed them.
func (c *comparison) files() Difference {
	blames := map[string]blame{}
	for _, path := range c.differing() {
		blames[path] = c.blame(path)
	}
	c.spreadConflicts(blames)
	var d Difference
	for _, path := range slices.Sorted(maps.Keys(blames)) {
		switch blames[path] {
		case bySpans:
			d.Changed = append(d.Changed, path)
		case byOthers:
			d.Others = append(d.Others, path)
		case byBoth:
			d.Conflicts = append(d.Conflicts, path)
		}
	}
	return d
}

// differing returns the paths in scope that are not as they were at the start.
func (c *comparison) differing() []string {
	start := c.start()
	now := c.now()
	var paths []string
	for _, was := range start.entries {
		if is := now.at(was.Path); !was.matches(is) && c.counts(was, is) {
			paths = append(paths, was.Path)
		}
	}
	// A new folder is kept if anything in it is kept. Going backwards visits children before their folder.
	stays := map[string]bool{}
	for _, is := range slices.Backward(now.entries) {
		was := start.at(is.Path)
		if was.Kind != absent {
			continue
		}
		if !stays[is.Path] && !is.HoldsMore && c.counts(was, is) {
			paths = append(paths, is.Path)
		} else {
			dir, _ := split(is.Path)
			stays[dir] = true
		}
	}
	return paths
}

// counts reports whether a difference between the start and now is in scope.
func (c *comparison) counts(was, is entry) bool {
	path := was.Path
	start := c.start()
	isFolder := was.Kind == folder || was.Kind == absent && is.Kind == folder
	switch {
	case c.leftAlone(path) || start.hides(path) || !c.coverage[start].reaches(path, isFolder):
		return false
	case c.scope.includes(path, isFolder):
		return true
	case !c.scope.leading[path] || !isFolder:
		return false
	}
	// A folder on the way to a named path counts only as far as that path needs it.
	if is.Kind == folder {
		return was.Kind == absent || is.Mode&0o500 != 0o500
	}
	return slices.ContainsFunc(c.scope.named, func(named string) bool {
		return within(path, named) && start.at(named).Kind != absent
	})
}

// blame says who changed a path, by comparing consecutive snapshots. Those that could not read its folder are
// skipped, so a change is attributed to whoever made the folder unreadable.
func (c *comparison) blame(path string) blame {
	isFolder := c.start().at(path).Kind == folder || c.start().at(path).Kind == absent && c.now().at(path).Kind == folder
	var b blame
	last := 0 // the latest snapshot that saw the path
	for i := 1; i < len(c.snapshots); i++ {
		m := c.snapshots[i]
		is := m.at(path)
		if is.Kind == absent && !c.coverage[m].reaches(path, isFolder) {
			return byBoth // this snapshot did not cover the path, so the author is unknown
		}
		if m.hides(path) {
			continue
		}
		if !c.snapshots[last].at(path).matches(is) {
			b |= c.blameStep(last, m, is)
		}
		last = i
	}
	if !c.now().hides(path) {
		if b == 0 { // it differs from the start, but no two consecutive snapshots show who changed it
			return byBoth
		}
		return b
	}
	// The folder is unreadable now. Restore makes it readable and rescans it only if the spans changed its mode.
	if b&bySpans != 0 && c.blame(c.now().nearestAbove(path).Path) != bySpans {
		return byBoth
	}
	return 0
}

// blameStep says who made a change that came after the snapshot at from, and that m saw.
func (c *comparison) blameStep(from int, m *manifest, is entry) blame {
	if from%2 == 1 {
		if c.journal.explains(m, c.start().at(is.Path), is) {
			return bySpans
		}
		return byOthers
	}
	path := is.Path
	if is.Kind == absent {
		is = m.nearestAbove(is.Path)
	}
	span := c.spans[from/2]
	before := c.snapshots[from]
	changed := time.Unix(0, latestChangeTime(before, m, is))
	switch {
	case slices.ContainsFunc(span.Foreign, func(f Foreign) bool { return f.explains(path, changed, before, m) }):
		return byOthers
	case !span.Until.IsZero() && changed.After(span.Until):
		return byBoth
	}
	return bySpans
}

// explains reports whether a change between two snapshots was made during the foreign work, and in its folder.
func (f Foreign) explains(path string, changed time.Time, before, after *manifest) bool {
	const fileClockLag = 10 * time.Millisecond
	overlaps := f.From.Before(after.Taken) && f.To.After(before.Taken)
	return overlaps && within(f.Dir, path) && changed.After(f.From.Add(-fileClockLag)) && !changed.After(f.To)
}

// latestChangeTime returns the latest time at which an entry of m can have come to be as it is.
// Renaming a folder leaves the times of what it holds as they were, so those of its new folders count too.
func latestChangeTime(before, m *manifest, is entry) int64 {
	latest := is.Stamp.CTime
	for dir := range above(is.Path) {
		if e := m.at(dir); e.Stamp.Inode != before.at(dir).Stamp.Inode {
			latest = max(latest, e.Stamp.CTime)
		}
	}
	return latest
}

// spreadConflicts adds the folders that we cannot remove for what others did in them,
// and then the paths that we cannot put back for what others did to their folder.
func (c *comparison) spreadConflicts(blames map[string]blame) {
	start := c.start()
	now := c.now()
	for path, b := range blames {
		if b&byOthers == 0 || now.at(path).Kind == absent {
			continue
		}
		for dir := range above(path) {
			if blames[dir] == bySpans && start.at(dir).Kind != folder {
				blames[dir] = byBoth
			}
		}
	}
	for path, b := range blames {
		if b != bySpans {
			continue
		}
		for dir := range above(path) {
			if blames[dir]&byOthers != 0 && now.at(dir).Kind != folder {
				blames[path] = byBoth
			}
		}
	}
}
