package project

import (
	"context"

	"planwatchd/internal/approval"
	"planwatchd/internal/fault"
	"planwatchd/internal/ledger"
	"planwatchd/internal/plan"
	"planwatchd/internal/workspace"
)

// seeFolder has the facts hold only those approvals that belong to the folder that is at the root's path now.
func (v *View) seeFolder() {
	folder, err := workspace.Identify(v.Root)
	if err != nil {
		if v.stateErr == nil {
			v.stateErr = err // nothing is saved, so the approvals are back when the folder is
		}
		v.facts.EndApprovals()
		return
	}
	if v.stored.Folder != folder && !v.stored.HasApprovals() {
		v.stored.NoteFolder(folder) // that alone is not worth a write
	}
	v.facts.NoteFolder(folder)
}

// Receipt returns what a person last approved of a plan, or nil if that is unknown or has been withdrawn.
func (v *View) Receipt(record *ledger.Record) *approval.Receipt {
	if record.Grant == nil {
		return nil
	}
	return v.state.Receipt(*record.Grant)
}

// Approve records a person's approval of a plan, with what they approved.
func (t *Tx) Approve(record *ledger.Record, g approval.Grant, receipt approval.Receipt) {
	record.Approve(g)
	if t.stateErr == nil {
		t.stateErr = t.state.SaveReceipt(g, receipt)
	}
}

// ChangeApprovals is Update for work that exists to change who may run what.
func (p *Project) ChangeApprovals(ctx context.Context, work func(*Tx) error) error {
	_, err := p.Update(ctx, Requested, func(t *Tx) error {
		t.NeedsState()
		t.AfterCommit(func() {
			if t.stateErr == nil {
				t.state.PruneReceipts(t.Ledger.Grants())
			}
		})
		return work(t)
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
	if _, err := workspace.Folder(p.Root); err != nil {
		// There is no folder to lock, so nobody else writes the ledger. But the folder may be moved back.
		known.EndApprovals()
		p.state.PruneReceipts(nil)
		return true, p.state.SaveLedger(known)
	}
	return true, p.ChangeApprovals(ctx, func(t *Tx) error {
		t.Ledger.EndApprovals()
		return nil
	})
}

// approvals returns the stored ledger, less the approvals of any folder that was at the root's path before.
func (p *Project) approvals() *ledger.Ledger {
	l := p.StoredLedger().Clone()
	folder, _ := workspace.Identify(p.Root) // a folder that cannot be told has no approvals
	l.NoteFolder(folder)
	return l
}

// ApprovedCheck returns the Verify command of an action of a plan that has been seen, if a person has approved it.
func (v *View) ApprovedCheck(f *workspace.File, action *plan.Node) (command string, approved bool) {
	return approvedCheck(v.Ledger, f, action)
}

func approvedCheck(l *ledger.Ledger, f *workspace.File, action *plan.Node) (command string, approved bool) {
	if !l.HasApprovals() {
		return "", false
	}
	noProgram := func(string) bool { return false } // a standing approval covers no bare command anyway
	permission, approved := l.Permission(f.Path, f.Plan, approval.Propose(l.Root, f.Plan, noProgram))
	if !approved {
		return "", false
	}
	return permission.Grant.Command(action, approval.Verify)
}
