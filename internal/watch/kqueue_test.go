package watch

import (
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"

	"github.com/fsnotify/fsnotify"
)

// watchAsKqueue watches dir for key, and lets the first report pass.
func (b *bench) watchAsKqueue(key, dir string) {
	b.Watcher.mu.Lock()
	b.kqueue = true
	b.Watcher.mu.Unlock()
	b.Watch(key, []string{dir}, isPlan)
	b.after(Debounce, key)
}

func (b *bench) send(op fsnotify.Op, path string) {
	b.feed <- fsnotify.Event{Name: path, Op: op}
	synctest.Wait()
}

func TestFindsNewFilesBehindADanglingLinkWithoutEvents(t *testing.T) {
	for name, linkComesFirst := range map[string]bool{"old link": true, "new link": false} {
		t.Run(name, func(t *testing.T) {
			onBench(t, nil, func(b *bench, dir string) {
				link := filepath.Join(dir, ".env")
				if linkComesFirst {
					must(b.t, os.Symlink("gone", link))
				}
				b.watchAsKqueue("root", dir)
				if !linkComesFirst {
					must(b.t, os.Symlink("gone", link))
					b.send(fsnotify.Create, link)
					b.after(2*pollInterval, "root")
				}
				b.after(5 * pollInterval)

				write(b.t, filepath.Join(dir, "plan.md"), "new")
				b.after(2*pollInterval, "root")
				b.after(5 * pollInterval)

				must(b.t, os.Remove(link))
				b.after(2*pollInterval, "root")
				write(b.t, filepath.Join(dir, "other.md"), "left to events again")
				b.after(5 * pollInterval)
			})
		})
	}
}

func TestStartsOverWhenKqueueSeesAFolderRenamed(t *testing.T) {
	onBench(t, nil, func(b *bench, dir string) {
		b.watchAsKqueue("root", dir)
		stale := filepath.Join(dir, "plan.md")
		must(b.t, b.Add(stale))

		b.send(fsnotify.Rename, dir)
		b.after(Debounce, "root")
		b.locked(func() {
			if b.added[stale] || !b.added[dir] {
				b.t.Errorf("watching %v, want only the folder", b.added)
			}
		})
	})
}
