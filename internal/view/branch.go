package view

import (
	"fmt"
	"strings"

	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/hint"
	"planwatchd/internal/base/text"
	"planwatchd/internal/engine"
	"planwatchd/internal/rules/run"
)

// BranchTerms is what an approval prompt says about a plan's branch.
func BranchTerms(branch string) string {
	return "It works in a worktree of the branch " + text.Escape(branch) +
		", and commits each step there. Your checkout gets only the plan's marks.\n" +
		"If a step changes a file in which you have uncommitted edits, those are committed there too."
}

// branchLine says where the work of a plan on a branch is.
func (n Next) branchLine(s Style) string {
	line := "Branch: " + s.Text(n.Branch)
	switch {
	case n.Worktree != "":
		return line + ", whose work is in " + s.command(n.Worktree)
	case n.Need == engine.Completed || n.Need == engine.Failed || n.Need == engine.Abandoned || n.Need == engine.Running:
		return line
	}
	return line + n.Address.Sprintf(", whose worktree %s makes", hint.Run)
}

// BeforeMerging says what to do about the user's own edits on a branch.
const BeforeMerging = "Read it before you push. Stash those files before you merge, which brings the edits back."

// WorktreeLines says where the work on a branch has been left.
func WorktreeLines(branch string, w run.Worktree) []string {
	lines := []string{"The work is on the branch " + text.Escape(branch) + "."}
	path := text.Escape(w.Path)
	switch {
	case len(w.Unsaved) > 0:
		lines = append(lines, "Its worktree stays, since no commit holds these: "+PathList(w.Unsaved),
			"  They are in "+text.Escape(w.Top),
			"  Once you have what you need, `git worktree remove --force "+text.Escape(text.ShellWord(w.Top))+"` frees it.")
	case w.Problem != "":
		lines = append(lines, "Its worktree stays in "+path+": "+text.Escape(w.Problem))
	case w.Path != "":
		lines[0] = "The work is on the branch " + text.Escape(branch) + ", in " + path
	}
	if len(w.OwnEdits) > 0 {
		lines = append(lines, "It also has a commit of your uncommitted edits to: "+PathList(w.OwnEdits), "  "+BeforeMerging)
	}
	if len(w.Uncommitted) > 0 {
		lines = append(lines,
			"The checks also saw uncommitted files of yours, which no commit holds: "+PathList(w.Uncommitted))
	}
	return lines
}

// BranchTrouble warns that a branch could not be brought in step with a change to its plan. worktree may be "".
func BranchTrouble(branch, worktree, problem string) string {
	if worktree == "" {
		return "the branch " + branch + " has no worktree: " + problem
	}
	return "the work in " + worktree + " may not all be committed on " + branch + ": " + problem
}

// SeveralRunsError refuses to guess which of some runs is to be cancelled.
func SeveralRunsError(runs []*run.Record) error {
	var list strings.Builder
	for _, r := range runs {
		fmt.Fprintf(&list, "\n  %d (%s): %s", r.ID, r.State, text.Line(r.Title, 80))
	}
	return fault.New(fault.Ambiguous, "there are %d active runs:%s", len(runs), list.String()).
		WithHint("say which, as in `planwatchd cancel %d`", runs[0].ID)
}
