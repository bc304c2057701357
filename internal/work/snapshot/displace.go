package snapshot

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"planwatchd/internal/base/safefile"
)

// displace takes what is at a path out of the project, unless it is a folder with something in it. It only ever
// renames, so whatever was saved there last is kept. For another file system, it leaves the rest to movePending.
func (r *restorer) displace(ctx context.Context, path string) error {
	d, name, err := r.tree.parent(path)
	var e entry
	if err == nil {
		e, err = d.stat(name)
	}
	if gone(err) {
		return nil
	} else if err != nil {
		return err
	}
	r.unsynced[d.path] = true
	if e.Kind == folder {
		return unix.Unlinkat(d.fd, name, unix.AT_REMOVEDIR)
	}
	err = r.aside.take(d, name, path)
	if !errors.Is(err, unix.EXDEV) {
		return err
	}
	_, old := split(workingPath(path, "old"))
	err = d.rename(name, d, old)
	if errors.Is(err, fs.ErrExist) { // the path is displaced for the second time
		r.movePending(ctx)
		d, name, err = r.tree.parent(path)
		if err == nil {
			err = d.rename(name, d, old)
		}
	}
	if err == nil {
		r.pendingMoves = append(r.pendingMoves, path)
	}
	return err
}

// keepInProject gives a name back to a file that we could not move out, and records why.
func (r *restorer) keepInProject(path string, cause error) {
	r.failed[path] = fmt.Errorf("moving it aside: %w", cause)
	d, old, err := r.tree.parent(workingPath(path, "old"))
	_, name := split(path)
	for n := 0; err == nil; n++ {
		err = d.rename(old, d, numberedName(name, n))
		if err == nil {
			if n > 0 {
				r.failed[path] = fmt.Errorf("what was there is kept as %s: %w", numberedName(name, n), cause)
			}
			return
		}
		if errors.Is(err, fs.ErrExist) {
			err = nil
		}
	}
}

// movePending copies the files that displace renamed to the other file system. It deletes
// each once its copy is durable, unless a program that had it open has written to it since.
func (r *restorer) movePending(ctx context.Context) {
	const attempts = 3
	deadline := time.Now().Add(2 * time.Second)
	for attempt := 1; len(r.pendingMoves) > 0; attempt++ {
		copied := map[string]stamp{}
		for _, path := range r.pendingMoves {
			e, err := r.copyPending(ctx, path, deadline)
			if err != nil {
				r.keepInProject(path, err)
			} else {
				copied[path] = e.Stamp
			}
		}
		r.pendingMoves = nil
		syncErr := r.aside.sync()
		for path, was := range copied {
			d, old, err := r.tree.parent(workingPath(path, "old"))
			if err != nil {
				r.failed[path] = err
				continue
			}
			is, _ := d.stat(old)
			is.Stamp.CTime = was.CTime // deleting one hard link changes it for the others
			switch {
			case syncErr != nil:
				r.keepInProject(path, syncErr)
			case is.Stamp == was:
				r.note(path, d.remove(old))
			case attempt < attempts:
				r.pendingMoves = append(r.pendingMoves, path)
			default:
				r.keepInProject(path, safefile.ErrBusy)
			}
		}
	}
}

// copyPending copies a renamed file, and returns its state from before that. It waits for writers until the deadline.
func (r *restorer) copyPending(ctx context.Context, path string, deadline time.Time) (entry, error) {
	old := workingPath(path, "old")
	e, err := r.tree.stat(old)
	e.Path = path
	switch {
	case err != nil:
		return e, err
	case e.Kind == folder: // made in the instant before the rename
		return e, safefile.ErrChanged
	case e.Kind == link:
		return e, r.aside.add(e, nil)
	case e.Kind != file: // it has no content
		return e, nil
	}
	if e.Mode&0o400 == 0 && r.tree.root.Chmod(old, fileMode(e.Mode|0o400)) == nil {
		defer func() { _ = r.tree.root.Chmod(old, fileMode(e.Mode)) }() // it may have to stay
	}
	in, _, err := r.tree.openFile(old)
	if err != nil {
		return e, err
	}
	defer in.Close()
	for hasWriter(in) {
		if ctx.Err() != nil || time.Now().After(deadline) {
			return e, safefile.ErrBusy
		}
		time.Sleep(10 * time.Millisecond)
	}
	current, err := r.tree.stat(old)
	if err != nil {
		return e, err
	}
	e.Stamp = current.Stamp
	return e, r.aside.add(e, func(out *os.File) error {
		_, err := copyUntilDone(ctx, out, in, r.source.packs.buffer)
		return err
	})
}
