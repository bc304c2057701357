package runs

import (
	"cmp"
	"context"

	"planwatchd/internal/agent/headless"
	"planwatchd/internal/app"
	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/hint"
	"planwatchd/internal/base/text"
	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format"
	"planwatchd/internal/project"
	"planwatchd/internal/project/planfiles"
	"planwatchd/internal/rules/approval"
	"planwatchd/internal/rules/attempt"
	"planwatchd/internal/rules/ledger"
	"planwatchd/internal/rules/run"
)

// graftWordsOnly is Document.Graft for a subtree that nobody will see before it runs.
func graftWordsOnly(
	doc *format.Document, approved approval.Approval, action *plan.Node, proposal string,
) (*format.Document, []string) {
	grafted, problems := doc.Graft(action, proposal)
	if len(problems) > 0 {
		return nil, problems
	}
	for _, command := range approved.NewCommands(subtreeIn(grafted, action)) {
		problems = append(problems, "nobody has approved this: "+command)
	}
	return grafted, problems
}

// subtreeIn returns the subtree that Graft has given to an action.
func subtreeIn(grafted *format.Document, action *plan.Node) *plan.Node {
	return grafted.Plan.Nodes[action.Index].Children[1]
}

// Graft adds an agent's subtree to the run's plan, as its approval allows beforehand, or says why it cannot.
func (x *Execution) Graft(ctx context.Context, action plan.NodeKey, proposal string) (problems []string, err error) {
	var extended approval.Approval
	_, err = x.project.Update(context.WithoutCancel(ctx), project.Requested, func(tx *project.Tx) error {
		tx.NeedsState()
		tx.By.Run = x.Run.ID
		f, err := x.reread(tx)
		if err != nil {
			return err
		}
		record := tx.Ledger.Plans[f.Path]
		n := f.Plan.Node(action)
		if n == nil || !n.State.Open() || !x.isApproved(tx, f, record) {
			return fault.New(fault.Conflict, "the plan has changed meanwhile")
		}
		var grafted *format.Document
		grafted, problems = graftWordsOnly(f.Document, x.Run.Approval, n, proposal)
		if len(problems) > 0 {
			return nil
		}
		record.SetAttempts(record.Attempts.Replanning(f.Plan, n, headless.Spend{}))
		if err := tx.Replace(f, grafted); err != nil {
			return err
		}
		extended = x.Run.Approval.Extended(f.Plan, f.Prose())
		tx.Approve(record, extended)
		x.file = f
		x.evidence = tx.Project.Evidence(f) // the indexes have changed
		return nil
	})
	if err != nil || len(problems) > 0 {
		return problems, err
	}
	x.Run.Approval = extended
	_, err = updateRun(ctx, x.deps, x.Run.ID, func(r *run.Record) bool {
		r.Approval = extended
		return true
	})
	return nil, err
}

// Replanning is a failed action for which a person has asked for one more alternative.
type Replanning struct {
	Prompt attempt.PromptInput
	// Before is the plan's file. After and NewCommands are set once Try has accepted a proposal.
	Before, After *format.Document
	NewCommands   []string

	target   app.Target
	reopened *format.Document
	failed   *plan.Node // in Before
	isUndone bool
}

// findFailed returns the failed action with this id or, with "", the one that has failed the plan.
func findFailed(p *plan.Plan, id string) (*plan.Node, error) {
	n := p.Find(id)
	switch settled := engine.Next(p); {
	case p.Format.Shape != plan.Tree:
		return nil, fault.New(fault.Conflict, "only an AND/OR plan can hold an alternative").
			WithHint("edit the step, and %s reopens it", hint.Retry)
	case id == "" && settled.Need == engine.Failed:
		cause := cmp.Or(engine.FailureOf(settled.Plan.Root()).Within, settled.Plan.Root())
		n = p.Nodes[cause.Index]
		id = n.ID
	case id == "":
		return nil, fault.New(fault.Conflict, "the plan has not failed").
			WithHint("name a failed action, as in %s", hint.Replan.With("ID"))
	}
	if n == nil || n.Kind != plan.Action || n.State != plan.Failed {
		return nil, fault.New(fault.Conflict, "%s is no failed action", text.Quote(id, 40)).
			WithHint("%s shows the ids, and %s gives one up", hint.Status, hint.Mark.With("ID", "failed"))
	}
	if n.ForPerson {
		return nil, fault.New(fault.Conflict, "%s is kept for a person, so no agent gets its words", n.ID).
			WithHint("take out its `Agent: none` line, or add an alternative yourself")
	}
	return n, nil
}

// AgentToReplan returns the agent that was named, or else the approved one. It fails if there is nothing to replan.
func AgentToReplan(ctx context.Context, deps *app.Deps, target app.Target, id, named string) (agent string, err error) {
	_, err = deps.Project(target.Root).Read(ctx, func(tx *project.ReadTx) error {
		f, record, err := tx.LoadToChange(target.Plan)
		if err != nil {
			return err
		}
		if active := Active(deps, tx.Files.Root, f.Path); active != nil {
			return StillRunningError(active.ID)
		}
		agent = cmp.Or(named, tx.Project.OwnApproval(record).AgentName())
		_, err = findFailed(f.Plan, id)
		return err
	})
	if err == nil && agent == "" {
		err = fault.New(fault.Usage, "the plan is not approved for any agent").WithHint("name one with --agent")
	}
	return agent, err
}

// BeginReplanning reads a plan that is approved for an agent.
func BeginReplanning(ctx context.Context, deps *app.Deps, target app.Target, id string) (*Replanning, error) {
	r := &Replanning{target: target}
	_, err := deps.Project(target.Root).Read(ctx, func(tx *project.ReadTx) error {
		f, record, err := tx.LoadToChange(target.Plan)
		if err != nil {
			return err
		}
		approved, found := tx.Project.ApprovalIn(tx.Ledger, f)
		if !found || approved.Agent == nil || !approved.Covers(f.Plan, f.Prose()) {
			return NotApprovedError(f.Path, record.Approval != "")
		}
		r.Before = f.Document
		r.failed, err = findFailed(f.Plan, id)
		if err != nil {
			return err
		}
		change, err := engine.RetryAt(f.Plan, r.failed.ID)
		if err == nil {
			r.reopened, err = f.Rewrite(change.Changes, plan.Stages{Consequences: true})
		}
		if err != nil {
			return err
		}
		words := approved.WordsOf(r.reopened.Plan, f.Prose())
		r.Prompt = attempt.PromptInput{
			Approval: approved, Words: words, History: record.Attempts.CopyFor(f.Plan),
			Action: words.Plan.Nodes[r.failed.Index], Place: tx.Project.PlaceOf(f),
		}
		if step := r.Prompt.History.Of(r.failed); step != nil {
			r.Prompt.Step = *step
		}
		r.isUndone = r.failed.RollbackState == plan.RollbackDone || r.Prompt.Step.Undone && !r.failed.DeclaresRollback()
		r.Prompt.Step.Undone = r.Prompt.Step.Undone || r.isUndone
		return nil
	})
	return r, err
}

// Try takes a proposal, or says why it cannot be used. It writes nothing.
func (r *Replanning) Try(proposal string) (problems []string, err error) {
	action := r.reopened.Plan.Nodes[r.failed.Index]
	doc, problems := r.reopened.Graft(action, proposal)
	if len(problems) > 0 {
		return problems, nil
	}
	r.NewCommands = r.Prompt.Approval.NewCommands(subtreeIn(doc, action))
	failed := doc.Plan.Nodes[action.Index+1]
	marks := []engine.Mark{{ID: failed.ID, Outcome: engine.Fail}}
	if r.isUndone && !failed.NeedsNoRollback() {
		marks = append(marks, engine.Mark{ID: failed.ID, Outcome: engine.RolledBack})
	}
	p := doc.Plan
	for _, mark := range marks {
		changes, _, err := engine.Apply(p, mark)
		if err != nil {
			return nil, err
		}
		p = p.With(changes)
	}
	p.Nodes[failed.Index].Reason = r.failed.Reason
	r.After, err = doc.Rewrite(doc.Plan.ChangesTo(p), plan.Stages{Consequences: true})
	return nil, err
}

// Apply writes the proposal that a person has accepted. It stays approved unless it has NewCommands.
func (r *Replanning) Apply(ctx context.Context, deps *app.Deps, spend headless.Spend) error {
	return deps.Project(r.target.Root).ChangeApprovals(ctx, func(tx *project.Tx) error {
		f, record, err := tx.Read.LoadToChange(r.target.Plan)
		if err != nil {
			return err
		}
		if string(f.Data) != string(r.Before.Data) {
			return fault.New(fault.Conflict, "the plan has changed meanwhile, so nothing was added").
				WithHint("copy the subtree into it yourself, or give %s again", hint.Replan)
		}
		if active := Active(deps, tx.Files.Root, f.Path); active != nil {
			return StillRunningError(active.ID)
		}
		return r.write(tx, f, record, spend)
	})
}

func (r *Replanning) write(tx *project.Tx, f *planfiles.File, record *ledger.Record, spend headless.Spend) error {
	before := f.Plan
	isApproved := tx.Project.PermitsIn(tx.Ledger, f, r.Prompt.Approval)
	tx.Read.AfterCommit(func() {
		_ = tx.Project.WorkLog(f).NoteRetry(before)    // otherwise `diff` still shows what was rolled back
		_, _ = tx.Project.UndoLog(f).NoteRetry(before) // otherwise the next attempt goes back to before the first
	})
	record.SetAttempts(record.Attempts.Replanning(before, before.Nodes[r.failed.Index], spend))
	if err := tx.Replace(f, r.After); err != nil {
		return err
	}
	if isApproved && len(r.NewCommands) == 0 {
		tx.Approve(record, r.Prompt.Approval.Extended(f.Plan, f.Prose()))
	}
	return nil
}
