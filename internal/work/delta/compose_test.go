package delta

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"
)

func describe(d *Delta, keep func(File) bool) (got []string) {
	for _, f := range d.ChangeSet(keep).Files {
		before, err := f.Before.Read()
		if err != nil {
			before = "unreadable"
		}
		after, _ := f.After.Read()
		got = append(got, fmt.Sprintf("%s %s:%s %s:%s same=%t shared=%t", f.Path, f.Before.Kind, before, f.After.Kind, after, f.SameContent, f.Shared))
	}
	return got
}

func TestComposeLeavesOutOtherPeoplesEdits(t *testing.T) {
	needGit(t)
	dest := filepath.Join(t.TempDir(), "net")
	shared, err := Compose(t.Context(), []*Delta{
		between(t, files{"apart": lines, "clash": "1", "undone": "1"}, files{"apart": edit("1", "a"), "clash": "2", "undone": "2", "brief": "1"}),
		between(t, files{"apart": edit("1", "a", "3", "theirs"), "clash": "theirs", "undone": "2", "brief": "1"}, files{"apart": edit("1", "a", "3", "theirs", "5", "b"), "clash": "3", "undone": "1"}),
	}, dest)
	must(t, err)
	want := []string{
		"apart 100644:" + lines + " 100644:" + edit("1", "a", "5", "b") + " same=false shared=false",
		"clash 100644:1 100644:3 same=false shared=true",
	}
	if got := describe(open(t, dest), nil); !slices.Equal(got, want) || !slices.Equal(shared, []string{"clash"}) {
		t.Errorf("got %q, shared %q", got, shared)
	}
}

func TestAChangeSetHasWhatGitTellsApart(t *testing.T) {
	d := between(t,
		files{"d/a": "1", "lost": "LOST", "private": "1", "run": "1", "skipped": "1"},
		files{"d": "->x", "empty": "/", "lost": "2", "private": "600:1", "run": "755:1"})
	want := []string{
		"d : 120000:x same=false shared=false", "d/a 100644:1 : same=false shared=false",
		"lost 100644:unreadable 100644:2 same=false shared=false", "run 100644:1 100755:1 same=true shared=false",
	}
	if got := describe(d, func(f File) bool { return f.Path != "skipped" }); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
