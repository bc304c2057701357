package watch

import (
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/fsnotify/fsnotify"
)

// Run watches, and calls dirty for each key that should be scanned again, until
// ctx ends; it then returns nil. dirty must not block, but may call the Watcher.
// Only one Run may be active.
func (w *Watcher) Run(ctx context.Context, dirty func(key string)) error {
	l := &loop{Watcher: w}
	if err := l.start(); err != nil {
		return err
	}
	defer l.stop()

	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case event := <-l.events:
			l.handleEvent(event)
			continue
		case err := <-l.losses:
			l.handleLostEvents(err)
		case <-w.wake:
		case <-timer.C:
		}
		keys, next := l.doDueWork(time.Now())
		for _, key := range keys {
			dirty(key)
		}
		if next.IsZero() {
			timer.Stop()
		} else {
			timer.Reset(time.Until(next))
		}
	}
}

// A loop is the state that belongs to Run alone. A zero time means never.
type loop struct {
	*Watcher
	events      <-chan fsnotify.Event
	losses      <-chan error
	openFailed  bool
	pollAt      time.Time
	recoverAt   time.Time
	recoveredAt time.Time
}

func (l *loop) start() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.running {
		return errors.New("watch: already running")
	}
	l.running = true
	l.openSource()
	l.rewatchAll()
	return nil
}

func (l *loop) stop() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.running = false
	l.closeSource()
	for f := range l.unwatched {
		l.detach(f)
	}
}

// handleEvent marks the keys that an event concerns as changed.
func (l *loop) handleEvent(event fsnotify.Event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.kqueue {
		l.noteKqueueGaps(event)
	}
	if f := l.folders[event.Name]; f != nil {
		l.markChanged(f.keys...)
		// Comparing inodes would not do: a recreated folder often gets its old number.
		if event.Has(fsnotify.Create | fsnotify.Remove | fsnotify.Rename) {
			l.rewatch(f)
		}
	}
	if parent := l.folders[filepath.Dir(event.Name)]; parent != nil {
		for _, key := range parent.keys {
			if match := l.keys[key].match; match == nil || match(event.Name) {
				l.markChanged(key)
			}
		}
	}
}

// doDueWork does what is due, and returns the keys to report and when to come back.
func (l *loop) doDueWork(now time.Time) (keys []string, next time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if reached(l.recoverAt, now) {
		l.recoverAt = time.Time{}
		l.recoveredAt = now
		l.recoverLostEvents()
	}
	if reached(l.pollAt, now) {
		l.pollAt = time.Time{}
		l.poll()
	}
	if l.pollAt.IsZero() && len(l.unwatched)+len(l.obstructed) > 0 {
		l.pollAt = now.Add(pollInterval)
	}
	keys, next = l.pending.takeDue(now)
	return keys, earliest(next, earliest(l.pollAt, l.recoverAt))
}

func reached(t, now time.Time) bool { return !t.IsZero() && !t.After(now) }

// poll tries again to watch the unwatched folders. A folder that is still refused
// may have changed unseen, so its keys are reported.
func (l *loop) poll() {
	if l.source == nil {
		l.openSource()
	}
	for _, f := range slices.Collect(maps.Keys(l.unwatched)) {
		l.rewatch(f)
		if f.state == refused {
			l.markChanged(f.keys...)
		}
	}
	l.pollObstructed()
}

func (l *loop) handleLostEvents(cause error) {
	if l.recoverAt.IsZero() {
		l.log.Warn("file events were lost; scanning everything", "error", cause)
	}
	l.requestRecovery()
}

// requestRecovery schedules recoverLostEvents, at least pollInterval after it last ran.
func (l *loop) requestRecovery() {
	if l.recoverAt.IsZero() {
		l.recoverAt = time.Now().Add(max(0, pollInterval-time.Since(l.recoveredAt)))
	}
}

// recoverLostEvents replaces the source and reports every key, since the lost events may have included the removal
// of a watch. The old source's backlog is discarded.
func (l *loop) recoverLostEvents() {
	l.closeSource()
	l.openSource()
	l.rewatchAll()
	for key := range l.keys {
		l.markChanged(key)
	}
}

func (l *loop) rewatchAll() {
	for _, f := range l.folders {
		l.rewatch(f)
	}
}

func (l *loop) openSource() {
	s, err := l.open()
	if err == nil {
		l.source = s
		l.events = s.events()
		l.losses = s.losses()
	} else if !l.openFailed {
		l.log.Warn("file events are unavailable; polling instead", "error", err)
	}
	l.openFailed = err != nil
}

func (l *loop) closeSource() {
	if l.source == nil {
		return
	}
	_ = l.source.Close()
	l.source = nil
	l.events = nil
	l.losses = nil
	for _, f := range l.watched {
		f.state = detached
	}
	clear(l.watched)
	clear(l.obstructed)
}
