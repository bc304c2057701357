package workcopy

import (
	"context"
	"errors"
	"io/fs"
	"time"

	"planwatchd/internal/rules/landing"
)

func (w *worker) setTime(path string, t time.Time) (stamp, error) {
	f, name, err := w.copy.at(path)
	if err != nil {
		return stamp{}, err
	}
	return f.setTime(name, t)
}

func removePaths(t trees, paths []string) error {
	w := t.worker()
	defer w.close()
	for _, path := range paths {
		if err := w.copy.remove(path); err != nil {
			return err
		}
	}
	return nil
}

// removePythonCaches removes those of the copy. Installed packages take long to compile,
// so theirs go only from the folders of the changed entries.
func removePythonCaches(t trees, l *listing, changed []*entry) error {
	changedIn := map[string]bool{}
	for _, e := range changed {
		dir, _ := split(e.Path)
		changedIn[dir] = true
	}
	var stale []string
	for _, path := range l.omitted {
		dir, name := split(path)
		if name != pythonCache {
			continue
		}
		class, _ := landing.Classify(landing.File{Path: dir, Folder: true})
		if class != landing.Dependency || changedIn[dir] {
			stale = append(stale, path)
		}
	}
	return removePaths(t, stale)
}

// refresh makes sure that a build in the copy notices what has changed there.
//
// A source that arrived with an old time, as by mv or tar, gets the time of its arrival. Other times stay, since
// their order tells what is outdated. With all, every source gets one new time, and the manifest must be saved.
func refresh(ctx context.Context, t trees, d *difference, all bool) error {
	var changed []*entry
	for _, c := range d.touched {
		changed = append(changed, c.subject())
	}
	if err := removePythonCaches(t, d.listing, changed); err != nil {
		return err
	}
	now := time.Now()
	var sources []*entry
	for _, e := range d.listing.entries {
		// A hard link may share its time with a file outside.
		if e.isFile() && !e.Status.hardLinked && (all || isBackdated(e)) && e.isSource() {
			sources = append(sources, e)
		}
	}
	return each(ctx, t, sources, func(w *worker, e *entry) error {
		at := now
		if !all {
			at = time.Unix(0, e.Status.Stamp.CTime)
		}
		renewed, err := w.setTime(e.Path, at)
		if old := e.known; err == nil && old != nil && old.CopyStamp == e.Status.Stamp {
			old.CopyStamp = renewed
		}
		if errors.Is(err, fs.ErrPermission) {
			return nil // another user's file, as a container leaves them
		}
		return err
	})
}

func isBackdated(e *entry) bool {
	s := e.Status.Stamp
	return s.MTime < s.CTime && (e.known == nil || e.known.CopyStamp != s)
}
