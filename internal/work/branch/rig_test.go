package branch_test

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"planwatchd/internal/base/fault"
	"planwatchd/internal/rules/landing"
	"planwatchd/internal/work/branch"
	workcopy "planwatchd/internal/work/copy"
	"planwatchd/internal/work/delta"
)

type rig struct {
	*testing.T
	options workcopy.Options
	root    string // the user's checkout
	top     string // the worktree
}

func need(t *testing.T, program string) {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil && os.Getenv("CI") != "true" {
		t.Skip(program + " is not installed")
	}
}

// newRig makes a repository with the files a and b, in which *.env and node_modules are ignored. Then it runs a script.
func newRig(t *testing.T, script string) *rig {
	t.Helper()
	need(t, "git")
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CONFIG_HOME", "")
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	r := &rig{T: t}
	r.root = r.tempDir()
	r.options = r.newOptions()
	r.sh(r.root, `git init -qb main; git config --global user.name Ann; git config --global user.email ann@example.com
		echo a >a; echo b >b; printf '*.env\nnode_modules\n__pycache__\n' >.gitignore; git add .; git commit -qm first
		`+script)
	return r
}

func (r *rig) tempDir() string {
	dir, err := filepath.EvalSymlinks(r.TempDir())
	r.must(err)
	return dir
}

func (r *rig) newOptions() workcopy.Options {
	dir := r.tempDir()
	return workcopy.Options{Root: r.root, Dir: dir + "/copy", State: dir + "/state"}
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) sh(dir, script string) string {
	r.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		r.Fatalf("%s: %v: %s", script, err, out)
	}
	return strings.TrimRight(string(out), "\n")
}

func (r *rig) want(dir, script, want string) {
	r.Helper()
	if got := r.sh(dir, script); got != want {
		r.Fatalf("%s:\n%s\nwant:\n%s", script, got, want)
	}
}

// wantLog compares the subjects and paths of the new commits, the oldest first.
func (r *rig) wantLog(want string) {
	r.Helper()
	r.want(r.root, `git log --reverse --no-renames --format=%s: --name-status main..work | tr -s '\t\n' ' ' | sed 's/ $//'`, want)
}

func (r *rig) wantFault(err error, code fault.Code, words string) {
	r.Helper()
	if !fault.Is(err, code) || !strings.Contains(err.Error(), words) || fault.From(err).Hint.String() == "" {
		r.Fatalf("got %v, want %s with %q and a hint", err, code, words)
	}
}

// create makes the branch "work".
func (r *rig) create() *rig {
	r.Helper()
	var err error
	r.top, err = branch.Create(r.Context(), r.options, "work")
	r.must(err)
	return r
}

func (r *rig) source(path string) delta.Source {
	path = filepath.Join(r.top, path)
	info, err := os.Lstat(path)
	if err != nil {
		return delta.Source{}
	} else if info.IsDir() {
		return delta.Source{Type: delta.Folder, Mode: info.Mode()}
	}
	kind := delta.Regular
	data, _ := os.ReadFile(path)
	if target, err := os.Readlink(path); err == nil {
		kind, data = delta.Link, []byte(target)
	}
	return delta.Source{Type: kind, Mode: info.Mode(), Open: func() (io.ReadCloser, error) {
		return io.NopCloser(strings.NewReader(string(data))), nil
	}}
}

// step runs a script in the worktree, and returns how it changed these paths.
func (r *rig) step(script string, paths ...string) *delta.Delta {
	r.Helper()
	var before []delta.Source
	for _, path := range paths {
		before = append(before, r.source(path))
	}
	r.sh(r.top, script)
	name := filepath.Join(r.TempDir(), "delta")
	w, err := delta.Create(name)
	r.must(err)
	defer w.Discard()
	for i, path := range paths {
		class := landing.Work
		if strings.HasSuffix(path, ".env") {
			class = landing.Ignored
		}
		r.must(w.Add(path, class, before[i], r.source(path)))
	}
	_, err = w.Commit()
	r.must(err)
	d, err := delta.Open(name)
	r.must(err)
	r.Cleanup(d.Close)
	return d
}

func (r *rig) tryCommit(d *delta.Delta, label string) (string, error) {
	return branch.CommitDelta(r.Context(), r.top, "work", d, branch.Commit{Subject: label, Step: "1", ID: label})
}

func (r *rig) commit(d *delta.Delta, label string) string {
	r.Helper()
	hash, err := r.tryCommit(d, label)
	r.must(err)
	return hash
}

// failGit makes the nth call of git fail after its work, and all later ones at once: nothing can tidy up, as after
// a kill. The function that it returns ends that, and reports whether there was an nth call.
func (r *rig) failGit(n string) (reached func() bool) {
	program, _ := exec.LookPath("git")
	dir, path := r.TempDir(), os.Getenv("PATH")
	script := "#!/bin/sh\ncount=0; read count <" + dir + "/count; echo $((count+1)) >" + dir + "/count\n" +
		"[ $count -lt " + n + " ] && exec " + program + ` "$@"` + "\n" +
		"[ $count -eq " + n + " ] && " + program + ` "$@"` + "\n: >" + dir + "/reached; exit 137\n"
	r.must(os.WriteFile(dir+"/git", []byte(script), 0o700))
	r.must(os.WriteFile(dir+"/count", []byte("0\n"), 0o600))
	r.Setenv("PATH", dir+":"+path)
	return func() bool {
		r.Setenv("PATH", path)
		_, err := os.Stat(dir + "/reached")
		return err == nil
	}
}
