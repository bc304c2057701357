package run_test

import (
	"testing"

	"planwatchd/internal/handover"
	"planwatchd/internal/run"
)

func TestAKillBetweenThePlanAndTheLedgerLeavesTheActionOurs(t *testing.T) {
	w := tree(t, "  - ACTION: Write the parser\n")
	w.record.Entrust(&run.Mandate{Attempts: 1})
	w.situation.Effort = w.situation.Effort.In(w.doc.Plan)
	var stored *handover.Effort
	for range 5 {
		stored = w.situation.Effort.In(w.doc.Plan)
		w.decide()
		if w.directive.Kind == run.Attempt {
			break
		}
		w.memory.Remember(run.Result{Directive: w.directive, Status: run.Succeeded})
	}
	w.has("parser [IN_PROGRESS]").wake()
	w.situation.Effort = stored
	w.decide()
	if w.directive.Kind != run.Attempt || w.directive.Attempt != 1 {
		t.Errorf("got %+v", w.directive)
	}
}
