package snapshot

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

// displaceObstacles displaces what is new, and what has changed from a folder to something else or the reverse.
func (r *restorer) displaceObstacles(ctx context.Context, paths []string) {
	var folders []string
	for _, path := range paths {
		want := r.start().at(path)
		is := r.now().at(path)
		switch {
		case is.Kind == absent || ctx.Err() != nil:
		case is.Kind == folder && want.Kind != folder:
			folders = append(folders, path)
		case is.Kind != folder && (want.Kind == absent || want.Kind == folder):
			r.note(path, r.displace(ctx, path))
		}
	}
	r.movePending(ctx)
	for _, path := range slices.Backward(folders) {
		r.note(path, r.displace(ctx, path))
	}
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
		r.movePending(ctx)
		if r.failed[want.Path] == nil {
			err = r.replace(ctx, want)
		}
	}
	return err
}

// asideIsElsewhere reports whether displacing a path would free room on its disk.
func (r *restorer) asideIsElsewhere(path string) bool {
	top, err := r.aside.folder(".")
	if err != nil {
		return false
	}
	dir, _ := split(path)
	there, _ := deviceOf(top.fd, ".")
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

// inaccessibleFolders returns the modes of our own folders, at or above the paths, that we cannot yet work in.
func (r *restorer) inaccessibleFolders(paths []string) map[string]uint32 {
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

// restoreFolderModes gives each folder that we opened or put back its mode, the deepest first.
func (r *restorer) restoreFolderModes(restored []string) {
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
