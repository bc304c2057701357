package ledger

import (
	"planwatchd/internal/approval"
	"planwatchd/internal/plan"
)

// Folder tells a folder from any other that is at its path before or after it.
// It has no device number, since that may change from one boot to the next.
type Folder struct {
	Inode uint64 `json:"inode"`
	// Born is its birth time in nanoseconds, which tells it from a later folder that is given the same inode.
	Born int64 `json:"born,omitempty"`
	// Handle does that on a file system without birth times, if it has file handles.
	Handle string `json:"handle,omitempty"`
}

// NoteFolder records which folder is at the root's path. The approvals of any other end.
func (l *Ledger) NoteFolder(f Folder) {
	if l.Folder != f {
		l.EndApprovals()
		l.Folder = f
	}
}

// TieFormat1 gives a folder to the approvals from state format 1, which named none.
func (l *Ledger) TieFormat1(f Folder) {
	l.Folder = f
	l.Format1Folder = true
}

// Approve records a person's approval of the plan.
func (r *Record) Approve(g approval.Grant) { r.Grant = &g }

// ApproveAlways records a standing approval of the root's explicit commands.
func (l *Ledger) ApproveAlways() {
	l.Always = true
	l.AlwaysRetries = true
}

// Revoke withdraws the standing approval, and that of the plans at these paths.
func (l *Ledger) Revoke(paths []string) {
	l.Always = false
	l.AlwaysRetries = false
	for _, path := range paths {
		if record := l.Plans[path]; record != nil {
			record.Grant = nil
			record.Words = nil
		}
	}
}

// EndApprovals withdraws every approval in the root.
func (l *Ledger) EndApprovals() {
	l.Revoke(l.Paths())
	l.Format1Folder = false
}

// Grants returns the approvals of single plans, in no order.
func (l *Ledger) Grants() (grants []approval.Grant) {
	for _, record := range l.Plans {
		if record.Grant != nil {
			grants = append(grants, *record.Grant)
		}
	}
	return grants
}

// HasApprovals reports whether anything in the root is approved.
func (l *Ledger) HasApprovals() bool { return l.Always || len(l.Grants()) > 0 }

// Permission is the approval under which a plan may run.
type Permission struct {
	Grant approval.Grant `json:"grant"`
	// Standing says that the grant comes from the root's standing approval.
	Standing bool `json:"standing,omitempty"`
	// Folder is where it was given. One from state format 1 names none.
	Folder Folder `json:"folder,omitzero"`
}

// Permission returns the approval under which the plan at path may run now, if there is one.
func (l *Ledger) Permission(path string, p *plan.Plan, proposal approval.Proposal) (Permission, bool) {
	if record := l.Plans[path]; record != nil && record.Grant != nil && record.Grant.Covers(l.Root, p) {
		return Permission{Grant: *record.Grant, Folder: l.Folder}, true
	}
	grant := proposal.Standing()
	if !l.AlwaysRetries {
		grant = grant.WithoutRetries()
	}
	return Permission{Grant: grant, Standing: true, Folder: l.Folder}, l.Always
}

// StillPermits reports whether an earlier permission is for this folder, and has been neither revoked nor narrowed.
func (l *Ledger) StillPermits(path string, earlier Permission) bool {
	sameFolder := earlier.Folder == l.Folder || earlier.Folder == Folder{} && l.Format1Folder
	if !sameFolder {
		return false
	}
	if earlier.Standing && l.Always {
		return true
	}
	record := l.Plans[path]
	return record != nil && record.Grant != nil && record.Grant.Includes(earlier.Grant)
}
