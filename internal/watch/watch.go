// Package watch turns file system events into hints that a key, a named set of
// folders, should be scanned again. Hints are debounced, and folders that
// cannot be watched are polled.
//
// The system reports nothing when an ancestor of a folder is renamed or its
// volume is unmounted. The next [Watcher.Watch] notices, so callers should also
// rescan on a slow timer.
package watch

import (
	"log/slog"
	"path/filepath"
	"slices"
	"sync"
	"time"
)

// Debounce is how long a key's folders must be quiet before it is reported.
const Debounce = 25 * time.Millisecond

const (
	// maxDelay bounds the wait for quiet, so that a key is reported even under constant writes.
	maxDelay = 250 * time.Millisecond
	// pollInterval is how often unwatched folders are polled, and the least time
	// between two recoveries from lost events.
	pollInterval = time.Second
)

// A Watcher watches the folders of many keys. Its methods are safe for
// concurrent use. It holds watches only while Run is running.
type Watcher struct {
	log    *slog.Logger
	open   func() (source, error)
	kqueue bool          // the source has the gaps that kqueue.go describes
	wake   chan struct{} // tells Run that something may be due sooner than it thinks

	mu         sync.Mutex
	running    bool
	source     source // nil unless running, or if it could not be opened
	keys       map[string]subscription
	folders    map[string]*folder
	watched    map[inode]*folder
	unwatched  map[*folder]struct{}
	obstructed map[*folder]listing // watched, but silent about new entries
	pending    debouncer
}

// A subscription is what one key asked for.
type subscription struct {
	dirs  []string // sorted
	match func(path string) bool
}

// New returns a Watcher. It never fails: without events it polls.
func New(log *slog.Logger) *Watcher {
	return &Watcher{
		log:        log,
		open:       openSystem,
		kqueue:     usesKqueue,
		wake:       make(chan struct{}, 1),
		keys:       map[string]subscription{},
		folders:    map[string]*folder{},
		watched:    map[inode]*folder{},
		unwatched:  map[*folder]struct{}{},
		obstructed: map[*folder]listing{},
		pending:    debouncer{},
	}
}

// Watch sets or renews the folders watched for key, without their subfolders.
// A folder that is new to key, or has been replaced, makes key dirty once more,
// so that nothing between the caller's scan and this call is missed.
//
// match says whether a path directly inside one of dirs matters; nil matches
// all. It must be quick and must not call the Watcher. Events on one of dirs
// itself always matter.
func (w *Watcher) Watch(key string, dirs []string, match func(path string) bool) {
	dirs = slices.Clone(dirs)
	for i, dir := range dirs {
		dirs[i] = filepath.Clean(dir)
	}
	slices.Sort(dirs)
	dirs = slices.Compact(dirs)

	// Outside the lock, so that a hung volume stalls only its own key.
	found := make([]inode, len(dirs))
	for i, dir := range dirs {
		found[i], _ = inodeOf(dir)
	}

	w.mu.Lock()
	defer w.mu.Unlock()
	w.unsubscribe(key, dirs)
	w.keys[key] = subscription{dirs, match}
	for i, dir := range dirs {
		f := w.subscribe(key, dir)
		if f.state != watched || f.inode != found[i] {
			w.rewatch(f)
		}
	}
}

// Forget drops key and its watches. A report already on its way may still arrive.
func (w *Watcher) Forget(key string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.unsubscribe(key, nil)
	delete(w.keys, key)
	delete(w.pending, key)
}

// Polled returns, sorted, the keys with a folder that is missing or could not
// be watched.
func (w *Watcher) Polled() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	var keys []string
	for f := range w.unwatched {
		keys = append(keys, f.keys...)
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// subscribe adds key to those interested in dir.
func (w *Watcher) subscribe(key, dir string) *folder {
	f := w.folders[dir]
	if f == nil {
		f = &folder{path: dir}
		w.folders[dir] = f
	}
	if !slices.Contains(f.keys, key) {
		f.keys = append(f.keys, key)
		if f.state == watched {
			w.markChanged(key)
		}
	}
	return f
}

// unsubscribe takes key out of its folders, except those in the sorted list stay.
func (w *Watcher) unsubscribe(key string, stay []string) {
	for _, dir := range w.keys[key].dirs {
		if _, ok := slices.BinarySearch(stay, dir); ok {
			continue
		}
		f := w.folders[dir]
		f.keys = slices.DeleteFunc(f.keys, func(k string) bool { return k == key })
		if len(f.keys) == 0 {
			w.detach(f)
			delete(w.folders, dir)
		}
	}
}

// markChanged starts or extends the wait before keys are reported.
func (w *Watcher) markChanged(keys ...string) {
	now := time.Now()
	for _, key := range keys {
		if w.pending.markChanged(key, now) {
			w.wakeRun()
		}
	}
}

func (w *Watcher) wakeRun() {
	select {
	case w.wake <- struct{}{}:
	default:
	}
}
