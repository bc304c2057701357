package worklog

import (
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format"
	"planwatchd/internal/work/delta"
	"planwatchd/internal/work/patch"
)

// rig is a checkout with a plan of two actions, and a writer of its log.
type rig struct {
	*testing.T
	*Writer
	checkout      string
	plan          *plan.Plan
	first, second *plan.Node
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newRig(t *testing.T, setUp string) *rig {
	top, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	r := &rig{T: t, checkout: filepath.Join(top, "checkout")}
	r.plan = format.ParseFile("plan.md", []byte("Status: in_progress\n- AND: all\n  - ACTION: One\n  - ACTION: Two\n")).Plan
	r.plan.Follow(plan.Outline{})
	r.first, r.second = r.plan.Find("1.1"), r.plan.Find("1.2")
	must(t, os.Mkdir(r.checkout, 0o755))
	r.sh(r.checkout, setUp)
	r.Writer, err = Open(filepath.Join(top, "log")).Writer(t.Context(), Site{Checkout: r.checkout, Dir: filepath.Join(top, "copy")})
	must(t, err)
	return r
}

func (r *rig) sh(dir, script string) {
	r.Helper()
	cmd := exec.CommandContext(r.Context(), "sh", "-ec", `commit() { git add -A; git -c user.name=a -c user.email=a@example.com commit -qm 1 --allow-empty; }
`+script)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL=/dev/null")
	if out, err := cmd.CombinedOutput(); err != nil {
		r.Fatalf("%s: %v\n%s", script, err, out)
	}
}

// begin starts an attempt, and returns the folder in which its agent would work.
func (r *rig) begin(n *plan.Node) string {
	r.Helper()
	_, err := r.Resume(r.Context(), n.Key)
	must(r.T, err)
	must(r.T, r.BeginAttempt(n.Key, ""))
	return r.Copy().WorkDir()
}

func (r *rig) attempt(n *plan.Node, script string) {
	r.Helper()
	r.sh(r.begin(n), script)
	must(r.T, r.Capture(r.Context()))
}

func (r *rig) land(n *plan.Node) []string {
	r.Helper()
	conflicts, err := r.Land(r.Context(), n.Key, fmt.Sprint("landing", len(r.h.Entries)))
	must(r.T, err)
	return conflicts
}

func (r *rig) patch(n *plan.Node) patch.Patch {
	r.Helper()
	p, err := r.Patch(r.Context(), r.checkout, r.plan, n)
	must(r.T, err)
	return *p
}

// restart goes on as another process would after a kill.
func (r *rig) restart() {
	r.Helper()
	var err error
	r.Writer, err = Open(r.dir).Writer(r.Context(), r.site)
	must(r.T, err)
}

// asGitSees describes the checkout's files and links: their content, and whether they may be run.
func (r *rig) asGitSees() map[string]string {
	all := map[string]string{}
	must(r.T, filepath.Walk(r.checkout, func(path string, info fs.FileInfo, err error) error {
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

func pick[T any](random *rand.Rand, among ...T) T { return among[random.IntN(len(among))] }

// scribble makes, edits, deletes and changes the kind of a few files.
func (r *rig) scribble(v *rand.Rand, dir string) {
	names := []string{"a", "b", "two words", "end ", "-dash", `q"\`, "tab\tnew\nline", "é", "a b/c"}
	lines := []string{"one\n", "two\n", "two\n", "\n", "crlf\r\n", "-- x\n", "++ y\n", "@@ z\n", `\ No` + "\n", "diff --git \n"}
	for range 12 {
		path := filepath.Join(dir, pick(v, "", "", "a", "é"), pick(v, names...))
		if info, err := os.Lstat(filepath.Dir(path)); err != nil || !info.IsDir() {
			_ = os.Remove(filepath.Dir(path))
		}
		if os.MkdirAll(filepath.Dir(path), 0o755) != nil {
			continue
		}
		old, _ := os.ReadFile(path)
		must(r.T, os.RemoveAll(path))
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
			must(r.T, os.Symlink(pick(v, "nowhere", "no where\n", "caf\xe9"), path))
		default:
			must(r.T, os.WriteFile(path, []byte(content), pick[fs.FileMode](v, 0o644, 0o644, 0o755)))
		}
	}
}

func TestAnyWorkCanBeTakenOutAndGitAppliesItsPatches(t *testing.T) {
	for seed := range uint64(25) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r, v := newRig(t, ""), rand.New(rand.NewPCG(seed, 1))
			r.scribble(v, r.checkout)
			const sha256 = "git init -q --object-format=sha256"
			r.sh(r.checkout, pick(v, "", "git init -q; commit", sha256, sha256+"; commit"))
			r.scribble(v, r.checkout)
			start := r.asGitSees()
			for _, n := range []*plan.Node{r.first, r.second} {
				r.scribble(v, r.begin(n))
				must(t, r.Capture(t.Context()))
				if conflicts := r.land(n); conflicts != nil {
					t.Fatal(conflicts)
				}
			}
			want := r.asGitSees()
			patches := pick(v, []patch.Patch{r.patch(nil)}, []patch.Patch{r.patch(r.first), r.patch(r.second)})
			for _, n := range []*plan.Node{r.second, r.first} {
				_, err := r.TakeOut(t.Context(), n.Key, nil)
				must(t, err)
			}
			if got := r.asGitSees(); !maps.Equal(got, start) {
				t.Fatalf("taking out left %q\nwant %q", got, start)
			}
			for _, p := range patches {
				if len(p.LeftOut) > 0 || !utf8.ValidString(p.Text) || !reflect.DeepEqual(p.Within(len(p.Text), ""), p) {
					t.Fatalf("got %+v", p)
				}
				must(t, os.WriteFile(r.checkout+"/../patch", []byte(p.Text), 0o600))
				r.sh(r.checkout, "git apply --allow-empty ../patch")
			}
			if got := r.asGitSees(); !maps.Equal(got, want) {
				t.Errorf("got %q\nwant %q\nfrom %+v", got, want, patches)
			}
		})
	}
}

func TestAPatchLeavesOutWhatAPersonDidMeanwhile(t *testing.T) {
	r := newRig(t, "seq 9 > both; echo old > theirs")
	r.attempt(r.first, "echo agent >> both")
	r.sh(r.checkout, "echo person >> theirs; { echo person; seq 9; } > both")
	r.land(r.first)
	r.sh(r.checkout, "{ echo person; seq 9; echo agent; } | cmp - both")
	if got := r.patch(r.first).Text; strings.Contains(got, "+person") || !strings.HasSuffix(got, " 9\n+agent\n") {
		t.Errorf("got %s", got)
	}
}

func TestAPatchNamesWhatDoesNotFit(t *testing.T) {
	r := newRig(t, "git init -q; printf 'node_modules\n*.db\n' > .gitignore")
	r.attempt(r.first, `head -c 17000000 /dev/zero > huge; seq 700000 > long; seq 99 > 'mid é'; echo 1 > small
		mkdir -p node_modules/x; touch node_modules/x/a node_modules/x/b new.db`)
	p := r.patch(r.first).Within(300, "less room")
	const want = "[{huge it is over 16 MiB} {long a patch holds 4 MiB} {new.db git ignores it} " +
		"{node_modules it holds installed packages} {mid é less room}]"
	if fmt.Sprint(p.LeftOut) != want || !strings.HasPrefix(p.Text, "diff --git a/small") {
		t.Errorf("got %+v", p)
	}
}

func TestConflictingWorkWritesNothingAndIsKeptForTheNextAttempt(t *testing.T) {
	r := newRig(t, "echo old > a")
	r.attempt(r.first, "echo agent > a; echo new > b")
	r.sh(r.checkout, "echo person > a")
	if conflicts := r.land(r.first); fmt.Sprint(conflicts) != "[a]" {
		t.Fatalf("got %q", conflicts)
	}
	r.sh(r.checkout, "test ! -e b; grep -qx person a")
	r.attempt(r.first, "test ! -e b; grep -qx person a")
	if got := r.patch(r.first).Text; !strings.Contains(got, "+agent") {
		t.Errorf("the earlier work is gone from %q", got)
	}
}

func TestTheWorkOfAKilledAttemptIsSavedByTheNextProcess(t *testing.T) {
	r := newRig(t, "")
	r.sh(r.begin(r.first), "echo half > a")
	r.restart()
	must(t, r.RemoveCopy(t.Context()))
	r.restart()
	r.attempt(r.first, "grep -q half a")
	r.sh(r.checkout, "test ! -e a")
}

func TestAnAttemptWhoseCopyIsGoneIsLost(t *testing.T) {
	r := newRig(t, "echo mine > a")
	r.begin(r.first)
	must(t, os.RemoveAll(r.site.Dir))
	r.restart()
	if work := r.Work(r.plan)[r.first.Key]; !work.IsLost || work.Unlanded {
		t.Errorf("got %+v", work)
	}
}

func TestALandingThatWasLoggedIsFinishedOnceByTheNextProcess(t *testing.T) {
	r := newRig(t, "echo old > a")
	r.attempt(r.first, "echo agent >> a")
	_, err := withDelta(r.savedFile(r.first.Key), func(d *delta.Delta) ([]string, error) {
		return delta.Prepare(t.Context(), d, r.checkout, r.entryFile("cut"))
	})
	must(t, err)
	r.h.Entries = []entry{{ID: "cut", Node: r.first.Key, Kind: byAgent, Pending: true}}
	must(t, r.save(r.h))
	r.restart()
	r.restart()
	r.sh(r.checkout, `printf 'old\nagent\n' | cmp - a`)
	if r.Landed("cut") == nil || r.Work(r.plan)[r.first.Key].Unlanded {
		t.Errorf("got %+v", r.h)
	}
}

func TestALogThatCannotBeReadIsRefused(t *testing.T) {
	for content, want := range map[string]string{"{": "damaged", `{"version": 99}`: "newer planwatchd"} {
		log := Open(t.TempDir())
		must(t, os.WriteFile(log.file(), []byte(content), 0o600))
		if err := log.Settle(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", content, err)
		}
	}
}

func TestALogThatCannotBeReadMayHoldUnlandedWork(t *testing.T) {
	r := newRig(t, "echo one > file")
	if r.MayHoldUnlanded() {
		t.Error("a new log holds work")
	}
	r.attempt(r.first, "echo two > file")
	if !r.MayHoldUnlanded() {
		t.Error("an attempt's work is not seen")
	}
	must(t, os.WriteFile(r.file(), []byte("{"), 0o600))
	if !r.MayHoldUnlanded() {
		t.Error("a damaged log counts as empty")
	}
}
