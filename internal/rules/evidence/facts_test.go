package evidence_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format"
	"planwatchd/internal/rules/evidence"
)

func planOf(t *testing.T, source string) *plan.Plan {
	t.Helper()
	p := format.Parse(format.AndOr, []byte(source)).Plan
	if !p.Valid() {
		t.Fatal(p.Diagnostics)
	}
	return p
}

func TestWhatAMarkAddsToTheEvidence(t *testing.T) {
	action := planOf(t, source).Nodes[2]
	for name, c := range map[string]struct {
		outcome engine.Outcome
		known   evidence.Kind
		skipped bool
		want    evidence.Facts
	}{
		"only someone's word":          {engine.Done, evidence.None, false, nil},
		"its check passed":             {engine.Done, evidence.Seen, false, evidence.Facts{2: evidence.Seen}},
		"its check ran no test":        {engine.Done, evidence.Untested, false, evidence.Facts{2: evidence.Untested}},
		"its check was skipped":        {engine.Done, evidence.None, true, evidence.Facts{2: evidence.Waived}},
		"a passed check was skipped":   {engine.Done, evidence.Seen, true, evidence.Facts{2: evidence.Seen}},
		"a weakened check passed":      {engine.Done, evidence.Weakened, false, nil},
		"a weakened check was skipped": {engine.Done, evidence.Weakened, true, nil},
		"an offer is done":             {engine.Done, evidence.Offered, false, evidence.Facts{2: evidence.None}},
		"an offer has failed":          {engine.Fail, evidence.Offered, true, evidence.Facts{2: evidence.None}},
		"a failure":                    {engine.Fail, evidence.Seen, true, nil},
	} {
		if got := evidence.OfMark(action, c.outcome, c.known, c.skipped); !maps.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestARunTrustsOnlyFinishedChecksOfWhichNothingIsKnown(t *testing.T) {
	p := planOf(t, source+"  - ACTION: Unchecked [SUCCESS]\n")
	for known, want := range map[evidence.Kind]evidence.Facts{
		evidence.None: {1: evidence.Earlier}, evidence.Seen: nil, evidence.Waived: nil, evidence.Weakened: nil,
	} {
		if got := (evidence.Facts{1: known}).Trust(p); !maps.Equal(got, want) {
			t.Errorf("with %q: got %v, want %v", known, got, want)
		}
	}
}

func TestReopeningAnActionTakesItsEvidenceBack(t *testing.T) {
	for _, c := range []struct {
		from, to   plan.State
		news, want evidence.Facts
	}{
		{plan.Success, plan.InProgress, nil, evidence.Facts{1: evidence.None}},
		{plan.Success, plan.Failed, nil, evidence.Facts{1: evidence.None}},
		{plan.Failed, plan.Pending, evidence.Facts{2: evidence.Seen}, evidence.Facts{1: evidence.None, 2: evidence.Seen}},
		{plan.Success, plan.InProgress, evidence.Facts{1: evidence.Offered}, evidence.Facts{1: evidence.Offered}},
		{plan.Success, plan.Success, nil, nil},
		{plan.Pending, plan.InProgress, nil, nil},
		{plan.InProgress, plan.Success, nil, nil},
	} {
		change := plan.NodeChange{Index: 1}
		change.From.State = c.from
		change.To.State = c.to
		if got := evidence.After(plan.Changes{Nodes: []plan.NodeChange{change}}, c.news); !maps.Equal(got, c.want) {
			t.Errorf("%s to %s with %v: got %v, want %v", c.from, c.to, c.news, got, c.want)
		}
	}
}

func TestWhenAStoredFactHolds(t *testing.T) {
	before := planOf(t, source)
	for name, c := range map[string]struct {
		kinds         []evidence.Kind // in the order in which they were stored
		old, new      string
		holds, lapsed bool
	}{
		"seen":                  {[]evidence.Kind{evidence.Seen}, "", "", true, false},
		"seen, and reworded":    {[]evidence.Kind{evidence.Seen}, "Seen", "Other", false, true},
		"seen, and removed":     {[]evidence.Kind{evidence.Seen}, seen, "", false, true},
		"seen, and taken back":  {[]evidence.Kind{evidence.Seen, evidence.None}, "", "", false, false},
		"weakened and reworded": {[]evidence.Kind{evidence.Weakened}, "Seen", "Other", true, false},
		"offered while open":    {[]evidence.Kind{evidence.Offered}, "SUCCESS", "IN_PROGRESS", true, false},
		"offered, and ticked":   {[]evidence.Kind{evidence.Offered}, "", "", false, false},
	} {
		var stored []byte
		for _, kind := range c.kinds {
			stored = append(stored, evidence.Facts{1: kind}.Lines(before)...)
		}
		p := planOf(t, strings.Replace(source, c.old, c.new, 1))
		p.Follow(before.Outline())
		holds := len(evidence.Read(stored, p)) == 1
		if lapsed := evidence.HasLapsed(stored, p); holds != c.holds || lapsed != c.lapsed {
			t.Errorf("%s: it holds: %t, it has lapsed: %t", name, holds, lapsed)
		}
	}
}

func TestAGroupIsVerifiedOnlyIfAllItsActionsAre(t *testing.T) {
	const finished = "# AND/OR Plan: T\nStatus: completed\n- AND: all [SUCCESS]\n" + seen + "  - ACTION: `make` [SUCCESS]\n"
	first := evidence.Facts(nil).With(evidence.Facts{1: evidence.Seen})
	for second, want := range map[evidence.Kind]plan.Evidence{
		evidence.Seen: plan.Verified, evidence.None: plan.Claimed, evidence.Waived: plan.Claimed,
		evidence.Unproven: plan.Claimed, evidence.Weakened: plan.Claimed, evidence.Earlier: plan.Claimed,
	} {
		p := planOf(t, finished)
		first.With(evidence.Facts{2: second}).Show(p)
		got := []plan.Evidence{p.Nodes[0].Evidence, p.Nodes[1].Evidence, p.Nodes[2].Evidence}
		if !slices.Equal(got, []plan.Evidence{want, plan.Verified, want}) {
			t.Errorf("with %q: got %v", second, got)
		}
	}
	if len(first) != 1 {
		t.Errorf("With changed its receiver to %v", first)
	}
}

func TestAPassThatRanNoTestIsUntestedAndSaysWhatRanNone(t *testing.T) {
	if evidence.OfPass(false) != evidence.Seen || evidence.OfPass(true) != evidence.Untested {
		t.Errorf("a pass is %q, and one with no test %q", evidence.OfPass(false), evidence.OfPass(true))
	}
	p := planOf(t, source+"  - ACTION: Test [SUCCESS]\n    - Run: `go test`\n")
	for index, want := range map[int]string{1: "its check ran no test", 3: "its command ran no test"} {
		if got := evidence.WhyUntested(p.Nodes[index]); got != want {
			t.Errorf("%s: got %q, want %q", p.Nodes[index].Text, got, want)
		}
	}
}
