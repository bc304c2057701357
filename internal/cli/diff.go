package cli

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"

	"planwatchd/internal/app/plans"
	"planwatchd/internal/base/text"
)

func (a *application) diff() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diff [ID]",
		Short: "Show what an action, a group or the whole plan changed, as a patch",
		Long: "Show what a run with an agent or a branch changed: for an action, even one whose work never\n" +
			"landed; for a group; or, with no ID, for the whole plan.\n" +
			"With no open plan, it means the last archived one. Piped, the patch is exact,\n" +
			"and `git apply` takes it in the project's root.",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		Example: `  planwatchd diff
  planwatchd diff 1.2
  planwatchd diff 1.1.1 | git apply`,
	}
	return a.command(cmd, withJSON|withPlan, func(c *call) error {
		d, err := plans.DiffOf(c.ctx, c.deps, c.target, strings.Join(c.args, ""))
		switch {
		case err != nil:
			return err
		case c.json:
			return printJSON(c.application, d)
		case c.out.IsTerminal():
			c.printDiff(d.Text)
		default:
			_, err = c.out.Write([]byte(d.Text))
		}
		c.noteGaps(d)
		return err
	})
}

// noteGaps says, on standard error, where a patch is not simply the action's work.
func (c *call) noteGaps(d plans.Diff) {
	for _, omission := range d.LeftOut {
		c.warn("the patch leaves out " + omission.Path + ": " + omission.Why)
	}
	for _, path := range d.Shared {
		c.warn(path + " may hold someone else's edits too")
	}
	if d.Text == "" && len(d.LeftOut) == 0 {
		c.err.Lines(cmp.Or(text.Escape(d.Node), "The plan") + " changed no file.")
	}
}
