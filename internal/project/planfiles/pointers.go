package planfiles

import (
	"path/filepath"
	"slices"

	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/text"
	"planwatchd/internal/plan/format"
)

// PointedAt returns the plans that their tools call the current one, in any of the
// packages. getenv is that of a shell in the root. No pointer is followed out of the root.
func (w Workspace) PointedAt(places Places, getenv func(string) string) (files []*File) {
	for _, dir := range places.Packages {
		for _, pointer := range format.Pointers() {
			f := w.firstPlanOf(dir, pointer.ByVariable(getenv))
			if f == nil {
				content, _, _ := text.Decode(w.readSmall(filepath.Join(dir, pointer.File)))
				f = w.firstPlanOf(dir, pointer.ByFile(content))
			}
			if f != nil && !slices.ContainsFunc(files, func(seen *File) bool { return seen.target == f.target }) {
				files = append(files, f)
			}
		}
	}
	return files
}

// firstPlanOf returns the first plan of another tool at some paths, which are absolute or start from dir.
func (w Workspace) firstPlanOf(dir string, paths []string) *File {
	for _, path := range paths {
		path, err := w.Rel(absIn(w.Abs(dir), path))
		if err != nil {
			continue
		}
		if f, err := w.Open(path, nil); err == nil && f.NeedsAdoption() {
			return f
		}
	}
	return nil
}

// CheckPointer returns an error if the variable of f's tool is set and names no plan. That tool then takes none.
func (w Workspace) CheckPointer(f *File, getenv func(string) string) error {
	for _, pointer := range format.Pointers() {
		paths := pointer.ByVariable(getenv)
		if !pointer.IsFor(f.Plan) || paths == nil {
			continue
		}
		if _, err := w.Rel(absIn(w.Root, paths[0])); err != nil {
			continue // it is about another project
		}
		hasIt := func(dir string) bool { return w.firstPlanOf(dir, paths) != nil }
		if !slices.ContainsFunc(w.OthersPlaces().Packages, hasIt) {
			return fault.New(fault.NoPlan, "%s names %s, which is no plan in %s",
				pointer.Variable, text.Escape(paths[0]), w.Root).
				WithHint("correct or unset it, or name a plan with --plan; `planwatchd list` shows them")
		}
	}
	return nil
}
