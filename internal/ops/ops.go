// Package ops holds each use case once: load, decide, write. The CLI, the
// socket, MCP, hooks, runs and the daemon all call it in their own process.
// It starts no goroutines and caches nothing.
package ops

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"planwatchd/internal/config"
	"planwatchd/internal/fault"
	"planwatchd/internal/store"
	"planwatchd/internal/text"
	"planwatchd/internal/workspace"
)

// Ops is the use cases for one user.
type Ops struct {
	Config config.Config
	Paths  config.Paths
	Store  store.Store
	Now    func() time.Time
}

// New returns the use cases with these settings.
func New(cfg config.Config, paths config.Paths) *Ops {
	return &Ops{Config: cfg, Paths: paths, Store: store.Open(paths.State), Now: time.Now}
}

// Target says which plan an operation is about.
type Target struct {
	Root string // as FindRoot returns it
	Plan string // absolute or relative to the root; "" for the root's one open plan
}

// Project returns the workspace at root.
func (o *Ops) Project(root string) workspace.Project {
	return workspace.Project{Root: root, PlanDirs: o.Config.PlanDirs}
}

// FindRoot returns the root that holds the folder dir. If none does, found is false and dir is the root.
func (o *Ops) FindRoot(dir string) (root string, found bool, err error) {
	var configured []string
	expanded := false
	return workspace.FindRoot(dir, func(candidate string) bool {
		if !expanded {
			configured, _ = o.Config.ExpandRoots(o.Paths.Home)
			expanded = true
		}
		return o.Store.Registered(candidate) || slices.Contains(configured, candidate)
	})
}

// RootOf returns the root of a plan file in dir, named by someone whose own root is here.
// Where nothing marks a root, a plan folder above the file does.
func (o *Ops) RootOf(dir, here string) string {
	if root, found, _ := o.FindRoot(dir); found {
		return root
	}
	nearest := ""
	for above := dir; above != filepath.Dir(above); above = filepath.Dir(above) {
		for _, planDir := range o.Config.PlanDirs {
			if root, ok := strings.CutSuffix(above, "/"+planDir); ok && (root == here || nearest != here && root != "") {
				nearest = root
			}
		}
	}
	switch {
	case nearest != "":
		return nearest
	case workspace.Within(here, dir) && here != "/" && here != o.Paths.Home:
		return here
	}
	return dir
}

// scan returns the plans in the watched places, and those known to lie elsewhere in the project.
func scan(project workspace.Project, ledger *store.Ledger) ([]*workspace.File, error) {
	found, err := project.Scan()
	if err != nil {
		return nil, err
	}
	return withKnown(project, found.Files, ledger), nil
}

func withKnown(project workspace.Project, files []*workspace.File, ledger *store.Ledger) []*workspace.File {
	for _, path := range slices.Sorted(maps.Keys(ledger.Plans)) {
		if byPath(files, path) == nil {
			if f, err := project.Open(path, nil); err == nil {
				files = append(slices.Clip(files), f)
			}
		}
	}
	return files
}

func byPath(files []*workspace.File, path string) *workspace.File {
	if i := slices.IndexFunc(files, func(f *workspace.File) bool { return f.Path == path }); i >= 0 {
		return files[i]
	}
	return nil
}

func isOpen(f *workspace.File) bool { return !f.Plan.Valid() || f.Plan.Status.Open() }

// files returns every plan of a root without taking its lock.
func (o *Ops) files(root string) ([]*workspace.File, *store.Ledger, error) {
	ledger, _ := o.Store.Root(root).Ledger() // reading works without our state
	files, err := scan(o.Project(root), ledger)
	return files, ledger, err
}

// open reads the plan that a target means.
func (o *Ops) open(t Target) (*workspace.File, error) {
	project := o.Project(t.Root)
	if t.Plan != "" {
		path, err := project.Rel(t.Plan)
		if err != nil {
			return nil, err
		}
		return project.Open(path, nil)
	}
	found, err := project.Scan()
	if err == nil && !slices.ContainsFunc(found.Files, isOpen) {
		found.Files, _, err = o.files(t.Root)
	}
	if err != nil {
		return nil, err
	}
	return choose(t.Root, found.Files)
}

// choose returns the one open plan, or else the one plan. It never picks among several.
func choose(root string, files []*workspace.File) (*workspace.File, error) {
	candidates, kind := slices.DeleteFunc(slices.Clone(files), func(f *workspace.File) bool { return !isOpen(f) }), "open"
	if len(candidates) == 0 {
		candidates, kind = files, "closed"
	}
	switch len(candidates) {
	case 0:
		return nil, fault.New(fault.NoPlan, "there is no plan in %s", root).
			WithHint("`planwatchd new TITLE` starts one from the template; `planwatchd history` lists finished and deleted ones")
	case 1:
		return candidates[0], nil
	}
	var list strings.Builder
	for _, f := range candidates {
		state := string(f.Plan.Status)
		if !f.Plan.Valid() {
			state = "invalid"
		}
		list.WriteString("\n  " + text.Escape(f.Path) + " (" + state + "): " + text.Line(f.Plan.ID, 80))
	}
	return nil, fault.New(fault.Ambiguous, "there are %d %s plans:%s", len(candidates), kind, list.String()).WithHint("say which with --plan FILE")
}
