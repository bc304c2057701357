package project

import (
	"planwatchd/internal/plan"
	"planwatchd/internal/project/planfiles"
)

// WarnOfOpenBoxes names the boxes that are left in a plan which someone has just completed or archived.
func (tx *Tx) WarnOfOpenBoxes(f *planfiles.File) {
	if boxes := f.Plan.OpenBoxes(); len(boxes) > 0 && f.Plan.Status == plan.StatusCompleted {
		tx.Warn("every step is done, but the plan still has %s", boxes)
	}
}
