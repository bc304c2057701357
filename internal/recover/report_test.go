package recovery

import (
	"strings"
	"testing"

	"planwatchd/internal/base/hint"
	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format"
	"planwatchd/internal/rules/ledger"
	"planwatchd/internal/rules/run"
)

const halfDone = `- AND: Release [IN_PROGRESS]
  - ACTION: Build [SUCCESS]
  - ACTION: Tag [SUCCESS]
  - ACTION: npm version minor [IN_PROGRESS]
  - OR: Publish [PENDING]
    - ACTION: npm publish (score: 0.9) [PENDING]
    - ACTION: Upload by hand (score: 0.1) [PENDING]
`

func shown() *plan.Plan { return format.Parse(format.AndOr, []byte(halfDone)).Plan }

func TestAReportTellsEvidenceAndAddressesItsHints(t *testing.T) {
	p := shown()
	p.Address = "b.md"
	p.Find("1.1").Evidence = plan.Verified
	p.Find("1.2").Evidence = plan.Claimed
	died := &run.Record{Info: run.Info{ID: 4, State: run.Interrupted, Message: "died"}, HintParts: hint.New("%s goes on", hint.Retry)}
	got := Build(Input{Plan: p, Runs: Runs{Latest: died}}).Text(Full)
	for _, want := range []string{
		"- 1.1 Build (verified)\n- 1.2 Tag (claimed)",
		"- 1.4.1 npm publish\n- 1.4.2 Upload by hand (only if a better alternative fails)",
		"Run 4 (interrupted): died; `planwatchd retry --plan b.md` goes on",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in:\n%s", want, got)
		}
	}
}

func TestWhileARunHasTheTurnThereIsNoCommandAndNoGate(t *testing.T) {
	p := shown()
	p.TakenBy = 7
	got := Build(Input{Plan: p, Ownership: OwnSession}).Text(Full)
	if !strings.Contains(got, "run 7") || strings.Contains(got, "npm") || strings.Contains(got, "resuming") {
		t.Errorf("the report is:\n%s", got)
	}
	var record ledger.Record
	if record.NoteGate(p) || !record.NoteGate(shown()) {
		t.Error("the gate must wait until the run gives the turn back")
	}
}

func TestWhichRunsAreNews(t *testing.T) {
	for state, want := range map[run.State]bool{
		run.Stopped: true, run.Interrupted: true, run.Held: true, run.Failed: true,
		run.Queued: false, run.Running: false, run.Waiting: false, run.Completed: false, run.Cancelled: false,
	} {
		var record ledger.Record
		key := StopKey(&run.Record{Info: run.Info{ID: 1, State: state}})
		if first, second := record.PopNews(key), record.PopNews(key); first.RunStopped != want || second.RunStopped {
			t.Errorf("%s: %v, then %v", state, first, second)
		}
	}
}
