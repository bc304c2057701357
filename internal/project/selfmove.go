package project

import (
	"os"
	"path/filepath"

	"planwatchd/internal/base/safefile"
	"planwatchd/internal/plan"
	"planwatchd/internal/project/planfiles"
)

// FinishMove puts a completed list of another tool where one of its own steps has archived it, and returns that
// path or "". No landing touches a plan, so until now the archive has had only a copy, with that step still open.
// changed has the absolute paths that the plan's work has changed.
func (tx *Tx) FinishMove(f *planfiles.File, changed []string) (string, error) {
	if !f.Plan.Format.MarkersOnly || f.Plan.Status != plan.StatusCompleted || f.Target() != tx.Files.Abs(f.Path) {
		return "", nil
	}
	for _, abs := range changed {
		path, err := tx.Files.Rel(abs)
		if err != nil || path == f.Path || !planfiles.IsMarkdown(path) {
			continue
		}
		data, _, err := safefile.Read(abs, plan.MaxBytes)
		if err != nil || !f.IsArchivedAs(path, data) {
			continue
		}
		if err := os.Remove(abs); err != nil {
			return "", err
		}
		if err := safefile.Move(tx.Read.ctx, f.Target(), abs, f.Data); err != nil {
			return "", err
		}
		if folder := filepath.Dir(f.Target()); !planfiles.Within(folder, abs) {
			_ = os.Remove(folder) // only if the step has left nothing else there
		}
		return path, nil
	}
	return "", nil
}
