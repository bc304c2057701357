package project

import (
	"path/filepath"
	"slices"

	"planwatchd/internal/base/hint"
	"planwatchd/internal/project/planfiles"
)

// AddressOf returns what hints about a plan must give to --plan. It is "" only where
// a command means that plan whoever gives it, since a hint may be followed by someone else.
func (p *Project) AddressOf(f *planfiles.File) hint.Address {
	if f.NeedsAdoption() || p.crowded {
		return p.FullAddress(f.Path)
	}
	isOpenRival := func(other *planfiles.File) bool { return other.Path != f.Path && other.IsOpen() }
	files, err := p.scanUntil(f, isOpenRival)
	if err != nil || slices.ContainsFunc(files, isOpenRival) {
		return p.FullAddress(f.Path)
	}
	return p.AddressAmong(p.withKnown(files, p.StoredLedger()), f)
}

// AddressAmong is AddressOf for a caller that has read all the root's plans.
func (p *Project) AddressAmong(all []*planfiles.File, f *planfiles.File) hint.Address {
	found := ByPath(all, f.Path) != nil
	preferred := found && f.IsOpen() // a command never takes a closed plan for it
	isRival := func(other *planfiles.File) bool { return other.Path != f.Path && (other.IsOpen() || !preferred) }
	unfindable := !found && p.Files.Exists(f.Path)
	if f.NeedsAdoption() || found && !f.IsOpen() && !AnyOpen(all) && anyUnfinished(p.currentOthers()) {
		return p.FullAddress(f.Path)
	}
	if unfindable || p.RequestedFromOutside() || slices.ContainsFunc(all, isRival) || p.hasSeveralOwners() {
		return p.FullAddress(f.Path)
	}
	return ""
}

// FullAddress returns the address of a path in the root, whether or not a command needs one.
func (p *Project) FullAddress(path string) hint.Address {
	if p.RequestedFromOutside() || p.isShadowed(path) {
		path = p.Files.Abs(path)
	}
	return hint.Address(path)
}

// hasSeveralOwners reports whether sessions differ in the plan that they mean. One's may be closed or gone.
func (p *Project) hasSeveralOwners() bool {
	owners := map[string]bool{}
	for _, record := range p.StoredLedger().Plans {
		if record.Owner != nil && !record.NeedsAdoption() {
			owners[record.Owner.ID] = true
		}
	}
	return len(owners) > 1
}

// RequestedFromOutside reports whether a command in the requester's shell would mean another root.
func (p *Project) RequestedFromOutside() bool {
	return p.Requester != nil && p.Requester.Dir != "" && p.Requester.DirRoot != p.Files.Root
}

// isShadowed reports whether a path in the root names another file in the requester's
// folder, which --plan would prefer.
func (p *Project) isShadowed(path string) bool {
	if p.Requester == nil || p.Requester.Dir == "" || p.Requester.Dir == p.Files.Root {
		return false
	}
	fromThere, err := p.Files.Rel(filepath.Join(p.Requester.Dir, path))
	return err != nil || fromThere != path && p.Files.Exists(fromThere)
}
