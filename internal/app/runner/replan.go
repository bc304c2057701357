package runner

import (
	"cmp"
	"context"
	"os"
	"strings"

	"planwatchd/internal/agent/headless"
	"planwatchd/internal/app"
	"planwatchd/internal/app/runs"
	"planwatchd/internal/base/fault"
	"planwatchd/internal/plan/format"
	"planwatchd/internal/project/worklog"
	"planwatchd/internal/rules/approval"
	"planwatchd/internal/rules/attempt"
	"planwatchd/internal/rules/run"
	workcopy "planwatchd/internal/work/copy"
)

// askForSubtree gives an agent its rounds at a proposal. It returns the last turn, with the spend of all,
// and what was wrong with the last proposal.
func askForSubtree(
	ask func(round int, last attempt.Redraft, spent headless.Spend) headless.Turn,
	try func(proposal string) (problems []string, err error),
) (turn headless.Turn, problem string, err error) {
	var last attempt.Redraft
	for round := 1; round <= attempt.DraftRounds; round++ {
		spent := turn.Spend
		turn = ask(round, last, spent)
		turn.Spend = turn.Spend.Plus(spent)
		if !turn.Ending.Counts() {
			return turn, turn.Problem, nil
		}
		last.Previous = format.LastFence(turn.Answer)
		last.Errors, err = try(last.Previous)
		if err != nil || len(last.Errors) == 0 {
			return turn, "", err
		}
	}
	return turn, strings.Join(last.Errors, "; "), nil
}

// replan has the agent read a copy without the failed work, which is not kept.
func (r *runner) replan(ctx context.Context, d run.Directive, work *worklog.Writer) (result run.Result, err error) {
	if err := work.Fresh(ctx, d.Node.Key); err != nil {
		return result, err
	}
	defer work.Leave()
	before := d
	ask := func(round int, last attempt.Redraft, spent headless.Spend) headless.Turn {
		d.Attempt = round
		d.Attempts = attempt.DraftRounds
		d.Spent = before.Spent.Plus(spent)
		d.Budget = max(0, before.Budget-spent.USD)
		result = r.converse(ctx, d, work, Conversation{
			Role: headless.Replan, Request: headless.Request{ReadOnly: true}, Prompt: d.Prompt.ReplanPrompt(false, last),
		})
		return result.Turn
	}
	try := func(proposal string) ([]string, error) {
		return r.exec.Graft(ctx, d.Node.Key, work.Copy().TranslateBack(proposal))
	}
	turn, problem, err := askForSubtree(ask, try)
	result.Turn = turn
	result.Failure = problem
	if err != nil {
		result.Failure = fault.From(err).Message
	}
	return result, nil
}

// ProposeSubtree has an agent read a scratch copy, and write what a Replanning needs.
// The approved cap on cost holds, and a fallback takes over from an agent that cannot work.
func ProposeSubtree(
	ctx context.Context, deps *app.Deps, root string, r *runs.Replanning, observer Observer,
) (spend headless.Spend, err error) {
	terms := r.Prompt.Approval.Agent
	n := r.Prompt.Action
	err = inScratchCopy(ctx, deps, root, observer, func(sh *shell, scratch *workcopy.Copy) error {
		workers := terms.Workers()
		ask := func(round int, last attempt.Redraft, spent headless.Spend) headless.Turn {
			defer sh.releaseGroups()
			spent = spent.Plus(spend)
			request := headless.Request{ReadOnly: true}
			if terms.MaxCost > 0 {
				request.BudgetUSD = terms.MaxCost - r.Prompt.History.Spend.USD - spent.USD
				if request.BudgetUSD <= 0 {
					return headless.Turn{
						Ending: headless.OverBudget, Problem: "it has reached its cap on cost", Fix: "approve a higher --max-cost",
					}
				}
			}
			job := Job{
				Node: n.ID, Label: n.Text, Role: approval.Replan, Command: workers[0].Name,
				Attempt: round, Attempts: attempt.DraftRounds, Spent: spent,
			}
			return sh.converse(ctx, job, Conversation{
				Program: workers[0], Role: headless.Replan, Request: request, Step: n.ID,
				Prompt: scratch.Translate(r.Prompt.ReplanPrompt(true, last)), Attempt: round, Timeout: deps.Config.AgentTimeout,
			})
		}
		try := func(proposal string) ([]string, error) { return r.Try(scratch.TranslateBack(proposal)) }
		for ; ; workers = workers[1:] {
			turn, problem, err := askForSubtree(ask, try)
			spend = spend.Plus(turn.Spend)
			isOut := turn.Ending == headless.Limited || turn.Ending == headless.Trouble
			switch {
			case err != nil || r.After != nil:
				return err
			case !isOut || len(workers) == 1:
				return fault.New(fault.Failed, "the plan is as it was: %s", cmp.Or(problem, "cancelled")).
					WithHint("%s", cmp.Or(turn.Fix, "add an alternative to the plan yourself, or try another --agent"))
			}
		}
	})
	return spend, err
}

// inScratchCopy calls work with a shell in a copy that belongs to no plan.
func inScratchCopy(
	ctx context.Context, deps *app.Deps, root string, observer Observer, work func(*shell, *workcopy.Copy) error,
) error {
	scratch, err := deps.Project(root).CopyForScratch(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = scratch.Free() }() // the next one takes over what is left
	dog, err := startWatchdog()
	if err != nil {
		return err
	}
	defer dog.dismiss()
	sh, err := openShell(root, os.DevNull, os.Environ(), observer, dog.noteGroups)
	if err != nil {
		return err
	}
	defer sh.close()
	defer sh.enter(scratch.Copy)()
	return work(sh, scratch.Copy)
}
