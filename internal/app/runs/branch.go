package runs

import (
	"context"
	"slices"

	"planwatchd/internal/app"
	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/hint"
	"planwatchd/internal/base/text"
	"planwatchd/internal/plan"
	"planwatchd/internal/project"
	"planwatchd/internal/project/planfiles"
	"planwatchd/internal/project/undo"
	"planwatchd/internal/rules/run"
	"planwatchd/internal/work/branch"
)

// ProposeBranch returns the proposal with the work on a branch, or says why the plan cannot have that one.
// It changes nothing.
func ProposeBranch(ctx context.Context, deps *app.Deps, p Proposal, name string) (Proposal, error) {
	if name == p.Branch && name != "" {
		return p, nil
	}
	_, err := deps.Project(p.target.Root).Read(ctx, func(tx *project.ReadTx) error {
		f, _, err := tx.Load(p.target.Plan)
		if err != nil {
			return err
		}
		return checkMayMove(deps, tx, f)
	})
	if err != nil {
		return p, err
	}
	p.Branch = name
	p.isNewBranch = true
	return p, branch.Check(ctx, p.target.Root, name)
}

// ChooseBranch gives a plan the branch of an accepted proposal, for this run and all later ones. Only the CLI calls it.
func ChooseBranch(ctx context.Context, deps *app.Deps, p Proposal) error {
	if !p.isNewBranch {
		return nil
	}
	return deps.Project(p.target.Root).ChangeApprovals(ctx, func(tx *project.Tx) error {
		f, record, err := tx.Read.Load(p.target.Plan)
		if err != nil {
			return err
		}
		if err := checkMayMove(deps, tx.Read, f); err != nil {
			return err
		}
		worktree, err := tx.Project.PlaceWorktree(ctx, f.Plan.Key, p.Branch)
		if err != nil {
			return err
		}
		record.ChooseWorktree(worktree)
		return tx.Project.StateOf(f).DeleteSnapshots() // one for a person who never began is of the checkout
	})
}

// checkMayMove refuses another work folder to a plan whose earlier work could not be committed or undone there.
func checkMayMove(deps *app.Deps, tx *project.ReadTx, f *planfiles.File) error {
	if w := tx.Project.WorktreeOf(f.Plan.Key); w.IsMade() {
		return fault.New(fault.Conflict, "the plan's work is on the branch %s", text.Escape(w.Branch)).
			WithHint("%s goes on there, and needs no --branch", hint.Run)
	}
	hasRun := undo.Exists(tx.Project.StateOf(f).UndoDir()) ||
		slices.ContainsFunc(OfRoot(deps, tx.Files.Root), func(r *run.Record) bool {
			return r.PlanKey == f.Plan.Key && r.Branch == ""
		})
	hasBegun := slices.ContainsFunc(slices.Collect(f.Plan.Actions), func(n *plan.Node) bool {
		return n.State != plan.Pending && n.State != plan.Pruned
	})
	if hasRun && hasBegun || tx.Project.WorkLog(f).HasChanges() {
		return fault.New(fault.Conflict, "the plan has already worked in the checkout, so it cannot move to a branch").
			WithHint("%s goes on in the checkout; for a branch, put the steps that are left in a new plan", hint.Run)
	}
	if r := Active(deps, tx.Files.Root, f.Path); r != nil {
		return fault.New(fault.Busy, "run %d of the plan is %s, and would not work on that branch", r.ID, r.State).
			WithHint("`planwatchd cancel %d` stops it", r.ID)
	}
	return nil
}
