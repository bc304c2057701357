package planfiles

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"planwatchd/internal/base/safefile"
	"planwatchd/internal/plan"
)

const finished = "# AND/OR Plan: T\nStatus: completed\n\n- AND: Go [SUCCESS]\n  - ACTION: Write [SUCCESS]\n"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// lockedRoot returns a root with a finished plan of mode 640.
func lockedRoot(t *testing.T, state string) (*Writer, *File) {
	t.Helper()
	root, err := Folder(t.TempDir())
	must(t, err)
	w, err := Workspace{Root: root, StateHistory: filepath.Join(state, "history")}.Lock(t.Context())
	must(t, err)
	t.Cleanup(w.Unlock)
	must(t, w.Create(plan.AndOrFile, []byte(finished), 0o640))
	f, err := w.Open(plan.AndOrFile, nil)
	must(t, err)
	return w, f
}

func TestArchiveGoesWhereTheLinksAllow(t *testing.T) {
	for _, c := range []struct {
		name, link, to string
		inState        bool
	}{
		{"parent leads out", ".claude", "..", true},
		{"folder leads out", HistoryDir, "../..", true},
		{"leads nowhere", ".claude", "../missing", true},
		{"loops", ".claude", ".claude", true},
		{"stays inside", ".claude", "inside", false},
		{"absolute, and stays inside", ".claude", "/inside", false},
	} {
		t.Run(c.name, func(t *testing.T) {
			w, f := lockedRoot(t, t.TempDir())
			must(t, os.Mkdir(w.Abs("inside"), 0o700))
			must(t, os.MkdirAll(filepath.Dir(w.Abs(c.link)), 0o700))
			if filepath.IsAbs(c.to) {
				c.to = w.Root + c.to
			}
			must(t, os.Symlink(c.to, w.Abs(c.link)))
			path, err := w.Archive(t.Context(), f, time.Now())
			must(t, err)
			if w.InStateHistory(path) != c.inState || (w.HistoryObstacle() != "") != c.inState || !w.Exists(path) {
				t.Errorf("archived as %s, with the obstacle %q", path, w.HistoryObstacle())
			}
			if found := w.Archived(f.Plan.ID, time.Time{}); found == nil || found.Path != path {
				t.Errorf("the history has %v, want %s", found, path)
			}
		})
	}
}

func TestArchiveOnAnotherFileSystemKeepsEditsAndMode(t *testing.T) {
	state, err := os.MkdirTemp("/dev/shm", "workspace") //nolint:usetesting // must be on another file system
	if err != nil {
		t.Skip("no second file system:", err)
	}
	defer os.RemoveAll(state)
	w, f := lockedRoot(t, state)
	must(t, os.Symlink("..", w.Abs(".claude")))
	const edited = finished + "\nA late note.\n"
	must(t, os.WriteFile(f.Target(), []byte(edited), 0o600))
	if _, err := w.Archive(t.Context(), f, time.Now()); !errors.Is(err, safefile.ErrChanged) {
		t.Fatalf("archiving a plan that was edited since: %v", err)
	}
	f, err = w.Open(f.Path, nil)
	must(t, err)
	_, err = w.Archive(t.Context(), f, time.Now())
	must(t, err)
	history := w.History()
	if len(history) != 1 || string(history[0].Data) != edited || history[0].Mode != 0o640 || w.Exists(f.Path) {
		t.Errorf("the history holds %+v", history)
	}
}
