package snapshot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"time"

	"planwatchd/internal/base/lazyregexp"
	"planwatchd/internal/work/git"
)

// besidePlan matches the working files that safefile puts beside a plan while it writes it.
var besidePlan = lazyregexp.New(`.\.planwatchd-(swap|(tmp|kept)-[0-9a-f]{12})$`)

// A walker lists the paths of some scopes, without reading their content.
type walker struct {
	pool     *matcherPool
	tree     *tree
	manifest *manifest
	previous *manifest // what it lists is in the earlier scopes, without asking git
	paths    pathSet   // all but the whole tree under today's rules
	// today applies today's rules, which the walk collects as it goes. It is nil if they are not asked for.
	today   *matcher
	indexes map[string]git.Index // by the repository's folder
}

// A region is a part of the tree in which one repository, or none, decides what is ignored.
type region struct {
	top      string
	hasRules bool     // false without a git that works
	tracked  []string // from top, sorted
	worktree string   // the other worktree that this is in, if any
}

func (r *region) tracks(path string) bool {
	rel := path[len(join(r.top, "")):]
	if _, ok := slices.BinarySearch(r.tracked, rel); ok {
		return true
	}
	i, _ := slices.BinarySearch(r.tracked, rel+"/")
	return i < len(r.tracked) && within(rel, r.tracked[i])
}

// walk lists own, for which it notes today's ignore rules, and the earlier scopes.
// Previous, if not nil, is a snapshot of some of those scopes.
func (v *Vault) walk(
	ctx context.Context, pool *matcherPool, t *tree, own resolvedScope, earlier []resolvedScope, previous *manifest,
) (*walker, error) {
	w := &walker{
		pool:     pool,
		tree:     t,
		previous: cmp.Or(previous, &manifest{}),
		manifest: &manifest{header: header{Taken: time.Now(), Skip: v.skip, Repositories: map[string]repository{}}},
		paths:    newPathSet(pool, append([]resolvedScope{{Named: own.Named}}, earlier...)...),
		indexes:  map[string]git.Index{},
	}
	if own.Whole {
		own.Rules = ignoreRules{map[string]git.Excludes{}, map[string]string{}, map[string]bool{}}
		w.today = pool.add(own.Rules)
	}
	top, err := t.stat(".")
	if err == nil {
		err = w.visitFolder(ctx, top, &region{}, own.Whole)
	}
	w.manifest.Views = addScopes([]resolvedScope{own}, earlier...)
	return w, cmp.Or(pool.err, err)
}

// visitFolder adds a folder and what it holds. IsToday says that today's rules include it.
func (w *walker) visitFolder(ctx context.Context, e entry, in *region, isToday bool) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	var names []string
	d, err := w.tree.folder(e.Path)
	if err == nil {
		names, err = d.names()
	}
	e.Unread = errors.Is(err, fs.ErrPermission)
	if gone(err) {
		return nil
	} else if err != nil && !e.Unread {
		return fmt.Errorf("reading %s: %w", e.Path, err)
	}
	slices.Sort(names)
	if e.Path == "." || slices.Contains(names, ".git") {
		in = w.enterRepository(ctx, e.Path, in, isToday)
	}
	isToday = isToday && in.worktree == ""
	if isToday && in.hasRules && slices.Contains(names, ".gitignore") {
		w.readIgnoreFile(e.Path)
	}
	self := len(w.manifest.entries)
	w.manifest.entries = append(w.manifest.entries, e)
	names = slices.DeleteFunc(names, func(name string) bool { return strings.HasPrefix(name, workingPrefix) })
	children, err := w.statAll(d, names, in, isToday)
	if err != nil {
		return err
	}
	w.manifest.entries[self].HoldsMore = len(children) < len(names)
	w.prefetch(children, isToday)
	for _, child := range children {
		count := len(w.manifest.entries)
		if err := w.visit(ctx, child, in, isToday); err != nil {
			return err
		}
		if len(w.manifest.entries) == count {
			w.manifest.entries[self].HoldsMore = true
		}
	}
	if isToday && in.top == e.Path {
		w.trackMissing(in, w.manifest.entries[self+1:])
	}
	return ctx.Err()
}

// statAll returns the entries of a folder that may belong in the snapshot, depending on the ignore rules.
func (w *walker) statAll(d directory, names []string, in *region, isToday bool) ([]entry, error) {
	entries := make([]entry, 0, len(names))
	for _, name := range names {
		if name == ".git" || strings.Contains(name, ".planwatchd-") && besidePlan.MatchString(name) {
			continue
		}
		if !isToday && len(w.paths.wholes) == 0 && !w.paths.reaches(join(d.path, name), false) {
			continue
		}
		e, err := d.stat(name)
		switch {
		case gone(err) || slices.Contains(w.manifest.Skip, e.Path):
		case err != nil:
			return nil, fmt.Errorf("reading %s: %w", e.Path, err)
		case e.Kind != absent && (in.worktree == "" || w.paths.namesPartOf(in.worktree, e.Path)):
			entries = append(entries, e)
		}
	}
	return entries, nil
}

// prefetch asks git in one go what visit will want to know about the entries.
func (w *walker) prefetch(entries []entry, isToday bool) {
	if isToday {
		w.today.prefetch(entries)
	}
	var undecided []entry
	for _, e := range entries {
		if (!isToday || w.today.excludes(e.Path, e.Kind == folder)) && !w.wasListed(e) {
			undecided = append(undecided, e)
		}
	}
	w.paths.prefetch(undecided)
}

func (w *walker) wasListed(e entry) bool { return w.previous.at(e.Path).Kind == e.Kind }

func (w *walker) visit(ctx context.Context, e entry, in *region, isToday bool) error {
	if isToday && w.today.excludes(e.Path, e.Kind == folder) {
		isToday = in.tracks(e.Path)
		if isToday {
			w.today.track(e.Path)
		}
	}
	switch {
	case !isToday && !w.wasListed(e) && !w.paths.reaches(e.Path, e.Kind == folder):
	case e.Kind == folder:
		return w.visitFolder(ctx, e, in, isToday)
	default:
		w.manifest.entries = append(w.manifest.entries, e)
	}
	return nil
}

func (w *walker) readIgnoreFile(dir string) {
	path := join(dir, ".gitignore")
	if e, _ := w.tree.stat(path); e.Kind != file || e.Stamp.Size > git.MaxExcludeFile {
		return
	}
	if f, _, err := w.tree.openFile(path); err == nil {
		defer f.Close()
		text, _ := io.ReadAll(f) // git, too, goes on without a file that it cannot read
		w.today.addFile(dir, string(text))
	}
}

// trackMissing has the tracked files that are not on disk count too, should they come back.
func (w *walker) trackMissing(in *region, found []entry) {
	var missing []entry
	for _, rel := range in.tracked {
		path := join(in.top, rel)
		for len(found) > 0 && found[0].Path < path {
			found = found[1:]
		}
		// Git and the walk sort slightly differently, so a few existing files count as missing. That is harmless.
		if len(found) == 0 || found[0].Path != path {
			missing = append(missing, entry{Path: path})
		}
	}
	w.today.prefetch(missing)
	for _, e := range missing {
		if w.today.excludes(e.Path, false) {
			w.today.track(e.Path)
		}
	}
}

// enterRepository notes the state of the repository at the root or in a folder with a .git, and returns its region.
func (w *walker) enterRepository(ctx context.Context, dir string, in *region, isToday bool) *region {
	repo := git.Repo{Dir: w.tree.abs(dir)}
	switch {
	case dir != "." && repo.IsLinkedWorktree():
		w.manifest.Worktrees = append(w.manifest.Worktrees, dir)
		return &region{worktree: dir}
	case in.worktree != "" || dir != "." && !repo.IsTop() || !isToday && !w.paths.inWhole(dir, true):
		return in
	}
	governed := repo.Governs(ctx)
	found := inspect(ctx, repo, governed, isToday)
	if governed {
		w.manifest.Repositories[dir] = repository{Head: found.head, Unread: found.err != nil}
	}
	if found.err != nil {
		found.index = ""
	} else if governed {
		w.indexes[dir] = found.index
	}
	in = &region{top: dir, hasRules: found.hasGit && found.excludesErr == nil}
	if !found.hasGit {
		found.excludes = git.Excludes{}
	} else if isToday {
		w.pool.note(found.excludesErr)
	}
	if isToday && in.hasRules && found.err != nil && w.excludesItself(found.excludes) {
		// Git refuses the repository, so Governs could not tell that it ignores the root.
		var err error
		found.excludes, err = repo.Excludes(ctx, false)
		w.pool.note(err)
	}
	if isToday {
		w.today.rules.Tops[dir] = found.excludes
		w.today.noteIncluded(dir, found.included)
		count := strings.Count(string(found.index), "\x00")
		in.tracked = make([]string, 0, count)
		w.manifest.entries = slices.Grow(w.manifest.entries, count+count/4)
		for path := range found.index.All {
			in.tracked = append(in.tracked, path)
		}
	}
	return in
}

// excludesItself reports whether the rules from above a folder exclude that folder.
func (w *walker) excludesItself(outside git.Excludes) bool {
	m := w.pool.add(ignoreRules{Tops: map[string]git.Excludes{".": outside}})
	m.ask(".", []string{"./"})
	return m.cache["./"]
}
