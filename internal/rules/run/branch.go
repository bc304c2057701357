package run

import (
	"slices"

	"planwatchd/internal/plan"
)

// Worktree is the state in which the worktree of a plan's branch has been left. Its JSON is public.
type Worktree struct {
	// Path is the root's place in it, or "" if it has been removed.
	Path string `json:"path,omitempty"`
	// Top is its own top folder, to which the paths below are relative. It is set only with Unsaved.
	Top string `json:"top,omitempty"`
	// Unsaved has the work that no commit holds, for which it stays although the plan is over.
	Unsaved []string `json:"unsaved,omitempty"`
	// Problem is any other reason for that.
	Problem string `json:"problem,omitempty"`
	// Uncommitted has the other files that the checks of a finished plan saw, and that no commit holds.
	Uncommitted []string `json:"uncommitted,omitempty"`
	// OwnEdits has the files whose uncommitted edits by the user are in a commit, since a step changed them too.
	OwnEdits []string `json:"own_edits,omitempty"`
}

// WorktreeOf returns the key of the plan in whose worktree the run works, or "" if it works in the root.
func (r *Record) WorktreeOf() plan.Key {
	if r.Branch == "" {
		return ""
	}
	return r.PlanKey
}

// WorkFolder names the folder in which a run works. One run at a time works in each.
type WorkFolder struct {
	root       string
	worktreeOf plan.Key
}

// WorkFolder returns the run's.
func (r *Record) WorkFolder() WorkFolder { return WorkFolder{r.Root, r.WorktreeOf()} }

// ToCancel returns the runs of a root that a cancel with no number may mean, given the latest.
// There are several only where runs work side by side.
func ToCancel(stored []*Record, latest *Record) []*Record {
	beside := slices.DeleteFunc(slices.Clone(stored), func(r *Record) bool {
		return !r.State.InFlight() || r.WorkFolder() == latest.WorkFolder()
	})
	if len(beside) > 0 && !latest.Active() {
		return beside
	}
	return append(beside, latest)
}
