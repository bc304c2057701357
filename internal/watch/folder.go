package watch

import (
	"errors"
	"io/fs"
	"syscall"
)

// A folder is a path that at least one key has listed. Everything in this file
// that changes one runs under the Watcher's lock.
type folder struct {
	path  string
	keys  []string
	state state
	inode inode // what the watch is on, which path may have ceased to name
}

type state uint8

const (
	detached state = iota // no watch has been tried
	watched
	missing // polled until it is back
	refused // polled, and its keys reported every time
)

type inode struct{ device, number uint64 }

func inodeOf(dir string) (inode, error) {
	var stat syscall.Stat_t
	if err := syscall.Stat(dir, &stat); err != nil {
		return inode{}, err
	}
	if stat.Mode&syscall.S_IFMT != syscall.S_IFDIR {
		return inode{}, syscall.ENOTDIR
	}
	return inode{uint64(stat.Dev), stat.Ino}, nil //nolint:unconvert // Dev is narrower on macOS
}

var (
	errNoSource = errors.New("file events are unavailable")
	errAlias    = errors.New("already watched under another name")
)

// rewatch watches whatever f's path names now. Its keys become dirty if that
// gains or loses a watch; a failure that merely repeats changes nothing.
func (w *Watcher) rewatch(f *folder) {
	if !w.running {
		return
	}
	was := f.state
	w.detach(f)
	err := w.attach(f)
	if err != nil {
		f.state = refused
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
			f.state = missing
		}
		w.unwatched[f] = struct{}{}
	}
	vanished := was == refused && f.state == missing
	if was == watched || f.state == watched || vanished {
		w.markChanged(f.keys...)
	}
	if f.state != was {
		w.logStateChange(f, was, err)
		w.wakeRun()
	}
}

func (w *Watcher) attach(f *folder) error {
	id, err := inodeOf(f.path)
	if err != nil {
		return err
	}
	if w.source == nil {
		return errNoSource
	}
	// The system keeps one watch for an inode, and reports it by its first name.
	if first := w.watched[id]; first != nil {
		if now, _ := inodeOf(first.path); now == id {
			return errAlias
		}
		w.rewatch(first)
	}
	if err := w.addToSource(f); err != nil {
		_ = w.source.Remove(f.path) // kqueue keeps the descriptors it got before running out
		return err
	}
	f.state = watched
	f.inode = id
	w.watched[id] = f
	return nil
}

func (w *Watcher) detach(f *folder) {
	if f.state == watched {
		_ = w.source.Remove(f.path) // the system may have dropped it first
		delete(w.watched, f.inode)
	}
	delete(w.unwatched, f)
	delete(w.obstructed, f)
	f.state = detached
}

func (w *Watcher) logStateChange(f *folder, was state, err error) {
	switch {
	case f.state == missing:
		w.log.Info("folder is missing; waiting for it", "path", f.path)
	case f.state == watched && was != detached:
		w.log.Info("watching folder again", "path", f.path)
	case errors.Is(err, syscall.ENOSPC):
		w.log.Warn("out of watches; polling instead", "path", f.path, "hint", "raise fs.inotify.max_user_watches")
	case f.state == refused && !errors.Is(err, errNoSource): // which is logged once for all folders
		w.log.Warn("cannot watch folder; polling instead", "path", f.path, "error", err)
	}
}
