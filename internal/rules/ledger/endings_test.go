package ledger_test

import (
	"slices"
	"strings"
	"testing"

	"planwatchd/internal/plan"
	"planwatchd/internal/rules/ledger"
)

func ending(key plan.Key, id, version, archive string) ledger.Ending {
	return ledger.Ending{Key: key, Archive: archive, Last: ledger.VersionSummary{ID: id, Version: version, Outcomes: 1}}
}

func keyIn(e *ledger.Ending) plan.Key {
	if e == nil {
		return ""
	}
	return e.Key
}

func TestAnEndingReplacesOnlyThoseThatItOutdates(t *testing.T) {
	before := ledger.Endings{ending("x", "", "", ""), ending("y", "", "", "y.md")}
	for want, e := range map[string]ledger.Ending{
		"z: x: y:y.md":     ending("z", "", "", ""),
		"x: y:y.md":        ending("x", "", "", ""),
		"x:x.md y:y.md":    ending("x", "", "", "x.md"),
		"y:2.md x: y:y.md": ending("y", "", "", "2.md"),
		"y: x: y:y.md":     ending("y", "", "", ""),
		"z:y.md x:":        ending("z", "", "", "y.md"),
	} {
		endings := slices.Clone(before)
		after := endings.With(e)
		var got []string
		for _, e := range after {
			got = append(got, string(e.Key)+":"+e.Archive)
		}
		if strings.Join(got, " ") != want || *after.Latest(e.Key) != e || !slices.Equal(endings, before) {
			t.Errorf("got %v, want %s; the receiver is now %v", got, want, endings)
		}
	}
}

func TestWhichEndedPlanAnArchiveHolds(t *testing.T) {
	endings := ledger.Endings{ending("again", "A", "v2", "a-2.md"), ending("first", "A", "v1", "a.md")}
	for name, c := range map[string]struct {
		path, version, id string
		want              plan.Key
	}{
		"as archived":              {"a.md", "v1", "A", "first"},
		"begun again":              {"a-2.md", "v2", "A", "again"},
		"edited there":             {"a.md", "v3", "A", "first"},
		"renamed":                  {"old.md", "v1", "A", "first"},
		"renamed and edited":       {"old.md", "v3", "A", ""},
		"another plan in its file": {"a.md", "v3", "B", ""},
	} {
		if got := keyIn(endings.OfArchive(c.path, c.version, &plan.Plan{ID: c.id})); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
	if endings.KeyOf("A") != "again" || endings.KeyOf("B") != "" || endings.Latest("unknown") != nil {
		t.Error("an ID must give the plan that ended last, and an unknown one none")
	}
}

func TestWhenAnOverwrittenPlanIsBack(t *testing.T) {
	id := mixedPlan("", "").ID
	overwritten := ending("x", id, "v1", "")
	oneDone := mixedPlan("`build`", "`build` [SUCCESS]")
	for name, c := range map[string]struct {
		endings ledger.Endings
		plan    *plan.Plan
		want    plan.Key
	}{
		"as it was":        {ledger.Endings{overwritten}, oneDone, "x"},
		"with more done":   {ledger.Endings{overwritten}, mixedPlan("`build`", "`build` [SUCCESS]\n  - ACTION: More [SUCCESS]"), "x"},
		"begun again":      {ledger.Endings{overwritten}, mixedPlan("", ""), ""},
		"a different plan": {ledger.Endings{ending("x", "other", "v1", "")}, oneDone, ""},
		"it was archived":  {ledger.Endings{ending("x", id, "v1", "x.md")}, oneDone, ""},
	} {
		if got := keyIn(c.endings.Unarchived(c.plan)); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
