package branch_test

import (
	"strings"
	"testing"

	"planwatchd/internal/base/fault"
	"planwatchd/internal/work/branch"
)

func (r *rig) close() string {
	r.Helper()
	kept, err := branch.Close(r.Context(), r.options, "work")
	r.must(err)
	return strings.Join(kept, " ")
}

func TestCloseRemovesOnlyItsOwnWorktree(t *testing.T) {
	r := newRig(t, "echo edit >b; echo old >old.env; echo new >untracked; mkdir d; echo x >d/x; git add d; git commit -qm d").create()
	other, err := branch.Create(t.Context(), r.newOptions(), "work-2")
	r.must(err)
	r.sh(r.root, "git worktree add -q --detach "+r.tempDir()+"/unmounted; rm -r $(git worktree list | grep unmounted | cut -d' ' -f1)")
	r.commit(r.step("echo 2 >a; echo c >c; mv d e; ln -s e d", "a", "c", "d", "d/x", "e/x"), "One")
	r.sh(r.top, "mkdir -p node_modules/p __pycache__; echo 1 >node_modules/p/i.js; echo 1 >__pycache__/m.pyc; chmod 555 node_modules/p; rm old.env")
	for range 2 {
		if kept := r.close(); kept != "" {
			t.Fatalf("kept %s", kept)
		}
	}
	r.want(other, "test ! -e "+r.options.Dir+"; git worktree list | wc -l | tr -d ' '; git show work:c; cat a", "3\nc\na")
}

func TestCloseKeepsWorkThatNoCommitHolds(t *testing.T) {
	for script, want := range map[string]string{
		"echo key >new.env":                "new.env",
		"echo more >>old.env":              "old.env",
		"echo more >>a; echo c >c":         "a c",
		"rm b":                             "b",
		"chmod +x b":                       "b",
		"echo a >a":                        "a",
		"echo 3 >b; git add b; echo b > b": "b",
	} {
		t.Run(script, func(t *testing.T) {
			r := newRig(t, "echo old >old.env").create()
			r.commit(r.step("echo 2 >a", "a"), "One")
			r.sh(r.top, script)
			if kept := r.close(); kept != want {
				t.Errorf("kept %q, want %q", kept, want)
			}
			r.want(r.top, "git branch --show-current", "work")
		})
	}
}

func TestCloseKeepsAWorktreeThatSomeoneHasTakenOver(t *testing.T) {
	for _, script := range []string{"git checkout -q --detach; git commit -q --allow-empty -m mine", "git worktree lock ."} {
		r := newRig(t, "").create()
		r.sh(r.top, script)
		_, err := branch.Close(t.Context(), r.options, "work")
		r.wantFault(err, fault.Busy, "stays")
		r.want(r.top, "cat a", "a")
	}
}
