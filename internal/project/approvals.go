package project

import (
	"context"

	"planwatchd/internal/base/fault"
	"planwatchd/internal/plan"
	"planwatchd/internal/project/planfiles"
	"planwatchd/internal/rules/approval"
	"planwatchd/internal/rules/ledger"
)

// seeFolder has the observed ledger hold only those approvals that belong to the folder that is at the root's path now.
func (tx *ReadTx) seeFolder() {
	folder, err := planfiles.Identify(tx.Files.Root)
	if err != nil {
		if tx.stateErr == nil {
			tx.stateErr = err // nothing is saved, so the approvals are back when the folder is
		}
		tx.observed.EndApprovals()
		return
	}
	if tx.stored.Folder != folder && !tx.stored.HasApprovals() {
		tx.stored.NoteFolder(folder) // that alone is not worth a write
	}
	tx.observed.NoteFolder(folder)
}

// OwnApproval returns what a person last approved of a plan, or nil if that has been withdrawn. record may be nil.
func (p *Project) OwnApproval(record *ledger.Record) *approval.Approval {
	if record == nil {
		return nil
	}
	return p.state.Plan(record.Key).Approval(record.Approval)
}

// ApprovalIn returns the approval under which a valid plan's commands may run by a ledger, if there is one.
func (p *Project) ApprovalIn(l *ledger.Ledger, f *planfiles.File) (approval.Approval, bool) {
	return l.ApprovalFor(f.Plan, p.OwnApproval(l.Plans[f.Path]))
}

// PermitsIn reports whether a ledger still permits what a run is pinned to, in a valid plan as it is now.
func (p *Project) PermitsIn(l *ledger.Ledger, f *planfiles.File, pinned approval.Approval) bool {
	var prose []plan.Passage
	if pinned.Agent != nil {
		prose = f.Prose()
	}
	return l.Permits(pinned, p.OwnApproval(l.Plans[f.Path]), f.Plan, prose)
}

// ApprovedCheck returns the Verify command of an action, if a ledger has an approval of it.
func (p *Project) ApprovedCheck(l *ledger.Ledger, f *planfiles.File, action *plan.Node) (command string, ok bool) {
	if approved, found := p.ApprovalIn(l, f); found {
		return approved.Command(action, approval.Verify)
	}
	return "", false
}

// Approve records a person's approval of a plan.
func (tx *Tx) Approve(record *ledger.Record, a approval.Approval) {
	if tx.Read.stateErr != nil {
		return
	}
	a.Folder = tx.Ledger.Folder
	var sum string
	sum, tx.Read.stateErr = tx.Project.state.Plan(record.Key).SaveApproval(a)
	record.Approve(sum)
}

// ChangeApprovals is Update for work that exists to change who may run what.
func (p *Project) ChangeApprovals(ctx context.Context, work func(*Tx) error) error {
	_, err := p.Update(ctx, Requested, func(tx *Tx) error {
		tx.NeedsState()
		return work(tx)
	})
	return err
}

// EndApprovals withdraws every approval in a root, which need not exist, and reports whether there were any.
func (p *Project) EndApprovals(ctx context.Context) (ended bool, err error) {
	known, err := p.state.Ledger()
	switch {
	case fault.Is(err, fault.BadState): // such a ledger approves nothing
		return false, nil
	case err != nil || !known.HasApprovals():
		return false, err
	}
	if _, err := planfiles.Folder(p.Files.Root); err != nil {
		// There is no folder to lock, so nobody else writes the ledger. But the folder may be moved back.
		known.EndApprovals()
		return true, p.state.SaveLedger(known)
	}
	return true, p.ChangeApprovals(ctx, func(tx *Tx) error {
		tx.Ledger.EndApprovals()
		return nil
	})
}

// approvals returns the stored ledger, less the approvals of any folder that was at the root's path before.
func (p *Project) approvals() *ledger.Ledger {
	l := p.StoredLedger().Clone()
	folder, _ := planfiles.Identify(p.Files.Root) // a folder that cannot be told has no approvals
	l.NoteFolder(folder)
	return l
}
