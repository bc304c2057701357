package snapshot_test

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"planwatchd/internal/work/snapshot"
)

// wrapGit runs a script before each call of git.
func (r *rig) wrapGit(script string) {
	program, err := exec.LookPath("git")
	must(r, err)
	dir := r.TempDir()
	must(r, os.WriteFile(dir+"/git", fmt.Appendf(nil, "#!/bin/sh\n%s\nexec '%s' \"$@\"\n", script, program), 0o700))
	r.Setenv("PATH", dir+":"+os.Getenv("PATH"))
}

func TestIgnoreCaseInEachSpellingThatGitAccepts(t *testing.T) {
	for setting, want := range map[string]string{
		"ignorecase":                     "",
		"ignorecase = 2":                 "",
		"ignoreCase = On":                "",
		"ignorecase =":                   "changed DEV.log",
		"ignorecase\nignorecase = false": "changed DEV.log",
	} {
		r := newRig(t)
		r.sh("git init -q; echo 'dev.*' >.gitignore; echo '[core]\n" + setting + "' >>.git/config")
		if got := summary(r.restore(r.work(whole, "touch dev.db DEV.log")).Difference); got != want {
			t.Errorf("%q: got %q, want %q", setting, got, want)
		}
	}
}

func TestSavedRulesApplyAfterTheirFilesAreGone(t *testing.T) {
	r := newRig(t)
	r.sh(`git init -q; mkdir only keep; echo mine >../ignore; git config core.excludesFile '~/ignore'
		echo local >.git/info/exclude; printf 'out/\nkeep/*\n!keep/x\n:*\n' >.gitignore
		printf '*\n!*/\n!*.c' >only/.gitignore`)
	u := r.work(whole, `rm ../ignore .git/info/exclude .gitignore only/.gitignore; mkdir out only/d
		touch mine local out/f keep/x keep/y ':(top)f' only/d/a.c only/d/a.o only/f`)
	if got, want := summary(r.restore(u).Difference), "changed .gitignore,keep/x,only/d/a.c"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestARefusedRepositoryKeepsItsRulesUnlessTheyExcludeTheRoot(t *testing.T) {
	for rules, want := range map[string]string{"*.o": "changed a.c", "sub/": "changed a.c,a.o"} {
		t.Run(rules, func(t *testing.T) {
			r := newRig(t)
			r.sh("git init -q; git config core.repositoryFormatVersion 99")
			r.sh("mkdir sub; echo '" + rules + "' >.gitignore")
			r.root += "/sub"
			if got := summary(r.restore(r.work(whole, "touch a.c a.o")).Difference); got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
}

func TestAFailureToAskAboutRulesIsAnError(t *testing.T) {
	for _, command := range []string{"config", "check-ignore"} {
		t.Run(command, func(t *testing.T) {
			r := newRig(t)
			r.sh("git init -q; echo dev.db >.gitignore")
			u := r.work(whole, "touch dev.db new")
			end := picture(t, r.root)
			r.wrapGit(`case "$*" in *" ` + command + ` "*) echo broken >&2; exit 128; esac`)
			_, err := r.vault().Take(t.Context(), snapshot.Request{Scope: whole})
			if err == nil || !strings.Contains(err.Error(), "broken") {
				t.Errorf("the snapshot gave %v", err)
			}
			if command == "check-ignore" {
				_, compareErr := r.vault().Compare(t.Context(), u)
				_, restoreErr := r.vault().Restore(t.Context(), u, r.aside)
				if compareErr == nil || restoreErr == nil {
					t.Errorf("comparing gave %v, and restoring %v", compareErr, restoreErr)
				}
			}
			r.wantPicture(end)
		})
	}
}

func TestTheNumberOfGitProcessesDoesNotGrowWithTheTree(t *testing.T) {
	r := newRig(t)
	r.sh("git init -q; echo '*.o' >.gitignore; commit first")
	r.wrapGit("echo >>" + r.top + "/calls")
	count := func(folders int) string {
		r.sh(fmt.Sprintf("for i in $(seq %d); do mkdir -p $i; echo x$i >$i/.gitignore; touch $i/a.o; done", folders))
		r.sh(": >../calls")
		r.take(whole, r.take(whole))
		return r.sh("wc -l <../calls")
	}
	if few, many := count(1), count(40); few != many {
		t.Errorf("%s processes grew to %s", few, many)
	}
}
