package ops

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"planwatchd/internal/project"
	"planwatchd/internal/project/planfiles"
	"planwatchd/internal/project/store"
)

func (o *Ops) configuredRoots() []string {
	roots, _ := o.Config.ExpandRoots(o.Paths.Home)
	return roots
}

// FindRoot returns the root that holds the folder dir. If none does, found is false and dir is the root.
func (o *Ops) FindRoot(dir string) (root string, found bool, err error) {
	configured := sync.OnceValue(func() planfiles.Folders { return planfiles.FoldersAt(o.configuredRoots()) })
	root, found, err = planfiles.FindRoot(dir, planfiles.RootMarks{
		Registered: func(dir string) bool { return o.Registered(o.store.NameOf(dir)) },
		Configured: func(dir string) bool { return configured().Has(dir) },
		Home:       o.Paths.Home,
		PlanDirs:   o.Config.PlanDirs,
	})
	if err != nil {
		return "", false, err
	}
	return o.store.NameOf(root), found, nil
}

// RootAt returns the one path by which we know the folder dir as a root, however dir spells it.
func (o *Ops) RootAt(dir string) (string, error) {
	folder, err := planfiles.Folder(dir)
	if err != nil {
		return "", err
	}
	return o.store.NameOf(folder), nil
}

// Distinct returns the roots at some absolute paths, in order and each once. One that is missing keeps its path.
func (o *Ops) Distinct(paths []string) (roots []string) {
	var seen planfiles.Folders
	for _, path := range slices.Sorted(slices.Values(paths)) {
		root, err := o.RootAt(path)
		if err != nil {
			roots = append(roots, path)
		} else if !seen.Has(root) {
			roots = append(roots, root)
			seen = append(seen, planfiles.FoldersAt([]string{root})...)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(roots)))
}

// RootOf returns the root of a plan file in dir, named by someone whose own root is here.
// Where nothing marks a root, a plan folder above the file does.
func (o *Ops) RootOf(dir, here string) string {
	if root, found, _ := o.FindRoot(dir); found {
		return root
	}
	nearest := ""
	isHere := func(dir string) bool { return planfiles.SameFolder(dir, here) }
	for above := dir; above != filepath.Dir(above); above = filepath.Dir(above) {
		for _, planDir := range o.Config.PlanDirs {
			root, isPlanDir := strings.CutSuffix(above, "/"+planDir)
			if isPlanDir && (isHere(root) || !isHere(nearest) && root != "") {
				nearest = root
			}
		}
	}
	_, outside := o.Workspace(here).Rel(dir)
	switch {
	case nearest != "":
		return o.store.NameOf(nearest)
	case outside == nil && here != "/" && !isHere(o.Paths.Home):
		return here
	}
	return o.store.NameOf(dir)
}

// Registered reports whether a root has been added.
func (o *Ops) Registered(root string) bool { return o.store.Registered(root) }

// Roots returns the registered and configured roots, and an error for registrations it could not read.
func (o *Ops) Roots() ([]string, error) {
	roots, err := o.store.Roots()
	return o.Distinct(append(roots, o.configuredRoots()...)), err
}

// Add registers a root for the daemon to watch, and reports whether it is new.
func (o *Ops) Add(ctx context.Context, root string) (added bool, err error) {
	if o.Registered(root) {
		return false, nil
	}
	_, err = o.project(root).Update(ctx, project.Requested, func(t *project.Tx) error {
		t.NeedsState()
		t.Register()
		return nil
	})
	return err == nil, err
}

// StateFolders are the folders of our state that the daemon watches.
type StateFolders struct {
	Roots string // changes whenever a root is added or removed
	Runs  string // changes whenever a run does
}

// MakeStateFolders makes the folders that the daemon needs, and returns those to watch.
func (o *Ops) MakeStateFolders() (StateFolders, error) {
	folders := StateFolders{Roots: o.store.RegistryDir(), Runs: o.store.RunsDir()}
	for _, dir := range []string{filepath.Dir(o.Paths.Lock), folders.Roots, folders.Runs} {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return folders, store.Unwritable(err)
		}
	}
	return folders, nil
}

// CheckLedger returns an error if our state for a root cannot be read.
func (o *Ops) CheckLedger(root string) error {
	_, err := o.store.Root(root).Ledger()
	return err
}

// Skipped names the places in the roots whose plans we pass over, and the roots that are missing.
func (o *Ops) Skipped(roots ...string) (skipped []planfiles.Skip) {
	configured := planfiles.FoldersAt(o.configuredRoots())
	for _, root := range roots {
		if planfiles.IsMissing(root) {
			skipped = append(skipped, planfiles.SkipMissing(root))
			continue
		}
		p := o.project(root)
		known := p.StoredLedger()
		skipped = append(skipped, p.FindSkipped(o.Dir, func(path string) bool {
			inRoot, _ := p.Rel(path)
			return known.Plans[inRoot] != nil || o.Registered(path) || configured.Has(path)
		})...)
	}
	return skipped
}

// skippedBeside is Skipped for an answer about plans. If that has some, it leaves out the places unlikely to hold more.
func (o *Ops) skippedBeside(plans int, roots ...string) []planfiles.Skip {
	return slices.DeleteFunc(o.Skipped(roots...), func(skip planfiles.Skip) bool { return skip.Unlikely && plans > 0 })
}
