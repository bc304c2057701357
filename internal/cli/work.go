package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"planwatchd/internal/app/plans"
	"planwatchd/internal/cli/term"
	"planwatchd/internal/engine"
	recovery "planwatchd/internal/recover"
	"planwatchd/internal/view"
)

// printAdvice prints where a plan stands. A failed plan exits 1.
func (c *call) printAdvice(advice view.Advice, err error) error {
	c.warn(advice.Warnings...)
	if err != nil {
		return err
	}
	err = show(c.application, advice, func() {
		if advice.Marked != nil {
			c.out.Lines(advice.Marked.Lines()...)
		}
		c.out.Lines(advice.Announcements...)
		lines := advice.Lines(view.Plain)
		switch {
		case advice.Need == engine.Failed:
			lines[0] = advice.Summary
		case advice.Archived != "":
			lines[0] = c.out.Paint(term.Green, "✓") + " The plan is complete, and archived as " + c.shortPath(advice.Archived)
		case advice.Instruction() != "":
			lines = append(lines, c.out.Paint(term.Faint, advice.Instruction()))
		}
		c.out.Lines(lines...)
		c.out.Lines(advice.BranchNotes...)
	})
	return cmp.Or(err, failIf(advice.Need == engine.Failed))
}

func (a *application) next() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "next",
		Short:   "Say what the plan needs next",
		Example: "  planwatchd next --json",
	}
	return a.command(cmd, withJSON|withPlan|followsSession, func(c *call) error {
		return c.printAdvice(plans.Next(c.ctx, c.deps, c.target))
	})
}

func (a *application) recover() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "recover",
		Short: "Report where an interrupted plan stands",
		Long: "Report the next action, what failed and why, the state of git, and where the plan and the\n" +
			"workspace disagree. A crash-proof plan's recovery-count and last-modified are updated.",
		Example: "  planwatchd recover\n  planwatchd recover --dry-run --plan plans/auth.md",
	}
	dryRun := cmd.Flags().Bool("dry-run", false, "write nothing to the plan")
	return a.command(cmd, withJSON|withPlan|followsSession, func(c *call) error {
		r, err := plans.Recover(c.ctx, c.deps, c.target, *dryRun)
		c.warn(r.Warnings...)
		if err != nil {
			return err
		}
		err = show(c.application, r, func() {
			if r.Report != nil {
				report := *r.Report
				report.Path = c.shortPath(report.Path)
				c.out.Lines(report.Text(recovery.Full))
			}
			for _, m := range r.Missing {
				c.out.Lines(m.Text(view.Plain))
			}
		})
		return cmp.Or(err, failIf(r.Report == nil || !r.Valid))
	})
}
