package workcopy

import (
	"slices"

	"planwatchd/internal/rules/landing"
)

// reconcile makes the verdicts on folders agree with those on what they hold,
// so that what lands and what is put back are each a possible tree.
func (d *difference) reconcile() {
	for _, ch := range d.changes {
		if ch.parent == nil {
			ch.reconcile()
		}
	}
}

func (c *change) reconcile() {
	isReplaced := c.old != nil && c.now != nil && c.old.isFolder() != c.now.isFolder()
	if c.verdict.Action == landing.PutBack && (isReplaced || c.removesEmptyFolders()) {
		c.putBackAll()
		return
	}
	for _, child := range c.children {
		child.reconcile()
	}
	switch {
	case c.removesFolder():
		c.reconcileRemoved()
	case c.now.isFolder() && !c.old.isFolder():
		c.reconcileNew()
	}
}

func (c *change) reconcileRemoved() {
	putBack := c.childWith(landing.PutBack)
	remains := c.old.HoldsMore || c.childWith(landing.Stay) != nil // in the checkout
	switch {
	case c.verdict.Action == landing.PutBack:
	case c.now != nil && putBack != nil:
		c.verdict = landing.Verdict{Action: landing.PutBack, Why: putBack.reason()}
		c.putBackAll()
	case putBack != nil:
		c.verdict = landing.Verdict{Action: landing.PutBack}
	case c.verdict.Action != landing.Land || !remains:
	case c.now != nil:
		c.verdict = landing.Verdict{Action: landing.PutBack, Why: landing.NotCopied}
		c.putBackAll()
	default:
		c.verdict = landing.Verdict{Action: landing.Stay}
	}
}

// reconcileNew has a new folder land only if something in it does, or if it was made empty.
func (c *change) reconcileNew() {
	switch {
	case c.childWith(landing.Land) != nil:
		c.verdict = landing.Verdict{Action: landing.Land}
	case c.old != nil || c.verdict.Action != landing.Land:
	case c.childWith(landing.Stay) != nil:
		c.verdict = landing.Verdict{Action: landing.Stay}
	case len(c.children) > 0:
		c.verdict = landing.Verdict{Action: landing.PutBack}
	}
}

func (c *change) childWith(action landing.Action) *change {
	if i := slices.IndexFunc(c.children, func(child *change) bool { return child.verdict.Action == action }); i >= 0 {
		return c.children[i]
	}
	return nil
}

// reason returns why something at or below a change is held back. A plan, say, has no reason of its own.
func (c *change) reason() landing.Reason {
	if child := c.childWith(landing.PutBack); c.verdict.Why == "" && child != nil {
		return child.reason()
	}
	if c.verdict.Why == "" {
		return landing.NotCopied
	}
	return c.verdict.Why
}

func (c *change) putBackAll() {
	for _, child := range c.children {
		child.verdict = landing.Verdict{Action: landing.PutBack, Why: c.verdict.Why}
		child.putBackAll()
	}
}

// removesEmptyFolders reports whether a change removes a folder that held nothing but other folders.
func (c *change) removesEmptyFolders() bool {
	return c.old.isFolder() && c.now == nil &&
		!slices.ContainsFunc(c.children, func(child *change) bool { return !child.removesEmptyFolders() })
}

// held returns what is reported. A folder stands for what it holds.
func (d *difference) held() (held []landing.Held) {
	for _, ch := range d.changes {
		if why := ch.verdict.Why; why != "" && (ch.parent == nil || ch.parent.verdict.Why != why) {
			held = append(held, landing.Held{Path: ch.path, Why: why})
		}
	}
	return held
}

func (d *difference) with(action landing.Action) []*change {
	return slices.DeleteFunc(slices.Clone(d.changes), func(ch *change) bool { return ch.verdict.Action != action })
}
