package worklog

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"planwatchd/internal/plan"
	"planwatchd/internal/rules/landing"
	"planwatchd/internal/work/delta"
	"planwatchd/internal/work/patch"
)

// Patch returns what a node of p has changed, with paths from the top of the work tree that holds checkout.
// A nil node means the whole plan. It returns nil if the log has nothing on it.
//
// That is the work which is in place. Where there is none, it is the work that never landed or was rolled back.
// An action's unlanded work comes first in any case, since only this patch can bring it out.
func (l Log) Patch(ctx context.Context, checkout string, p *plan.Plan, n *plan.Node) (*patch.Patch, error) {
	h, err := l.load()
	if err != nil {
		return nil, err
	}
	h.noteRolledBack(p)
	files := l.filesFor(h, p, n)
	if len(files) == 0 && (n != nil || !l.Exists()) {
		return nil, nil
	}
	written, err := patchOfFiles(ctx, checkout, files)
	return &written, err
}

// filesFor returns the deltas that make up the Patch of a node.
func (l Log) filesFor(h *history, p *plan.Plan, n *plan.Node) []string {
	files := l.filesOf(h.filter(func(e entry) bool {
		action := p.Node(e.Node)
		return e.isLive() && !e.Pending &&
			(n == nil || action != nil && (action.IsWithin(n) || slices.Contains(n.Children, action)))
	}))
	if n != nil && (len(files) == 0 || h.Steps[n.Key] != nil && h.Steps[n.Key].HasChanges) {
		return l.filesNotInPlace(h, n)
	}
	return files
}

func patchOfFiles(ctx context.Context, checkout string, files []string) (written patch.Patch, err error) {
	err = compose(ctx, files, func(d *delta.Delta) (err error) {
		written, err = patchOf(ctx, checkout, d)
		return err
	})
	return written, err
}

func (l Log) filesNotInPlace(h *history, n *plan.Node) (files []string) {
	var unlanded []string
	isLastUndone := map[string]bool{}
	for action := range n.Walk {
		if file := l.unlandedFile(action.Key); file != "" {
			unlanded = append(unlanded, file)
			continue
		}
		for _, e := range h.lastUndone(action.Key) {
			isLastUndone[e.ID] = true
		}
	}
	return append(l.filesOf(h.filter(func(e entry) bool { return isLastUndone[e.ID] })), unlanded...)
}

// unlandedFile returns the delta of an action's unlanded work, or "". Work that conflicted stands until there is new.
func (l Log) unlandedFile(action plan.NodeKey) string {
	isEmpty, err := withDelta(l.savedFile(action), func(d *delta.Delta) (bool, error) { return len(d.Files) == 0, nil })
	switch {
	case (isEmpty || err != nil) && exists(l.clashFile(action)):
		return l.clashFile(action)
	case exists(l.savedFile(action)):
		return l.savedFile(action)
	}
	return ""
}

// lastUndone returns the work that an action's last rollback has undone.
func (h *history) lastUndone(action plan.NodeKey) (undone []entry) {
	own := h.filter(func(e entry) bool { return e.Node == action })
	for _, e := range slices.Backward(own) {
		if e.Undone {
			undone = append(undone, e)
		} else if len(undone) > 0 {
			break
		}
	}
	return undone
}

func (l Log) filesOf(entries []entry) (files []string) {
	for _, e := range entries {
		files = append(files, l.entryFile(e.ID))
	}
	return files
}

// patchOf writes the patch of a delta's ordinary files, and names the others.
func patchOf(ctx context.Context, checkout string, d *delta.Delta) (patch.Patch, error) {
	p, err := patch.Write(ctx, checkout, d.ChangeSet(func(f delta.File) bool { return f.Class == landing.Work }))
	named := map[string]bool{}
	for _, f := range d.Files {
		omission := patch.Omission{Path: f.Path, Why: "git ignores it"}
		if f.Class == landing.Dependency {
			_, omission.Path = landing.Classify(landing.File{Path: f.Path})
			omission.Why = "it holds installed packages"
		}
		if f.Class != landing.Work && f.Before.Kind()+f.After.Kind() != "" && !named[omission.Path] {
			named[omission.Path] = true
			p.LeftOut = append(p.LeftOut, omission)
		}
	}
	return p, err
}

// compose calls use with the net effect of some delta files, in order.
func compose(ctx context.Context, files []string, use func(*delta.Delta) error) error {
	var deltas []*delta.Delta
	for _, file := range files {
		d, err := delta.Open(file)
		if err != nil {
			return err
		}
		defer d.Close()
		deltas = append(deltas, d)
	}
	if len(deltas) == 1 {
		return use(deltas[0])
	}
	dir, err := os.MkdirTemp("", "planwatchd-delta-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	net := filepath.Join(dir, "net.zip")
	if _, err := delta.Compose(ctx, deltas, net); err != nil {
		return err
	}
	_, err = withDelta(net, func(d *delta.Delta) (struct{}, error) { return struct{}{}, use(d) })
	return err
}
