package workcopy

import (
	"context"
	"os"
	"time"

	"planwatchd/internal/rules/landing"
)

// pending records what is being put back. Without it, what a kill leaves half restored would read as the agent's work.
type pending struct {
	Paths []string
	Held  []landing.Held
}

// putBack undoes the changes that have that verdict.
func (c *Copy) putBack(ctx context.Context, t trees, m *manifest, d *difference, held []landing.Held) error {
	record := pending{Held: held}
	var obsolete []string
	var missing []*entry
	changes := d.with(landing.PutBack)
	refreshAll := len(changes) == 0 // only this may be left to do after a kill
	for _, ch := range changes {
		record.Paths = append(record.Paths, ch.path)
		if ch.now != nil && (!ch.now.isFolder() || !ch.old.isFolder()) {
			obsolete = append(obsolete, ch.path)
		}
		if ch.old != nil {
			restored := *ch.old
			missing = append(missing, &restored)
			refreshAll = refreshAll || ch.old.isFile() && !ch.old.isSource()
		}
	}
	c.cached = nil // m changes from here on
	if err := writeVolatile(c.state(pendingFile), encode(record)); err != nil {
		return err
	}
	if err := refresh(ctx, t, d, refreshAll); err != nil {
		return err
	}
	if err := removePaths(t, obsolete); err != nil {
		return err
	}
	if err := c.restore(ctx, t, m, missing); err != nil {
		return err
	}
	if err := c.save(m); err != nil {
		return err
	}
	if err := c.awaitTick(); err != nil {
		return err
	}
	return os.Remove(c.state(pendingFile))
}

// restore copies duplicates of the manifest's entries anew, and notes in the manifest what the copy then has.
func (c *Copy) restore(ctx context.Context, t trees, m *manifest, entries []*entry) error {
	how := transfer{m.Format, m.Paths.forwards(), time.Now()}
	failed, err := how.copyAll(ctx, t, entries)
	if err != nil {
		return err
	}
	contents := c.contents(t, m)
	defer contents.close()
	for _, e := range entries {
		old := m.byPath[e.Path]
		isOriginal := failed[e] == nil && e.Blob == old.Blob && (e.Blob != "" || e.Status.Stamp == old.Status.Stamp)
		if !isOriginal && old.Blob != "" && old.Status.Stamp.Size <= maxInMemory {
			if data, ok := contents.byHash(ctx, old); ok {
				if err := how.replace(contents.worker, old, data); err != nil {
					return err
				}
				continue
			}
		}
		old.CopyStamp = e.CopyStamp
		if e.isFile() && !isOriginal {
			old.Diverged = true
			old.Dropped = failed[e] != nil
			old.CopyBlob = e.blobInCopy()
		}
	}
	return ctx.Err()
}

// replace gives a file of the copy this content of the checkout.
func (t transfer) replace(w *worker, e *entry, data []byte) error {
	to, name, err := w.copy.at(e.Path)
	if err == nil {
		err = to.remove(name)
	}
	if err == nil {
		e.CopyBlob = ""
		err = t.write(e, to, name, data)
	}
	if err == nil {
		e.CopyStamp, err = to.setTime(name, t.timeOf(e))
	}
	return err
}
