package snapshot_test

import (
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"planwatchd/internal/work/patch"
	"planwatchd/internal/work/snapshot"
)

func (r *rig) patch(u snapshot.Undo) patch.Patch {
	r.Helper()
	changes, err := r.vault().Changes(r.Context(), u)
	must(r, err)
	defer changes.Close()
	written, err := patch.Write(r.Context(), r.root, changes.Set)
	must(r, err)
	return written
}

// asGitSees describes the project's files and links: their content, and whether they may be run.
func (r *rig) asGitSees() map[string]string {
	all := map[string]string{}
	must(r, filepath.Walk(r.root, func(path string, info fs.FileInfo, err error) error {
		if info.Name() == ".git" {
			return fs.SkipDir
		}
		if target, err := os.Readlink(path); err == nil {
			all[path] = "-> " + target
		} else if info.Mode().IsRegular() {
			content, _ := os.ReadFile(path)
			all[path] = fmt.Sprintf("%v %q", info.Mode()&0o100 != 0, content)
		}
		return err
	}))
	return all
}

// scribble makes, edits, deletes and changes the kind of a few files.
func (v vandal) scribble() {
	names := []string{"a", "b", "two words", "end ", "-dash", `q"\`, "tab\tnew\nline", "é", "a b/c"}
	lines := []string{"one\n", "two\n", "two\n", "\n", "crlf\r\n", "-- x\n", "++ y\n", "@@ z\n", `\ No` + "\n", "diff --git \n"}
	for range 12 {
		path := filepath.Join(v.root, pick(v, "", "", "a", "é"), pick(v, names...))
		if info, err := os.Lstat(filepath.Dir(path)); err != nil || !info.IsDir() {
			_ = os.Remove(filepath.Dir(path))
		}
		if os.MkdirAll(filepath.Dir(path), 0o755) != nil {
			continue
		}
		old, _ := os.ReadFile(path)
		must(v, os.RemoveAll(path))
		var content string
		for line := range strings.Lines(string(old)) {
			content += pick(v, line, line, line, line, line, line, line, line, line, "", line+pick(v, lines...))
		}
		for range v.IntN(30) * v.IntN(2) {
			content += pick(v, lines...)
		}
		content = pick(v, content, content, content, content+"no newline", string(old), "", content+"\x00", "caf\xe9")
		switch v.IntN(7) {
		case 0:
		case 1:
			must(v, os.Symlink(pick(v, "nowhere", "no where\n", "caf\xe9"), path))
		default:
			must(v, os.WriteFile(path, []byte(content), pick[fs.FileMode](v, 0o644, 0o644, 0o755)))
		}
	}
}

func TestGitAppliesThePatchOfAnyWork(t *testing.T) {
	for seed := range uint64(40) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			v := vandal{newRig(t), rand.New(rand.NewPCG(seed, 1))}
			v.scribble()
			const sha256 = "git init -q --object-format=sha256"
			v.sh(pick(v, "", "git init -q; commit 1", sha256, sha256+"; commit 1"))
			v.scribble()
			start := v.take(whole)
			v.scribble()
			v.scribble()
			want := v.asGitSees()
			undo := v.undoFrom(start, whole)
			patch := v.patch(undo)
			if len(patch.LeftOut)+len(patch.Shared) > 0 || !utf8.ValidString(patch.Text) {
				t.Fatalf("got %+v", patch)
			}
			if got := patch.Within(len(patch.Text), ""); !reflect.DeepEqual(got, patch) {
				t.Errorf("a patch that fits became %+v", got)
			}
			v.restoreFully(undo)
			must(t, os.WriteFile(v.top+"/patch", []byte(patch.Text), 0o600))
			v.sh("git apply ../patch")
			if got := v.asGitSees(); !maps.Equal(got, want) {
				t.Errorf("got %q\nwant %q\nfrom %s", got, want, patch.Text)
			}
		})
	}
}

func TestAPatchLeavesOutWhatAPersonDidInAPause(t *testing.T) {
	r := newRig(t)
	r.sh("for f in theirs first both ours; do echo old > $f; done")
	start := r.take(whole)
	r.sh("echo agent >> both; echo agent >> ours")
	paused := r.take(whole, start)
	r.sh("for f in theirs first both; do echo person >> $f; done")
	resumed := r.take(whole, start)
	r.sh("echo agent >> first; echo again >> both")
	now := r.since(start)
	spans := []snapshot.Span{{Before: start, After: paused}, {Before: resumed, After: now}}
	patch := r.patch(snapshot.Undo{Scope: whole, Spans: spans, Now: now})
	if strings.Contains(patch.Text, "theirs") || !strings.Contains(patch.Text, " old\n person\n+agent\n") ||
		!strings.HasSuffix(patch.Text, "b/ours\n@@ -1 +1,2 @@\n old\n+agent\n") || fmt.Sprint(patch.Shared) != "[both]" {
		t.Errorf("got %+v", patch)
	}
}

func TestAPatchNamesWhatDoesNotFit(t *testing.T) {
	r := newRig(t)
	patch := r.patch(r.work(whole, "head -c 17000000 /dev/zero > huge; seq 700000 > long; seq 99 > 'mid é'; echo 1 > small"))
	patch = patch.Within(300, "less room")
	const want = "[{huge it is over 16 MiB} {long a patch holds 4 MiB} {mid é less room}]"
	if fmt.Sprint(patch.LeftOut) != want || !strings.HasPrefix(patch.Text, "diff --git a/small") {
		t.Errorf("got %+v", patch)
	}
}
