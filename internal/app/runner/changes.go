package runner

import (
	"context"

	"planwatchd/internal/base/text"
	"planwatchd/internal/plan"
	"planwatchd/internal/rules/proof"
)

// noteChanges finds what an action's attempts have changed, and stores the patch. It returns why one of
// the checks no longer proves anything, or "". Work that it cannot examine gets a reason too.
func (r *runner) noteChanges(ctx context.Context, p *plan.Plan, action *plan.Node, checks []string) (weakened string) {
	changes, err := r.exec.UndoLog().Changes(ctx, p, action)
	if err != nil {
		return proof.CannotTell(text.Line(err.Error(), 200))
	}
	defer changes.Close()
	if err := r.exec.SavePatch(ctx, action, changes); err != nil {
		r.shell.say("warning: could not save the patch of " + action.ID + ": " + text.Escape(err.Error()))
	}
	return proof.Find(checks, changes.Set, changes)
}
