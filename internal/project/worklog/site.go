package worklog

import (
	"path/filepath"
	"slices"
	"strings"

	"planwatchd/internal/project/planfiles"
	workcopy "planwatchd/internal/work/copy"
)

// Site says what is copied, and where to. It is stored, so that whoever finds a run dead sees the copy as it did.
type Site struct {
	// Checkout is the folder where work happens: the root, or its place in a branch's worktree.
	Checkout string `json:"checkout"`
	// Dir is the copy's own, disposable folder.
	Dir string `json:"dir"`
	// Limit is copy_limit.
	Limit int64 `json:"limit,omitempty"`
	// Skip has absolute paths that are neither copied nor landed.
	Skip []string `json:"skip,omitempty"`
	// Plan has the absolute paths of the run's plan, which may be another tool's list and look like any Markdown.
	Plan []string `json:"plan,omitempty"`
}

// Options returns the site as package workcopy takes it, with a folder for that package's state.
func (s Site) Options(state string) workcopy.Options {
	return workcopy.Options{Root: s.Checkout, Dir: s.Dir, State: state, Limit: s.Limit, Skip: s.Skip, IsPlan: s.isPlan}
}

// isPlan counts archives too, which only their folder gives away. `mark` in the copy can make one.
func (s Site) isPlan(abs string) bool {
	dir := filepath.Dir(abs)
	return slices.Contains(s.Plan, abs) || strings.HasSuffix(dir, "/"+planfiles.HistoryDir) ||
		planfiles.Workspace{Root: dir}.HoldsPlan(filepath.Base(abs))
}
