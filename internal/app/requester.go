package app

import (
	"os"
	"slices"
	"sync"

	"planwatchd/internal/agent"
	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/hint"
	"planwatchd/internal/base/proc"
	"planwatchd/internal/project"
	"planwatchd/internal/project/planfiles"
	"planwatchd/internal/rules/ledger"
)

// For returns a copy for one command or request, and for one goroutine. There, a target that
// names no plan means the caller's own first. dir is where the caller's shell is, or "" if it has none.
func (deps *Deps) For(caller func() ledger.Caller, dir string) *Deps {
	scoped := *deps
	scoped.Requester = &project.Requester{Caller: sync.OnceValue(caller)}
	if dir == "" {
		return &scoped
	}
	if folder, err := planfiles.Folder(dir); err == nil {
		scoped.Requester.Dir = folder
		scoped.Requester.Getenv = os.Getenv
		scoped.Requester.DirRoot, _, _ = deps.FindRoot(folder) // without a root, hints give absolute paths
	}
	return &scoped
}

// Resolved returns a target that names the caller's own plan if it meant that, to pass to another process.
func (deps *Deps) Resolved(target Target) Target {
	if target.Plan == "" {
		target.Plan = deps.Project(target.Root).OwnPath()
	}
	if target.Plan == "" {
		target.Plan = deps.Project(target.Root).OwnOtherPath()
	}
	return target
}

// Address returns what hints must give to --plan to mean the plan that the
// request has worked on or, if it has not got so far, the one that target means.
func (deps *Deps) Address(target Target) hint.Address {
	if deps.Requester != nil {
		if root, f := deps.Requester.Found(); f != nil {
			return deps.Project(root).AddressOf(f)
		}
	}
	p := deps.Project(target.Root)
	if f, err := p.Find(target.Plan); err == nil {
		return p.AddressOf(f)
	}
	return ""
}

// Addressed returns a request's error with a fix that acts on the request's plan. Each surface calls it once.
func (deps *Deps) Addressed(target Target, err error) error {
	if err == nil || !fault.From(err).Hint.HasCommands() {
		return err
	}
	return fault.From(err).For(deps.Address(target))
}

// CallerFrom describes this process.
func (deps *Deps) CallerFrom(getenv func(string) string) ledger.Caller {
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
	return deps.withKnownSessions(caller)
}

// CallerIn describes a caller that says which session it is.
func (deps *Deps) CallerIn(sessionID string) ledger.Caller {
	return deps.withKnownSessions(ledger.Caller{Named: []ledger.Session{{ID: sessionID}}})
}

func (deps *Deps) withKnownSessions(caller ledger.Caller) ledger.Caller {
	for _, named := range caller.Named {
		caller.Known = append(caller.Known, deps.Store.Session(named.ID).Location().Session)
	}
	for _, process := range caller.Ancestors {
		caller.Known = append(caller.Known, deps.Store.SessionIn(process))
	}
	caller.Known = slices.DeleteFunc(caller.Known, func(s ledger.Session) bool { return s.ID == "" })
	return caller
}
