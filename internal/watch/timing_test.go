package watch

import (
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/fsnotify/fsnotify"
)

// A bench runs a Watcher on a fake clock, and is its source and its log.
type bench struct {
	*Watcher
	t    *testing.T
	feed chan fsnotify.Event
	lost chan error

	mu              sync.Mutex
	openErr, addErr error
	added           map[string]bool
	reports         []string
	logged          strings.Builder
}

func onBench(t *testing.T, openErr error, test func(b *bench, dir string)) {
	synctest.Test(t, func(t *testing.T) {
		b := &bench{t: t, feed: make(chan fsnotify.Event), lost: make(chan error), openErr: openErr, added: map[string]bool{}}
		b.Watcher = New(slog.New(slog.NewTextHandler(b, nil)))
		b.open = func() (s source, err error) {
			b.locked(func() { s, err = b, b.openErr })
			return s, err
		}
		run(t, b.Watcher, func(key string) { b.locked(func() { b.reports = append(b.reports, key) }) })
		synctest.Wait()
		test(b, t.TempDir())
	})
}

func (b *bench) locked(do func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	do()
}

func (b *bench) Add(dir string) (err error) {
	b.locked(func() { b.added[dir], err = true, b.addErr })
	return err
}

func (b *bench) Remove(dir string) error {
	b.locked(func() { delete(b.added, dir) })
	return nil
}

func (b *bench) Close() error {
	b.locked(func() { clear(b.added) })
	return nil
}

func (b *bench) Write(p []byte) (int, error) {
	b.locked(func() { b.logged.Write(p) })
	return len(p), nil
}

func (b *bench) events() <-chan fsnotify.Event { return b.feed }
func (b *bench) losses() <-chan error          { return b.lost }

func (b *bench) change(path ...string) {
	b.feed <- fsnotify.Event{Name: filepath.Join(path...), Op: fsnotify.Write}
	synctest.Wait()
}

// after lets d pass, and checks which keys have been reported since it last did.
func (b *bench) after(d time.Duration, want ...string) {
	b.t.Helper()
	time.Sleep(d)
	synctest.Wait()
	var got []string
	b.locked(func() { got, b.reports = b.reports, nil })
	slices.Sort(got)
	if !slices.Equal(got, want) {
		b.t.Fatalf("after %v: reported %q, want %q", d, got, want)
	}
}

func (b *bench) expect(watches int, polled ...string) {
	b.t.Helper()
	var got int
	b.locked(func() { got = len(b.added) })
	if got != watches || !slices.Equal(b.Polled(), polled) {
		b.t.Fatalf("%d watches and %q polled, want %d and %q", got, b.Polled(), watches, polled)
	}
}

func (b *bench) loggedOnce(message string) {
	b.t.Helper()
	var log string
	b.locked(func() { log = b.logged.String() })
	if strings.Count(log, message) != 1 {
		b.t.Fatalf("want %q once in:\n%s", message, log)
	}
}

func TestNewWatchDirtiesOnceAndRenewalNever(t *testing.T) {
	onBench(t, nil, func(b *bench, dir string) {
		b.Watch("a", []string{dir}, isPlan)
		b.after(Debounce, "a")
		b.Watch("a", []string{dir + "/", dir}, isPlan)
		b.after(time.Hour)

		b.Watch("a", []string{dir, b.t.TempDir()}, isPlan)
		b.after(Debounce, "a")
		b.expect(2)
		b.Watch("a", []string{dir}, isPlan)
		b.after(time.Hour)
		b.expect(1)
	})
}

func TestReportsDebounceAfterLastMatchingEvent(t *testing.T) {
	onBench(t, nil, func(b *bench, dir string) {
		b.Watch("a", []string{dir}, isPlan)
		b.after(Debounce, "a")

		b.change(dir, "plan.md")
		b.after(Debounce - 1)
		b.change(dir, "plan.md")
		b.after(Debounce - 1)
		b.change(dir, "main.go")
		b.after(1, "a")
		b.after(time.Hour)

		b.change(dir)
		b.after(Debounce, "a")
	})
}

func TestConstantWriterStarvesNobody(t *testing.T) {
	onBench(t, nil, func(b *bench, dir string) {
		const gap = 10 * time.Millisecond
		b.Watch("a", []string{dir}, isPlan)
		for range maxDelay/gap - 1 {
			b.after(gap)
			b.change(dir, "plan.md")
		}
		b.after(gap, "a")
	})
}

func TestSharedFolder(t *testing.T) {
	onBench(t, nil, func(b *bench, dir string) {
		b.Watch("a", []string{dir}, isPlan)
		b.after(Debounce, "a")
		b.Watch("b", []string{dir}, nil)
		b.after(Debounce, "b")

		b.change(dir, "plan.md")
		b.after(Debounce, "a", "b")
		b.change(dir, "main.go")
		b.after(Debounce, "b")

		b.change(dir, "plan.md")
		b.Forget("a")
		b.after(Debounce, "b")
		b.expect(1)
		b.Forget("b")
		b.expect(0)
	})
}

func TestOverflowDirtiesEveryKeyAtBoundedRate(t *testing.T) {
	onBench(t, nil, func(b *bench, dir string) {
		b.Watch("a", []string{dir}, isPlan)
		b.Watch("b", []string{b.t.TempDir()}, isPlan)
		b.after(Debounce, "a", "b")

		b.lost <- fsnotify.ErrEventOverflow
		b.after(Debounce, "a", "b")
		for range 9 {
			b.lost <- fsnotify.ErrEventOverflow
			b.after(pollInterval / 10)
		}
		b.after(pollInterval/10, "a", "b")
		b.after(time.Hour)
		b.expect(2)
	})
}

func TestPollsWhileWatchesAreExhausted(t *testing.T) {
	for _, cause := range []error{syscall.ENOSPC, syscall.EMFILE} {
		onBench(t, nil, func(b *bench, dir string) {
			b.Watch("fine", []string{b.t.TempDir()}, isPlan)
			b.locked(func() { b.addErr = cause })
			b.Watch("a", []string{dir}, isPlan)
			b.after(Debounce, "fine")
			for range 3 {
				b.Watch("a", []string{dir}, isPlan)
				b.after(pollInterval, "a")
			}
			b.expect(1, "a")
			b.loggedOnce("polling instead")

			b.locked(func() { b.addErr = nil })
			b.after(pollInterval, "a")
			b.expect(2)
			b.after(time.Hour)
		})
	}
}

func TestPollsUntilSourceStarts(t *testing.T) {
	onBench(t, syscall.EMFILE, func(b *bench, dir string) {
		b.Watch("a", []string{dir}, isPlan)
		b.Watch("b", []string{b.t.TempDir()}, isPlan)
		b.after(pollInterval+Debounce, "a", "b")
		b.after(pollInterval, "a", "b")
		b.expect(0, "a", "b")
		b.loggedOnce("polling instead")

		b.locked(func() { b.openErr = nil })
		b.after(pollInterval, "a", "b")
		b.expect(2)
		b.after(time.Hour)
	})
}

func TestMissingFolderIsQuietUntilItIsBack(t *testing.T) {
	onBench(t, nil, func(b *bench, dir string) {
		dir = filepath.Join(dir, "plans")
		for range 2 {
			b.Watch("a", []string{dir}, isPlan)
			b.after(time.Minute)
		}
		b.expect(0, "a")
		b.loggedOnce("missing")

		must(b.t, os.Mkdir(dir, 0o755))
		b.after(pollInterval+Debounce, "a")
		b.expect(1)
	})
}

func TestIdleWatcherSetsNoTimer(t *testing.T) {
	w := New(slog.New(slog.DiscardHandler))
	w.Watch("a", []string{t.TempDir()}, isPlan)
	l := &loop{Watcher: w}
	must(t, l.start())
	defer l.stop()
	if keys, next := l.doDueWork(time.Now().Add(Debounce)); len(keys) != 1 || !next.IsZero() {
		t.Errorf("advance = %q, %v; want the key and no next time", keys, next)
	}
}
