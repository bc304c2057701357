package git_test

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"planwatchd/internal/work/git"
)

// newRepo runs a script in a new folder, with a git that has no settings of the user's.
func newRepo(t *testing.T, script string) git.Repo {
	t.Helper()
	if _, err := exec.LookPath("git"); err != nil && os.Getenv("CI") != "true" {
		t.Skip("git is not installed")
	}
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CONFIG_HOME", "")
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	const identity = "git config --global user.name t; git config --global user.email t@example.com\n"
	cmd := exec.Command("sh", "-ec", identity+script)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return git.Repo{Dir: dir}
}

// replaceGit puts a script first on the PATH. $real is git.
func replaceGit(t *testing.T, script string) {
	t.Helper()
	program, _ := exec.LookPath("git")
	t.Setenv("real", program)
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "git"), []byte("#!/bin/sh\n"+script), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
}

// before231 is a git that ignores settings in the environment.
const before231 = `unset GIT_CONFIG_COUNT; exec "$real" "$@"`

func TestAGitThatIsMissingOrRefuses(t *testing.T) {
	for name, spoil := range map[string]func(*testing.T){
		"missing": func(t *testing.T) { t.Setenv("PATH", t.TempDir()) },
		"stub":    func(t *testing.T) { replaceGit(t, "echo 'no developer tools' >&2; exit 1") },
		"refuses": func(t *testing.T) { replaceGit(t, "echo 'dubious ownership' >&2; exit 128") },
	} {
		t.Run(name, func(t *testing.T) {
			repo := newRepo(t, "git init -q; echo x > x; git add x; git commit -qm x")
			if _, err := repo.Check(t.Context()); err != nil {
				t.Fatal(err)
			}
			spoil(t)
			if tracking, err := repo.Tracking(t.Context(), repo.Dir+"/x"); tracking != git.Untracked || err != nil {
				t.Errorf("tracking %v, %v", tracking, err)
			}
			if files, err := repo.ListFiles(t.Context()); !slices.Equal(files, []string{"x"}) || err != nil {
				t.Errorf("files %v, %v", files, err)
			}
			if _, err := repo.Check(t.Context()); err == nil || repo.WouldAdd(t.Context(), "y") {
				t.Error("it is taken to work")
			}
		})
	}
}

func TestAGitThatIsCutOffHasNotRefused(t *testing.T) {
	repo := newRepo(t, "git init -q; echo x > x; git add x; git commit -qm x")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := repo.Tracking(ctx, repo.Dir+"/x"); err == nil {
		t.Error("a committed file is called untracked")
	}
}

func filtered(filter string) string {
	return "name='" + filter + `'; git init -q; mkdir sub
		git config "filter.$name.clean" 'touch "$HOME/ran"; tr a-z n-za-m'; git config "filter.$name.required" true
		echo "*.bin filter=$name" > .gitattributes; echo '*.txt filter=unconfigured' >> .gitattributes
		cd sub; for f in clean.bin staged.bin edited.txt; do echo data > $f; done; git add -A ..; git commit -qm x
		echo more > staged.bin; git add staged.bin; echo more > edited.txt; touch -t 202001010000 *; rm "$HOME/ran"`
}

func expectNoFilterRan(t *testing.T) {
	t.Helper()
	if _, err := os.Stat(os.Getenv("HOME") + "/ran"); err == nil {
		t.Error("the filter ran")
	}
}

func TestFilteredFilesAreNotCompared(t *testing.T) {
	for _, c := range []struct {
		filter string
		oldGit bool
	}{{"rot", false}, {"rot", true}, {"a=b", false}} {
		t.Run(c.filter, func(t *testing.T) {
			repo := git.Repo{Dir: newRepo(t, filtered(c.filter)).Dir + "/sub"}
			if c.oldGit {
				replaceGit(t, before231)
			}
			changes, err := repo.Changes(t.Context())
			if !slices.Equal(changes, []string{" M edited.txt", "M  staged.bin"}) || err != nil {
				t.Errorf("changes %q, %v", changes, err)
			}
			if tracking, err := repo.Tracking(t.Context(), repo.Dir+"/clean.bin"); tracking != git.Filtered || err != nil {
				t.Errorf("tracking %v, %v", tracking, err)
			}
			expectNoFilterRan(t)
		})
	}
}

func TestAFilterThatCannotBeEmptiedStopsTheQuestion(t *testing.T) {
	repo := newRepo(t, filtered("a=b"))
	replaceGit(t, before231)
	if _, err := repo.Changes(t.Context()); err == nil {
		t.Error("there is no error")
	}
	expectNoFilterRan(t)
}

func TestTheUsersSettingsInTheEnvironmentAreKept(t *testing.T) {
	repo := newRepo(t, filtered("rot")+`; echo '*.log' > "$HOME/ignore"; touch a.log`)
	t.Setenv("GIT_CONFIG_COUNT", "1")
	t.Setenv("GIT_CONFIG_KEY_0", "core.excludesFile")
	t.Setenv("GIT_CONFIG_VALUE_0", os.Getenv("HOME")+"/ignore")
	if changes, err := repo.Changes(t.Context()); len(changes) != 2 || err != nil {
		t.Errorf("changes %q, %v", changes, err)
	}
	expectNoFilterRan(t)
}

func TestBranchAndMergingInEachFormatOfRefs(t *testing.T) {
	for _, format := range []string{"files", "reftable"} {
		t.Run(format, func(t *testing.T) {
			repo := newRepo(t, "GIT_DEFAULT_REF_FORMAT="+format+` git init -q -b trunk
				echo 0 > x; git add x; git commit -qm 0; git switch -qc side; echo 1 > x; git commit -qam 1
				git switch -q trunk; echo 2 > x; git commit -qam 2`)
			if _, err := os.Stat(repo.Dir + "/.git/reftable"); err != nil && format == "reftable" {
				t.Skip("git before 2.45 has no reftable")
			}
			head, err := repo.Head(t.Context())
			if err != nil || head.Branch != "trunk" || repo.Branch() != "trunk" || repo.AtWork() {
				t.Errorf("head %v, %v; branch %q", head, err, repo.Branch())
			}
			if exec.Command("git", "-C", repo.Dir, "cherry-pick", "side").Run() == nil || !repo.Merging() {
				t.Error("the conflict is not seen")
			}
		})
	}
}

func TestADescriptionIsReusedOnlyWhileItHolds(t *testing.T) {
	repo := newRepo(t, "git init -q; echo x > x; git add x; git commit -qm x")
	var earlier git.Description
	for _, change := range []string{
		"true", "true", "echo y > y; git add y", "git commit -qm y", "git pack-refs --all", "git checkout -qb other",
		"git reset -q --hard HEAD~", "git checkout -q --detach", "git config index.skipHash true; git rm -q x",
	} {
		cmd := exec.Command("sh", "-ec", change)
		cmd.Dir = repo.Dir
		changeErr := cmd.Run()
		got, gotErr := repo.Describe(t.Context(), earlier)
		want, wantErr := repo.Describe(t.Context(), git.Description{})
		if err := errors.Join(changeErr, gotErr, wantErr); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("after %q: %v\ngot  %+v\nwant %+v", change, err, got, want)
		}
		earlier = got
	}
}
