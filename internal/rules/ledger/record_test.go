package ledger_test

import (
	"slices"
	"testing"

	"planwatchd/internal/rules/ledger"
)

func TestASessionsIDForAnActionFollowsThatAction(t *testing.T) {
	told := ledger.Session{ID: "told"}
	before := mixedPlan("", "")
	after := mixedPlan("  - ACTION: `build`", "  - ACTION: New\n  - ACTION: `build`")
	after.Follow(before.Outline())
	record := &ledger.Record{}
	record.NoteTold(told, before.Find("1.1"))
	record.NoteTold(ledger.Session{}, before.Find("1.1"))
	if got := record.Moved(told, after, "1.1"); got != after.Find("1.2") {
		t.Errorf("it has moved to %+v", got)
	}
	if record.Moved(told, before, "1.1") != nil || record.Moved(told, after, "1.3") != nil || record.Moved(ledger.Session{}, after, "1.1") != nil {
		t.Error("it has moved without an edit, under another id, or for a person")
	}
	record.NoteTold(told, nil)
	if record.Moved(told, after, "1.1") != nil {
		t.Error("it has moved for a session that was since told of no action")
	}
}

func TestAnOwnerHearsOnceThatItsPlanWasArchived(t *testing.T) {
	owner := ledger.Session{ID: "owner"}
	r := newRoot()
	r.edit(done)
	r.NoteArchived("a.md", &owner)
	r.NoteArchived("b.md", &owner)
	got := []bool{r.PopArchivedOwner(ledger.Session{ID: "other"}), r.PopArchivedOwner(owner), r.PopArchivedOwner(owner)}
	if !slices.Equal(got, []bool{false, true, false}) || len(r.Plans) != 0 {
		t.Errorf("got %v, with the records %v", got, r.Paths())
	}
}

func TestNewsIsToldOnce(t *testing.T) {
	r := newRoot()
	r.edit(todo)
	expect := func(stop string, want ledger.News) {
		t.Helper()
		if got := r.Plans["a.md"].PopNews(stop); got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
	expect("", ledger.News{})
	expect("run 1", ledger.News{RunStopped: true})
	expect("run 1", ledger.News{})
	r.edit(bad)
	expect("run 2", ledger.News{Failed: true, RunStopped: true})
	expect("run 2", ledger.News{})
	r.edit(todo)
	r.edit(bad)
	expect("", ledger.News{Failed: true})
}

func TestWhatIsKnownOfAVersionEndsWithIt(t *testing.T) {
	r := newRoot()
	record := r.edit(done, todo)
	first := record.Version
	record.NoteCommitted(true)
	if !record.KnownCommitted() || !r.IsLastVersion("a.md", first) || r.IsLastVersion("b.md", first) || record.LostVersion() != "" {
		t.Errorf("at first: %+v", record)
	}
	r.edit(todo, todo)
	if record.KnownCommitted() || r.IsLastVersion("a.md", first) || record.LostVersion() != first {
		t.Errorf("after going backwards: %+v", record)
	}
	record.NoteGone(r.now)
	if r.IsLastVersion("a.md", record.Version) || record.LostVersion() != record.Version {
		t.Errorf("once it is gone: %+v", record)
	}
}

func TestOtherToolsPlansAreListedLatestFirstAndAdoptedByAnOwnerOrAnApproval(t *testing.T) {
	r := newRoot()
	r.edit(todo)
	for _, path := range []string{"x.md", "y.md", "z.md"} {
		r.save(path, path, ledger.Found, todo).Last.Foreign = true
	}
	r.Plans["x.md"].Own(ledger.Session{ID: "owner"})
	r.Plans["y.md"].Approve("sum")
	others := r.OtherPaths()
	if !slices.Equal(others, []string{"z.md", "y.md", "x.md"}) {
		t.Errorf("the others are %v", others)
	}
	for path, want := range map[string]bool{"x.md": true, "y.md": true, "z.md": false, "unknown.md": false} {
		if r.Plans[path].IsAdopted() != want {
			t.Errorf("%s is adopted: %t", path, !want)
		}
	}
	if owned := r.OwnedOnly().Paths(); !slices.Equal(owned, []string{"x.md"}) || len(r.Plans) != 4 {
		t.Errorf("%v are owned, of %v", owned, r.Paths())
	}
}
