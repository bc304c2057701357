package plan_test

import (
	"testing"

	"planwatchd/internal/plan"
)

func TestChangesInARowAreTheSameAsOneAfterTheOther(t *testing.T) {
	first := tree(t, "a; b; c")
	second := first.Clone()
	second.Nodes[1].State, second.Nodes[2].State, second.Status = plan.InProgress, plan.InProgress, plan.StatusFailed
	third := second.Clone()
	third.Nodes[1].State, third.Nodes[2].State, third.Nodes[3].State = plan.Success, plan.Pending, plan.Failed

	both := first.ChangesTo(second).Then(second.ChangesTo(third))
	if rest := first.With(both).ChangesTo(third); !rest.IsEmpty() {
		t.Errorf("still to change: %+v", rest)
	}
	if len(both.Nodes) != 2 || both.Nodes[0].From.State != plan.Pending || first.Nodes[1].State != plan.Pending {
		t.Errorf("got %+v", both)
	}
}

func TestAReasonReadsAsItIsWritten(t *testing.T) {
	for written, want := range map[string]plan.Reason{
		"":                            {},
		"boom":                        {Text: "boom"},
		"Blocked: no key":             {Label: plan.LabelBlocked, Text: "no key"},
		"rollback failed: locked":     {Rollback: "locked"},
		"boom; rollback failed: busy": {Text: "boom", Rollback: "busy"},
		"the rollback failed: twice":  {Text: "the rollback failed: twice"},
	} {
		if got := plan.ParseReason(written); got != want || got.String() != written {
			t.Errorf("%q: got %#v, spelled %q", written, got, got)
		}
	}
}
