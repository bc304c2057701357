package watch

import (
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/fsnotify/fsnotify"
	"golang.org/x/sys/unix"
)

// kqueue watches open files, so fsnotify opens every entry of a folder, and lists the
// folder to find new ones. This file makes up for two gaps in that:
//
//   - The search for new entries stops at the first that cannot be opened, such as a
//     dangling link. Such a folder is obstructed: we compare its listing at each poll,
//     and watch it afresh when that differs, which does open every entry.
//   - A renamed folder's entries stay open under their old paths, and hide the files
//     that take those paths. Only a new source is rid of them.

// A listing is the names in a folder. It is nil if they are unknown.
type listing []string

func list(dir string) listing {
	entries, _ := os.ReadDir(dir) // a folder that cannot be listed cannot be watched either
	var names listing
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

// obstructs reports whether path is an entry that cannot be opened.
func obstructs(path string) bool {
	if unix.Access(path, unix.R_OK) == nil {
		return false
	}
	_, err := os.Lstat(path)
	return err == nil
}

// addToSource starts the events of f, and notes whether it is obstructed.
func (w *Watcher) addToSource(f *folder) error {
	if !w.kqueue {
		return w.source.Add(f.path)
	}
	before := list(f.path)
	if err := w.source.Add(f.path); err != nil {
		return err
	}
	if slices.ContainsFunc(list(f.path), func(name string) bool { return obstructs(filepath.Join(f.path, name)) }) {
		w.obstructed[f] = before
		w.wakeRun()
	}
	return nil
}

// noteKqueueGaps looks in an event for signs that later ones will be missing.
func (l *loop) noteKqueueGaps(event fsnotify.Event) {
	if l.folders[event.Name] != nil && event.Has(fsnotify.Rename) {
		l.requestRecovery()
		l.wakeRun()
	}
	parent := l.folders[filepath.Dir(event.Name)]
	if parent == nil || parent.state != watched || !event.Has(fsnotify.Create|fsnotify.Remove|fsnotify.Rename) {
		return
	}
	if _, known := l.obstructed[parent]; known || obstructs(event.Name) {
		l.obstructed[parent] = nil // the same name may be another file by the next poll
		l.wakeRun()
	}
}

// pollObstructed renews the watches of the obstructed folders whose entries have changed.
func (l *loop) pollObstructed() {
	for f, before := range maps.Clone(l.obstructed) {
		if before == nil || !slices.Equal(before, list(f.path)) {
			l.rewatch(f)
		}
	}
}
