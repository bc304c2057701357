package view

import (
	"fmt"
	"slices"

	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/text"
	"planwatchd/internal/plan"
	"planwatchd/internal/rules/run"
)

// restoreScope names what an action's Restore lines cover.
func restoreScope(n *plan.Node) string {
	named := slices.DeleteFunc(slices.Clone(n.ToRestore()), func(path string) bool { return path == plan.WholeTree })
	switch {
	case len(named) == len(n.ToRestore()):
		return PathList(named)
	case len(named) == 0:
		return "the work tree (less what git ignores)"
	}
	return "the work tree (less what git ignores) and " + PathList(named)
}

// Restored is the line for a restore that was compared again and found exact.
func Restored(n *plan.Node) string { return "↩ Restored " + restoreScope(n) }

// RestoreNotes name the files that a restore has set aside in a folder, and other people's changes that it has left.
func RestoreNotes(aside string, displaced, others []string) (lines []string) {
	if len(displaced) > 0 {
		lines = append(lines, "  Set aside: "+PathList(displaced), "  What was there is kept in "+text.Escape(aside))
	}
	if len(others) > 0 {
		const why = "another plan's run made them or they changed while no action was at work"
		lines = append(lines, "  Left as they are, since "+why+": "+PathList(others))
	}
	return lines
}

// Unrestored is the reason for a rollback after which these paths still differ. cause may be nil.
func Unrestored(paths []string, cause error) string {
	reason := "could not restore " + PathList(paths)
	if cause != nil {
		reason += " (" + cause.Error() + ")"
	}
	return reason
}

// Retrying announces another attempt at an action.
func Retrying(d run.Directive) string {
	return fmt.Sprintf("↻ Trying %s again (attempt %d of %d) — %s",
		d.Node.ID, d.Attempt, d.Attempts, text.Line(d.Previous, 300))
}

// restoreObstacle says why nothing has been restored.
func restoreObstacle(t run.Transition) string {
	notRestored := "nothing was restored for " + nodeName(t.Node) + ", since "
	switch t.Cause {
	case run.LeftCommits:
		return notRestored + "its alternative has moved HEAD: " + PathList(t.Paths)
	case run.LeftStaged:
		return notRestored + "its alternative has changed what is staged: " + PathList(t.Paths)
	default:
		return notRestored + "the files cannot be compared: " + text.Escape(fault.From(t.Err).Message)
	}
}
