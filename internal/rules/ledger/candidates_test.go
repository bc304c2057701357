package ledger_test

import (
	"fmt"
	"testing"

	"planwatchd/internal/plan"
	"planwatchd/internal/rules/attempt"
	"planwatchd/internal/rules/ledger"
)

func keysOf(candidates []ledger.Candidate) string {
	var keys []plan.Key
	for _, c := range candidates {
		keys = append(keys, c.Key)
	}
	return fmt.Sprint(keys)
}

func TestTheLikeliestCandidateHasTheClosestProgressAndIsNoDuplicate(t *testing.T) {
	r := newRoot()
	r.save("a.md", "A", ledger.Found, done, done, todo)
	r.save("b.md", "B", ledger.Found, todo, todo, todo)
	r.save("c.md", "C", ledger.Found, done, done, todo).Last.Duplicate = true
	endings := ledger.Endings{ending("archived", "", "", "x.md"), ending("x", "", "", ""), ending("old", "", "", "")}
	all := append(r.Candidates(func(string, *ledger.Record) bool { return true }), endings.Candidates(1)...)
	if got := keysOf(all) + keysOf(ledger.LikeliestFirst(all, r.files["a.md"], "edited")); got != "[C B A x][A x B]" {
		t.Errorf("got %s", got)
	}
	if got := ledger.LikeliestFirst(all, r.files["a.md"], r.Plans["b.md"].Version); got[0].Key != "B" {
		t.Errorf("the same content does not come first in %s", keysOf(got))
	}
}

func TestACopyIsADuplicateUntilSomeoneChangesIt(t *testing.T) {
	r := newRoot()
	p := mixedPlan("", "")
	for i, c := range []struct {
		ledger.Observation
		want bool
	}{
		{ledger.Observation{Path: "a.md", Version: "1", Duplicate: true}, true},
		{ledger.Observation{Path: "moved.md", Version: "1"}, true},
		{ledger.Observation{Path: "moved.md", Version: "2", Origin: ledger.Normalized}, true},
		{ledger.Observation{Path: "moved.md", Version: "3"}, false},
	} {
		c.Plan = p
		r.See(c.Observation, epoch)
		if got := r.Plans[c.Path].Last.Duplicate; got != c.want {
			t.Errorf("sighting %d: got %t", i, got)
		}
	}
}

func TestAPlanThatIsBackHasItsAttemptsAgain(t *testing.T) {
	r := newRoot()
	attempts := &attempt.History{}
	r.See(ledger.Observation{Path: "a.md", Version: "1", Plan: mixedPlan("", ""), Attempts: attempts}, epoch)
	if r.Plans["a.md"].Attempts != attempts {
		t.Errorf("got %+v", r.Plans["a.md"])
	}
}

func TestTheArchiveOfACopyIsNotThatOfItsOriginal(t *testing.T) {
	endings := ledger.Endings{ending("copy", "A", "v1", "a.md")}
	if !endings.IsOthersArchive("original", "a.md", "A") || endings.IsOthersArchive("copy", "a.md", "A") ||
		endings.IsOthersArchive("original", "unknown.md", "A") {
		t.Error("only an archive with the ending of another key is another's")
	}
}
