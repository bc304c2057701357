package ops

import (
	"slices"
	"time"

	"planwatchd/internal/agent"
	"planwatchd/internal/base/proc"
	"planwatchd/internal/project"
	"planwatchd/internal/project/planfiles"
	"planwatchd/internal/project/store"
	"planwatchd/internal/rules/ledger"
	"planwatchd/internal/view"
)

// Chat is the use cases for one call of an agent's hook. They cover the roots that the session
// has open, and those in which it has owned a plan, wherever its shell is by now.
type Chat struct {
	ops     *Ops
	session ledger.Session
	notes   store.Session
	open    []string       // the roots of its folders, the current one first
	before  ledger.Session // the last to be at work in its process, which may be itself
	heard   time.Time      // when its last hook ran
}

// Chat notes that a session is at work in some folders, the current one first. They need not exist.
func (o *Ops) Chat(session ledger.Session, folders []string) *Chat {
	caller := ledger.Caller{Named: []ledger.Session{session}}
	c := &Chat{ops: o.For(func() ledger.Caller { return caller }, folders[0]), session: session}
	for _, folder := range folders {
		if root, _, err := o.FindRoot(folder); err == nil && !slices.Contains(c.open, root) {
			c.open = append(c.open, root)
		}
	}
	if c.ops.asker.Dir == "" { // its folder is gone, so hints need absolute paths
		c.ops.asker.Dir = folders[0]
	}
	c.notes = o.store.Session(session.ID)
	c.before = o.store.SessionIn(session.Process)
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
	if p.Root == c.ops.asker.DirRoot {
		return path
	}
	return p.Abs(path)
}

func (c *Chat) summarize(p *project.Project, f *planfiles.File) view.Summary {
	return view.Summarize(c.pathOf(p, f.Path), p.ForDisplay(f))
}

// CallerFrom describes this process.
func (o *Ops) CallerFrom(getenv func(string) string) ledger.Caller {
	var caller ledger.Caller
	for _, host := range agent.FromEnvironment(getenv) {
		named := ledger.Session{ID: host.SessionID, Agent: host.Agent}
		if host.PID != 0 {
			named.Process = proc.Identify(host.PID)
		}
		caller.Named = append(caller.Named, named)
	}
	for p := range proc.Ancestors {
		caller.Ancestors = append(caller.Ancestors, p.ID)
	}
	return o.withKnownSessions(caller)
}

// CallerIn describes a caller that says which session it is.
func (o *Ops) CallerIn(sessionID string) ledger.Caller {
	return o.withKnownSessions(ledger.Caller{Named: []ledger.Session{{ID: sessionID}}})
}

func (o *Ops) withKnownSessions(caller ledger.Caller) ledger.Caller {
	for _, named := range caller.Named {
		caller.Known = append(caller.Known, o.store.Session(named.ID).Location().Session)
	}
	for _, process := range caller.Ancestors {
		caller.Known = append(caller.Known, o.store.SessionIn(process))
	}
	caller.Known = slices.DeleteFunc(caller.Known, func(s ledger.Session) bool { return s.ID == "" })
	return caller
}

// RootFor picks the root that a caller means by naming none. Its session's roots come before
// others. Among them it is the first with an open plan, or else the one in which
// the session owns an open plan, or else the first. It is "" if there are none at all.
func (o *Ops) RootFor(caller ledger.Caller, others func() []string) string {
	session := ledger.New("").SessionOf(caller)
	roots := o.store.Session(session.ID).Location().Roots
	if len(roots) == 0 {
		roots = others()
	}
	return o.rootAmong(roots, session)
}

// RootOfOwnPlan returns the root in which the asker's session owns an open plan,
// if root has no open plan. Otherwise it is root.
func (o *Ops) RootOfOwnPlan(root string) string {
	return o.rootAmong([]string{root}, o.project(root).StoredLedger().SessionOf(o.asker.Caller()))
}

func (o *Ops) rootAmong(roots []string, session ledger.Session) string {
	var owning []string
	for _, root := range o.store.Session(session.ID).Roots() {
		if !slices.Equal(roots, []string{root}) && len(o.project(root).OpenPlansOf(session)) > 0 {
			owning = append(owning, root)
		}
	}
	if len(roots)+len(owning) > 1 {
		for _, root := range roots {
			if p := o.project(root); p.HasOpenPlan() {
				return root
			}
		}
	}
	switch {
	case len(owning) == 1:
		return owning[0]
	case len(roots) > 0:
		return roots[0]
	}
	return ""
}
