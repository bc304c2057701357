package snapshot_test

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"planwatchd/internal/work/snapshot"
)

// A rig is a project, its vault and a home, side by side.
type rig struct {
	testing.TB
	top, root, dir, aside string
}

func newRig(t testing.TB) *rig {
	needProgram(t, "git")
	top, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	r := rigAt(t, top)
	t.Cleanup(func() { _ = exec.Command("/bin/chmod", "-R", "u+rwX", top).Run() })
	t.Setenv("HOME", top)
	t.Setenv("XDG_CONFIG_HOME", "")
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	t.Setenv("GIT_CONFIG_GLOBAL", top+"/.gitconfig")
	must(t, os.WriteFile(top+"/.gitconfig", []byte("[user]\nname=t\nemail=t@example.com\n[init]\ndefaultBranch=main\n"+
		"[protocol \"file\"]\nallow=always\n[gc]\nauto=0\n[maintenance]\nauto=false\n"), 0o644))
	must(t, os.Mkdir(r.root, 0o755))
	return r
}

func rigAt(t testing.TB, top string) *rig {
	return &rig{t, top, top + "/project", top + "/state/vault", top + "/state/aside"}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// vault opens the vault anew, so that nothing is remembered but on disk.
func (r *rig) vault() *snapshot.Vault {
	return snapshot.Open(snapshot.Options{Root: r.root, Dir: r.dir, Skip: []string{"meta/history"}, IsPlan: func(path string) bool {
		data, _ := os.ReadFile(filepath.Join(r.root, path))
		return strings.HasPrefix(string(data), "PLAN")
	}})
}

func (r *rig) sh(script string) string {
	r.Helper()
	cmd := exec.Command("/bin/sh", "-ec", "umask 022; commit() { git add -A; git commit -qm \"$1\"; }\n"+script)
	cmd.Dir = r.root
	out, err := cmd.CombinedOutput()
	if err != nil {
		r.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

var whole = snapshot.Scope{Whole: true}

func named(paths ...string) snapshot.Scope { return snapshot.Scope{Paths: paths} }

func (r *rig) take(scope snapshot.Scope, since ...snapshot.ID) snapshot.ID {
	r.Helper()
	id, err := r.vault().Take(r.Context(), snapshot.Request{Scope: scope, Since: since})
	must(r, err)
	return id
}

func (r *rig) since(id snapshot.ID) snapshot.ID {
	r.Helper()
	return r.take(snapshot.Scope{}, id)
}

// undoFrom describes undoing all that has happened since a snapshot.
func (r *rig) undoFrom(before snapshot.ID, scope snapshot.Scope) snapshot.Undo {
	r.Helper()
	after := r.since(before)
	return snapshot.Undo{Scope: scope, Spans: []snapshot.Span{{Before: before, After: after}}, Now: after}
}

func (r *rig) work(scope snapshot.Scope, script string) snapshot.Undo {
	r.Helper()
	before := r.take(scope)
	r.sh(script)
	return r.undoFrom(before, scope)
}

func (r *rig) restore(u snapshot.Undo) snapshot.Restored {
	r.Helper()
	result, err := r.vault().Restore(r.Context(), u, r.aside)
	must(r, err)
	return result
}

func (r *rig) restoreFully(u snapshot.Undo) snapshot.Restored {
	r.Helper()
	result := r.restore(u)
	if len(result.Unrestored)+len(result.Conflicts)+len(result.Commits)+len(result.Staged) > 0 {
		r.Fatalf("not restored: %+v", result)
	}
	return result
}

// picture describes all under a folder, .git included, without any code of the product's.
func picture(t testing.TB, dir string) map[string]string {
	t.Helper()
	all := map[string]string{}
	must(t, filepath.Walk(dir, func(path string, info fs.FileInfo, _ error) error {
		if info == nil {
			return nil
		}
		var content []byte
		if info.Mode().IsRegular() {
			content, _ = os.ReadFile(path)
		}
		target, _ := os.Readlink(path)
		st := info.Sys().(*syscall.Stat_t)
		all[path[len(dir):]] = fmt.Sprintf("%v %d:%d %q\x00%s", info.Mode(), st.Uid, st.Gid, target, content)
		return nil
	}))
	return all
}

func (r *rig) wantPicture(want map[string]string) {
	r.Helper()
	got := picture(r, r.root)
	both := maps.Clone(got)
	maps.Copy(both, want)
	for _, path := range slices.Sorted(maps.Keys(both)) {
		if got[path] != want[path] {
			r.Errorf("%q is %.80q, want %.80q", path, got[path], want[path])
		}
	}
}

// contents returns the content of each file under a folder.
func contents(t testing.TB, dir string) map[string]bool {
	found := map[string]bool{}
	for _, description := range picture(t, dir) {
		if _, content, _ := strings.Cut(description, "\x00"); description[0] != 'd' {
			found[content] = true
		}
	}
	return found
}

func summary(d snapshot.Difference) string {
	var parts []string
	for i, list := range [][]string{d.Changed, d.Conflicts, d.Others, d.Commits, d.Staged} {
		if len(list) > 0 {
			parts = append(parts, []string{"changed", "conflicts", "others", "commits", "staged"}[i]+" "+strings.Join(list, ","))
		}
	}
	return strings.Join(parts, "; ")
}

func failedPaths(result snapshot.Restored) string {
	var paths []string
	for _, f := range result.Unrestored {
		paths = append(paths, f.Path)
	}
	return strings.Join(paths, ",")
}

func (r *rig) ctime(path string) time.Time {
	var st unix.Stat_t
	_ = unix.Lstat(filepath.Join(r.root, path), &st)
	return time.Unix(0, st.Ctim.Nano())
}
