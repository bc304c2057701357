package cli

import (
	"bufio"
	"os"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/spf13/cobra"

	"planwatchd/internal/app/plans"
	"planwatchd/internal/app/runner"
	"planwatchd/internal/app/runs"
	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/hint"
	"planwatchd/internal/base/text"
	"planwatchd/internal/cli/term"
	"planwatchd/internal/rules/approval"
	"planwatchd/internal/view"
)

func (a *application) replan() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "replan [ID]",
		Short: "Have an agent propose another way to do an action that has failed",
		Long: "An agent reads a copy of the project and what was tried, and writes one more alternative. You see it as a\n" +
			"diff, and are asked. It ends in the failed action's own check. A new command in it needs approval, as any does.",
		Example:           "  planwatchd replan\n  planwatchd replan 1.3 --agent codex",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: a.completeRetry,
	}
	given := &consent{}
	cmd.Flags().BoolVarP(&given.yes, "yes", "y", false, "start the agent and add its proposal without a prompt")
	agent := cmd.Flags().String("agent", "", "ask the headless agent `NAME` (default: the approved one)")
	return a.command(cmd, withJSON|withPlan, func(c *call) error {
		id := strings.Join(c.args, "")
		name, err := runs.AgentToReplan(c.ctx, c.deps, c.target, id, *agent)
		if err != nil {
			return err
		}
		if !given.yes && !term.IsTerminal(os.Stdin) {
			return fault.New(fault.NotApproved, "no agent was started, since there is no terminal to ask at").
				WithHint("a person can give the same command in a terminal, or pass --yes")
		}
		given.agent = func() (approval.AgentRequest, error) { return approval.AgentRequest{Name: name}, nil }
		p, err := c.propose(given)
		if err == nil {
			err = c.obtainApproval(p, given, false)
		}
		if err == nil {
			err = c.replanAction(p, id, given.yes)
		}
		if err != nil {
			return err
		}
		advice, err := plans.Next(c.ctx, c.deps, p.Target())
		advice.Agent = name
		return c.printAdvice(advice, err)
	})
}

func (c *call) replanAction(p runs.Proposal, id string, yes bool) error {
	r, err := runs.BeginReplanning(c.ctx, c.deps, p.Target(), id)
	if err != nil {
		return err
	}
	screen := c.progressScreen()
	ctx, stop := interruptible(c.ctx)
	spend, err := runner.ProposeSubtree(ctx, c.deps, p.Target().Root, r, term.NewProgress(screen))
	stop()
	if spent := view.Spend(spend); spent != "" {
		screen.Printf("Re-planning: %s.", spent)
	}
	if err != nil {
		return err
	}
	before, _, _ := text.Decode(r.Before.Data) // both have been parsed
	after, _, _ := text.Decode(r.After.Data)
	diff := udiff.Unified(p.Target().Plan, p.Target().Plan, before, after)
	screen.Lines(text.EscapeLines(strings.TrimSuffix(strings.ReplaceAll(diff, "\r\n", "\n"), "\n")))
	if len(r.NewCommands) > 0 {
		screen.Lines("It has new commands, so the next run asks for your approval: " + strings.Join(r.NewCommands, ", "))
	}
	if !yes && !c.confirm(bufio.NewReader(os.Stdin), "Add this to the plan?") {
		return fault.New(fault.NotApproved, "not approved, so the plan is as it was").
			WithHint("edit the plan, and %s reopens it", hint.Retry)
	}
	return r.Apply(c.ctx, c.deps, spend)
}
