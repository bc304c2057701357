package app

import (
	"cmp"
	"path/filepath"
	"strings"
	"sync"

	"planwatchd/internal/project"
	"planwatchd/internal/project/planfiles"
	workcopy "planwatchd/internal/work/copy"
)

// ConfiguredRoots returns the folders that the roots of the config match now.
func (deps *Deps) ConfiguredRoots() []string {
	roots, _ := deps.Config.ExpandRoots(deps.Paths.Home)
	return roots
}

// InCheckout returns the folder that dir stands for, if it is in a plan's worktree, and else dir.
// The plans in a worktree are mere copies, which nobody means.
func (deps *Deps) InCheckout(dir string) string { return project.InCheckout(dir) }

// FindRoot returns the root that holds the folder dir. If none does, found is false and dir is the root.
func (deps *Deps) FindRoot(dir string) (root string, found bool, err error) {
	configured := sync.OnceValue(func() planfiles.Folders { return planfiles.FoldersAt(deps.ConfiguredRoots()) })
	root, found, err = planfiles.FindRoot(deps.InCheckout(dir), planfiles.RootMarks{
		Registered: func(dir string) bool { return deps.Registered(deps.Store.NameOf(dir)) },
		Configured: func(dir string) bool { return configured().Has(dir) },
		Home:       deps.Paths.Home,
		PlanDirs:   deps.Config.PlanDirs,
	})
	if err != nil {
		return "", false, err
	}
	return deps.Store.NameOf(root), found, nil
}

// RootAt returns the one path by which we know the folder dir as a root, however dir spells it.
func (deps *Deps) RootAt(dir string) (string, error) {
	folder, err := planfiles.Folder(dir)
	if err := cmp.Or(err, RefuseInCopy(dir)); err != nil {
		return "", err
	}
	return deps.Store.NameOf(folder), nil
}

// RefuseInCopy returns an error if one of the folders is in an agent's copy.
func RefuseInCopy(dirs ...string) (err error) {
	for _, dir := range dirs {
		err = cmp.Or(err, workcopy.Refuse(dir))
	}
	return err
}

// RootOf returns the root of a plan file in dir, named by someone whose own root is here.
// Where nothing marks a root, a plan folder above the file does.
func (deps *Deps) RootOf(dir, here string) string {
	if root, found, _ := deps.FindRoot(dir); found {
		return root
	}
	nearest := ""
	isHere := func(dir string) bool { return planfiles.SameFolder(dir, here) }
	for above := dir; above != filepath.Dir(above); above = filepath.Dir(above) {
		for _, planDir := range deps.Config.PlanDirs {
			root, isPlanDir := strings.CutSuffix(above, "/"+planDir)
			if isPlanDir && (isHere(root) || !isHere(nearest) && root != "") {
				nearest = root
			}
		}
	}
	_, outside := deps.Files(here).Rel(dir)
	switch {
	case nearest != "":
		return deps.Store.NameOf(nearest)
	case outside == nil && here != "/" && !isHere(deps.Paths.Home):
		return here
	}
	return deps.Store.NameOf(dir)
}

// Registered reports whether a root has been added.
func (deps *Deps) Registered(root string) bool { return deps.Store.Registered(root) }
