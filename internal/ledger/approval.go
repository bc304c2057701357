package ledger

import (
	"planwatchd/internal/approval"
	"planwatchd/internal/plan"
)

// Approve records a person's approval of the plan.
func (r *Record) Approve(g approval.Grant) { r.Grant = &g }

// ApproveAlways records a standing approval of the root's explicit commands.
func (l *Ledger) ApproveAlways() { l.Always = true }

// Revoke withdraws the standing approval, and that of the plans at these paths.
func (l *Ledger) Revoke(paths []string) {
	l.Always = false
	for _, path := range paths {
		if record := l.Plans[path]; record != nil {
			record.Grant = nil
		}
	}
}

// Permission is the approval under which a plan may run.
type Permission struct {
	Grant approval.Grant `json:"grant"`
	// Standing says that the grant comes from the root's standing approval.
	Standing bool `json:"standing,omitempty"`
}

// Permission returns the approval under which the plan at path may run now, if there is one.
func (l *Ledger) Permission(path string, p *plan.Plan, proposal approval.Proposal) (Permission, bool) {
	if own := l.Plans[path].Grant; own != nil && own.Covers(l.Root, p) {
		return Permission{Grant: *own}, true
	}
	return Permission{Grant: proposal.Standing(), Standing: true}, l.Always
}

// StillPermits reports whether an earlier permission has been neither revoked nor narrowed.
func (l *Ledger) StillPermits(path string, earlier Permission) bool {
	if earlier.Standing && l.Always {
		return true
	}
	record := l.Plans[path]
	return record != nil && record.Grant != nil && record.Grant.Includes(earlier.Grant)
}
