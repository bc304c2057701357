package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"planwatchd/internal/api/web"
	"planwatchd/internal/app/plans"
)

func (a *application) report() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "report",
		Short: "Tell what needs a person, what was done and proved, and what was undone",
		Long: `Print the account of a plan's work as Markdown, which can be a pull request's description.
With no open plan, it means the last archived one.`,
		Example: `  planwatchd report
  planwatchd report | gh pr create --title "Add slugs" --body-file -
  planwatchd report --html > night.html`,
	}
	asHTML := cmd.Flags().Bool("html", false, "print one HTML file that has the diffs too")
	a.command(cmd, withJSON|withPlan, func(c *call) error {
		r, err := plans.ReportOf(c.ctx, c.deps, c.target)
		if err != nil {
			return err
		}
		c.warn(r.Warnings...)
		if *asHTML {
			return web.WriteReport(c.ctx, c.deps, r, c.out)
		}
		return show(c.application, r, func() { fmt.Fprint(c.out, r.Markdown()) })
	})
	cmd.MarkFlagsMutuallyExclusive("html", "json")
	return cmd
}

func (a *application) reject() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "reject ID --reason TEXT",
		Short:             "Take a finished step's work out, and reopen it",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.completeRetry,
		Long: `Take a finished step's work out of the project and reopen the step. Other steps' work stays,
and on a branch a commit is added. The next attempt is told the reason. If later work is in
the way, no file changes, and the agent is asked to take it out.

With no open plan, it means the last archived one, which comes back from the history.`,
		Example: `  planwatchd reject 1.2 --reason "Keep the old URLs working"`,
	}
	reason := cmd.Flags().String("reason", "", "what is wrong with the work, as `TEXT` for the next attempt")
	return a.command(cmd, withJSON|withPlan, func(c *call) error {
		rejected, err := plans.Reject(c.ctx, c.deps, c.target, c.args[0], *reason)
		if err != nil {
			return err
		}
		c.warn(rejected.Warnings...)
		return show(c.application, rejected, func() { c.out.Lines(rejected.Announcements...) })
	})
}
