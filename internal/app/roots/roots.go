// Package roots is the use cases that add, list and forget projects, and the daemon's visit to one.
package roots

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"planwatchd/internal/app"
	"planwatchd/internal/plan"
	"planwatchd/internal/project"
	"planwatchd/internal/project/planfiles"
	"planwatchd/internal/project/store"
)

// Distinct returns the roots at some absolute paths, in order and each once. One that is missing keeps its path.
func Distinct(deps *app.Deps, paths []string) (roots []string) {
	var seen planfiles.Folders
	for _, path := range slices.Sorted(slices.Values(paths)) {
		root, err := deps.RootAt(path)
		if err != nil {
			roots = append(roots, path)
		} else if !seen.Has(root) {
			roots = append(roots, root)
			seen = append(seen, planfiles.FoldersAt([]string{root})...)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(roots)))
}

// All returns the registered and configured roots, and an error for registrations it could not read.
func All(deps *app.Deps) ([]string, error) {
	roots, err := deps.Store.Roots()
	return Distinct(deps, append(roots, deps.ConfiguredRoots()...)), err
}

// Add registers a root for the daemon to watch, and reports whether it is new.
func Add(ctx context.Context, deps *app.Deps, root string) (added bool, err error) {
	if deps.Registered(root) {
		return false, nil
	}
	_, err = deps.Project(root).Update(ctx, project.Requested, func(tx *project.Tx) error {
		tx.NeedsState()
		tx.Read.Register()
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
func MakeStateFolders(deps *app.Deps) (StateFolders, error) {
	folders := StateFolders{Roots: deps.Store.RegistryDir(), Runs: deps.Store.RunsDir()}
	for _, dir := range []string{filepath.Dir(deps.Paths.Lock), folders.Roots, folders.Runs} {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return folders, store.Unwritable(err)
		}
	}
	return folders, nil
}

// CheckLedger returns an error if our state for a root cannot be read.
func CheckLedger(deps *app.Deps, root string) error {
	_, err := deps.Store.Root(root).Ledger()
	return err
}

// Skipped names the places in the roots whose plans we pass over, and the roots that are missing.
func Skipped(deps *app.Deps, roots ...string) (skipped []planfiles.Skip) {
	configured := planfiles.FoldersAt(deps.ConfiguredRoots())
	for _, root := range roots {
		if planfiles.IsMissing(root) {
			skipped = append(skipped, planfiles.SkipMissing(root))
			continue
		}
		p := deps.Project(root)
		known := p.StoredLedger()
		skipped = append(skipped, p.Files.FindSkipped(deps.Dir, func(path string) bool {
			inRoot, _ := p.Files.Rel(path)
			return known.Plans[inRoot] != nil || deps.Registered(path) || configured.Has(path)
		})...)
	}
	return skipped
}

// SkippedBeside is Skipped for an answer about plans. If that has some, it leaves out the places unlikely to hold more.
func SkippedBeside(deps *app.Deps, plans int, roots ...string) []planfiles.Skip {
	return slices.DeleteFunc(Skipped(deps, roots...), func(skip planfiles.Skip) bool { return skip.Unlikely && plans > 0 })
}

// FollowedOthers returns the plans of other tools that someone has worked on or asked about.
func FollowedOthers(deps *app.Deps, root string) []*planfiles.File {
	p := deps.Project(root)
	return p.FollowedOthers(p.StoredLedger())
}

// UnignoredFiles returns the lines that a project's .gitignore would do well to have.
func UnignoredFiles(ctx context.Context, deps *app.Deps, root string) (lines []string) {
	w := deps.Files(root)
	repo := w.Git()
	paths := []string{plan.AndOrFile}
	if w.HistoryObstacle() == "" {
		paths = append(paths, planfiles.HistoryDir+"/")
	}
	for _, path := range paths {
		if repo.WouldAdd(ctx, path) {
			lines = append(lines, path)
		}
	}
	return lines
}
