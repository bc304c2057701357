package delta

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"planwatchd/internal/rules/landing"
)

// files describes a tree. A value is a file's text, "->TARGET" for a link or "/" for a folder.
// A file or a folder may start with its mode, as in "755:text". Folders above a path are implied.
type files map[string]string

// full spells out every mode and folder.
func (f files) full() files {
	all := files{}
	for name, value := range f {
		switch {
		case value == "/":
			value = "755:/"
		case !strings.HasPrefix(value, "->") && (len(value) < 4 || value[3] != ':'):
			value = "644:" + value
		}
		all[name] = value
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			if f[dir] == "" {
				all[dir] = "755:/"
			}
		}
	}
	return all
}

func parse(value string) (kind Type, mode fs.FileMode, text string) {
	if value == "" {
		return Absent, 0, ""
	}
	if target, ok := strings.CutPrefix(value, "->"); ok {
		return Link, 0, target
	}
	bits, _ := strconv.ParseUint(value[:3], 8, 32)
	if value[4:] == "/" {
		return Folder, fs.FileMode(bits), ""
	}
	return Regular, fs.FileMode(bits), value[4:]
}

func sourceOf(value string) Source {
	kind, mode, text := parse(value)
	if text == "LOST" {
		return Source{Type: kind, Mode: mode}
	}
	return Source{kind, mode, func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(text)), nil }}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func needGit(t *testing.T) {
	t.Helper()
	if _, err := exec.LookPath("git"); err != nil && os.Getenv("CI") != "true" {
		t.Skip("git is not installed")
	}
}

func open(t testing.TB, name string) *Delta {
	t.Helper()
	d, err := Open(name)
	must(t, err)
	t.Cleanup(d.Close)
	return d
}

// between makes the delta from one tree to another. What is under deps is a dependency.
func between(t testing.TB, before, after files) *Delta {
	t.Helper()
	name := filepath.Join(t.TempDir(), "delta")
	w, err := Create(name)
	must(t, err)
	defer w.Discard()
	before, after = before.full(), after.full()
	both := maps.Clone(before)
	maps.Copy(both, after)
	for p := range both {
		class := landing.Work
		if strings.HasPrefix(p, "deps") {
			class = landing.Dependency
		}
		if before[p] != after[p] {
			must(t, w.Add(p, class, sourceOf(before[p]), sourceOf(after[p])))
		}
	}
	_, err = w.Commit()
	must(t, err)
	return open(t, name)
}

func makeTree(t testing.TB, f files) string {
	t.Helper()
	dir := t.TempDir()
	t.Cleanup(func() { // so that it can be removed
		_ = filepath.WalkDir(dir, func(p string, e fs.DirEntry, err error) error {
			if err == nil && e.IsDir() {
				_ = os.Chmod(p, 0o700)
			}
			return nil
		})
	})
	f = f.full()
	names := slices.Sorted(maps.Keys(f))
	for _, name := range names {
		switch kind, _, text := parse(f[name]); kind {
		case Folder:
			must(t, os.Mkdir(dir+"/"+name, 0o700))
		case Link:
			must(t, os.Symlink(text, dir+"/"+name))
		default:
			must(t, os.WriteFile(dir+"/"+name, []byte(text), 0o600))
		}
	}
	for _, name := range slices.Backward(names) {
		if kind, mode, _ := parse(f[name]); kind != Link {
			must(t, os.Chmod(dir+"/"+name, mode))
		}
	}
	return dir
}

func readTree(t testing.TB, dir string) files {
	t.Helper()
	f := files{}
	must(t, filepath.Walk(dir, func(p string, info fs.FileInfo, err error) error {
		if err != nil || p == dir {
			return err
		}
		name, data := p[len(dir)+1:], []byte("/")
		if target, err := os.Readlink(p); err == nil {
			f[name] = "->" + target
			return nil
		}
		if !info.IsDir() {
			data, err = os.ReadFile(p)
		}
		f[name] = fmt.Sprintf("%03o:%s", info.Mode().Perm(), data)
		return err
	}))
	return f
}

func wantTree(t testing.TB, dir string, want files) {
	t.Helper()
	if got := readTree(t, dir); !maps.Equal(got, want.full()) {
		t.Fatalf("the folder holds\n%q, want\n%q", got, want.full())
	}
}

var errKilled = errors.New("killed")

// systems lists what each kind of file system lacks.
var systems = map[string][]string{"modern": nil, "plain renames": {"exchange", "rename-new"}}

// applyWith is Apply with a function that runs before each change. It returns errKilled to stop everything there.
// Nothing is synced, for speed.
func applyWith(t testing.TB, d *Delta, dir string, lacks []string, before func(operation string) error) (conflicts []string, err error) {
	t.Helper()
	tree, err := openTree(dir, d.Files)
	must(t, err)
	defer tree.close()
	killed := false
	defer func() {
		if killed {
			_ = recover()
			err = errKilled
		}
	}()
	tree.intercept = func(operation string) error {
		if slices.Contains(lacks, operation) {
			return errors.ErrUnsupported
		}
		var err error
		if before != nil {
			err = before(operation)
		}
		if errors.Is(err, errKilled) {
			killed = true
			panic(err)
		}
		if err == nil && operation == "sync" {
			return errors.ErrUnsupported
		}
		return err
	}
	a := newApplier(d, tree)
	a.patience = 50 * time.Millisecond
	return a.run(t.Context())
}

// atChange runs act before the nth change, counting from 0.
func atChange(n int, act func() error) func(string) error {
	return func(string) error {
		n--
		if n == -1 {
			return act()
		}
		return nil
	}
}

func kill() error { return errKilled }

// land is Prepare and Apply.
func land(t testing.TB, d *Delta, dir string) (conflicts []string) {
	t.Helper()
	dest := filepath.Join(t.TempDir(), "prepared")
	held := readTree(t, dir)
	conflicts, err := Prepare(t.Context(), d, dir, dest)
	must(t, err)
	wantTree(t, dir, held)
	if len(conflicts) > 0 {
		if _, err := os.Stat(dest); err == nil {
			t.Fatal("a conflict was stored")
		}
		return conflicts
	}
	late, err := applyWith(t, open(t, dest), dir, nil, nil)
	if err != nil || late != nil {
		t.Fatalf("Apply = %q, %v", late, err)
	}
	return nil
}
