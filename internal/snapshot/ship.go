package snapshot

import (
	"context"
	"os"
	"time"

	"planwatchd/internal/safefile"
)

// shipLeaving copies the files that displace renamed to the other file system. It deletes
// each once its copy is durable, unless a program that had it open has written to it since.
func (r *restorer) shipLeaving(ctx context.Context) {
	const attempts = 3
	patience := time.Now().Add(2 * time.Second)
	for attempt := 1; len(r.leaving) > 0; attempt++ {
		copied := map[string]stamp{}
		for _, path := range r.leaving {
			e, err := r.copyLeaving(ctx, path, patience)
			if err != nil {
				r.keepInProject(path, err)
			} else {
				copied[path] = e.Stamp
			}
		}
		r.leaving = nil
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
				r.leaving = append(r.leaving, path)
			default:
				r.keepInProject(path, safefile.ErrBusy)
			}
		}
	}
}

// copyLeaving copies a renamed file, and returns its state from before that. It waits until patience for writers.
func (r *restorer) copyLeaving(ctx context.Context, path string, patience time.Time) (entry, error) {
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
		if ctx.Err() != nil || time.Now().After(patience) {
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
