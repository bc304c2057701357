package workcopy

import (
	"context"
	"errors"
	"slices"

	"planwatchd/internal/rules/landing"
	"planwatchd/internal/work/delta"
)

// CheckoutChanged reports whether the checkout differs from what was last synced. Plans, skipped paths, build output
// and what stayed behind do not count. Without a copy it is true.
func (c *Copy) CheckoutChanged(ctx context.Context) (bool, error) {
	m, t, err := c.openSynced()
	if errors.Is(err, ErrNoCopy) {
		return true, nil
	} else if err != nil {
		return false, err
	}
	defer t.close()
	changes, err := c.changesOf(ctx, t, m, inCheckout, landing.Work, landing.Dependency, landing.Ignored)
	return len(changes) > 0, c.explain(err)
}

// CaptureCheckout stores at dest how the checkout's Work files have changed since Sync, which is what a command did.
// It fails with ErrNoCopy if there is no synced copy.
func (c *Copy) CaptureCheckout(ctx context.Context, dest string) ([]delta.File, error) {
	m, t, err := c.openSynced()
	if err != nil {
		return nil, err
	}
	defer t.close()
	changes, err := c.changesOf(ctx, t, m, inCheckout, landing.Work)
	if err != nil {
		return nil, c.explain(err)
	}
	contents := c.contents(t, m)
	defer contents.close()
	// A file that cannot be read stays out of the delta, as it would stay out of the copy.
	changes = slices.DeleteFunc(changes, func(ch *change) bool {
		if !ch.now.isFile() {
			return false
		}
		file, _, err := contents.checkout.open(ch.path)
		return err != nil || file.Close() != nil
	})
	files, err := contents.writeDelta(ctx, dest, changes, inCheckout)
	return files, c.explain(err)
}

// changesOf returns a tree's changes of some classes, without plans.
func (c *Copy) changesOf(
	ctx context.Context, t trees, m *manifest, where side, classes ...landing.Class,
) ([]*change, error) {
	d, err := c.compare(ctx, t, m, where, noBuildOutput)
	if err != nil {
		return nil, err
	}
	for _, ch := range d.changes {
		holdsOnlyOmitted := ch.old == nil && ch.now.HoldsMore && len(ch.children) == 0
		if !slices.Contains(classes, ch.subject().class()) || holdsOnlyOmitted || c.isPlan(t, ch) {
			ch.verdict.Action = landing.Stay
		}
	}
	d.reconcile()
	return slices.DeleteFunc(d.changes, func(ch *change) bool { return ch.verdict.Action == landing.Stay }), nil
}

// Uncommitted returns those of the paths whose content at the last Sync was not that of the head commit:
// it was untracked or ignored, or had uncommitted edits. Folders, and paths that did not exist, are left out.
func (c *Copy) Uncommitted(paths []string) []string {
	m, err := c.load()
	if err != nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		e := m.byPath[path]
		return e == nil || e.isFolder() || e.Committed
	})
}
