package patch_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"planwatchd/internal/work/change"
	"planwatchd/internal/work/patch"
)

// newProject returns an empty folder, with a git that has no settings of the user's.
func newProject(t *testing.T) string {
	if _, err := exec.LookPath("git"); err != nil && os.Getenv("CI") != "true" {
		t.Skip("needs git")
	}
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CONFIG_HOME", "")
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	return t.TempDir()
}

func sh(t *testing.T, dir, input, script string) string {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = dir
	cmd.Stdin = strings.NewReader(input)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

// edit describes a change to a regular file. No content means no file.
func edit(path, before, after string) change.File {
	version := func(content string) change.Version {
		v := change.Version{Read: func() (string, error) { return content, nil }}
		if content != "" {
			v.Kind = change.Regular
		}
		return v
	}
	return change.File{Path: path, Before: version(before), After: version(after)}
}

func write(t *testing.T, root string, files ...change.File) patch.Patch {
	t.Helper()
	p, err := patch.Write(t.Context(), root, change.Set{Files: files})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestABinaryPatchAppliesInEachKindOfProject(t *testing.T) {
	const sha256 = "git init -q --object-format=sha256"
	const commit = "; git -c user.name=t -c user.email=t@example.com commit -q --allow-empty -m first"
	for _, setup := range []string{"", "git init -q", "git init -q" + commit, sha256, sha256 + commit} {
		t.Run(setup, func(t *testing.T) {
			root := newProject(t)
			sh(t, root, "", setup)
			const list = "find . -type f -exec cksum {} +"
			before := sh(t, root, "", list)
			p := write(t, root, edit("latin1", "", "caf\xe9"), edit("logo", "", "a\x00b"))
			if after := sh(t, root, "", list); after != before {
				t.Errorf("the project changed from\n%s\nto\n%s", before, after)
			}
			if got := sh(t, root, p.Text, "git apply; cat latin1 logo"); got != "caf\xe9a\x00b" {
				t.Errorf("got %q", got)
			}
		})
	}
}

func TestTheUsersSettingsDoNotChangeAPatch(t *testing.T) {
	root := newProject(t)
	files := []change.File{edit(".gitattributes", "", "* -diff\n"), edit("é.txt", "1\r\n\n2\r\n", "1\r\n\n3\r\n")}
	want := write(t, root, files...).Text
	sh(t, root, "", `git init -q; mkdir -p ~/.config/git
		echo '* text diff=x filter=x' | tee .gitattributes ~/.config/git/attributes
		for s in diff.noprefix=true diff.external=false diff.x.textconv=false diff.x.binary=true color.ui=always \
			core.autocrlf=true filter.x.clean=false diff.context=0 core.quotePath=false diff.suppressBlankEmpty=true
		do git config ${s%=*} ${s#*=}; git config --global ${s%=*} ${s#*=}; done`)
	t.Setenv("GIT_DIFF_OPTS", "-u0")
	t.Setenv("GIT_CONFIG_PARAMETERS", "'diff.default.binary=true'")
	if got := write(t, root, files...).Text; got != want || !strings.Contains(got, "\n \n-2\r\n+3\r\n") {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestSmallEditsToMoreContentThanOneBatch(t *testing.T) {
	root := newProject(t)
	large := strings.Repeat(strings.Repeat("x", 999)+"\n", 9000)
	p := write(t, root, edit(".GIT/x", "", "x"),
		edit("a", large, large+"a\n"), edit("b", large, large+"b\n"), edit("c", large, large+"c\n"))
	got := sh(t, root, p.Text, "git apply --numstat")
	if got != "1\t0\ta\n1\t0\tb\n1\t0\tc\n" || fmt.Sprint(p.LeftOut) != "[{.GIT/x git refuses its name}]" {
		t.Errorf("got %q, without %v", got, p.LeftOut)
	}
}

func TestAPatchNeedsGit(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	_, err := patch.Write(t.Context(), t.TempDir(), change.Set{Files: []change.File{edit("a", "", "1\n")}})
	if !errors.Is(err, patch.ErrNoGit) {
		t.Errorf("got %v", err)
	}
}
