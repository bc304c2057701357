package runs

import (
	"cmp"
	"context"
	"slices"

	"planwatchd/internal/app"
	"planwatchd/internal/app/sandbox"
	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/safefile"
	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
	"planwatchd/internal/project"
	"planwatchd/internal/project/planfiles"
	"planwatchd/internal/rules/approval"
	"planwatchd/internal/rules/attempt"
	"planwatchd/internal/rules/ledger"
	"planwatchd/internal/rules/proof"
	"planwatchd/internal/rules/run"
	"planwatchd/internal/shell/script"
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
	// Branch is the one that the plan has, or is to be given. It is "" if the plan works in the root.
	Branch string `json:"branch,omitempty"`
	// RetriesWithheld says that the plan has Retries lines, and an approval that does not cover them.
	RetriesWithheld bool `json:"retries_withheld,omitempty"`
	// Agent is nil unless one was asked for. ApprovedAgent names the one that the plan is approved for, if any.
	Agent         *AgentProposal `json:"agent,omitempty"`
	ApprovedAgent string         `json:"-"`
	NeverArchived bool           `json:"-"`

	target   app.Target
	folder   approval.Folder
	proposal approval.Proposal
	// isNewBranch says that the plan does not have Branch yet.
	isNewBranch bool
}

// Count returns how many items are inferred, and how many are not.
func (p Proposal) Count() (inferred, explicit int) { return p.proposal.Count() }

// Checks returns the commands that would check an agent's work.
func (p Proposal) Checks() (checks []string) {
	for _, item := range p.Items {
		if item.Role == approval.Verify && !slices.Contains(checks, item.Text) {
			checks = append(checks, item.Text)
		}
	}
	if p.Agent.PlanCheck != "" && !slices.Contains(checks, p.Agent.PlanCheck) {
		checks = append(checks, p.Agent.PlanCheck)
	}
	return checks
}

// Target returns the plan that the proposal is about.
func (p Proposal) Target() app.Target { return p.target }

// Submission returns the run that the proposal is for.
func (p Proposal) Submission() Submission {
	return Submission{p.target, p.Agent == nil && p.ApprovedAgent != ""}
}

// AgentProposal is what an agent would be told and allowed.
type AgentProposal struct {
	approval.AgentTerms
	// Prompt is the one that it would get first. It is "" if no action is left for it.
	Prompt string `json:"prompt"`
	// ProjectSettings are the files of the project's own that it would load.
	ProjectSettings []string `json:"project_settings,omitempty"`
	Attempts        int      `json:"attempts"`
	// AtOnce is how many agents may work at the same time, and Racing has the alternatives that race.
	AtOnce int      `json:"at_once"`
	Racing []string `json:"racing,omitempty"`
	// Sessions is how many the plan takes if each first attempt succeeds.
	Sessions int `json:"sessions"`
	// UsualCheck is the plan's validation commands or else the project's usual test command,
	// where there is no --check and none was declined.
	UsualCheck string `json:"usual_check,omitempty"`
	// Copy is where it would work.
	Copy view.Copy `json:"copy"`

	Gaps  approval.Gaps  `json:"-"`
	Words approval.Words `json:"-"`
	// Last is the plan's approval so far if that has an agent, or else nil.
	Last *approval.Approval `json:"-"`
}

// Propose lists what a plan would run on a machine. It runs and approves nothing.
func Propose(
	ctx context.Context, deps *app.Deps, target app.Target, machine sandbox.Machine, agent approval.AgentRequest,
) (p Proposal, err error) {
	_, err = deps.Project(target.Root).Read(ctx, func(tx *project.ReadTx) error {
		f, record, err := tx.LoadToChange(target.Plan)
		if err := cmp.Or(err, tx.UpgradeError()); err != nil {
			return err
		}
		proposal := approval.Propose(f.Plan, tx.Project.Programs(f, sandbox.Getenv(machine.Env)("PATH")))
		own := tx.Project.OwnApproval(record)
		current, approved := tx.Ledger.ApprovalFor(f.Plan, own)
		p = Proposal{
			Path:          tx.Files.Abs(f.Path),
			Title:         f.Plan.Title,
			Items:         proposal.Items,
			Approved:      approved,
			Inferred:      approved && proposal.IsWhollyIn(current),
			Next:          view.NextOf(engine.Next(tx.Project.ForDisplay(f))),
			Review:        proposal.Review(own),
			Branch:        record.Worktree.Branch,
			ApprovedAgent: own.AgentName(),
			NeverArchived: f.Plan.Format.NeverArchived,
			folder:        tx.Ledger.Folder,
			target:        app.Target{Root: tx.Files.Root, Plan: f.Path},
			proposal:      proposal,
		}
		hasRetries := slices.ContainsFunc(p.Items, func(item approval.Item) bool { return item.Retries > 0 })
		p.RetriesWithheld = approved && hasRetries && current.NoRetries
		if agent.Name == "" {
			return nil
		}
		if !approved {
			current = proposal.Approve(false).WithAgentOf(own)
		}
		p.Agent, err = proposeAgent(deps, machine, tx, f, record, current, agent)
		p.Approved = err == nil && approved && current.CoversAgent(p.Agent.Words, p.Agent.AgentTerms)
		return err
	})
	if err == nil && p.Agent != nil { // this reads the whole project, so it does not hold the lock
		p.Agent.Gaps = machine.Gaps(p.Agent.AgentTerms, target.Root)
		p.Agent.Copy, err = SurveyCopy(ctx, deps, target.Root)
	}
	return p, err
}

// proposeAgent returns the proposal for a plan whose commands current covers.
func proposeAgent(
	deps *app.Deps, machine sandbox.Machine, tx *project.ReadTx, f *planfiles.File, record *ledger.Record,
	current approval.Approval, request approval.AgentRequest,
) (*AgentProposal, error) {
	terms, err := machine.Terms(request, cmp.Or(current.Agent, checksWhenCompleted(deps, tx.Files.Root, f.Plan.Key)))
	if err != nil {
		return nil, err
	}
	a := &AgentProposal{AgentTerms: terms, Attempts: deps.Config.Attempts, Words: current.WordsOf(f.Plan, f.Prose())}
	a.AtOnce, a.Racing = run.Overlap(a.Words.Plan, cmp.Or(terms.Jobs, deps.Config.Jobs))
	if current.Agent != nil {
		a.Last = &current
	}
	for _, program := range terms.Programs() {
		for _, path := range program.ProjectSettings() {
			if tx.Files.Exists(path) && !slices.Contains(a.ProjectSettings, path) {
				a.ProjectSettings = append(a.ProjectSettings, path)
			}
		}
	}
	if terms.PlanCheck == "" && request.PlanCheck == nil {
		a.UsualCheck = cmp.Or(script.All(f.Plan.StepList.Validation), usualCheck(tx.Files))
	}
	a.Sessions = a.Words.Sessions()
	approved := current.WithAgent(terms, f.Plan, a.Words.Prose)
	words := approved.WordsOf(f.Plan, a.Words.Prose)
	a.Prompt = attempt.FirstPrompt(approved, words, record.Attempts, tx.Project.PlaceOf(f), a.Attempts)
	return a, nil
}

// checksWhenCompleted returns --check and --review of the run that completed a plan, or nil. Its approval has ended,
// so they are only proposed again.
func checksWhenCompleted(deps *app.Deps, root string, key plan.Key) *approval.AgentTerms {
	own := slices.DeleteFunc(OfRoot(deps, root), func(r *run.Record) bool { return key == "" || r.PlanKey != key })
	if len(own) == 0 {
		return nil
	}
	latest := latestOf(own)
	if latest.State != run.Completed || latest.Approval.Agent == nil {
		return nil
	}
	return &approval.AgentTerms{PlanCheck: latest.Approval.Agent.PlanCheck, Reviewer: latest.Approval.Agent.Reviewer}
}

func usualCheck(files planfiles.Workspace) string {
	const largest = 1 << 20
	found := map[string]string{}
	for _, name := range proof.UsualFiles() {
		if files.Exists(name) {
			content, _, _ := safefile.Read(files.Abs(name), largest) // of a larger one, only its being there counts
			found[name] = string(content)
		}
	}
	return proof.UsualTestCommand(found)
}

// Approve stores exactly the proposal that the person was shown. Only the CLI calls it.
// An earlier approval of the plan's words stays, unless the proposal has an agent.
func Approve(ctx context.Context, deps *app.Deps, p Proposal, infer bool) error {
	const lookAgain = "nothing was approved; look at them again"
	return deps.Project(p.target.Root).ChangeApprovals(ctx, func(tx *project.Tx) error {
		f, record, err := tx.Read.Load(p.target.Plan)
		if err != nil {
			return err
		}
		approved := p.proposal.Approve(infer).WithAgentOf(tx.Project.OwnApproval(record))
		if tx.Ledger.Folder != p.folder || !approved.CoversCommands(f.Plan) {
			return fault.New(fault.NotApproved, "the plan's commands changed while you were reading them").WithHint(lookAgain)
		}
		if p.Agent != nil {
			approved = approved.WithAgent(p.Agent.AgentTerms, p.Agent.Words.Plan, p.Agent.Words.Prose)
			if !approved.Covers(f.Plan, f.Prose()) {
				return fault.New(fault.NotApproved, "the plan's words changed while you were reading them").WithHint(lookAgain)
			}
		}
		tx.Approve(record, approved)
		return nil
	})
}

// SetCaps gives a plan's approval the caps of a proposal that it covers.
func SetCaps(ctx context.Context, deps *app.Deps, p Proposal) error {
	if p.Agent == nil {
		return nil
	}
	return deps.Project(p.target.Root).ChangeApprovals(ctx, func(tx *project.Tx) error {
		_, record, err := tx.Read.Load(p.target.Plan)
		if own := tx.Project.OwnApproval(record); own != nil && own.HasSameAgent(*p.Agent.Last) {
			own.Agent = &p.Agent.AgentTerms
			tx.Approve(record, *own)
		}
		return err
	})
}

// ApproveAlways approves a root's explicit commands until it is revoked. Only the CLI calls it.
func ApproveAlways(ctx context.Context, deps *app.Deps, target app.Target) error {
	return deps.Project(target.Root).ChangeApprovals(ctx, func(tx *project.Tx) error {
		_, err := tx.Read.RecordedPaths(target.Plan) // a mistyped name may have meant another root
		tx.Ledger.ApproveAlways()
		return err
	})
}

// Revoke withdraws the root's standing approval, and that of the target's plan or, with none named, of all its plans.
func Revoke(ctx context.Context, deps *app.Deps, target app.Target) error {
	return deps.Project(target.Root).ChangeApprovals(ctx, func(tx *project.Tx) error {
		paths, err := tx.Read.RecordedPaths(target.Plan)
		tx.Ledger.Revoke(paths)
		return err
	})
}
