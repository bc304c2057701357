package watch

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

func isPlan(path string) bool { return strings.HasSuffix(path, ".md") }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, path, content string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(content), 0o644))
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !done(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// run runs w until the test ends.
func run(t *testing.T, w *Watcher, dirty func(key string)) {
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error)
	go func() { done <- w.Run(ctx, dirty) }()
	t.Cleanup(func() {
		cancel()
		must(t, <-done)
	})
}

// A scanner uses real watches as the daemon does. Each key is a folder, and a
// rescan reads the plan in it and renews the watch.
type scanner struct {
	*Watcher
	t      *testing.T
	seen   sync.Map
	resume chan struct{} // a plan that says "stall" blocks Run until this is closed
}

func newScanner(t *testing.T, dirs ...string) *scanner {
	s := &scanner{Watcher: New(slog.New(slog.DiscardHandler)), t: t, resume: make(chan struct{})}
	run(t, s.Watcher, s.rescan)
	for _, dir := range dirs {
		s.add(dir)
	}
	return s
}

func (s *scanner) add(dir string) {
	write(s.t, filepath.Join(dir, "plan.md"), "first")
	s.Watch(dir, []string{dir}, isPlan)
	s.sees(dir, "first")
}

func (s *scanner) rescan(dir string) {
	data, _ := os.ReadFile(filepath.Join(dir, "plan.md"))
	s.Watch(dir, []string{dir}, isPlan)
	s.seen.Store(dir, string(data))
	if string(data) == "stall" {
		<-s.resume
	}
}

func (s *scanner) sees(dir, want string) {
	s.t.Helper()
	eventually(s.t, fmt.Sprintf("a scan to find %q", want), func() bool {
		got, _ := s.seen.Load(dir)
		return got == want
	})
}

// follows checks that dir is watched. One edit would not show it, for a rescan
// that was owed anyway could find it.
func (s *scanner) follows(dir string) {
	s.t.Helper()
	for _, content := range []string{"one", "two", "three"} {
		write(s.t, filepath.Join(dir, "plan.md"), content)
		s.sees(dir, content)
	}
	if slices.Contains(s.Polled(), dir) {
		s.t.Errorf("%s is polled", dir)
	}
}

func TestSeesEveryKindOfSave(t *testing.T) {
	for name, save := range map[string]func(t *testing.T, path, content string){
		"truncate": write,
		"rename over": func(t *testing.T, path, content string) {
			write(t, path+".tmp", content)
			must(t, os.Rename(path+".tmp", path))
		},
		"rename away": func(t *testing.T, path, content string) {
			must(t, os.Rename(path, path+"~"))
			write(t, path, content)
			must(t, os.Remove(path+"~"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			s := newScanner(t, dir)
			for _, content := range []string{"one", "two", "three"} {
				save(t, filepath.Join(dir, "plan.md"), content)
				s.sees(dir, content)
			}
		})
	}
}

func TestFollowsRecreatedFolder(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "root")
	s := newScanner(t, dir)

	must(t, os.RemoveAll(dir))
	s.follows(dir)

	must(t, os.RemoveAll(dir))
	eventually(t, "polling", func() bool { return len(s.Polled()) == 1 })
	s.sees(dir, "")
	s.follows(dir)
}

func TestFollowsRecreatedSubfolderOfWatchedFolder(t *testing.T) {
	root := t.TempDir()
	plans := filepath.Join(root, "plans")
	s := newScanner(t, root, plans)
	must(t, os.RemoveAll(plans))
	s.follows(plans)
}

func TestFollowsRenamedFolder(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "root")
	s := newScanner(t, dir)

	must(t, os.Rename(dir, dir+".old"))
	must(t, os.Rename(dir+".old", dir))
	s.follows(dir)

	must(t, os.Rename(dir, dir+".old"))
	s.follows(dir)
}

func TestRenewalNoticesRenamedAncestor(t *testing.T) {
	base := t.TempDir()
	dir := filepath.Join(base, "code", "root")
	s := newScanner(t, dir)

	must(t, os.Rename(filepath.Join(base, "code"), filepath.Join(base, "moved")))
	write(t, filepath.Join(dir, "plan.md"), "new folder")
	s.Watch(dir, []string{dir}, isPlan)
	s.sees(dir, "new folder")
	s.follows(dir)
}

func TestWatchesMovedFolderUnderItsNewName(t *testing.T) {
	base := t.TempDir()
	before, after := filepath.Join(base, "code", "root"), filepath.Join(base, "moved", "root")
	s := newScanner(t, before)

	must(t, os.Rename(filepath.Dir(before), filepath.Dir(after)))
	s.Watch(after, []string{after}, isPlan)
	s.sees(before, "")
	s.Forget(before)
	s.follows(after)
}

func TestPollsSecondNameOfFolder(t *testing.T) {
	t.Parallel()
	dir, link := t.TempDir(), filepath.Join(t.TempDir(), "link")
	must(t, os.Symlink(dir, link))
	s := newScanner(t, dir, link)
	if got := s.Polled(); !slices.Equal(got, []string{link}) {
		t.Errorf("Polled() = %v, want the link", got)
	}
	s.Forget(link)
	s.follows(dir)
}

func TestRecoversFromRealOverflow(t *testing.T) {
	var queue int
	limit, _ := os.ReadFile("/proc/sys/fs/inotify/max_queued_events")
	if _, err := fmt.Sscan(string(limit), &queue); err != nil || queue > 1<<17 {
		t.Skip("no inotify queue small enough to fill")
	}
	noisy, quiet := t.TempDir(), filepath.Join(t.TempDir(), "root")
	s := newScanner(t, noisy, quiet)

	release := sync.OnceFunc(func() { close(s.resume) })
	defer release()
	write(t, filepath.Join(noisy, "plan.md"), "stall")
	for _, name := range []string{"a", "b"} {
		write(t, filepath.Join(noisy, name), "")
	}
	s.sees(noisy, "stall")
	// Names alternate because the kernel merges repeats. fsnotify buffers 4,096 more.
	for i := range queue + 5000 {
		must(t, os.Chmod(filepath.Join(noisy, []string{"a", "b"}[i%2]), 0o644))
	}
	must(t, os.RemoveAll(quiet))
	write(t, filepath.Join(quiet, "plan.md"), "unheard")
	release()

	s.sees(quiet, "unheard")
	s.follows(quiet)
}

func TestSurvivesFoldersChangingWhileWatchesDo(t *testing.T) {
	t.Parallel()
	base := t.TempDir()
	s := newScanner(t)
	var churn sync.WaitGroup
	dirs := []string{filepath.Join(base, "a"), filepath.Join(base, "b"), filepath.Join(base, "c")}
	for _, dir := range dirs {
		churn.Go(func() {
			for range 200 {
				_ = os.Mkdir(dir, 0o755)
				s.Watch(dir, []string{dir}, isPlan)
				_ = os.Rename(dir, dir+".old")
				_ = os.Remove(dir + ".old")
				s.Polled()
			}
		})
	}
	churn.Wait()
	for _, dir := range dirs {
		s.follows(dir)
	}
}
