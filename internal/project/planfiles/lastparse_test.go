package planfiles

import (
	"testing"

	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format"
)

func TestARememberedParseSharesNothingAndFollowsEachEdit(t *testing.T) {
	var last LastParse
	read := func(state string) *plan.Plan {
		data := "# AND/OR Plan: T\nStatus: in_progress\n\n- AND: Goal\n  - ACTION: Work [" + state + "]\n"
		return last.parse(format.AndOr, []byte(data), plan.AndOrFile).Plan
	}
	first := read("PENDING")
	first.Key = "taken"
	first.Nodes[1].State = plan.Failed
	if again := read("PENDING"); again.Key != "" || again.Nodes[1].State != plan.Pending {
		t.Errorf("it has the last reader's changes: %+v", again.Nodes[1])
	}
	if got := read("SUCCESS").Nodes[1].State; got != plan.Success {
		t.Errorf("after an edit it is %s", got)
	}
}
