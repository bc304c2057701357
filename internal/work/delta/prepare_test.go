package delta

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"planwatchd/internal/base/fault"
)

const lines = "1\n2\n3\n4\n5\n"

func edit(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(lines) }

func TestMergingIntoAFolder(t *testing.T) {
	needGit(t)
	for name, c := range map[string]struct {
		before, after, now, want files
		reverse                  bool
		conflicts                string
	}{
		"edits far apart":            {before: files{"a": lines}, after: files{"a": edit("1", "x")}, now: files{"a": edit("5", "y")}, want: files{"a": edit("1", "x", "5", "y")}},
		"edits of one line":          {before: files{"a": lines}, after: files{"a": edit("1", "x"), "b": "b"}, now: files{"a": edit("1", "y")}, conflicts: "a"},
		"the same change":            {before: files{"a": "1", "b": "1"}, after: files{"a": "2", "c/d": "3"}, now: files{"a": "2", "c/d": "3"}, want: files{"a": "2", "c/d": "3"}},
		"our mode, their edit":       {before: files{"a": "1"}, after: files{"a": "755:1"}, now: files{"a": "\x002"}, want: files{"a": "755:\x002"}},
		"our edit, their mode":       {before: files{"a": "1"}, after: files{"a": "2"}, now: files{"a": "600:1"}, want: files{"a": "600:2"}},
		"both add, differently":      {after: files{"a": "1"}, now: files{"a": "2"}, conflicts: "a"},
		"both add, theirs private":   {after: files{"d/a": "1"}, now: files{"d": "700:/", "d/a": "600:1"}, want: files{"d": "700:/", "d/a": "600:1"}},
		"we delete what they edit":   {before: files{"a": "1"}, now: files{"a": "2"}, conflicts: "a"},
		"we edit what they delete":   {before: files{"a": "1"}, after: files{"a": "2"}, conflicts: "a"},
		"binary":                     {before: files{"a": lines + "\x00"}, after: files{"a": edit("1", "x") + "\x00"}, now: files{"a": edit("4", "y") + "\x00"}, conflicts: "a"},
		"links":                      {before: files{"a": "->x"}, after: files{"a": "->y"}, now: files{"a": "->z"}, conflicts: "a"},
		"lost":                       {before: files{"a": "LOST"}, after: files{"a": "2"}, now: files{"a": ""}, conflicts: "a"},
		"lost, but as wanted":        {before: files{"a": "LOST"}, after: files{"a": "2"}, now: files{"a": "2"}, want: files{"a": "2"}},
		"lost cannot come back":      {before: files{"a": "LOST"}, after: files{"a": "2"}, reverse: true, now: files{"a": "2"}, conflicts: "a"},
		"their file keeps a folder":  {before: files{"d/e/a": "1"}, now: files{"d/e/a": "1", "d/e/b": "2"}, want: files{"d/e/b": "2"}},
		"a repository keeps it too":  {before: files{"d/a": "1"}, now: files{"d/a": "1", "d/.git/HEAD": "2"}, want: files{"d/.git/HEAD": "2"}},
		"their file blocks our file": {before: files{"d/a": "1"}, after: files{"d": "2"}, now: files{"d/a": "1", "d/b": "2"}, conflicts: "d"},
		"a deleted folder returns":   {before: files{"d/e/a": "1"}, after: files{"d/e/a": "1", "d/e/b": "2"}, want: files{"d/e/b": "2"}},
		"a link is not followed":     {before: files{"d/a": "1"}, after: files{"d/b": "2"}, now: files{"d": "->e", "e/a": "1"}, conflicts: "d/b"},
		"a change of case":           {before: files{"A": "1", "D/x": "2"}, after: files{"a": "1", "d/x": "2"}, now: files{"A": "1", "D/x": "2"}, want: files{"a": "1", "d/x": "2"}},
		"taken out around an edit":   {before: files{"a": lines}, after: files{"a": edit("1", "x"), "d/b": "2"}, reverse: true, now: files{"a": edit("1", "x", "5", "y"), "d/b": "2"}, want: files{"a": edit("5", "y")}},
		"caches go with a package": {
			before: files{"deps/q/m.py": "1"}, after: files{"deps/q/m.py": "1", "deps/p/m.py": "1", "deps/p/__pycache__/m.pyc": "\x001", "deps/p/s/n.py": "2"}, reverse: true,
			now:  files{"deps/q/m.py": "1", "deps/p/m.py": "1", "deps/p/__pycache__/m.pyc": "\x002", "deps/p/s/n.py": "2", "deps/p/s/__pycache__/n.pyc": "\x003"},
			want: files{"deps/q/m.py": "1"},
		},
		"a cache outside dependencies stays": {after: files{"p/m.py": "1"}, reverse: true, now: files{"p/m.py": "1", "p/.cache/x": "2"}, want: files{"p/.cache/x": "2"}},
		"a package installed again stays whole": {
			after: files{"a": "1", "deps/p/version": "1", "deps/p/same": "1"}, reverse: true,
			now: files{"a": "1", "deps/p/version": "2", "deps/p/same": "1"}, want: files{"deps/p/version": "2", "deps/p/same": "1"},
		},
		"landing on another install": {after: files{"deps/p/version": "1"}, now: files{"deps/p/version": "2"}, conflicts: "deps/p/version"},
	} {
		t.Run(name, func(t *testing.T) {
			d, dir := between(t, c.before, c.after), makeTree(t, c.now)
			if c.reverse {
				d = Reverse(d)
			}
			if got := strings.Join(land(t, d, dir), " "); got != c.conflicts {
				t.Fatalf("conflicts = %q, want %q", got, c.conflicts)
			}
			if c.conflicts == "" {
				wantTree(t, dir, c.want)
			}
		})
	}
}

func TestAReversalNamesWhatWasReinstalled(t *testing.T) {
	dest := filepath.Join(t.TempDir(), "prepared")
	_, err := Prepare(t.Context(), Reverse(between(t, nil, files{"deps/a": "1"})), makeTree(t, files{"deps/a": "2"}), dest)
	must(t, err)
	if d := open(t, dest); len(d.Files) != 0 || !slices.Equal(d.Reinstalled, []string{"deps/a"}) {
		t.Errorf("Files = %v, Reinstalled = %q", d.Files, d.Reinstalled)
	}
}

func TestOddNames(t *testing.T) {
	after := files{"a\nb": "1", `c\d/-e`: "2", strings.Repeat("n", 255): "3"}
	if runtime.GOOS == "linux" { // macOS refuses them
		after["\xff/\xfe"], after["\xfd"] = "4", "->\xfc"
	}
	d, dir := between(t, nil, after), makeTree(t, nil)
	land(t, d, dir)
	wantTree(t, dir, after)
	land(t, Reverse(d), dir)
	wantTree(t, dir, nil)
}

func TestPathsOutsideTheWorkTreeAreRefused(t *testing.T) {
	for _, name := range []string{"../a", ".git/config", "sub/.GIT/hooks/x", "sub/.git"} {
		d, dir := between(t, nil, files{name: "1"}), makeTree(t, nil)
		_, errPrepare := Prepare(t.Context(), d, dir, filepath.Join(t.TempDir(), "prepared"))
		_, errApply := Apply(t.Context(), d, dir)
		if !fault.Is(errPrepare, fault.OutsideRoot) || !fault.Is(errApply, fault.OutsideRoot) {
			t.Errorf("%s: %v; %v", name, errPrepare, errApply)
		}
		wantTree(t, dir, nil)
	}
}

func TestAPipeInTheWayIsAConflict(t *testing.T) {
	dir := makeTree(t, nil)
	must(t, syscall.Mkfifo(dir+"/a", 0o600))
	conflicts, err := Prepare(t.Context(), between(t, nil, files{"a": "1"}), dir, filepath.Join(t.TempDir(), "prepared"))
	if err != nil || !slices.Equal(conflicts, []string{"a"}) {
		t.Errorf("Prepare = %q, %v", conflicts, err)
	}
}

func TestWithoutMergingNothingIsCopied(t *testing.T) {
	d, dir := between(t, files{"a": "1"}, files{"a": "2", "d/b": "3"}), makeTree(t, files{"a": "1"})
	dest := filepath.Join(t.TempDir(), "prepared")
	_, err := Prepare(t.Context(), d, dir, dest)
	must(t, err)
	original, _ := d.file.Stat()
	if prepared, _ := os.Stat(dest); !os.SameFile(original, prepared) {
		t.Error("the contents were copied")
	}
	must(t, os.Rename(between(t, nil, files{"other": "1"}).file.Name(), d.file.Name()))
	land(t, d, dir) // its name now leads to another delta
	wantTree(t, dir, files{"a": "2", "d/b": "3"})
}
