package crashproof

import (
	"strconv"

	"planwatchd/internal/plan"
)

// tidy applies the stages to whatever the changes have not written.
func (w *writer) tidy() {
	if w.stages.Spelling {
		w.tidySpelling()
	}
	if w.stages.Consequences {
		w.tidyConsequences()
	}
}

func (w *writer) tidySpelling() {
	if !w.statusWritten && !plan.SaysMore(w.front.values[keyStatus].text) {
		w.spliceStatus(w.plan.Status)
	}
	for _, e := range w.entries {
		if !w.written[e] {
			w.out.Replace(e.line.BodySpan(), e.String())
		}
	}
}

func (w *writer) tidyConsequences() {
	if listed := len(w.entries); w.plan.StepList.Total < listed {
		w.setKey(keyTotal, strconv.Itoa(listed))
	}
	if !w.claimsWritten {
		w.correctClaims(w.stepStates(nil))
	}
}
