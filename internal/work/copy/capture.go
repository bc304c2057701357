package workcopy

import (
	"context"
	"slices"
	"strings"

	"planwatchd/internal/rules/landing"
	"planwatchd/internal/work/delta"
)

// Capture stores at dest what has changed in the copy since Sync and may land, with the checkout's path in place of
// the copy's. It puts back in the copy what it holds back, and returns that; a second call does not name it again.
// It also readies the copy for checks. It works in a new process, and fails with ErrNoCopy if there is no synced copy.
func (c *Copy) Capture(
	ctx context.Context, dest string, step landing.Step,
) (files []delta.File, held []landing.Held, err error) {
	m, t, err := c.openSynced()
	if err != nil {
		return nil, nil, err
	}
	defer t.close()
	decider := landing.NewDecider(step, strings.TrimPrefix(c.options.Root[len(c.Top()):], "/"))
	d, err := c.compare(ctx, t, m, inCopy, func(e *entry) bool {
		return decider.Decide(landing.Change{File: e.file()}).Action == landing.Land
	})
	if err != nil {
		return nil, nil, c.explain(err)
	}
	var unfinished pending
	_ = decodeFile(c.state(pendingFile), &unfinished) // there is one only after a kill or an error
	if err := c.decide(t, m, d, decider, setOf(unfinished.Paths)); err != nil {
		return nil, nil, err
	}
	held = unfinished.Held
	for _, h := range d.held() {
		if !slices.Contains(unfinished.Held, h) {
			held = append(held, h)
		}
	}

	contents := c.contents(t, m)
	defer contents.close()
	files, err = contents.writeDelta(ctx, dest, d.with(landing.Land), inCopy)
	if err == nil {
		err = c.noteCaptured(ctx, t, m, d.with(landing.Land))
	}
	if err == nil && len(unfinished.Paths)+len(d.with(landing.PutBack)) == 0 {
		err = refresh(ctx, t, d, false)
	} else if err == nil {
		err = c.putBack(ctx, t, m, d, held)
	}
	if err != nil {
		return nil, nil, c.explain(err)
	}
	for _, path := range d.listing.unreadable {
		held = append(held, landing.Held{Path: path, Why: landing.Unreadable})
	}
	slices.SortFunc(held, func(a, b landing.Held) int { return strings.Compare(a.Path, b.Path) })
	return files, held, nil
}

// decide gives each change its verdict. Those in unfinished are put back in any case.
func (c *Copy) decide(t trees, m *manifest, d *difference, decider landing.Decider, unfinished map[string]bool) error {
	o, err := c.readOrigin()
	if err != nil {
		return err
	}
	old := setOf(o.Ignored)
	edited := setOf(o.Edited)
	unseen := setOf(o.Unseen)
	notCopied := m.notCopied()
	removed := map[string]bool{} // parents come first
	checkout := &cursor{top: t.checkout}
	defer checkout.close()
	for _, ch := range d.changes {
		if ch.removesFolder() {
			removed[ch.path] = true
		}
		if unfinished[ch.path] {
			ch.verdict.Action = landing.PutBack
			continue
		}
		file := ch.subject().file()
		class, root := landing.Classify(file)
		committed := m.Edited[ch.path]
		facts := landing.Change{
			File:             file,
			Plan:             c.isPlan(t, ch),
			Old:              ch.old != nil && (old[ch.path] || holder(unseen, ch.path) != ""),
			Reverted:         committed != "" && ch.now != nil && ch.now.Blob == committed,
			EditedBeforePlan: edited[ch.path],
			RootRemoved:      removed[root],
			EmptyRemoved:     (ch.parent == nil || !ch.parent.removesFolder()) && ch.removesEmptyFolders(),
		}
		if left := holder(notCopied, ch.path); left != "" {
			ch.occupant = lookUp(checkout, ch.path)
			// A new file beside those that stayed behind replaces nothing, unless it joins packages or another worktree.
			isClosed := class == landing.Dependency || slices.Contains(m.Worktrees, left)
			if isClosed || ch.occupant != nil && (!ch.occupant.isFolder() || !ch.now.isFolder()) {
				facts.Replaces = left
			}
		}
		ch.verdict = decider.Decide(facts)
		if ch.verdict.Action == landing.Land && ch.old.isFolder() && ch.now != nil && !ch.now.isFolder() {
			// What takes a folder's place has rules of its own.
			if v := decider.Decide(landing.Change{File: ch.now.file()}); v.Action == landing.PutBack {
				ch.verdict = v
			}
		}
	}
	d.reconcile()
	return nil
}

// lookUp returns what a tree has at a path, or nil. Where it cannot look, it assumes a file.
func lookUp(in *cursor, path string) *entry {
	e := &entry{Path: path}
	f, name, err := in.at(path)
	if err == nil {
		e.Status, err = f.stat(name)
	}
	if err == nil && e.isLink() {
		e.Target, err = f.readLink(name)
	}
	if isGone(err) {
		return nil
	} else if err != nil {
		e.Status = status{Type: delta.Regular}
	}
	return e
}
