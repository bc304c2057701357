// Package sessions is the use cases behind an agent's hooks: what a session owns, and what it is told.
package sessions

import (
	"slices"
	"time"

	"planwatchd/internal/app"
	"planwatchd/internal/project"
	"planwatchd/internal/project/planfiles"
	"planwatchd/internal/project/store"
	"planwatchd/internal/rules/ledger"
	"planwatchd/internal/view"
)

// Chat is the use cases for one call of an agent's hook. They cover the roots that the session
// has open, and those in which it has owned a plan, wherever its shell is by now.
type Chat struct {
	deps    *app.Deps
	session ledger.Session
	notes   store.Session
	open    []string       // the roots of its folders, the current one first
	before  ledger.Session // the last to be at work in its process, which may be itself
	heard   time.Time      // when its last hook ran
}

// Open notes that a session is at work in some folders, the current one first. They need not exist.
func Open(deps *app.Deps, session ledger.Session, folders []string) *Chat {
	caller := ledger.Caller{Named: []ledger.Session{session}}
	c := &Chat{deps: deps.For(func() ledger.Caller { return caller }, folders[0]), session: session}
	if root := c.deps.Requester.DirRoot; root != "" {
		c.open = []string{root}
	}
	for _, folder := range folders[1:] {
		if root, _, err := deps.FindRoot(folder); err == nil && !slices.Contains(c.open, root) {
			c.open = append(c.open, root)
		}
	}
	if c.deps.Requester.Dir == "" { // its folder is gone, so hints need absolute paths
		c.deps.Requester.Dir = folders[0]
	}
	c.notes = deps.Store.Session(session.ID)
	c.before = deps.Store.SessionIn(session.Process)
	c.heard = c.notes.Turn().Heard
	c.notes.SetLocation(store.Location{Session: session, Roots: c.open})
	return c
}

// roots returns the open roots, and then the others in which the session has owned a plan.
func (c *Chat) roots() []string {
	roots := slices.Clone(c.open)
	for _, root := range c.notes.Roots() {
		if _, err := planfiles.Folder(root); err == nil && !slices.Contains(roots, root) {
			roots = append(roots, root)
		}
	}
	return roots
}

// pathOf returns the path under which the session can open a plan.
func (c *Chat) pathOf(p *project.Project, path string) string {
	if p.Files.Root == c.deps.Requester.DirRoot {
		return path
	}
	return p.Files.Abs(path)
}

func (c *Chat) summarize(p *project.Project, f *planfiles.File) view.Summary {
	return view.Summarize(c.pathOf(p, f.Path), p.ForDisplay(f))
}
