package ops

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"planwatchd/internal/fault"
	"planwatchd/internal/project"
	"planwatchd/internal/store"
	"planwatchd/internal/workspace"
)

func (o *Ops) configuredRoots() []string {
	roots, _ := o.Config.ExpandRoots(o.Paths.Home)
	return roots
}

// FindRoot returns the root that holds the folder dir. If none does, found is false and dir is the root.
func (o *Ops) FindRoot(dir string) (root string, found bool, err error) {
	configured := sync.OnceValue(o.configuredRoots)
	return workspace.FindRoot(dir, func(candidate string) bool {
		return o.Registered(candidate) || slices.Contains(configured(), candidate)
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
			root, isPlanDir := strings.CutSuffix(above, "/"+planDir)
			if isPlanDir && (root == here || nearest != here && root != "") {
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

// Registered reports whether a root has been added.
func (o *Ops) Registered(root string) bool { return o.store.Registered(root) }

// Roots returns the registered and configured roots, and an error for registrations it could not read.
func (o *Ops) Roots() ([]string, error) {
	roots, err := o.store.Roots()
	roots = append(roots, o.configuredRoots()...)
	slices.Sort(roots)
	return slices.Compact(roots), err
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

// Remove stops the watching of a root, which need not exist any more, ends its approvals, and returns its path.
func (o *Ops) Remove(ctx context.Context, dir string) (root string, err error) {
	root, err = workspace.Folder(dir)
	if err != nil {
		root, err = filepath.Abs(dir)
	}
	if err != nil {
		return "", err
	}
	wasApproved, err := o.project(root).EndApprovals(ctx)
	if err != nil {
		return root, err
	}
	err = o.store.Unregister(root)
	switch {
	case slices.Contains(o.configuredRoots(), root):
		return root, fault.New(fault.Conflict, "%s is among the roots of %s", root, o.Paths.Config).
			WithHint("remove it there; any approvals that it had have ended")
	case errors.Is(err, fs.ErrNotExist) && wasApproved:
		return root, nil
	case errors.Is(err, fs.ErrNotExist):
		return root, fault.New(fault.UnknownRoot, "%s is not a registered root", root).
			WithHint("`planwatchd doctor` lists the roots")
	}
	return root, err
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
