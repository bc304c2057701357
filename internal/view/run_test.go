package view_test

import (
	"encoding/json"
	"testing"

	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format"
	"planwatchd/internal/rules/run"
	"planwatchd/internal/view"
)

func showStored(t *testing.T, stored []byte) view.Run {
	t.Helper()
	var r run.Record
	if err := json.Unmarshal(stored, &r); err != nil {
		t.Fatal(err)
	}
	return view.RunOf(&r, "p.md")
}

func TestAStoredRunsCommandsAreAddressedAndItsTextIsNot(t *testing.T) {
	r := &run.Record{Info: run.Info{State: run.Running, Agent: "claude"}}
	doc := format.ParseFile(plan.AndOrFile, []byte("- AND: goal [PENDING]\n  - ACTION: Document `planwatchd run` [PENDING]\n"))
	ending := run.Transition{Cause: run.AgentTrouble, Node: doc.Plan.Find("1.1"), Fix: "read `planwatchd run`"}
	r.Apply(ending, view.TransitionOf(r, ending))
	stored, _ := json.Marshal(r)
	shown := showStored(t, stored)
	if want := "read `planwatchd run`; then `planwatchd run --agent claude --plan p.md` goes on from here"; shown.Hint != want || shown.Message != r.Message {
		t.Errorf("got %q and %q", shown.Message, shown.Hint)
	}
}

func TestAStoredHintThatIsOnlyAStringIsShownAsItIs(t *testing.T) {
	const plain = "`planwatchd enqueue` releases it"
	if shown := showStored(t, []byte(`{"state": "held", "hint": "`+plain+`"}`)); shown.Hint != plain {
		t.Errorf("got %q", shown.Hint)
	}
}
