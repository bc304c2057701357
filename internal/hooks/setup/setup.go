// Package setup connects a coding agent to planwatchd in the user's own
// settings: hooks, the skill and the MCP server.
//
// Settings files belong to the user. Only our entries are added, changed or
// removed, and every other byte stays. All files are read and all edits worked
// out before the first write, so a file that is refused leaves the rest alone.
package setup

import (
	"context"

	"planwatchd/internal/agent"
	"planwatchd/internal/host/service"
)

// Options says whose settings to edit, and what they should call.
type Options struct {
	Home       string
	Executable string // absolute
	// Getenv supplies the variable that moves an agent's settings, and those
	// that the MCP server must be given.
	Getenv func(string) string
}

// Change is one file that was written or deleted.
type Change struct {
	Path string `json:"path"`
	// Diff is a unified diff of a settings file, or one line about the skill or the plugin.
	Diff string `json:"diff"`
}

// Result says what was done, and in Notes what is left for the user to do.
type Result struct {
	Agent   agent.Name `json:"agent"`
	Changes []Change   `json:"changes"`
	Notes   []string   `json:"notes"`
}

// Install adds whatever is missing, and points earlier entries at
// o.Executable. If a write fails, the result lists those that came before it.
func Install(ctx context.Context, name agent.Name, o Options) (Result, error) {
	if err := service.CheckExecutable(o.Executable); err != nil {
		return Result{}, err
	}
	j, err := newJob(name, o)
	if err != nil {
		return Result{}, err
	}
	if err := j.planInstall(); err != nil {
		return Result{}, err
	}
	err = j.commit(ctx)
	return j.result, err
}

// Remove undoes Install. It keeps a skill that the user has edited.
func Remove(ctx context.Context, name agent.Name, o Options) (Result, error) {
	j, err := newJob(name, o)
	if err != nil {
		return Result{}, err
	}
	if err := j.planRemove(); err != nil {
		return Result{}, err
	}
	if err := j.commit(ctx); err != nil {
		return j.result, err
	}
	j.receipt.removeEmptyFolders()
	return j.result, nil
}
