package snapshot

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"planwatchd/internal/git"
)

// Restore puts back what only the spans changed, and then compares the scope with what it must be.
// If the spans moved HEAD or changed what is staged, it touches nothing.
//
// What is in the way is kept under aside, and the original of each conflict under aside + ".before". A file that
// is put back gets the current time, so that build tools see it. After a kill, a call with a new Now finishes the job.
func (v *Vault) Restore(ctx context.Context, u Undo, aside string) (Restored, error) {
	c, err := v.newComparison(u)
	if err != nil {
		return Restored{}, err
	}
	result := Restored{Difference: c.files()}
	if err := v.compareRepositories(ctx, c, &result.Difference); err != nil {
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
	result.Displaced = r.aside.used
	if err == nil {
		result.Unrestored, err = r.verify(ctx, result.Difference)
	}
	if err == nil && len(result.Unrestored) == 0 {
		_ = os.Remove(v.journalFile()) // one that stays only names paths that are back
	}
	return result, err
}

// A restorer carries out one Restore.
type restorer struct {
	*comparison
	vault    *Vault
	tree     *tree
	source   source
	aside    *shelf
	leaving  []string        // paths whose file has its "old" name, on its way to another file system
	unsynced map[string]bool // in the project
	failed   map[string]error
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
		aside:    newShelf(filepath.Clean(aside)),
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
	if err := r.tidy(ctx); err != nil {
		return err
	}
	paths, err := r.prepare(ctx, d)
	for _, path := range slices.Backward(paths) {
		if want := r.start().at(path); ctx.Err() == nil && mustGoFirst(want, r.now().at(path)) {
			r.remove(ctx, path)
		}
	}
	r.shipLeaving(ctx) // first, since it may free the room that the rest needs
	for _, path := range paths {
		if ctx.Err() == nil && r.failed[path] == nil {
			r.note(path, r.putBack(ctx, r.start().at(path)))
		}
	}
	r.shipLeaving(ctx)
	r.closeFolders(paths)
	r.saveOriginals(ctx, d.Conflicts)
	if syncErr := errors.Join(r.aside.sync(), r.tree.sync(r.unsynced)); syncErr != nil {
		for _, path := range paths {
			r.note(path, syncErr)
		}
	}
	return errors.Join(err, ctx.Err())
}

// tidy deals with the working files of a restore that was killed.
func (r *restorer) tidy(ctx context.Context) error {
	j, err := r.vault.loadJournal()
	for _, path := range j.Paths {
		d, temp, err := r.tree.parent(workingPath(path, "new"))
		if err != nil {
			continue
		}
		_ = d.remove(temp) // mostly there is none
		if _, err := r.tree.stat(workingPath(path, "old")); err == nil {
			r.leaving = append(r.leaving, path)
		}
	}
	r.shipLeaving(ctx)
	return err
}

// prepare writes the journal, opens the folders that we must work in, and returns the paths to put back.
func (r *restorer) prepare(ctx context.Context, d *Difference) ([]string, error) {
	for len(d.Changed) > 0 {
		closed := r.closedFolders(d.Changed)
		maps.Copy(r.journal.Opened, closed)
		r.journal.Paths = slices.Compact(slices.Sorted(slices.Values(append(r.journal.Paths, d.Changed...))))
		if err := writeValues(r.vault.journalFile(), r.journal); err != nil {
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
		now, err := r.vault.rescan(ctx, r.tree, r.start(), r.now())
		if err != nil {
			return nil, err
		}
		r.admit(now)
		r.journal.correctModes(now)
		r.snapshots[len(r.snapshots)-1] = now
		*d = r.files()
	}
	return slices.SortedFunc(slices.Values(d.Changed), parentsFirst), nil
}

// closedFolders returns the modes of our own folders, at or above the paths, that we cannot yet work in.
func (r *restorer) closedFolders(paths []string) map[string]uint32 {
	closed := map[string]uint32{}
	me := os.Geteuid()
	consider := func(path string) {
		e := r.now().at(path)
		_, opened := r.journal.Opened[path]
		if e.Kind == folder && e.Mode&ownerAccess != ownerAccess && int(e.Owner.UID) == me && !opened {
			closed[path] = e.Mode
		}
	}
	for _, path := range paths {
		consider(path)
		for dir := range above(path) {
			consider(dir)
		}
	}
	return closed
}

// chmod sets the mode of a path, if that is still of the given kind.
func (r *restorer) chmod(path string, k kind, mode uint32) error {
	e, err := r.tree.stat(path)
	switch {
	case err != nil:
		return err
	case e.Kind != k:
		return fs.ErrNotExist
	case e.Mode == mode:
		return nil
	}
	r.unsynced[path] = true
	return r.tree.root.Chmod(path, fileMode(mode))
}

func mustGoFirst(want, is entry) bool {
	return want.Kind == absent || is.Kind != absent && (want.Kind == folder) != (is.Kind == folder)
}

func (r *restorer) remove(ctx context.Context, path string) {
	if r.now().at(path).Kind == folder && slices.ContainsFunc(r.leaving, func(p string) bool { return within(path, p) }) {
		r.shipLeaving(ctx)
	}
	r.note(path, r.displace(ctx, path))
}

// putBack makes a path as it was, but for the mode of a folder.
func (r *restorer) putBack(ctx context.Context, want entry) error {
	if want.Kind == absent {
		return nil
	}
	d, name, err := r.tree.parent(want.Path)
	if err != nil {
		return err
	}
	r.unsynced[d.path] = true
	is, _ := d.stat(name)
	if want.Kind == folder {
		if is.Kind != folder {
			err = unix.Mkdirat(d.fd, name, ownerAccess)
		}
		if err == nil && is.Owner != want.Owner {
			setOwner(d, name, want.Owner)
		}
		return err
	}
	// Another inode may be a hard link to a file elsewhere, whose mode is not ours to change.
	if seen := r.now().at(want.Path); want.sameContent(seen) && is.Stamp.Inode == want.Stamp.Inode {
		if is.Owner != want.Owner {
			setOwner(d, name, want.Owner)
		}
		if r.chmod(want.Path, want.Kind, want.Mode) == nil {
			return nil
		}
	}
	err = r.replace(ctx, want)
	if errors.Is(err, unix.ENOSPC) && r.asideIsElsewhere(want.Path) {
		r.note(want.Path, r.displace(ctx, want.Path))
		r.shipLeaving(ctx)
		if r.failed[want.Path] == nil {
			err = r.replace(ctx, want)
		}
	}
	return err
}

// asideIsElsewhere reports whether displacing a path would free room on its disk.
func (r *restorer) asideIsElsewhere(path string) bool {
	shelf, err := r.aside.folder(".")
	if err != nil {
		return false
	}
	dir, _ := split(path)
	there, _ := deviceOf(shelf.fd, ".")
	here, _ := deviceOf(r.tree.open[0].fd, dir)
	return here != there
}

// replace makes a path anew under a working name, and only then displaces what is there.
func (r *restorer) replace(ctx context.Context, want entry) error {
	const attempts = 5 // an editor may save between the two renames
	working := workingPath(want.Path, "new")
	d, temp, err := r.tree.parent(working)
	if err != nil {
		return err
	}
	_ = d.remove(temp) // from a restore whose journal is lost
	defer func() {
		if d, _, err := r.tree.parent(working); err == nil {
			_ = d.remove(temp)
		}
	}()
	if want.Kind == fifo {
		err = unix.Mkfifo(r.tree.abs(working), 0o600)
		setOwner(d, temp, want.Owner)
		err = errors.Join(err, r.tree.root.Chmod(working, fileMode(want.Mode)))
	} else {
		err = create(d, temp, want, func(f *os.File) error { return r.source.copy(ctx, f, want) })
	}
	r.unsynced[want.Path] = true
	for attempt := 1; err == nil; attempt++ {
		if err := r.displace(ctx, want.Path); err != nil {
			return err
		}
		d, name, parentErr := r.tree.parent(want.Path)
		if parentErr != nil {
			return parentErr
		}
		if err := d.publish(temp, name); !errors.Is(err, fs.ErrExist) || attempt == attempts {
			return err
		}
	}
	return err
}

// closeFolders gives each folder that we opened or put back its mode, the deepest first.
func (r *restorer) closeFolders(restored []string) {
	modes := maps.Clone(r.journal.Opened)
	for _, path := range restored {
		if want := r.start().at(path); want.Kind == folder {
			modes[path] = want.Mode
		}
	}
	for _, path := range slices.Backward(slices.SortedFunc(maps.Keys(modes), parentsFirst)) {
		if err := r.chmod(path, folder, modes[path]); !gone(err) {
			r.note(path, err)
		}
	}
}

// saveOriginals writes what the conflicts were at the start, for a person to merge.
func (r *restorer) saveOriginals(ctx context.Context, conflicts []string) {
	originals := newShelf(r.aside.dir + ".before")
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

// holds reports whether an earlier attempt has put the same content on the shelf.
func (s *shelf) holds(ctx context.Context, want entry) bool {
	if _, err := s.folder("."); err != nil {
		return false
	}
	e, _ := s.tree.stat(want.Path)
	if e.Kind == file {
		f, _, err := s.tree.openFile(want.Path)
		if err != nil {
			return false
		}
		defer f.Close()
		_ = hashFile(ctx, f, &e, "", nil) // a part has another sum
	}
	return want.sameContent(e)
}

// verify reads the scope again, and returns what is neither as it was nor someone else's.
func (r *restorer) verify(ctx context.Context, d Difference) ([]Failure, error) {
	final, err := r.vault.rescan(ctx, r.tree, r.start(), r.now())
	if err != nil {
		return nil, err
	}
	r.admit(final)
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
	var failures []Failure
	for _, path := range slices.Sorted(maps.Keys(r.failed)) {
		failures = append(failures, Failure{path, r.failed[path]})
	}
	return failures, nil
}
