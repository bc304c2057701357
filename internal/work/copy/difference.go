package workcopy

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"planwatchd/internal/rules/landing"
	"planwatchd/internal/work/git"
)

// A change is a path that may differ from the manifest.
type change struct {
	path     string
	old, now *entry // nil where there is nothing
	// occupant is what the checkout has at a new path, if that was not copied.
	occupant *entry
	same     bool // only its stamp has changed
	verdict  landing.Verdict

	parent   *change // the change of its folder, if there is one
	children []*change
}

// subject returns the entry that gives the change its class: an old file keeps the one it had at the start.
func (c *change) subject() *entry {
	if c.old != nil {
		return c.old
	}
	return c.now
}

func (c *change) removesFolder() bool { return c.old.isFolder() && !c.now.isFolder() }

// A difference is how one of the two trees differs from the manifest.
type difference struct {
	listing *listing
	touched []*change // sorted by path
	changes []*change // those that are not the same
}

// side says which tree is compared with the manifest.
type side bool

const (
	inCheckout side = false
	inCopy     side = true
)

// compare finds the changes in a tree. It reads the build output for which isWanted holds, and takes the rest for
// changed if its stamp has. What is not copied, or cannot be listed, is never among the changes of the checkout.
func (c *Copy) compare(
	ctx context.Context, t trees, m *manifest, where side, isWanted func(*entry) bool,
) (*difference, error) {
	top := t.checkout
	if where == inCopy {
		top = t.copy
	}
	l, err := c.walk(ctx, top, where == inCopy)
	if err != nil {
		return nil, err
	}
	d := &difference{listing: l, touched: findTouched(m, l, where)}
	var rules []*entry
	for _, ch := range d.touched {
		if ch.now != nil && isIgnoreFile(ch.now) {
			rules = append(rules, ch.now)
		}
	}
	if err := classifyListing(ctx, top, l, m.Rules, c.learned.answers, rules); err != nil {
		return nil, err
	}
	err = each(ctx, t, d.touched, func(w *worker, ch *change) error {
		if e := ch.subject(); e.class() == landing.BuildOutput && !isWanted(e) {
			return nil
		}
		return w.compareContent(m, ch, where)
	})
	d.link()
	return d, err
}

func noBuildOutput(*entry) bool { return false }

// findTouched compares by stamps.
func findTouched(m *manifest, l *listing, where side) (touched []*change) {
	hidden := setOf(l.unreadable, l.worktrees)
	if where == inCheckout {
		if notCopied := m.notCopied(); len(notCopied) > 0 {
			for _, e := range l.entries {
				e.excluded = notCopied[e.Path]
			}
			l.flatten()
		}
	}
	forwards := m.Paths.forwards()
	found := l.match(m.byPath)
	for _, now := range l.entries {
		old := now.known
		if old != nil && old.Dropped && where == inCopy {
			old = nil
		}
		unchanged := old != nil &&
			(where == inCopy && old.unchangedInCopy(now, forwards) || where == inCheckout && old.unchangedInCheckout(now))
		if !unchanged {
			touched = append(touched, &change{path: now.Path, old: old, now: now})
		}
	}
	if found < len(m.Entries) {
		listed := byPath(l.entries)
		for _, old := range m.Entries {
			if listed[old.Path] == nil && (!old.Dropped || where == inCheckout) && holder(hidden, old.Path) == "" {
				touched = append(touched, &change{path: old.Path, old: old})
			}
		}
	}
	slices.SortFunc(touched, func(a, b *change) int { return strings.Compare(a.path, b.path) })
	return touched
}

// compareContent sets same, and the present Blob of a file or link where it can matter.
func (w *worker) compareContent(m *manifest, ch *change, where side) (err error) {
	old := ch.old
	now := ch.now
	if now.isLink() {
		now.Blob = m.Format.ID(git.BlobObject, []byte(now.Target))
	}
	if !now.isFile() || !old.isFile() && m.Edited[ch.path] == "" {
		return nil
	}
	if old.isFile() && old.Blob == "" {
		ch.same = where == inCopy && old.Status.usableMode() == now.Status.usableMode() && w.equalsCheckout(old, now)
		return nil
	}
	if where == inCopy {
		now.Blob, err = w.hashFile(&w.copy, ch.path, m.Format)
		ch.same = old.isFile() && now.Blob == old.blobInCopy() && now.Status.usableMode() == old.Status.usableMode()
	} else {
		now.Blob, err = w.hashFile(&w.checkout, ch.path, m.Format)
		ch.same = old.isFile() && now.Blob == old.Blob && now.Status.Mode == old.Status.Mode
	}
	if isGone(err) || errors.Is(err, fs.ErrPermission) {
		return nil // so it has changed
	}
	return err
}

// equalsCheckout reports whether a large file of the copy, which has no hash, still has the checkout's bytes.
func (w *worker) equalsCheckout(old, now *entry) bool {
	original, st, err := w.checkout.open(old.Path)
	if err != nil {
		return false
	}
	defer original.Close()
	copied, _, err := w.copy.open(old.Path)
	if err != nil {
		return false
	}
	defer copied.Close()
	if st.Stamp != old.Status.Stamp || st.Stamp.Size != now.Status.Stamp.Size {
		return false
	}
	var other worker
	for left := st.Stamp.Size; left > 0; left -= chunk {
		a, errA := w.read(original, chunk)
		b, errB := other.read(copied, chunk)
		if errA != nil || errB != nil || !bytes.Equal(a, b) {
			return false
		}
	}
	return true
}

// link fills in changes, and ties each to that of its folder.
func (d *difference) link() {
	folders := map[string]*change{}
	for _, ch := range d.touched {
		if ch.same {
			continue
		}
		d.changes = append(d.changes, ch)
		dir, _ := split(ch.path)
		if parent := folders[dir]; parent != nil {
			ch.parent = parent
			parent.children = append(parent.children, ch)
		}
		if ch.old.isFolder() || ch.now.isFolder() {
			folders[ch.path] = ch
		}
	}
}

// isPlan asks about both trees, since the change may have removed the plan from one of them, or spoilt it.
func (c *Copy) isPlan(t trees, ch *change) bool {
	if c.options.IsPlan == nil || !strings.HasSuffix(ch.path, ".md") || !ch.old.isFile() && !ch.now.isFile() {
		return false
	}
	for _, top := range []folder{t.checkout, t.copy} {
		in := &cursor{top: top}
		file, _, err := in.open(ch.path) // so that IsPlan is not led through a link
		in.close()
		if err != nil {
			continue
		}
		file.Close()
		if c.options.IsPlan(filepath.Join(top.path, ch.path)) {
			return true
		}
	}
	return false
}
