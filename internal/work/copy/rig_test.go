package workcopy

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"planwatchd/internal/rules/landing"
	"planwatchd/internal/work/delta"
)

// A rig is a checkout at BASE/src/app and its copy. Scripts see the two tops as $TOP and $COPY.
type rig struct {
	testing.TB
	base    string
	options Options
	copy    *Copy
}

const (
	prelude = "commit() { git add -A; git commit -qm \"${1:-commit}\" --allow-empty; }\n"
	// project has a file of each kind.
	project = `git init -qb trunk; mkdir src; echo a > src/a.c; echo b > src/b.c; echo plan > plan.md
		printf '.env\nbuild/\nnode_modules/\n*.log\n' > .gitignore; commit first
		echo secret > .env; echo mine > notes.txt; echo edit >> src/b.c
		mkdir -p build node_modules/x; echo obj > build/a.o; echo x > node_modules/x/x.js; echo y > node_modules/y.js
		`
)

func newRig(t testing.TB, script string) *rig {
	t.Helper()
	if _, err := exec.LookPath("git"); err != nil && os.Getenv("CI") != "true" {
		t.Skip("git is not installed")
	}
	base, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("HOME", base+"/home")
	t.Setenv("XDG_CONFIG_HOME", "")
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	r := &rig{TB: t, base: base, options: Options{
		Root: base + "/src/app", Dir: base + "/copies/1", State: base + "/state",
		IsPlan: func(path string) bool { return strings.HasSuffix(path, "plan.md") },
	}}
	r.run(base, `mkdir -p home src/app; git config --global user.name t; git config --global user.email t@example.com
		git config --global protocol.file.allow always; git config --global gc.auto 0; cd src/app
		`+script)
	r.reopen()
	return r
}

// reopen stands for a new process.
func (r *rig) reopen() { r.copy = Open(r.options) }

func (r *rig) run(dir, script string) string {
	r.Helper()
	cmd := exec.Command("sh", "-ec", prelude+script)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "LC_ALL=C", "BASE="+r.base, "TOP="+r.base+"/src/app")
	if r.copy != nil {
		cmd.Env = append(cmd.Env, "COPY="+r.copy.CopyTop())
	}
	out, err := cmd.CombinedOutput()
	if err != nil {
		r.Fatalf("%s\n%v: %s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (r *rig) user(script string) string  { r.Helper(); return r.run(r.copy.Top(), script) }
func (r *rig) agent(script string) string { r.Helper(); return r.run(r.copy.CopyTop(), script) }

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) equal(got any, want string) {
	r.Helper()
	if fmt.Sprint(got) != want {
		r.Errorf("got:\n%v\nwant:\n%s", got, want)
	}
}

func (r *rig) sync() []LeftBehind {
	r.Helper()
	left, err := r.copy.Sync(context.Background(), false)
	r.must(err)
	return left
}

func (r *rig) syncClean() {
	r.Helper()
	_, err := r.copy.Sync(context.Background(), true)
	r.must(err)
}

func (r *rig) dest() string { return r.base + "/delta.zip" }

// capture returns what lands and, after a bar, what is held.
func (r *rig) capture(text string) string {
	r.Helper()
	files, held, err := r.copy.Capture(context.Background(), r.dest(), landing.Step{Text: text})
	r.must(err)
	summary := summarize(files)
	for _, h := range held {
		summary += fmt.Sprintf(" | %s %s", h.Path, h.Why)
	}
	return strings.TrimSpace(summary)
}

// summarize marks each path as added, removed, changed or lost, and gives its class unless that is Work.
func summarize(files []delta.File) string {
	var words []string
	for _, f := range files {
		word := "~" + f.Path
		switch {
		case f.Before.Lost:
			word = "?" + f.Path
		case f.Before.Type == delta.Absent:
			word = "+" + f.Path
		case f.After.Type == delta.Absent:
			word = "-" + f.Path
		}
		if f.Class != landing.Work {
			word += ":" + string(f.Class)
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

func (r *rig) saved() *delta.Delta {
	r.Helper()
	d, err := delta.Open(r.dest())
	r.must(err)
	r.Cleanup(d.Close)
	return d
}

func (r *rig) content(path string, side delta.Side) string {
	r.Helper()
	content, err := r.saved().Content(delta.File{Path: path}, side)
	r.must(err)
	defer content.Close()
	data, err := io.ReadAll(content)
	r.must(err)
	return strings.TrimSpace(string(data))
}

// land merges what was captured into the checkout.
func (r *rig) land() {
	r.Helper()
	conflicts, err := delta.Prepare(context.Background(), r.saved(), r.copy.Top(), r.dest()+".prepared")
	if err == nil && len(conflicts) == 0 {
		conflicts, err = withDelta(r.dest()+".prepared", func(d *delta.Delta) ([]string, error) {
			return delta.Apply(context.Background(), d, r.copy.Top())
		})
	}
	r.must(err)
	r.equal(conflicts, "[]")
}

func (r *rig) checkoutChanged() bool {
	r.Helper()
	changed, err := r.copy.CheckoutChanged(context.Background())
	r.must(err)
	return changed
}

// describe lists a tree's types, modes and contents, and with times also when anything, .git included, last changed.
func describe(t testing.TB, top string, times bool) string {
	t.Helper()
	var lines strings.Builder
	err := filepath.WalkDir(top, func(path string, e os.DirEntry, err error) error {
		if err != nil || path == top {
			return err
		}
		if e.Name() == ".git" && !times {
			if e.IsDir() {
				return filepath.SkipDir
			}
			return nil
		}
		info, err := e.Info()
		if err != nil {
			return err
		}
		content, _ := os.Readlink(path)
		if e.Type().IsRegular() {
			data, _ := os.ReadFile(path)
			content = string(data)
		}
		fmt.Fprintf(&lines, "%q %v %q\n", path[len(top):], info.Mode(), content)
		if times {
			fmt.Fprintln(&lines, stampOf(path))
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return lines.String()
}

func (r *rig) wantSameTrees() {
	r.Helper()
	r.equal(describe(r, r.copy.CopyTop(), false), describe(r, r.copy.Top(), false))
}

// wantCleanRepository checks what an agent's git finds in the copy.
func (r *rig) wantCleanRepository() {
	r.Helper()
	before := describe(r, r.copy.CopyTop(), false)
	r.equal(r.agent(`git status --porcelain; git fsck --strict --no-dangling --no-progress; git remote
		git stash -qu >/dev/null; git reset -q --hard; git clean -fd`), "")
	r.equal(describe(r, r.copy.CopyTop(), false), before)
}

func skipForRoot(t *testing.T) {
	if os.Geteuid() == 0 {
		t.Skip("root can read everything")
	}
}
