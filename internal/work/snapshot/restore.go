package snapshot

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"planwatchd/internal/work/git"
)

// Restore puts back what only the spans changed, and then compares the scope with what it must be.
// If the spans moved HEAD or changed what is staged, it touches nothing.
//
// What is in the way is kept under aside, and the original of each conflict under aside + ".before". A file that
// is put back gets the current time, so that build tools see it. After a kill, a call with a new Now finishes the job.
func (v *Vault) Restore(ctx context.Context, u Undo, aside string) (Restored, error) {
	pool := v.newMatcherPool(ctx)
	defer pool.close()
	c, err := v.newComparison(pool, u)
	if err != nil {
		return Restored{}, err
	}
	result := Restored{Difference: c.files()}
	err = v.compareRepositories(ctx, c, &result.Difference)
	if err := cmp.Or(pool.err, err); err != nil {
		return Restored{}, err
	}
	if len(result.Commits)+len(result.Staged) > 0 {
		for _, path := range result.Changed {
			result.Unrestored = append(result.Unrestored, Failure{Path: path})
		}
		return result, nil
	}
	r, err := v.newRestorer(c, u.Spans[0].Before, aside)
	if err != nil {
		return Restored{}, err
	}
	defer r.close()
	err = r.run(ctx, &result.Difference)
	result.Displaced = slices.Compact(slices.Sorted(slices.Values(r.aside.taken)))
	if err == nil {
		result.Unrestored, err = r.verify(ctx, result.Difference)
	}
	if err == nil && len(result.Unrestored) == 0 {
		_ = os.Remove(v.journalFile()) // a leftover is harmless, since its paths are restored
	}
	return result, err
}

// A restorer carries out one Restore.
type restorer struct {
	*comparison
	vault        *Vault
	tree         *tree
	source       source
	aside        *displacedDir
	pendingMoves []string        // paths whose file has its "old" name, on its way to another file system
	unsynced     map[string]bool // in the project
	failed       map[string]error
}

func (v *Vault) newRestorer(c *comparison, start ID, aside string) (*restorer, error) {
	p, err := v.openPacks()
	if err != nil {
		return nil, err
	}
	t, err := openTree(v.root)
	if err != nil {
		return nil, err
	}
	if c.journal.Start == "" {
		c.journal = journal{Start: start, Begun: time.Now()}
	}
	// Of the folders that an earlier attempt opened, those that it closed or someone else changed are not open.
	opened := map[string]uint32{}
	for path, mode := range c.journal.Opened {
		if e, _ := t.stat(path); e.Kind == folder && e.Mode == mode|ownerAccess {
			opened[path] = mode
		}
	}
	c.journal.Opened = opened
	return &restorer{
		comparison: c, vault: v, tree: t,
		source:   source{p, git.Blobs{Repo: git.Repo{Dir: v.root}}},
		aside:    newDisplacedDir(filepath.Clean(aside)),
		unsynced: map[string]bool{},
		failed:   map[string]error{},
	}, nil
}

func (r *restorer) close() {
	r.source.blobs.Close()
	r.aside.close()
	r.tree.close()
}

// note records the first thing that went wrong with a path.
func (r *restorer) note(path string, err error) {
	if err != nil && r.failed[path] == nil {
		r.failed[path] = err
	}
}

// run does the work. It brings d up to date with what it finds in folders that could not be read.
func (r *restorer) run(ctx context.Context, d *Difference) error {
	if err := r.cleanUpInterrupted(ctx); err != nil {
		return err
	}
	paths, err := r.prepare(ctx, d)
	r.displaceObstacles(ctx, paths) // first, since it may free the room that the rest needs
	for _, path := range paths {
		if ctx.Err() == nil && r.failed[path] == nil {
			r.note(path, r.putBack(ctx, r.start().at(path)))
		}
	}
	r.movePending(context.WithoutCancel(ctx)) // or they would keep their temporary names
	r.restoreFolderModes(paths)
	r.saveOriginals(ctx, d.Conflicts)
	if syncErr := errors.Join(r.aside.sync(), r.tree.sync(r.unsynced)); syncErr != nil {
		for _, path := range paths {
			r.note(path, syncErr)
		}
	}
	return errors.Join(err, ctx.Err())
}

// tidy deals with the working files of a restore that was killed.
func (r *restorer) cleanUpInterrupted(ctx context.Context) error {
	j, err := r.vault.loadJournal()
	for _, path := range j.Paths {
		d, temp, err := r.tree.parent(workingPath(path, "new"))
		if err != nil {
			continue
		}
		_ = d.remove(temp) // usually there is none
		if _, err := r.tree.stat(workingPath(path, "old")); err == nil {
			r.pendingMoves = append(r.pendingMoves, path)
		}
	}
	r.movePending(context.WithoutCancel(ctx))
	return err
}

// prepare writes the journal, opens the folders that we must work in, and returns the paths to put back.
func (r *restorer) prepare(ctx context.Context, d *Difference) ([]string, error) {
	for len(d.Changed) > 0 {
		closed := r.inaccessibleFolders(d.Changed)
		maps.Copy(r.journal.Opened, closed)
		r.journal.Paths = slices.Compact(slices.Sorted(slices.Values(append(r.journal.Paths, d.Changed...))))
		if err := writeState(r.vault.journalFile(), r.journal, nil); err != nil {
			for _, path := range d.Changed {
				r.note(path, err)
			}
			return nil, nil
		}
		revealed := false
		for _, path := range slices.SortedFunc(maps.Keys(closed), parentsFirst) {
			opened := r.chmod(path, folder, closed[path]|ownerAccess) == nil
			revealed = revealed || opened && r.now().at(path).Unread
		}
		if !revealed {
			break
		}
		now, err := r.vault.rescan(ctx, r.pool, r.tree, r.start(), r.now())
		if err != nil {
			return nil, err
		}
		r.register(now)
		r.journal.correctModes(now)
		r.snapshots[len(r.snapshots)-1] = now
		*d = r.files()
		if r.pool.err != nil {
			return nil, r.pool.err
		}
	}
	return slices.SortedFunc(slices.Values(d.Changed), parentsFirst), nil
}

// saveOriginals writes what the conflicts were at the start, for a person to merge.
func (r *restorer) saveOriginals(ctx context.Context, conflicts []string) {
	originals := newDisplacedDir(r.aside.dir + ".before")
	defer originals.close()
	for _, path := range conflicts {
		want := r.start().at(path)
		if (want.Kind == file || want.Kind == link) && !originals.holds(ctx, want) {
			r.note(path, originals.add(want, func(f *os.File) error { return r.source.copy(ctx, f, want) }))
		}
	}
	if err := originals.sync(); err != nil {
		r.note(conflicts[0], err)
	}
}

// mayHideChanges reports whether a folder in scope could not be listed at the start, and the work may yet have
// written in it: it has been touched since, or lets us in by name.
func (r *restorer) mayHideChanges(was, is entry) bool {
	if was.Kind != folder || !was.Unread || r.leftAlone(was.Path) || !r.scope.includes(was.Path, true) {
		return false
	}
	return was.Stamp != is.Stamp || unix.Access(filepath.Join(r.vault.root, was.Path), unix.X_OK) == nil
}

// verify reads the scope again, and returns what is neither as it was nor someone else's.
func (r *restorer) verify(ctx context.Context, d Difference) ([]Failure, error) {
	final, err := r.vault.rescan(ctx, r.pool, r.tree, r.start(), r.now())
	if err != nil {
		return nil, err
	}
	r.register(final)
	r.snapshots = append(r.snapshots, final)
	for _, path := range r.differing() {
		_, other := slices.BinarySearch(d.Others, path)
		_, conflict := slices.BinarySearch(d.Conflicts, path)
		_, changed := slices.BinarySearch(d.Changed, path)
		if _, known := r.failed[path]; !known && !other && !conflict && (changed || !final.hides(path)) {
			r.failed[path] = nil
		}
	}
	for _, path := range r.scope.named {
		if start := r.start(); start.hides(path) || start.at(path).Kind == folder && start.at(path).Unread {
			r.note(path, errUnread)
		}
	}
	for _, was := range r.start().entries {
		if r.mayHideChanges(was, final.at(was.Path)) {
			r.note(was.Path, errUnread)
		}
	}
	var failures []Failure
	for _, path := range slices.Sorted(maps.Keys(r.failed)) {
		failures = append(failures, Failure{path, r.failed[path]})
	}
	return failures, r.pool.err
}
