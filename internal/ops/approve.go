package ops

import (
	"context"

	"planwatchd/internal/approval"
	"planwatchd/internal/engine"
	"planwatchd/internal/fault"
	"planwatchd/internal/project"
	"planwatchd/internal/view"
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
	proposal approval.Proposal
}

// Count returns how many items are inferred, and how many are not.
func (p Proposal) Count() (inferred, explicit int) { return p.proposal.Count() }

// Target returns the plan that the proposal is about.
func (p Proposal) Target() Target { return p.target }

// Propose lists what a plan would run with this PATH. It runs and grants nothing.
func (o *Ops) Propose(ctx context.Context, target Target, searchPath string) (p Proposal, err error) {
	_, err = o.project(target.Root).Read(ctx, func(v *project.View) error {
		f, _, err := v.Load(target.Plan)
		if err != nil {
			return err
		}
		proposal := approval.Propose(v.Root, f.Plan, v.Programs(searchPath))
		permission, approved := v.Ledger.Permission(f.Path, f.Plan, proposal)
		p = Proposal{
			Path:     v.Abs(f.Path),
			Title:    f.Plan.Title,
			Items:    proposal.Items,
			Approved: approved,
			Inferred: approved && permission.Grant.Includes(proposal.Grant(true)),
			Next:     view.NextOf(engine.Next(f.Plan)),
			target:   Target{v.Root, f.Path},
			proposal: proposal,
		}
		return nil
	})
	return p, err
}

// changeApprovals runs work that exists to change who may run what.
func (o *Ops) changeApprovals(ctx context.Context, root string, work func(*project.View) error) error {
	_, err := o.project(root).Update(ctx, project.Requested, func(t *project.Tx) error {
		t.NeedsState()
		return work(t.View)
	})
	return err
}

// Approve grants exactly the proposal that the person was shown. Only the CLI calls it.
func (o *Ops) Approve(ctx context.Context, p Proposal, infer bool) error {
	return o.changeApprovals(ctx, p.target.Root, func(v *project.View) error {
		f, record, err := v.Load(p.target.Plan)
		if err != nil {
			return err
		}
		grant := p.proposal.Grant(infer)
		if !grant.Covers(v.Root, f.Plan) {
			return fault.New(fault.NotApproved, "the plan's commands changed while you were reading them").
				WithHint("nothing was approved; look at them again")
		}
		record.Approve(grant)
		return nil
	})
}

// ApproveAlways grants a root's explicit commands until it is revoked. Only the CLI calls it.
func (o *Ops) ApproveAlways(ctx context.Context, target Target) error {
	return o.changeApprovals(ctx, target.Root, func(v *project.View) error {
		_, err := v.RecordedPaths(target.Plan) // a mistyped name may have meant another root
		v.Ledger.ApproveAlways()
		return err
	})
}

// Revoke withdraws the root's standing approval, and that of the target's plan or, with none named, of all its plans.
func (o *Ops) Revoke(ctx context.Context, target Target) error {
	return o.changeApprovals(ctx, target.Root, func(v *project.View) error {
		paths, err := v.RecordedPaths(target.Plan)
		v.Ledger.Revoke(paths)
		return err
	})
}
