// Package app holds what every use case needs: the settings, our state, and who is asking.
//
// The use cases are functions in the packages below this folder: plans, runs, sessions and roots.
// Each loads, asks the pure packages, and writes. The CLI, the socket, MCP, hooks and the daemon
// all call them in their own process. Package runner is the loop that executes a run.
package app

import (
	"time"

	"planwatchd/internal/config"
	"planwatchd/internal/project"
	"planwatchd/internal/project/migrate"
	"planwatchd/internal/project/planfiles"
	"planwatchd/internal/project/store"
)

// StateFormat is the format of the state that this release reads and writes.
const StateFormat = store.FormatVersion

// Deps is what the use cases work with. Store, Requester and Project are for them alone, and not for the surfaces.
type Deps struct {
	Config config.Config
	Paths  config.Paths
	Now    func() time.Time
	// Dir is the absolute path of the folder from which someone asks, or "".
	Dir       string
	Store     store.Store
	Requester *project.Requester // nil unless For has set it
	lastParse *planfiles.LastParse
}

// New returns the Deps of these settings.
func New(cfg config.Config, paths config.Paths) *Deps {
	return &Deps{
		Config: cfg, Paths: paths, Now: time.Now, Store: store.Open(paths.State, migrate.Root),
		lastParse: new(planfiles.LastParse),
	}
}

// Target says which plan an operation is about.
type Target struct {
	Root string // as FindRoot returns it
	Plan string // absolute or relative to the root; "" for the caller's own plan, or else the one open plan
}

// Files returns the plan files of a root, to read.
func (deps *Deps) Files(root string) planfiles.Workspace { return deps.Project(root).Files }

// Project opens a root for the requester.
func (deps *Deps) Project(root string) *project.Project {
	p := project.Open(root, deps.Config, deps.Store, deps.Now)
	p.Requester = deps.Requester
	return p
}

// ProjectToShow is Project.Cached for an answer about one plan, which a client may ask for again and again.
func (deps *Deps) ProjectToShow(root string) *project.Project {
	p := deps.Project(root)
	p.Files.LastParse = deps.lastParse
	return p.Cached()
}
