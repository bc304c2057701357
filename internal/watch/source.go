package watch

import (
	"errors"
	"sync"
	"syscall"

	"github.com/fsnotify/fsnotify"
)

// A source delivers the events of the folders added to it.
type source interface {
	Add(dir string) error
	Remove(dir string) error
	Close() error
	events() <-chan fsnotify.Event
	// losses yields the cause when events may have gone missing.
	losses() <-chan error
}

// system is the source that inotify or kqueue feeds.
type system struct {
	*fsnotify.Watcher
	lost     chan error
	draining sync.WaitGroup
}

func openSystem() (source, error) {
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, err
	}
	s := &system{Watcher: watcher, lost: make(chan error, 1)}
	s.draining.Go(s.drainErrors)
	return s, nil
}

// drainErrors has a goroutine to itself because fsnotify sends some errors
// while holding the lock that Add and Remove need.
func (s *system) drainErrors() {
	for err := range s.Errors {
		if errors.Is(err, syscall.EINVAL) {
			continue // a folder was moved and then deleted; its event still comes
		}
		select {
		case s.lost <- err:
		default:
		}
	}
}

func (s *system) events() <-chan fsnotify.Event { return s.Events }
func (s *system) losses() <-chan error          { return s.lost }

func (s *system) Close() error {
	defer s.draining.Wait()
	return s.Watcher.Close()
}
