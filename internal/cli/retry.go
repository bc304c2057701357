package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"planwatchd/internal/app/plans"
	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/hint"
	"planwatchd/internal/base/text"
	"planwatchd/internal/plan"
)

func (a *application) retry() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "retry [ID]",
		Short:             "Reopen what stopped the plan, or one action, step or alternative",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: a.completeRetry,
		Long: `Without ID, reopen a failed plan, a blocked step or an interrupted action.

With ID, reopen that action or step: one marked done by mistake, a blocked one, or an alternative
that failed. An alternative that replaced it is rolled back first. Later finished work stays finished.`,
		Example: "  planwatchd retry && planwatchd run\n  planwatchd retry 1.2",
	}
	return a.command(cmd, withJSON|withPlan|followsSession, func(c *call) error {
		if slices.Contains(c.args, "") {
			return fault.New(fault.Usage, "the id is empty").WithHint("give one that %s shows, or none", hint.Status)
		}
		return c.printAdvice(plans.RetryAt(c.ctx, c.deps, c.target, strings.Join(c.args, "")))
	})
}

// completeRetry offers the ids of the actions that have begun.
func (a *application) completeRetry(cmd *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	c, err := a.newCall(cmd.Context())
	if err != nil || len(args) > 0 {
		return nil, orderedNoFiles
	}
	v, _ := plans.Status(c.deps, c.target) // without a plan there is nothing to offer
	var ids []string
	for _, n := range v.Rows() {
		if n.Type == plan.Action && n.Status != plan.Pending && n.Status != plan.Pruned {
			ids = append(ids, cobra.CompletionWithDesc(n.ID, text.Line(n.Text, 60)))
		}
	}
	return ids, orderedNoFiles
}
