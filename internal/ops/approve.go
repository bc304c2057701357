package ops

import (
	"context"
	"slices"

	"planwatchd/internal/approval"
	"planwatchd/internal/engine"
	"planwatchd/internal/fault"
	"planwatchd/internal/handover"
	"planwatchd/internal/ledger"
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
	// Review has the items by action, and how they differ from the last approval.
	Review []approval.Entry `json:"-"`
	// RetriesWithheld says that the plan has Retries lines, and an approval that does not cover them.
	RetriesWithheld bool `json:"retries_withheld,omitempty"`
	// Agent is nil unless one was asked for. HasAgent says that the plan is approved for one, asked for or not.
	Agent    *AgentProposal `json:"agent,omitempty"`
	HasAgent bool           `json:"-"`
	// IsDoubted says that an agent has ticked the plan, so that Next is not to be believed.
	IsDoubted bool `json:"-"`
	IsForeign bool `json:"-"`

	target   Target
	folder   ledger.Folder
	proposal approval.Proposal
}

// Count returns how many items are inferred, and how many are not.
func (p Proposal) Count() (inferred, explicit int) { return p.proposal.Count() }

// Target returns the plan that the proposal is about.
func (p Proposal) Target() Target { return p.target }

// Submission returns the run that the proposal is for.
func (p Proposal) Submission() Submission { return Submission{p.target, p.Agent == nil && p.HasAgent} }

// Propose lists what a plan would run with this PATH. It runs and grants nothing.
func (o *Ops) Propose(
	ctx context.Context, target Target, searchPath string, agent handover.Request,
) (p Proposal, err error) {
	_, err = o.project(target.Root).Read(ctx, func(v *project.View) error {
		f, record, err := v.LoadToChange(target.Plan)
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
			Inferred: approved && proposal.WhollyGranted(permission.Grant),
			Next:     view.NextOf(engine.Next(v.Shown(f))),
			Review:   proposal.Review(v.Receipt(record)),
			folder:   v.Ledger.Folder,
			target:   Target{v.Root, f.Path},
			proposal: proposal,
		}
		hasRetries := slices.ContainsFunc(p.Items, func(item approval.Item) bool { return item.Retries > 0 })
		p.RetriesWithheld = approved && hasRetries && !permission.Grant.AllowsRetries()
		p.IsForeign = f.Plan.Format.Foreign
		p.HasAgent = record.Words != nil
		p.IsDoubted = v.IsDoubted(f)
		if agent.Name == "" {
			return nil
		}
		if !approved {
			permission.Grant = proposal.Grant(false)
		}
		p.Agent, err = o.proposeAgent(v, f, permission.Grant, agent)
		p.Approved = err == nil && approved && record.Words.CoversWhole(p.Agent.Words, p.Agent.Terms)
		return err
	})
	return p, err
}

// Approve grants exactly the proposal that the person was shown. Only the CLI calls it.
func (o *Ops) Approve(ctx context.Context, p Proposal, infer bool) error {
	return o.project(p.target.Root).ChangeApprovals(ctx, func(t *project.Tx) error {
		f, record, err := t.Load(p.target.Plan)
		if err != nil {
			return err
		}
		grant := p.proposal.Grant(infer)
		if t.Ledger.Folder != p.folder || !grant.Covers(t.Root, f.Plan) {
			return fault.New(fault.NotApproved, "the plan's commands changed while you were reading them").
				WithHint("nothing was approved; look at them again")
		}
		if p.Agent != nil {
			words := p.Agent.approval(grant)
			if !words.Covers(handover.WordsOf(f.Plan, f.Prose(), grant)) {
				return fault.New(fault.NotApproved, "the plan's words changed while you were reading them").
					WithHint("nothing was approved; look at them again")
			}
			record.ApproveWords(words)
		}
		t.Approve(record, grant, p.proposal.Receipt(infer))
		return nil
	})
}

// ApproveAlways grants a root's explicit commands until it is revoked. Only the CLI calls it.
func (o *Ops) ApproveAlways(ctx context.Context, target Target) error {
	return o.project(target.Root).ChangeApprovals(ctx, func(t *project.Tx) error {
		_, err := t.RecordedPaths(target.Plan) // a mistyped name may have meant another root
		t.Ledger.ApproveAlways()
		return err
	})
}

// TieOldApprovals ties a root's approvals from state format 1 to its folder, as any reading of its ledger does.
func (o *Ops) TieOldApprovals(root string) { o.project(root).StoredLedger() }

// Revoke withdraws the root's standing approval, and that of the target's plan or, with none named, of all its plans.
func (o *Ops) Revoke(ctx context.Context, target Target) error {
	return o.project(target.Root).ChangeApprovals(ctx, func(t *project.Tx) error {
		paths, err := t.RecordedPaths(target.Plan)
		t.Ledger.Revoke(paths)
		return err
	})
}
