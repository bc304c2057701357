package planfiles

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"
)

type memoryCache map[string][]byte

func (m memoryCache) Cached(name string) []byte      { return m[name] }
func (m memoryCache) Cache(name string, data []byte) { m[name] = data }

func putArchive(t *testing.T, w Workspace, name, id, status string) {
	t.Helper()
	content := "---\nplan-id: " + id + "\ncreated: 2026-06-19T10:00:00Z\nstatus: " + status +
		"\ncheckpoint: step-1\ntotal-steps: 1\n---\n\n[x] Step 1: Do it\n"
	if err := os.WriteFile(filepath.Join(w.Abs(HistoryDir), name), []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func withArchives(t *testing.T, n int) Workspace {
	t.Helper()
	root, err := Folder(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	w := Workspace{Root: root, Cache: memoryCache{}}
	if err := os.MkdirAll(w.Abs(HistoryDir), 0o700); err != nil {
		t.Fatal(err)
	}
	for i := range n {
		putArchive(t, w, fmt.Sprint("a", i, ".md"), fmt.Sprint("P", i), "completed")
	}
	return w
}

func TestACachedDependencyIsReadAgain(t *testing.T) {
	w := withArchives(t, 3)
	if f := w.Catalog().dependency("P1"); f == nil || w.cached("completed P1") == nil {
		t.Fatal("the dependency was not found and cached")
	}
	putArchive(t, w, "a1.md", "P1", "abandoned")
	if f := w.Catalog().dependency("P1"); f == nil || isCompleted(f) {
		t.Error("an archive that was edited still counts as completed")
	}
	putArchive(t, w, "a1.md", "other", "completed")
	if f := w.Catalog().dependency("P1"); f != nil {
		t.Errorf("found %s, which has another id", f.Path)
	}
	putArchive(t, w, "z.md", `"\x501"`, "completed")
	if w.Catalog().dependency("P1") == nil {
		t.Error("an id that is spelled with an escape was not found")
	}
}

func TestTheIndexSparesParsingUntilAnArchiveChanges(t *testing.T) {
	w := withArchives(t, 2*indexFrom)
	noTime := func() bool { return false }
	if _, sure := w.Catalog().Seek("absent", time.Time{}, nil, noTime); sure {
		t.Fatal("sure of an answer without time or an index")
	}
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(100 * time.Millisecond) {
		w.Archived("absent", time.Time{})
		if _, sure := w.Catalog().Seek("absent", time.Time{}, nil, noTime); sure {
			break
		}
		if time.Now().After(deadline) {
			t.Fatal("the archives were never indexed")
		}
	}
	putArchive(t, w, "a3.md", "Q3", "completed")
	if w.Archived("Q3", time.Time{}) == nil || w.Archived("P3", time.Time{}) != nil {
		t.Error("the index hid an edit")
	}
}
