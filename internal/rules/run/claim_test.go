package run_test

import (
	"encoding/json"
	"testing"

	"planwatchd/internal/rules/approval"
	"planwatchd/internal/rules/evidence"
	"planwatchd/internal/rules/run"
)

const twoByHand = "  - ACTION: One [PENDING]\n    - Verify: `one`\n  - ACTION: Two [PENDING]\n    - Verify: `two`\n"

func (w *world) tick(label string) *world { return w.edit(label+" [PENDING]", label+" [SUCCESS]") }

func TestEachTickIsCheckedBeforeThePlanCompletes(t *testing.T) {
	w := tree(t, twoByHand).ends(run.ProseAction).tick("One").tick("Two").wake()
	w.does(run.VerifyClaim, "1.1", ok).has("One [IN_PROGRESS]")
	w.does(run.VerifyClaim, "1.2", bad).has("Status: in_progress").knows("1.1", evidence.Seen)
	w.ends(run.ClaimRefuted).has("Two [IN_PROGRESS]").has("Verify failed: boom").knows("1.2", evidence.None)
	w.wake().ends(run.ProseInProgress)
}

func TestASuccessWithNoTestsIsOnlyClaimedAndNotCheckedAgain(t *testing.T) {
	empty := run.Result{NoTests: true}
	w := tree(t, twoByHand).ends(run.ProseAction).tick("One").wake()
	w.doesWith(run.VerifyClaim, "1.1", empty).ends(run.ProseAction).has("One [SUCCESS]")
	w.wake().ends(run.ProseAction).knows("1.1", evidence.Untested)

	tree(t, two).doesWith(run.Act, "1.1", empty).does(run.Act, "1.2", ok).knows("1.1", evidence.Untested)

	const thenProse = "  - ACTION: `a`\n    - Verify: `b`\n  - ACTION: Think\n"
	w = tree(t, thenProse).does(run.Act, "1.1", ok).doesWith(run.Verify, "1.1", empty)
	w.ends(run.ProseAction).knows("1.1", evidence.Untested)
	w = tree(t, thenProse).doesWith(run.Act, "1.1", empty).does(run.Verify, "1.1", ok)
	w.ends(run.ProseAction).knows("1.1", evidence.Seen)
}

func TestARefutedClaimIsWhatComesNext(t *testing.T) {
	w := tree(t, twoByHand).ends(run.ProseAction).tick("One").tick("Two").wake()
	w.does(run.VerifyClaim, "1.1", bad).ends(run.ClaimRefuted).has("Two [SUCCESS]")
	w.wake().ends(run.ProseInProgress).edit("One [IN_PROGRESS]", "One [SUCCESS]")
	w.wake().does(run.VerifyClaim, "1.1", ok).does(run.VerifyClaim, "1.2", ok).has("earlier: Verify failed: boom")
}

func TestATickDuringAFailingCheckIsCheckedAgain(t *testing.T) {
	w := tree(t, twoByHand).ends(run.ProseAction).tick("One").wake()
	w.does(run.VerifyClaim, "1.1", bad).edit("One [IN_PROGRESS]", "One [SUCCESS]")
	w.does(run.VerifyClaim, "1.1", ok).ends(run.ProseAction)
}

func TestACheckThatWasCutOffIsMadeByTheNextProcess(t *testing.T) {
	w := tree(t, twoByHand).ends(run.ProseAction).tick("One").wake()
	w.does(run.VerifyClaim, "1.1", run.CutOff).ends(run.Cancel).has("One [IN_PROGRESS]")
	w.wake().does(run.VerifyClaim, "1.1", ok)
}

func TestATickDoesNotOutweighTheRunsOwnFailedCheck(t *testing.T) {
	w := tree(t, checked).does(run.Act, "1.1", ok).edit("`a` [IN_PROGRESS]", "`a` [SUCCESS]")
	w.does(run.Verify, "1.1", bad).ends(run.PlanFailed)
}

func TestWhoseTurnItIs(t *testing.T) {
	for _, test := range []struct {
		name, body string
		state      run.State
		want       bool
	}{
		{"about to run a command", two, run.Queued, true},
		{"running one", "  - ACTION: `a` [IN_PROGRESS]\n", run.Running, true},
		{"about to find one started", "  - ACTION: `a` [IN_PROGRESS]\n", run.Queued, false},
		{"about to wait at prose", twoByHand, run.Running, false},
		{"about to be woken", two, run.Waiting, true},
	} {
		w := tree(t, test.body)
		w.record.State = test.state
		if got := w.hasTurn(true); got != test.want {
			t.Errorf("%s: the run has the turn: %t", test.name, got)
		}
	}
	w := tree(t, two)
	w.record.State = run.Queued
	if w.hasTurn(false) {
		t.Error("a run whose approval is void has the turn")
	}
}

func TestARunThatIsOverStillKnowsItsChecksWithoutBackticks(t *testing.T) {
	p := tree(t, "  - ACTION: One [SUCCESS]\n    - Verify: make test\n").doc.Plan
	r := in(run.Running)
	r.Foreground = true
	r.Approval = approval.Propose(p, func(string) bool { return true }).Approve(false)
	r.Apply(run.Transition{Cause: run.ProseAction}, run.Description{})
	var stored run.Record
	data, _ := json.Marshal(r)
	if err := json.Unmarshal(data, &stored); err != nil || !stored.HasPendingCheck(p, nil) {
		t.Errorf("%v: no check is pending in %s", err, data)
	}
}
