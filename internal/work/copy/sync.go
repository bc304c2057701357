package workcopy

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"sync"
	"time"

	"planwatchd/internal/rules/landing"
)

// Sync makes the copy equal to the checkout as it is now, whatever was done to it, and gives it a fresh throwaway
// repository. Build output made in the copy stays, unless clean is set or the checkout's own has changed.
func (c *Copy) Sync(ctx context.Context, clean bool) ([]LeftBehind, error) {
	m, err := c.sync(ctx, clean)
	if err != nil {
		return nil, c.explain(err)
	}
	return m.LeftBehind, nil
}

func (c *Copy) sync(ctx context.Context, clean bool) (*manifest, error) {
	if err := c.checkOptions(); err != nil {
		return nil, err
	}
	previous, err := c.load()
	if err != nil {
		previous = &manifest{}
	}
	clean = clean || !c.isWhole(previous) // an unfinished Sync may have been cleaning
	if err := c.unmark(); err != nil {
		return nil, err
	}
	err = errors.Join(os.MkdirAll(c.options.State, 0o700), os.RemoveAll(c.state(pendingFile)), c.mirror(true))
	if err != nil {
		return nil, err
	}
	t, err := c.openTrees()
	if err != nil {
		return nil, err
	}
	defer t.close()
	m, s, err := c.syncFiles(ctx, t, previous, clean)
	if err == nil {
		err = c.writeRepository(ctx, t, s, m, previous)
	}
	if err == nil {
		err = c.recordOrigin(m)
	}
	if err == nil {
		err = c.save(m)
	}
	if err == nil {
		c.noteSynced(t, previous, m)
		err = c.mark(m)
	}
	return m, err
}

// A syncer brings the files of the copy up to date.
type syncer struct {
	trees
	transfer
	previous *manifest
	scan     *scan
	wanted   map[string]*entry // the checkout
	listed   *listing          // the copy
	present  map[string]*entry // the same
	kept     map[string]bool   // the roots of the build output that stays as it is
}

// syncFiles leaves the copy's own .git alone.
func (c *Copy) syncFiles(ctx context.Context, t trees, previous *manifest, clean bool) (*manifest, *scan, error) {
	y := &syncer{trees: t, previous: previous}
	var err, walkErr error
	var walking sync.WaitGroup
	walking.Go(func() { y.listed, walkErr = c.walk(ctx, t.copy, true) })
	y.scan, err = c.scan(ctx, t.checkout, previous)
	walking.Wait()
	if err := errors.Join(err, walkErr); err != nil {
		return nil, nil, err
	}
	y.transfer = transfer{y.scan.repos[""].Format, c.layout().forwards(), time.Now()}
	if y.format != previous.Format {
		y.previous = &manifest{}
	}
	y.wanted = byPath(y.scan.entries)
	y.present = byPath(y.listed.entries)
	y.listed.match(y.wanted)
	if err := y.run(ctx, clean); err != nil {
		return nil, nil, err
	}
	m := &manifest{
		Paths: c.layout(), Boot: bootID(), Token: rand.Text(), Format: y.format,
		Entries: y.scan.entries, byPath: y.wanted, Rules: y.scan.rules,
		LeftBehind: y.scan.sortedLeftBehind(), Worktrees: y.scan.worktrees, Edited: y.scan.compareWithHead(y.wanted),
	}
	return m, y.scan, nil
}

func (y *syncer) run(ctx context.Context, clean bool) error {
	if err := y.settle(ctx); err != nil {
		return err
	}
	if !clean {
		if err := y.findKeptOutput(ctx); err != nil {
			return err
		}
	}
	var missing, sources []*entry
	outputChanges := false
	for _, e := range y.scan.entries {
		switch {
		case !y.reuse(e):
			missing = append(missing, e)
			outputChanges = outputChanges || e.isFile() && !e.isSource()
		case e.isFile() && e.isSource():
			sources = append(sources, e)
		}
	}
	if err := y.removeExtra(missing); err != nil {
		return err
	}
	if err := y.copyMissing(ctx, missing); err != nil {
		return err
	}
	if err := removePythonCaches(y.trees, y.listed, missing); err != nil || !outputChanges {
		return err
	}
	// What came with its old time may have been built from other sources, or at the checkout's path.
	return each(ctx, y.trees, sources, func(w *worker, e *entry) (err error) {
		e.CopyStamp, err = w.setTime(e.Path, y.now)
		return err
	})
}

// settle reads the files whose stamp was too fresh to trust at the last Sync, so that they need no new copy.
func (y *syncer) settle(ctx context.Context) error {
	var doubtful []*entry
	for _, old := range y.previous.Entries {
		if e := y.wanted[old.Path]; old.isFile() && !old.Settled && e.isFile() && e.Status.Stamp == old.Status.Stamp {
			doubtful = append(doubtful, e)
		}
	}
	return each(ctx, y.trees, doubtful, func(w *worker, e *entry) error {
		e.Settled = time.Now().After(e.Status.Stamp.settlesAt())
		e.Blob, _ = w.hashFile(&w.checkout, e.Path, y.format) // copying it will show the error
		return nil
	})
}

// sameInCheckout reports whether an entry is as it was at the last Sync, and would be copied in the same way.
func (y *syncer) sameInCheckout(e *entry) bool {
	old := y.previous.byPath[e.Path]
	if old == nil || old.Diverged || e.isFile() && (old.Tracked != e.Tracked || (old.IgnoredAt > 0) != (e.IgnoredAt > 0)) {
		return false
	}
	return old.unchangedInCheckout(e) || e.Blob != "" && e.Blob == old.Blob && e.Status.Mode == old.Status.Mode
}

// findKeptOutput decides for each folder of build output as a whole: a mixture of two builds could be taken for fresh.
func (y *syncer) findKeptOutput(ctx context.Context) error {
	var ownRules []*entry // some tools have their output ignore itself
	for _, e := range y.listed.entries {
		if isIgnoreFile(e) && e.parent.Path != "" && y.wanted[e.parent.Path] == nil {
			ownRules = append(ownRules, e)
		}
	}
	if err := classifyListing(ctx, y.copy, y.listed, y.scan.rules, y.scan.answers, ownRules); err != nil {
		return err
	}
	y.kept = map[string]bool{}
	for _, e := range y.listed.entries {
		if root := outputRoot(e); root != "" {
			parent, _ := split(root)
			other := y.wanted[root]
			y.kept[root] = (parent == "" || y.wanted[parent].isFolder()) &&
				(other == nil || other.Status.Type == y.present[root].Status.Type)
		}
	}
	for _, e := range y.scan.entries {
		if root := outputRoot(e); root != "" && !y.sameInCheckout(e) {
			delete(y.kept, root)
		}
	}
	for _, old := range y.previous.Entries {
		if root := outputRoot(old); root != "" && y.wanted[old.Path] == nil {
			delete(y.kept, root)
		}
	}
	return nil
}

// outputRoot returns the root of the build output that e is part of, or "".
func outputRoot(e *entry) string {
	if class, root := landing.Classify(e.file()); class == landing.BuildOutput {
		return root
	}
	return ""
}

// reuse reports whether the copy needs no new version of an entry. If so, e takes over what is known of the old one.
func (y *syncer) reuse(e *entry) bool {
	old := y.previous.byPath[e.Path]
	if !y.sameInCheckout(e) || !old.unchangedInCopy(y.present[e.Path], y.forwards) && !y.kept[outputRoot(e)] {
		return false
	}
	e.Settled = e.Settled || old.Settled
	e.Blob = old.Blob
	e.CopyBlob = old.CopyBlob
	e.CopyStamp = old.CopyStamp
	return true
}

// removeExtra removes what the checkout lacks, and makes room for the missing entries.
func (y *syncer) removeExtra(missing []*entry) error {
	replaced := byPath(missing)
	paths := y.listed.unreadable
	for _, e := range y.listed.entries {
		want := e.known
		switch {
		case e.parent.excluded:
			e.excluded = true
		case want == nil && !y.kept[e.Path] && !y.kept[outputRoot(e)],
			replaced[e.Path] != nil && (!want.isFolder() || !e.isFolder()):
			e.excluded = true
			paths = append(paths, e.Path)
		}
	}
	for _, path := range y.listed.omitted {
		if _, name := split(path); path != ".git" && name != pythonCache {
			paths = append(paths, path)
		}
	}
	return removePaths(y.trees, paths)
}

// copyMissing leaves behind the files that cannot be read.
func (y *syncer) copyMissing(ctx context.Context, missing []*entry) error {
	failed, err := y.copyAll(ctx, y.trees, missing)
	for e, err := range failed {
		e.excluded = true
		delete(y.wanted, e.Path)
		if !isGone(err) {
			y.scan.leave(e, e.Status.onDisk, Unreadable)
		}
	}
	if len(failed) > 0 {
		y.scan.flatten()
	}
	return err
}
