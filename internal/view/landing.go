package view

import (
	"planwatchd/internal/base/hint"
	"planwatchd/internal/base/text"
	"planwatchd/internal/plan"
)

// Stranded says that an action's saved work will not land, and how to get it.
func Stranded(n *plan.Node) hint.Hint {
	apply := hint.Diff.With(n.ID)
	apply.PipeTo = "git apply"
	return hint.New("the agent's work on %s has not landed, and no run will land it now; %s puts it in your files",
		n.ID, apply)
}

// StrandedByRemoval is Stranded for an action that is no longer in its plan. id is that from run.Removed.
func StrandedByRemoval(id string) hint.Hint {
	apply := hint.Diff.With(id)
	apply.PipeTo = "git apply"
	return hint.New("a step was deleted before its agent's work had landed; %s puts that in your files", apply)
}

// Rechecking says that work which has passed is checked again.
func Rechecking(n *plan.Node) string {
	return "  The project has changed meanwhile, so " + n.ID + " is checked again on the merged files"
}

// TakenOut says that an action's landed work has been reversed. reinstalled has the packages that were changed since.
func TakenOut(n *plan.Node, reinstalled []string) []string {
	lines := []string{"↩ Took the work of " + n.ID + " out again"}
	if len(reinstalled) > 0 {
		lines = append(lines,
			"  Installed packages are left as they are, since these have changed again: "+PathList(reinstalled))
	}
	return lines
}

// Committed names the commit of an action.
func Committed(n *plan.Node, branch, hash string) string {
	const short = 9
	return "  " + n.ID + " is committed on " + text.Escape(branch) + " as " + hash[:short]
}

// LeftOutOfCopy warns of something that the agent's copy lacks.
func LeftOutOfCopy(path string, isUnreadable bool) string {
	return leftOut("the agent's copy", path, isUnreadable)
}

// LeftOutOfWorktree is LeftOutOfCopy for the worktree of a branch.
func LeftOutOfWorktree(path string, isUnreadable bool) string {
	return leftOut("the branch's worktree", path, isUnreadable)
}

func leftOut(place, path string, isUnreadable bool) string {
	why := "it is past copy_limit, which the config sets"
	if isUnreadable {
		why = "it cannot be read"
	}
	return "warning: " + place + " lacks " + text.Escape(path) + ", since " + why
}
