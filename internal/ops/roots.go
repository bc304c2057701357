package ops

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	"planwatchd/internal/fault"
	"planwatchd/internal/workspace"
)

// Roots returns the registered and configured roots, and an error for registrations it could not read.
func (o *Ops) Roots() ([]string, error) {
	roots, err := o.Store.Roots()
	configured, _ := o.Config.ExpandRoots(o.Paths.Home)
	return slices.Compact(slices.Sorted(slices.Values(append(roots, configured...)))), err
}

// Add registers a root for the daemon to watch, and reports whether it is new.
func (o *Ops) Add(ctx context.Context, root string) (added bool, err error) {
	if o.Store.Registered(root) {
		return false, nil
	}
	_, err = o.transact(ctx, root, explicit, func(t *tx) error {
		t.register()
		return t.mustKeep()
	})
	return err == nil, err
}

// register adds the root. Its failures from before are not for the daemon to notify.
func (t *tx) register() {
	if t.Store.Registered(t.project.Root) || t.stateErr != nil {
		return
	}
	t.ledger.AddedAt, t.ledger.WatchedSince = t.now, time.Time{}
	if t.keep(t.state.SaveLedger(t.ledger)); t.stateErr == nil {
		t.keep(t.Store.Register(t.project.Root))
	}
}

// Remove stops the watching of a root, which need not exist any more, and returns its path.
func (o *Ops) Remove(dir string) (root string, err error) {
	if root, err = workspace.Folder(dir); err != nil {
		if root, err = filepath.Abs(dir); err != nil {
			return "", err
		}
	}
	err = o.Store.Unregister(root)
	configured, _ := o.Config.ExpandRoots(o.Paths.Home)
	switch {
	case slices.Contains(configured, root):
		return root, fault.New(fault.Conflict, "%s is among the roots of %s", root, o.Paths.Config).WithHint("remove it there")
	case errors.Is(err, fs.ErrNotExist):
		return root, fault.New(fault.UnknownRoot, "%s is not a registered root", root).WithHint("`planwatchd doctor` lists the roots")
	}
	return root, err
}
