package ops

import (
	"context"
	"slices"

	"planwatchd/internal/agent/headless"
	"planwatchd/internal/approval"
	"planwatchd/internal/fault"
	"planwatchd/internal/handover"
	"planwatchd/internal/ledger"
	"planwatchd/internal/plan"
	"planwatchd/internal/project"
	"planwatchd/internal/run"
	"planwatchd/internal/timeline"
	"planwatchd/internal/workspace"
)

// AgentProposal is what an agent would be told and allowed.
type AgentProposal struct {
	handover.Terms
	// Prompt is the one that it would get first. It is "" if no action is left for it.
	Prompt string `json:"prompt"`
	// ProjectSettings are the files of the project's own that it would load.
	ProjectSettings []string `json:"project_settings,omitempty"`
	Attempts        int      `json:"attempts"`

	Words handover.Words `json:"-"`
	// Last is the approval of the plan's words so far, or nil.
	Last      *handover.Approval `json:"-"`
	capsStand bool
}

// proposeAgent returns the proposal for a plan whose commands a grant covers.
func (o *Ops) proposeAgent(
	v *project.View, f *workspace.File, grant approval.Grant, request handover.Request,
) (*AgentProposal, error) {
	program, err := o.Config.Agent(request.Name)
	if err != nil {
		return nil, err
	}
	record := v.Ledger.Plans[f.Path]
	a := &AgentProposal{Attempts: o.Config.Attempts, Last: record.Words}
	a.Terms, a.capsStand, err = request.Terms(program, a.Last)
	if err != nil {
		return nil, err
	}
	a.Words = handover.WordsOf(f.Plan, f.Prose(), grant)
	a.ProjectSettings = slices.DeleteFunc(program.ProjectSettings(), func(path string) bool { return !v.Exists(path) })
	a.Prompt = a.Words.FirstPrompt(a.Terms, record.Effort, a.Attempts)
	return a, nil
}

// approval returns the approval of the proposal, given the grant that the person has settled on.
func (a *AgentProposal) approval(grant approval.Grant) handover.Approval {
	approved := handover.WordsOf(a.Words.Plan, a.Words.Prose, grant).Approve(a.Terms)
	approved.CapsStand = a.capsStand
	return approved
}

// SetCaps gives a plan's approved words the caps of a proposal that they cover.
func (o *Ops) SetCaps(ctx context.Context, p Proposal) error {
	if p.Agent == nil {
		return nil
	}
	return o.project(p.target.Root).ChangeApprovals(ctx, func(t *project.Tx) error {
		_, record, err := t.Load(p.target.Plan)
		if err == nil && record.StillPermitsWords(*p.Agent.Last) {
			capped := *record.Words
			capped.Terms = p.Agent.Terms
			capped.CapsStand = p.Agent.capsStand
			record.ApproveWords(capped)
		}
		return err
	})
}

// mandateFor returns what lets a run hand the plan to its approved agent. It is nil if the plan has none.
func (o *Ops) mandateFor(f *workspace.File, record *ledger.Record, grant approval.Grant) (*run.Mandate, error) {
	if record.Words == nil {
		return nil, nil //nolint:nilnil // a plan without an agent is no error
	}
	if !record.Words.Covers(handover.WordsOf(f.Plan, f.Prose(), grant)) {
		return nil, fault.New(fault.NotApproved, "the words of %s are not those approved for an agent", f.Path).
			WithHint("a person must review them with `planwatchd approve --agent %s` in a terminal", record.Words.Program.Name)
	}
	return &run.Mandate{Approval: *record.Words, Attempts: o.Config.Attempts, Timeout: o.Config.AgentTimeout}, nil
}

// Effort returns what has gone into the plan's handed-over actions, with indexes into Plan. It may be nil.
func (x *Execution) Effort() *handover.Effort { return x.effort }

// NoteTurn stores how the attempt under way has ended, whatever has become of the plan.
func (x *Execution) NoteTurn(ctx context.Context, turn headless.Turn) error {
	x.effort = x.effort.After(turn)
	_, err := x.project.Update(context.WithoutCancel(ctx), project.Requested, func(t *project.Tx) error {
		t.NeedsState()
		if record := t.Ledger.Plans[x.Run.Plan]; record != nil && record.Effort != nil {
			record.NoteEffort(record.Effort.After(turn))
		}
		return nil
	})
	return err
}

// effortFor returns a copy of the stored effort for Decide to change.
// It is nil for a plan that no agent has to do with.
func (x *Execution) effortFor(record *ledger.Record, p *plan.Plan) *handover.Effort {
	if record == nil || record.Effort == nil && x.Run.Mandate == nil {
		return nil
	}
	return record.Effort.In(p)
}

// noteEffort stores what a decision has made of the effort. No attempt may start unless its count is saved.
func (x *Execution) noteEffort(t *project.Tx, f *workspace.File, effort *handover.Effort, d run.Decision) {
	if effort == nil {
		return
	}
	t.NeedsState()
	t.Ledger.Plans[f.Path].NoteEffort(effort)
	events := map[run.Happening]timeline.What{
		run.Ticked: timeline.SetBack, run.FellShort: timeline.AttemptFailed,
		run.Waits: timeline.Waiting, run.OnlyClaimed: timeline.OnlyClaimed,
	}
	for _, incident := range d.Incidents {
		t.NoteEvent(f, incident.Node, events[incident.What], incident.Detail)
	}
	if ending := d.Directive.Ending; ending.Cause == run.AgentBlocked || ending.Cause == run.AgentTrouble {
		t.NoteEvent(f, ending.Node, timeline.Waiting, ending.Detail)
	}
}
