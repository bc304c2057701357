package snapshot_test

import (
	"regexp"
	"testing"
	"time"

	"planwatchd/internal/work/snapshot"
)

func TestUndo(t *testing.T) {
	const repo = "git init -q; echo 1 >a; echo 1 >b; commit first\n"
	const submodule = "git init -q ../lib; (cd ../lib; echo 1 >f; commit lib)\n" + repo + "git submodule -q add ../lib lib; commit sub\n"
	tests := []struct {
		name  string
		paths []string // none means the whole tree
		setup string
		steps []string // by turns the work and someone else
		want  string
		// check runs after the restore. Without it, all must be as at the start, or untouched if git is in the way.
		check      string
		unrestored string
	}{
		{name: "nothing", setup: repo, steps: []string{"touch a; git status"}},
		{name: "edit, add, delete", setup: repo, steps: []string{"echo 2 >a; rm b; mkdir d; echo 3 >d/c"}, want: "changed a,b,d,d/c"},
		{name: "two spans", setup: repo, steps: []string{"echo 2 >a", "echo mine >b", "echo 3 >a; touch c", "touch d"},
			want: "changed a,c; others b,d", check: "grep 1 a; grep mine b; test -e d; test ! -e c; grep 3 ../state/aside/a"},
		{name: "both", setup: repo, steps: []string{"echo 2 >a; echo 2 >b", "echo mine >>a"},
			want: "changed b; conflicts a", check: "grep mine a; grep 1 b; grep 1 ../state/aside.before/a"},
		{name: "other first", setup: repo, steps: []string{":", "echo mine >a", "echo 2 >>a"}, want: "conflicts a", check: "grep mine a"},
		{name: "put back by hand", setup: repo, steps: []string{"echo 2 >a", "echo 1 >a"}},
		{name: "other's file in a new folder", steps: []string{"mkdir -p d/e; touch d/x", "touch d/e/mine"},
			want: "changed d/x; conflicts d,d/e; others d/e/mine", check: "test -e d/e/mine; test ! -e d/x"},
		{name: "other's file in a folder that was a file", setup: "echo 1 >d", steps: []string{"rm d; mkdir d", "touch d/mine"},
			want: "conflicts d; others d/mine", check: "test -e d/mine; grep 1 ../state/aside.before/d"},
		{name: "other removes the folder", setup: "mkdir d; touch d/x", steps: []string{"rm d/x", "rmdir d"},
			want: "conflicts d/x; others d", check: "test ! -e d"},
		{name: "folder modes", setup: "mkdir -m 700 keys", steps: []string{"chmod 777 keys; chmod 700 ."}, want: "changed .,keys"},
		{name: "pipes", setup: "mkfifo p; echo 1 >a", steps: []string{"rm p a; mkfifo a q"}, want: "changed a,p,q"},
		{name: "hard link to a file elsewhere", setup: "echo 1 >a; echo 1 >../out; chmod 600 ../out", steps: []string{"ln -f ../out a"},
			want: "changed a", check: "ls -l ../out | grep rw-------; ls -l a | grep rw-r--r--"},

		{name: "work ignores more", setup: repo + "echo 1 >u", steps: []string{"printf 'u\\nnew\\n' >.gitignore; echo 2 >u; touch new"},
			want: "changed .gitignore,new,u"},
		{name: "work ignores less", setup: repo + "echo 'out/' >.gitignore; mkdir out; touch out/old", steps: []string{"rm .gitignore; touch out/new"},
			want: "changed .gitignore", check: "test -e out/old; test -e out/new; grep out .gitignore"},
		{name: "new folder ignores itself", setup: repo, steps: []string{"mkdir v; echo '*' >v/.gitignore; touch v/x"}, want: "changed v,v/.gitignore,v/x"},
		{name: "new folder holds ignored files", setup: repo + "echo '*.o' >.gitignore", steps: []string{"mkdir -p d/e; touch d/x.c d/e/x.o"},
			want: "changed d/x.c", check: "test -e d/e/x.o"},
		{name: "ignored files in the way", setup: repo + "echo '*.o' >.gitignore", steps: []string{"rm a; mkdir a; touch a/x.o"},
			want: "changed a", check: "test -e a/x.o", unrestored: "a"},
		{name: "tracked though ignored", setup: "mkdir d; echo 1 >d/t; echo 1 >d/gone; " + repo + "echo d >.gitignore; rm d/gone",
			steps: []string{"echo 2 >d/t; touch d/gone d/u"}, want: "changed d/gone,d/t", check: "grep 1 d/t; test -e d/u"},
		{name: ".gitignore without a repository", setup: "echo x >.gitignore", steps: []string{"touch x y"}, want: "changed y", check: "test -e x"},
		{name: "git cannot read the index", setup: repo + "echo x >.gitignore; echo junk >.git/index",
			steps: []string{"touch x; echo 2 >a"}, want: "changed a", check: "test -e x; grep 1 a"},
		{name: "named though ignored", paths: []string{"out"}, setup: repo + "echo out >.gitignore; mkdir out; echo 1 >out/x",
			steps: []string{"echo 2 >out/x; echo 2 >a"}, want: "changed out/x", check: "grep 1 out/x; grep 2 a"},

		{name: "plans and skipped files", setup: "mkdir -p meta/history; echo PLAN >p.md; echo PLAN >q.md; echo 1 >r.md; echo 1 >s.md",
			steps: []string{"echo x >>p.md; echo 2 >q.md; echo PLAN >r.md; echo 2 >s.md; mkdir n; echo PLAN >n/t.md; touch meta/history/h"},
			want:  "changed s.md", check: "grep x p.md; grep 2 q.md; grep PLAN r.md n/t.md; test -e meta/history/h; test -z \"$(grep -r PLAN ../state)\""},
		{name: "a plan is being written", steps: []string{"touch p.md.planwatchd-tmp-0123456789ab"}},
		{name: "named folder holds .git", paths: []string{"d", "meta"}, setup: "git init -q d", steps: []string{"touch d/.git/x d/y; mkdir -p meta/history"},
			want: "changed d/y", check: "test -e d/.git/x; test -d meta/history"},
		{name: "other worktrees", setup: repo + "git worktree add -q w", steps: []string{"echo 2 >w/a; git worktree add -q n/w2"}, check: "grep 2 w/a; test -e n/w2/a"},
		{name: "named in another worktree", paths: []string{"w/a"}, setup: repo + "git worktree add -q w", steps: []string{"echo 2 >w/a"}, want: "changed w/a"},
		{name: "submodule", setup: submodule + "echo f >.gitignore", steps: []string{"echo 2 >lib/f; touch lib/g"}, want: "changed lib/f,lib/g"},

		{name: "commit", setup: repo, steps: []string{"echo 2 >a; commit second"}, want: "changed a; commits HASH second", unrestored: "a"},
		{name: "commit undone", setup: repo, steps: []string{"echo 2 >a; commit second", "git reset -q HEAD~"}, want: "changed a", check: "grep 1 a"},
		{name: "other's commit", setup: repo, steps: []string{"touch c", "echo 2 >a; git commit -qam mine"}, want: "changed c; others a", check: "test ! -e c"},
		{name: "branch", setup: repo, steps: []string{"git checkout -qb topic"}, want: "commits from main to topic"},
		{name: "reset", setup: repo + "git commit -q --allow-empty -m second", steps: []string{"git reset -q HEAD~"}, want: "commits HASH..HASH"},
		{name: "first commit", setup: "git init -q; touch a", steps: []string{"commit first"}, want: "commits HASH first"},
		{name: "commit in a submodule", setup: submodule, steps: []string{"git -C lib commit -q --allow-empty -m inner"}, want: "commits lib: HASH inner"},
		{name: "nested repository deleted", setup: "git init -q n", steps: []string{"rm -rf n/.git"}, want: "commits n: the repository is gone"},
		{name: "staged", setup: repo + "echo 2 >a; echo 2 >b; git add b", steps: []string{"git add a; git reset -q b"}, want: "staged a,b"},
		{name: "staged by another", setup: repo + "echo 2 >a", steps: []string{":", "git add a"}, check: ":"},
		{name: "named paths do not mind git", paths: []string{"a"}, setup: repo, steps: []string{"echo 2 >a; commit second"}, want: "changed a", check: "grep 1 a"},
		{name: "blob is gone", setup: repo, steps: []string{"echo 2 >a; rm -f .git/objects/d0/*"}, want: "changed a", check: "grep 2 a", unrestored: "a"},

		{name: "named link", paths: []string{"l"}, setup: "echo 1 >t; ln -s t m; ln -s m l", steps: []string{"echo 2 >l"}, want: "changed t"},
		{name: "named link moved", paths: []string{"l"}, setup: "echo 1 >t; echo 1 >u; ln -s t l", steps: []string{"echo 2 >t; ln -sf u l"}, want: "changed l,t"},
		{name: "dangling link", paths: []string{"l"}, setup: "ln -s t l", steps: []string{"echo 2 >l"}, want: "changed t"},
		{name: "loop", paths: []string{"l"}, setup: "ln -s l l", steps: []string{"rm l"}, want: "changed l"},
		{name: "below an absolute link", paths: []string{"d", "d/cur/f"}, setup: `mkdir d v; echo 1 >v/f; ln -s "$(pwd -P)/v" d/cur`, steps: []string{"rm d/cur/f"}, want: "changed v/f"},
		{name: "folder becomes a link out", paths: []string{"d/f"}, setup: "mkdir d ../out; echo 1 >d/f; echo out >../out/f", steps: []string{"rm -r d; ln -s ../out d"},
			want: "changed d,d/f", check: "grep out ../out/f; grep 1 d/f; test ! -L d"},
		{name: "folder becomes a link in", setup: "mkdir d e; echo 1 >d/f; echo e >e/f", steps: []string{"rm -r d; ln -s e d"}, want: "changed d,d/f"},
		{name: "new folders above a named path", paths: []string{"d/e/f"}, steps: []string{"mkdir -p d/e; touch d/e/f"}, want: "changed d,d/e,d/e/f"},
		{name: "they stay for other files", paths: []string{"d/e/f"}, steps: []string{"mkdir -p d/e; touch d/e/f d/g"}, want: "changed d/e,d/e/f", check: "test -e d/g"},
	}
	hash := regexp.MustCompile(`\b[0-9a-f]{7}\b`)
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			r := newRig(t)
			r.sh(test.setup)
			u := snapshot.Undo{Scope: snapshot.Scope{Whole: test.paths == nil, Paths: test.paths}}
			start := picture(t, r.root)
			first := r.take(u.Scope)
			u.Now = first
			for i, step := range test.steps {
				r.sh(step)
				before := u.Now
				u.Now = r.take(u.Scope, first, before)
				if i%2 == 0 {
					u.Spans = append(u.Spans, snapshot.Span{Before: before, After: u.Now})
				}
			}
			end := picture(t, r.root)
			d, err := r.vault().Compare(t.Context(), u)
			must(t, err)
			result := r.restore(u)
			if got := hash.ReplaceAllString(summary(d), "HASH"); got != test.want || summary(result.Difference) != summary(d) {
				t.Errorf("got %q and then %q, want %q", got, summary(result.Difference), test.want)
			}
			if failedPaths(result) != test.unrestored {
				t.Errorf("unrestored: %v, want %q", result.Unrestored, test.unrestored)
			}
			switch {
			case test.check != "":
				r.sh(test.check)
			case len(d.Changed) > 0 && len(d.Commits)+len(d.Staged) == 0:
				r.wantPicture(start)
			default:
				r.wantPicture(end)
			}
		})
	}
}

func TestChangesAfterTheWorkStoppedAreConflicts(t *testing.T) {
	r := newRig(t)
	r.sh("mkdir d e old; touch a b d/x e/x old/x")
	before := r.take(whole)
	r.sh("echo 2 >a; rm d/x")
	until := time.Now()
	for r.ctime("../probe").Compare(until) <= 0 {
		r.sh("touch ../probe")
	}
	r.sh("echo 2 >b; rm e/x; mv old new")
	u := r.undoFrom(before, whole)
	u.Spans[0].Until = until
	if got, want := summary(r.restore(u).Difference), "changed a,d/x; conflicts b,e/x,new,new/x,old,old/x"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
