package ops

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"planwatchd/internal/approval"
	"planwatchd/internal/fault"
	"planwatchd/internal/store"
	"planwatchd/internal/view"
	"planwatchd/internal/workspace"
)

// Proposal is what a run of a plan would be allowed to do.
type Proposal struct {
	Path  string          `json:"path"`
	Title string          `json:"title"`
	Items []approval.Item `json:"items"`
	// Approved says that a run may start now, and Inferred that it would run the inferred items too.
	Approved bool      `json:"approved"`
	Inferred bool      `json:"inferred_approved"`
	Next     view.Next `json:"next"`

	target   Target
	planID   string
	proposal approval.Proposal
}

// Count returns how many items are inferred, and how many are not.
func (p Proposal) Count() (inferred, explicit int) { return p.proposal.Count() }

// Target returns the plan that the proposal is about.
func (p Proposal) Target() Target { return p.target }

// programs finds programs on a PATH. It compares names itself, since the
// file systems of macOS would also take "Touch" for touch.
func programs(root, searchPath string) approval.OnPath {
	executable := func(path string) bool {
		info, err := os.Stat(path)
		return err == nil && info.Mode().IsRegular() && syscall.Access(path, 1) == nil
	}
	known := map[string]bool{}
	onPath := func(program string) bool {
		if strings.Contains(program, "/") {
			return executable(absIn(root, program))
		}
		return slices.ContainsFunc(filepath.SplitList(searchPath), func(dir string) bool {
			if dir = absIn(root, dir); !executable(filepath.Join(dir, program)) {
				return false
			}
			entries, err := os.ReadDir(dir)
			return err != nil || slices.ContainsFunc(entries, func(e os.DirEntry) bool { return e.Name() == program })
		})
	}
	return func(program string) bool {
		found, asked := known[program]
		if !asked {
			found = onPath(program)
			known[program] = found
		}
		return found
	}
}

func absIn(root, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(root, path)
}

// grant returns the approval under which the plan may run now.
func (t *tx) grant(f *workspace.File, proposal approval.Proposal) (g approval.Grant, standing, ok bool) {
	if stored := t.ledger.Plans[f.Path].Grant; stored != nil && stored.Covers(t.project.Root, f.Plan) {
		return *stored, false, true
	}
	return proposal.Standing(), true, t.ledger.Always
}

// Propose lists what a plan would run with this PATH. It runs and grants nothing.
func (o *Ops) Propose(ctx context.Context, target Target, searchPath string) (p Proposal, err error) {
	_, err = o.transact(ctx, target.Root, reading, func(t *tx) error {
		f, err := t.load(target)
		if err != nil {
			return err
		}
		proposal := approval.Propose(target.Root, f.Plan, programs(target.Root, searchPath))
		g, _, approved := t.grant(f, proposal)
		p = Proposal{
			Path: t.project.Abs(f.Path), Title: f.Plan.Title, Items: proposal.Items, Next: advise(t.project, f, "").Next,
			Approved: approved, Inferred: approved && g.Includes(proposal.Grant(true)),
			target: Target{target.Root, f.Path}, planID: f.Plan.ID, proposal: proposal,
		}
		return nil
	})
	return p, err
}

// Approve grants exactly the proposal that the person was shown. Only the CLI calls it.
func (o *Ops) Approve(ctx context.Context, p Proposal, infer bool) error {
	_, err := o.transact(ctx, p.target.Root, explicit, func(t *tx) error {
		f, err := t.load(p.target)
		if err != nil {
			return err
		}
		g := p.proposal.Grant(infer)
		if !g.Covers(p.target.Root, f.Plan) {
			return fault.New(fault.NotApproved, "the plan's commands changed while you were reading them").WithHint("nothing was approved; look at them again")
		}
		t.ledger.Plans[f.Path].Grant = &g
		return t.mustKeep()
	})
	return err
}

// ApproveAlways grants a root's explicit commands until it is revoked. Only the CLI calls it.
func (o *Ops) ApproveAlways(ctx context.Context, root string) error {
	_, err := o.transact(ctx, root, explicit, func(t *tx) error {
		t.ledger.Always = true
		return t.mustKeep()
	})
	return err
}

// Revoke withdraws the root's standing approval, and that of the target's plan or, with none named, of all its plans.
func (o *Ops) Revoke(ctx context.Context, target Target) error {
	_, err := o.transact(ctx, target.Root, explicit, func(t *tx) error {
		only, err := t.project.Rel(target.Plan)
		if err != nil {
			return err
		}
		t.ledger.Always = false
		for path, record := range t.ledger.Plans {
			if target.Plan == "" || path == only {
				record.Grant = nil
			}
		}
		return t.mustKeep()
	})
	return err
}

// stillGranted reports whether the approval that a run is pinned to has been neither revoked nor narrowed.
func (t *tx) stillGranted(run *store.Run) bool {
	record := t.ledger.Plans[run.Plan]
	return run.Standing && t.ledger.Always || record != nil && record.Grant != nil && record.Grant.Includes(run.Grant)
}

func notApproved(f *workspace.File, hadGrant bool) error {
	message := "the plan in %s is not approved"
	if hadGrant {
		message = "the approval of %s is void: its commands or shape have changed"
	}
	return fault.New(fault.NotApproved, message, f.Path).WithHint("a person must review it with `planwatchd approve` in a terminal")
}
