package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"planwatchd/internal/app/plans"
)

func (a *application) answer() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "answer ID TEXT",
		Short: "Answer the question at which a step is blocked",
		Long: "Give your answer to the agent at that step, and to those at later ones. A queued run goes on by itself.\n" +
			"`status` shows the question.",
		Example:           "  planwatchd answer 1.3 'Make it a minor version'",
		Args:              cobra.MinimumNArgs(2),
		ValidArgsFunction: a.completeRetry,
	}
	return a.command(cmd, withJSON|withPlan, func(c *call) error {
		return c.printAdvice(plans.Answer(c.ctx, c.deps, c.target, c.args[0], strings.Join(c.args[1:], " ")))
	})
}
