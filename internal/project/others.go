package project

import (
	"context"
	"slices"
	"strings"
	"time"

	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/text"
	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format"
	"planwatchd/internal/project/planfiles"
	"planwatchd/internal/rules/ledger"
)

const (
	// maxFollowed bounds the plans of other tools that are read again unasked. None is ever archived, so they pile up.
	maxFollowed = 16
	// recently is how long after its last change a list that nobody owns is worth a report.
	recently = 7 * 24 * time.Hour
)

// AnyOpen reports whether one of the plans is open.
func AnyOpen(files []*planfiles.File) bool {
	return slices.ContainsFunc(files, (*planfiles.File).IsOpen)
}

// knownOthers reads the plans of other tools whose records pass a test, the last changed first.
func (p *Project) knownOthers(l *ledger.Ledger, wanted func(*ledger.Record) bool) (files []*planfiles.File) {
	for _, path := range l.OtherPaths() {
		if !wanted(l.Plans[path]) || len(files) == maxFollowed {
			continue
		}
		if f, err := p.Files.Open(path, nil); err == nil && f.NeedsAdoption() {
			files = append(files, f)
		}
	}
	return files
}

// FollowedOthers returns the plans of other tools that have a record, since someone has worked on or asked about them.
func (p *Project) FollowedOthers(l *ledger.Ledger) []*planfiles.File {
	return p.knownOthers(l, func(*ledger.Record) bool { return true })
}

// AdoptedOthers returns the plans of other tools that a session or a run has adopted.
func (p *Project) AdoptedOthers(l *ledger.Ledger) []*planfiles.File {
	return p.knownOthers(l, (*ledger.Record).IsAdopted)
}

// OthersOf returns the plans of other tools that a session owns, the last changed first.
func (p *Project) OthersOf(l *ledger.Ledger, session ledger.Session) []*planfiles.File {
	return p.knownOthers(l, func(r *ledger.Record) bool { return r.OwnedBy(session) })
}

func (p *Project) requestersOthers() []*planfiles.File {
	l := p.StoredLedger()
	if p.Requester == nil || len(l.OtherPaths()) == 0 {
		return nil
	}
	return p.OthersOf(l, l.SessionOf(p.Requester.Caller()))
}

// Others returns the plans in other tools' places, and those elsewhere that have been adopted.
func (p *Project) Others() []*planfiles.File { return p.othersIn(p.Files.OthersPlaces()) }

func (p *Project) othersIn(places planfiles.Places) []*planfiles.File {
	files := p.Files.ReadOthers(places)
	for _, f := range p.AdoptedOthers(p.StoredLedger()) {
		if ByPath(files, f.Path) == nil {
			files = append(files, f)
		}
	}
	return files
}

// SeeWithOthers is SeeAll, with the plans of other tools that have a record.
func (tx *ReadTx) SeeWithOthers() ([]*planfiles.File, error) {
	others := tx.Project.FollowedOthers(tx.Ledger)
	for _, f := range others {
		tx.See(f)
	}
	files, err := tx.SeeAll()
	return append(files, others...), err
}

// Current returns the plan that is meant where none is named, given all of ours. Those come first.
func (p *Project) Current(ours []*planfiles.File) (*planfiles.File, error) {
	if AnyOpen(ours) {
		return p.Choose(ours)
	}
	if others := p.currentOthers(); anyUnfinished(others) || len(ours) == 0 {
		f, err := p.Choose(others)
		if err == nil && ByPath(p.requestersOthers(), f.Path) == nil {
			err = p.Files.CheckPointer(f, p.requestersVariable)
		}
		if err != nil {
			return nil, err
		}
		return f, nil
	}
	return p.Choose(ours)
}

// currentOthers returns the plans of other tools that may be the current one. The session's own plan, or the
// one that its tool points to, wins over an older open list even when it is finished.
func (p *Project) currentOthers() []*planfiles.File {
	own := p.requestersOthers()
	if AnyOpen(own) {
		return own
	}
	places := p.Files.OthersPlaces()
	switch pointed := p.Files.PointedAt(places, p.requestersVariable); {
	case len(own) > 0 && !AnyOpen(pointed):
		return own[:1]
	case len(pointed) > 0:
		return pointed
	}
	all := withoutSuperseded(p.othersIn(places), places.Folders)
	if anyUnfinished(all) { // a list whose progress cannot be read is no rival
		all = slices.DeleteFunc(all, func(f *planfiles.File) bool { return !f.Plan.Valid() })
	}
	return all
}

// anyUnfinished is AnyOpen for the plans that are valid.
func anyUnfinished(files []*planfiles.File) bool {
	return slices.ContainsFunc(files, func(f *planfiles.File) bool { return f.Plan.Valid() && f.IsOpen() })
}

// withoutSuperseded keeps one plan of the tool that takes the one in its newest folder. folders has the newest first.
func withoutSuperseded(files []*planfiles.File, folders []planfiles.Entry) []*planfiles.File {
	for _, folder := range folders {
		path, superseded := format.AsNewestFolder(folder.Path)
		if newest := ByPath(files, path); newest != nil {
			return slices.DeleteFunc(files, func(f *planfiles.File) bool { return f != newest && superseded(f.Path) })
		}
	}
	return files
}

func (p *Project) requestersVariable(name string) string {
	if p.Requester == nil || p.Requester.Getenv == nil || p.RequestedFromOutside() {
		return ""
	}
	return p.Requester.Getenv(name)
}

// OwnOtherPath returns the path of another tool's plan that the requester owns, and means by naming none, or else "".
func (p *Project) OwnOtherPath() string {
	own := p.requestersOthers()
	if len(own) == 0 {
		return ""
	}
	if f, err := p.find(""); err == nil && ByPath(own, f.Path) != nil {
		return f.Path
	}
	return ""
}

// LoadToChange is Load for work that changes or runs a plan. That
// takes another tool's only if it is named, or the requester's session owns it.
func (tx *ReadTx) LoadToChange(named string) (*planfiles.File, *ledger.Record, error) {
	if named != "" {
		return tx.Load(named)
	}
	f, err := tx.Project.Find("")
	switch {
	case err == nil && f.NeedsAdoption() && !tx.Ledger.Plans[f.Path].OwnedBy(tx.Session()):
		return nil, nil, fault.New(fault.NoPlan, "%s is another tool's plan (%s), so it must be named",
			text.Escape(f.Path), f.Plan.Format.Name).WithHint("add --plan %s", tx.Project.FullAddress(f.Path))
	case err != nil:
		return nil, nil, err
	}
	return tx.seeValid(f)
}

// LatestUnderWay returns the plan of another tool that is partly done and changed
// last, if that was recently. Otherwise it is nil. It may ask git, so it should not hold the lock.
func (p *Project) LatestUnderWay(ctx context.Context) *planfiles.File {
	places := p.Files.OthersPlaces()
	files := p.othersIn(places)
	saved := map[string]time.Time{}
	for _, f := range files {
		if isPartlyDone(f.Plan) {
			saved[f.Path] = f.ModTime
		}
	}
	changed := p.Files.Git().LastChanges(ctx, saved, p.clock().Add(-recently))
	files = slices.DeleteFunc(files, func(f *planfiles.File) bool { return changed[f.Path].IsZero() })
	if len(files) == 0 {
		return nil
	}
	latest := slices.MaxFunc(files, func(a, b *planfiles.File) int {
		if order := changed[a.Path].Compare(changed[b.Path]); order != 0 {
			return order
		}
		return strings.Compare(a.Path, b.Path) // tools number and date their folders
	})
	for _, f := range p.Files.PointedAt(places, p.requestersVariable) {
		if changed[f.Path].Equal(changed[latest.Path]) { // they are in one commit
			return f
		}
	}
	return latest
}

func isPartlyDone(p *plan.Plan) bool {
	if !p.Valid() || !p.Status.Open() {
		return false
	}
	current := p.Current()
	return p.Progress().Done > 0 || current != nil && current.State == plan.InProgress
}
