package worklog

import (
	"context"
	"maps"
	"slices"

	"planwatchd/internal/rules/run"
	"planwatchd/internal/work/branch"
	"planwatchd/internal/work/delta"
)

// Commit carries out a Commit directive: it puts on a branch all that an action has changed since its last commit.
// It returns the commit's hash, or "" if that comes to nothing.
func (w *Writer) Commit(ctx context.Context, directive run.Directive, name string) (string, error) {
	n := directive.Node
	isDue := func(e entry) bool { return e.Node == n.Key && !e.Committed }
	due := w.h.filter(isDue)
	if len(due) == 0 {
		return "", nil
	}
	c := branch.Commit{Subject: n.Text, Step: n.ID, Evidence: string(directive.Evidence), ID: due[len(due)-1].ID}
	if directive.Evidence == "" {
		c.Subject = "Undo: " + c.Subject
	}
	var hash string
	err := compose(ctx, w.filesOf(due), func(d *delta.Delta) (err error) {
		hash, err = branch.CommitDelta(ctx, w.copy.Top(), name, d, c)
		return err
	})
	if err != nil {
		return "", err
	}
	for i, e := range w.h.Entries {
		w.h.Entries[i].Committed = e.Committed || isDue(e)
	}
	return hash, w.save(w.h)
}

// HasChanges reports whether any action has worked, or may have, in the folder that the log is about.
func (l Log) HasChanges() bool {
	h, err := l.load()
	return err != nil || len(h.Entries) > 0 || h.hasUncaptured() ||
		slices.ContainsFunc(slices.Collect(maps.Values(h.Steps)), func(s *step) bool { return s.HasChanges })
}
