package ops

import (
	"os"
	"sync"

	"planwatchd/internal/base/fault"
	"planwatchd/internal/plan"
	"planwatchd/internal/project"
	"planwatchd/internal/project/planfiles"
	"planwatchd/internal/rules/ledger"
)

// For returns the use cases for one command or request, and for one goroutine. There, a target that
// names no plan means the caller's own first. dir is where the caller's shell is, or "" if it has none.
func (o *Ops) For(caller func() ledger.Caller, dir string) *Ops {
	asked := *o
	asked.asker = &project.Asker{Caller: sync.OnceValue(caller)}
	if dir == "" {
		return &asked
	}
	if folder, err := planfiles.Folder(dir); err == nil {
		asked.asker.Dir = folder
		asked.asker.Getenv = os.Getenv
		asked.asker.DirRoot, _, _ = o.FindRoot(folder) // without a root, hints give absolute paths
	}
	return &asked
}

// Resolved returns a target that names the caller's own plan if it meant that, to pass to another process.
func (o *Ops) Resolved(target Target) Target {
	if target.Plan == "" {
		target.Plan = o.project(target.Root).OwnPath()
	}
	if target.Plan == "" {
		target.Plan = o.project(target.Root).OwnOtherPath()
	}
	return target
}

// Address returns what hints must give to --plan to mean the plan that the
// request has worked on or, if it has not got so far, the one that target means.
func (o *Ops) Address(target Target) plan.Address {
	if o.asker != nil {
		if root, f := o.asker.Meant(); f != nil {
			return o.project(root).AddressOf(f)
		}
	}
	p := o.project(target.Root)
	if f, err := p.Find(target.Plan); err == nil {
		return p.AddressOf(f)
	}
	return ""
}

// Addressed returns a request's error with a fix that acts on the request's plan. Each surface calls it once.
func (o *Ops) Addressed(target Target, err error) error {
	if err == nil || !plan.NeedsAddress(fault.From(err).Hint) {
		return err
	}
	return o.Address(target).InError(err)
}

// addressAmong returns the address of one of the plans that selected has returned for a target.
func (o *Ops) addressAmong(target Target, selected []*planfiles.File, f *planfiles.File) plan.Address {
	if target.Plan == "" {
		return o.project(target.Root).AddressAmong(selected, f)
	}
	return o.project(target.Root).AddressOf(f)
}
