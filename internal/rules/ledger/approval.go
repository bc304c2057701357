package ledger

import (
	"planwatchd/internal/plan"
	"planwatchd/internal/rules/approval"
)

// Standing is what `approve --always` has allowed in a root. The values are stored.
type Standing string

// The standing approvals. Each covers the explicit commands of every plan.
const (
	NoStanding           Standing = ""
	Always               Standing = "always"
	AlwaysWithoutRetries Standing = "always-without-retries"
)

// NoteFolder records which folder is at the root's path. The approvals of any other end.
func (l *Ledger) NoteFolder(f approval.Folder) {
	if l.Folder != f {
		l.EndApprovals()
		l.Folder = f
	}
}

// Approve records a person's approval of the plan, by the hash of its stored form.
func (r *Record) Approve(sum string) { r.Approval = sum }

// ApproveAlways records a standing approval of the root's explicit commands.
func (l *Ledger) ApproveAlways() { l.Standing = Always }

// Revoke withdraws the standing approval, and that of the plans at these paths.
func (l *Ledger) Revoke(paths []string) {
	l.Standing = NoStanding
	for _, path := range paths {
		if record := l.Plans[path]; record != nil {
			record.Approval = ""
		}
	}
}

// EndApprovals withdraws every approval in the root.
func (l *Ledger) EndApprovals() { l.Revoke(l.Paths()) }

// HasApprovals reports whether anything in the root is approved.
func (l *Ledger) HasApprovals() bool {
	for _, record := range l.Plans {
		if record.Approval != "" {
			return true
		}
	}
	return l.Standing != NoStanding
}

// ApprovalFor returns the approval under which a valid plan's commands may run now, if there is one.
// own is the plan's own, or nil. The result has its agent, whose words may have changed since.
func (l *Ledger) ApprovalFor(p *plan.Plan, own *approval.Approval) (a approval.Approval, found bool) {
	switch {
	case own != nil && own.CoversCommands(p):
		a = *own
	case l.Standing != NoStanding:
		a = approval.Standing(p).WithAgentOf(own)
		a.NoRetries = l.Standing == AlwaysWithoutRetries
	default:
		return a, false
	}
	a.Folder = l.Folder
	return a, true
}

// Permits reports whether the approval that a run is pinned to still covers a valid plan, is for this folder,
// and has been neither revoked nor narrowed. own is the plan's own, or nil.
func (l *Ledger) Permits(pinned approval.Approval, own *approval.Approval, p *plan.Plan, prose []plan.Passage) bool {
	switch {
	case pinned.Folder != l.Folder || !pinned.Covers(p, prose):
		return false
	case pinned.Agent != nil && (own == nil || !own.HasSameAgent(pinned)):
		return false
	case pinned.Standing && l.Standing != NoStanding:
		return true
	}
	return own != nil && own.IncludesCommands(pinned) && own.CoversCommands(p)
}
