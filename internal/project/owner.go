package project

import (
	"planwatchd/internal/base/proc"
	"planwatchd/internal/project/planfiles"
	recovery "planwatchd/internal/recover"
	"planwatchd/internal/rules/ledger"
)

// OpenPlansOf returns the open plans of ours that a session owns or, with
// none, the last changed of those of other tools. It reads no plan that it does not own.
func (p *Project) OpenPlansOf(session ledger.Session) (owned []*planfiles.File) {
	known := p.StoredLedger()
	for _, path := range known.OurPaths() {
		if !known.Plans[path].OwnedBy(session) {
			continue
		}
		if f, err := p.Files.Open(path, nil); err == nil && f.IsOpen() && !f.NeedsAdoption() {
			owned = append(owned, f)
		}
	}
	if len(owned) > 0 {
		return owned
	}
	others := OpenOnly(p.OthersOf(known, session))
	return others[:min(len(others), 1)]
}

// HasOpenPlan reports whether any plan of ours in the root is open.
func (p *Project) HasOpenPlan() bool {
	files, err := p.scanUntil(nil, (*planfiles.File).IsOpen)
	return err == nil && (AnyOpen(files) || AnyOpen(p.withKnown(files, p.StoredLedger())))
}

// OwnerMidTurn reports whether a plan has an owner who is between a prompt and its stop hook. record may be nil.
func (p *Project) OwnerMidTurn(record *ledger.Record) bool {
	if record == nil || record.Owner == nil {
		return false
	}
	underWay := p.store.Session(record.Owner.ID).Turn().IsUnderWay(p.clock())
	return underWay && recovery.OwnerStatusOf(record, proc.LivenessOf) != recovery.Gone
}

// OwnershipFor says whose a plan that has been seen is, as a session sees it.
func (tx *ReadTx) OwnershipFor(session ledger.Session, f *planfiles.File) recovery.Ownership {
	record := tx.Ledger.Plans[f.Path]
	switch {
	case record.OwnedBy(session):
		return recovery.OwnSession
	case recovery.OwnerStatusOf(record, proc.LivenessOf) != recovery.Alive:
		return recovery.NoLiveOwner
	case record.Owner.Process.Is(session.Process) && !tx.Project.OwnerMidTurn(record) && tx.Project.LiveRun(f.Path) == nil:
		return recovery.IdleSibling
	}
	return recovery.OtherSession
}

// Adopt sees a plan that a session has changed, makes the session its owner, and returns its record.
func (tx *ReadTx) Adopt(f *planfiles.File, session ledger.Session) *ledger.Record {
	tx.Register()
	tx.Ledger.RememberSession(session)
	record := tx.See(f)
	record.Own(session)
	return record
}

// noteNewOwners has each session remember the root in which it has just come to own a plan.
func (tx *ReadTx) noteNewOwners() {
	for path, record := range tx.Ledger.Plans {
		if record.Owner != nil && !tx.stored.Plans[path].OwnedBy(*record.Owner) {
			tx.Project.store.Session(record.Owner.ID).AddRoot(tx.Files.Root)
		}
	}
}

// BeforeNormalizing returns what someone last wrote to a plan that has been seen, before any normalizing of ours.
func (tx *ReadTx) BeforeNormalizing(f *planfiles.File) []byte {
	if sum := tx.Ledger.Plans[f.Path].NormalizedFrom; sum != "" {
		if written, err := tx.ReadVersion(sum, f.Path); err == nil {
			return written.Data
		}
	}
	return f.Data
}
