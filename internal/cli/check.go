package cli

import (
	"cmp"
	"slices"

	"github.com/spf13/cobra"

	"planwatchd/internal/app/plans"
	"planwatchd/internal/base/text"
)

func (a *application) check() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "check [FILE...]",
		Short:   "Validate plans, and give each finding's line and fix",
		Args:    cobra.ArbitraryArgs,
		Example: "  planwatchd check\n  planwatchd check plans/*.md",
	}
	return a.command(cmd, withJSON|withPlan|worksInCopy, func(c *call) error {
		checked, err := plans.Check(c.deps, c.targets()...)
		if err != nil {
			return err
		}
		err = show(c.application, checked, func() {
			for _, f := range checked.Files {
				c.out.Lines(c.out.Diagnostics(c.shortPath(f.Path), f.Diagnostics)...)
				if len(f.Diagnostics) == 0 {
					c.out.Lines(c.shortPath(f.Path) + ": ok")
				}
			}
			if len(checked.Files) == 0 {
				c.err.Lines("No plans to check in " + text.Escape(c.target.Root) + ".")
			}
			c.drawSkipped(checked.Skipped)
		})
		return cmp.Or(err, failIf(!checked.Valid))
	})
}

func (a *application) format() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "fmt [FILE...]",
		Short:   "Normalize plans: their spelling, and what their statuses imply",
		Args:    cobra.ArbitraryArgs,
		Example: "  planwatchd fmt\n  planwatchd fmt --diff plans/auth.md",
	}
	check := cmd.Flags().Bool("check", false, "write nothing; exit 1 if a plan would change")
	diff := cmd.Flags().Bool("diff", false, "write nothing; print the changes")
	return a.command(cmd, withJSON|withPlan|worksInCopy, func(c *call) error {
		result, err := plans.Format(c.ctx, c.deps, !*check && !*diff, c.targets()...)
		if err != nil {
			return err
		}
		c.warn(result.Warnings...)
		err = show(c.application, result, func() {
			for _, f := range result.Files {
				switch {
				case f.Error != nil:
					c.printError(f.Error)
				case !f.Changed:
				case *diff:
					c.printDiff(f.Diff)
				case *check:
					c.out.Lines(c.shortPath(f.Path) + ": not normalized")
				default:
					c.out.Lines(c.shortPath(f.Path) + ": normalized")
				}
			}
		})
		failed := slices.ContainsFunc(result.Files, func(f plans.FormattedFile) bool {
			return f.Error != nil || f.Changed && *check
		})
		return cmp.Or(err, failIf(failed))
	})
}
