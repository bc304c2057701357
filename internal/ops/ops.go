// Package ops holds each use case once: load, ask the pure packages, write. The
// CLI, the socket, MCP, hooks, runs and the daemon all call it in their own
// process. It starts no goroutines, and nothing above it touches the store.
package ops

import (
	"time"

	"planwatchd/internal/config"
	"planwatchd/internal/project"
	"planwatchd/internal/project/migrate"
	"planwatchd/internal/project/planfiles"
	"planwatchd/internal/project/store"
)

// Ops is the use cases for one user.
type Ops struct {
	Config config.Config
	Paths  config.Paths
	Now    func() time.Time
	// Dir is the absolute path of the folder from which someone asks, or "".
	Dir   string
	store store.Store
	asker *project.Asker // nil unless For has made these
}

// New returns the use cases with these settings.
func New(cfg config.Config, paths config.Paths) *Ops {
	return &Ops{Config: cfg, Paths: paths, Now: time.Now, store: store.Open(paths.State, migrate.Root)}
}

// Target says which plan an operation is about.
type Target struct {
	Root string // as FindRoot returns it
	Plan string // absolute or relative to the root; "" for the caller's own plan, or else the one open plan
}

// Workspace returns the plan files of a root, to read.
func (o *Ops) Workspace(root string) planfiles.Workspace { return o.project(root).Workspace }

func (o *Ops) project(root string) *project.Project {
	p := project.Open(root, o.Config, o.store, o.Now)
	p.Asker = o.asker
	return p
}
