package snapshot_test

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"planwatchd/internal/base/fault"
	"planwatchd/internal/work/snapshot"
)

// copies counts how often the vault has a text.
func (r *rig) copies(text string) (n int) {
	for _, description := range picture(r, r.dir) {
		n += strings.Count(description, text)
	}
	return n
}

// settle waits until the stat cache may trust what has been written.
func (r *rig) settle() {
	for written := time.Now(); r.ctime("../probe").Sub(written) < 60*time.Millisecond; {
		r.sh("touch ../probe")
	}
}

func TestContentIsStoredOnceAndOnlyWhenNeeded(t *testing.T) {
	r := newRig(t)
	r.sh("git init -q; echo COMMITTED >c; commit first; echo TWICE | tee a b; echo NAMED >n")
	r.settle()
	want := func(counts string) {
		t.Helper()
		if got := fmt.Sprint(r.copies("COMMITTED"), r.copies("TWICE"), r.copies("NAMED"), r.copies("LATER")); got != counts {
			t.Errorf("copies: %s, want %s", got, counts)
		}
	}
	_, err := r.vault().Take(t.Context(), snapshot.Request{Scope: snapshot.Scope{Whole: true, Paths: []string{"n"}}, CompareOnly: true})
	must(t, err)
	want("0 0 1 0")
	first := r.take(whole)
	r.sh("echo LATER >n")
	r.since(first)
	want("0 1 1 0")
	r.sh("git rm -q --cached c; git commit -q --amend --allow-empty -m none")
	second := r.take(whole)
	want("1 1 1 1")
	r.sh("rm c")
	third := r.take(whole)
	must(t, r.vault().Prune([]snapshot.ID{second, third, "unknown"}))
	want("1 1 0 1")
	must(t, r.vault().Prune([]snapshot.ID{third}))
	want("0 1 0 1")
	r.sh("rm a n")
	r.restoreFully(r.undoFrom(third, whole))
	r.sh("grep TWICE a; grep LATER n")
	if _, err := r.vault().Take(t.Context(), snapshot.Request{Since: []snapshot.ID{first}}); !errors.Is(err, snapshot.ErrMissing) {
		t.Errorf("got %v", err)
	}
	must(t, r.vault().Prune(nil))
	if left, _ := os.ReadDir(r.dir); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}

func TestCacheSeesAnEditThatKeepsSizeAndTime(t *testing.T) {
	r := newRig(t)
	r.sh("echo 1 | tee a.md b.md c; touch -t 202001010000 *")
	r.settle()
	var asked []string
	v := snapshot.Open(snapshot.Options{Root: r.root, Dir: r.dir, IsPlan: func(path string) bool {
		asked = append(asked, path)
		return false
	}})
	before, err := v.Take(t.Context(), snapshot.Request{Scope: whole})
	must(t, err)
	r.sh("echo 2 >a.md; touch -t 202001010000 a.md")
	_, err = v.Take(t.Context(), snapshot.Request{Scope: whole})
	must(t, err)
	if got := summary(r.restoreFully(r.undoFrom(before, whole)).Difference); got != "changed a.md" || fmt.Sprint(asked) != "[a.md b.md a.md]" {
		t.Errorf("got %q, and asked about %v", got, asked)
	}
}

func TestPathsThatLeadOutAreRefused(t *testing.T) {
	r := newRig(t)
	r.sh("git init -q; ln -s .. up; ln -s ../file out; ln -s .git g")
	for _, path := range []string{"..", "../x", "up/x", "out", r.top, ".git/config", "g/config"} {
		_, err := r.vault().Take(t.Context(), snapshot.Request{Scope: named(path)})
		if !fault.Is(err, fault.OutsideRoot) {
			t.Errorf("%s: got %v", path, err)
		}
	}
	r.take(named("up/project/x", r.root+"/y", "./z/"))
}

func TestUndoOfAPart(t *testing.T) {
	r := newRig(t)
	r.sh("echo x >.gitignore; echo 1 | tee a b; ln -s a l")
	u := r.work(whole, "echo 2 | tee a b x")
	u.Scope = named("x")
	if _, err := r.vault().Compare(t.Context(), u); err == nil {
		t.Error("compared a path that the snapshot does not cover")
	}
	u.Scope = named("l")
	r.restoreFully(u)
	r.sh("grep 1 a; grep 2 b")
}

func TestAsideIsNeverOverwritten(t *testing.T) {
	r := newRig(t)
	r.sh("mkdir ../out")
	for _, work := range []string{`ln -s "$HOME/out" a`, "mkdir a; echo 1 >a/f", "mkdir a; echo 2 >a/f", "echo 3 >a"} {
		if len(r.restoreFully(r.work(whole, work)).Displaced) == 0 {
			t.Errorf("%s: nothing was displaced", work)
		}
	}
	r.sh("rmdir ../out; cd ../state/aside; test -L a; grep 1 a~1/f; grep 2 a~1/f~1; grep 3 a~2")
}

func TestBadVault(t *testing.T) {
	r := newRig(t)
	r.sh("echo ORIGINAL >a")
	u := r.work(whole, "echo 2 >a")
	replace := func(pattern, old, with string) {
		files, _ := filepath.Glob(r.dir + "/" + pattern)
		for _, name := range files {
			data, _ := os.ReadFile(name)
			must(t, os.WriteFile(name, bytes.Replace(data, []byte(old), []byte(with), 1), 0o600))
		}
	}
	replace("*.pack", "ORIGINAL", "ORIGINAX")
	if result := r.restore(u); failedPaths(result) != "a" {
		t.Errorf("got %+v", result)
	}
	r.sh("grep 2 a")
	replace("*.manifest", "snapshot 2\n", "snapshot 3\n")
	if _, err := r.vault().Compare(t.Context(), u); !fault.Is(err, fault.BadState) || !strings.Contains(err.Error(), "newer") {
		t.Errorf("got %v", err)
	}
}

func TestReconstructFromACopy(t *testing.T) {
	r := newRig(t)
	r.sh(`mkdir -p d/e v empty; echo 1 | tee a d/e/f v/g; chmod 750 d/e; ln -s v cur; ln -s a l
		mkdir -m 700 ../copy ../copy/d ../copy/cur; cp -pRP a l ../copy; cp -pR d/e ../copy/d; cp -p v/g ../copy/cur`)
	start := picture(t, r.root)
	r.sh("echo 2 | tee a v/g empty/new; rm -r d; ln -sf v l")
	scope := named("a", "l", "d/e", "cur/g", "empty/new")
	id, err := r.vault().Reconstruct(t.Context(), snapshot.Past{Scope: scope, Copy: r.top + "/copy", Copied: scope.Paths})
	must(t, err)
	r.sh("rm -r ../copy")
	r.restoreFully(r.undoFrom(id, scope))
	r.wantPicture(start)
}

func TestReconstructFromAListing(t *testing.T) {
	for _, c := range []struct{ before, after, want string }{
		{":", ":", ""},
		{"mkdir new; touch n/x ignored", ":", ""},
		{"echo 2 >d/a; touch big", ":", "changed big,d/a"},
		{"chmod 600 d/a; rm l; touch d/b", ":", "changed d/a,d/b,l"},
		{"mkdir new; touch new/x; rm -r d", ":", "changed d,d/a,new,new/x"},
		{"mkdir new; touch new/x; rm -r d l", "rm -r new; mkdir d; echo 1 >d/a; ln -s d l; git add d", ""},
	} {
		r := newRig(t)
		r.sh(`git init -q; git init -q n; mkdir d; echo 1 | tee d/a n/f big; ln -s d l; touch -t 202001010000 big
			echo ignored >.git/info/exclude`)
		sum := sha256.Sum256([]byte("1\n"))
		info, err := os.Stat(r.root + "/big")
		must(t, err)
		listing := map[string]snapshot.Listed{
			"d/a": {Mode: 0o644, Sum: sum[:12]}, "l": {Link: "d"}, "n": {IsFolder: true},
			"big": {Mode: 0o644, Size: 2, MTime: info.ModTime().UnixNano()},
		}
		r.sh(c.before)
		id, err := r.vault().Reconstruct(t.Context(), snapshot.Past{Scope: whole, Listing: listing})
		must(t, err)
		r.sh(c.after)
		d, err := r.vault().Compare(t.Context(), r.undoFrom(id, whole))
		must(t, err)
		if summary(d) != c.want {
			t.Errorf("%s, then %s: got %q, want %q", c.before, c.after, summary(d), c.want)
		}
	}
}

func TestIgnoreRulesAgreeWithGit(t *testing.T) {
	names := []string{"a", "b", "ab", "B", "a.o", "é", "a b", "a ", "#a", "!a", "]", "*", "-", "1"}
	atoms := append([]string{"*", "*", "**", "?", "??", "*.o", "a*", "*b", "a**b", "[ab]", "[!a]", "[^a-b]*", "[]]", "[a-]", "[", "[[:digit:]]",
		"[[:x:]]", "[é]*", `\*`, `\#a`, `\!a`, `a\ `, `\`, "***", "[b-a]", "a[/]b"}, names...)
	seeds := 30
	_, _ = fmt.Sscan(os.Getenv("SNAPSHOT_SEEDS"), &seeds)
	for seed := range seeds {
		v := vandal{newRig(t), rand.New(rand.NewPCG(uint64(seed), 2))}
		v.sh(fmt.Sprint("git init -q; mkdir -p ../.config/git p/a; git config core.ignoreCase ", seed%5 == 4))
		for _, name := range []string{"../.config/git/ignore", ".git/info/exclude", ".gitignore", "p/.gitignore", "p/a/.gitignore"} {
			var text string
			for range v.IntN(5) {
				text += pick(v, "", "", "", "!", "/", "**/", "p/") + pick(v, "", "", pick(v, atoms...)+"/") + pick(v, atoms...) + pick(v, "", "", "/", " ", "\r") + "\n"
			}
			must(t, os.WriteFile(v.root+"/"+name, []byte(text), 0o644))
		}
		if seed%2 == 1 { // the root is below the top of the work tree
			v.root += "/p"
			if v.sh("git check-ignore . || :") != "" {
				continue
			}
		}
		old := strings.Split(v.sh("git ls-files -zo --exclude-standard"), "\x00")
		before := v.take(whole)
		for range 150 {
			path := filepath.Join(v.root, pick(v, "", "p", "p/a"), pick(v, "", pick(v, names...)), pick(v, "", pick(v, names...)), pick(v, names...))
			_ = os.MkdirAll(filepath.Dir(path), 0o755)
			_ = os.WriteFile(path, nil, 0o644)
		}
		want := slices.DeleteFunc(strings.Split(v.sh("git ls-files -zo --exclude-standard"), "\x00"), func(path string) bool { return slices.Contains(old, path) })
		d, err := v.vault().Compare(t.Context(), v.undoFrom(before, whole))
		must(t, err)
		got := slices.DeleteFunc(d.Changed, func(path string) bool {
			info, _ := os.Stat(v.root + "/" + path)
			return info.IsDir()
		})
		for _, path := range slices.Concat(got, want) {
			if slices.Contains(got, path) != slices.Contains(want, path) {
				t.Fatalf("seed %d: %q: git lists it: %v\n%s", seed, path, slices.Contains(want, path),
					v.sh("cd $HOME/project; tail ../.config/git/ignore .git/info/exclude .gitignore p/.gitignore p/a/.gitignore"))
			}
		}
	}
}

// BenchmarkLaterSnapshot reports how many times as long as git status a snapshot of 15,000 files takes after one edit.
func BenchmarkLaterSnapshot(b *testing.B) {
	r := newRig(b)
	for i := range 15000 {
		dir := fmt.Sprintf("%s/src/part%d/package%d", r.root, i/500, i/15)
		must(b, os.MkdirAll(dir, 0o755))
		must(b, os.WriteFile(fmt.Sprintf("%s/file%d.go", dir, i), bytes.Repeat(fmt.Appendln(nil, "line", i), 200), 0o644))
	}
	r.sh(`for i in $(seq 20); do printf '*.x%s\n/out%s\ncache%s/\n' $i $i $i; done >.gitignore
		git init -q; commit first; sync; git status`)
	r.settle()
	first := r.take(whole)
	var ours, gits time.Duration
	for b.Loop() {
		r.sh("echo more >>src/part0/package0/file0.go")
		start := time.Now()
		r.take(whole, first)
		ours += time.Since(start)
		start = time.Now()
		must(b, exec.Command("git", "-C", r.root, "--no-optional-locks", "status", "--porcelain").Run())
		gits += time.Since(start)
	}
	b.ReportMetric(float64(ours.Nanoseconds())/float64(b.N), "ns/op")
	b.ReportMetric(float64(gits.Nanoseconds())/float64(b.N), "git-ns/op")
	b.ReportMetric(float64(ours)/float64(gits), "x-git-status")
}
