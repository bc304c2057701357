package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"planwatchd/internal/base/text"
	"planwatchd/internal/cli/term"
	"planwatchd/internal/ops"
	"planwatchd/internal/project/planfiles"
	recovery "planwatchd/internal/recover"
)

func (a *app) list() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the project's plans",
		Example: "  planwatchd list --all",
	}
	all := cmd.Flags().BoolP("all", "a", false, "list the plans of every watched project")
	cmd.PreRun = func(*cobra.Command, []string) {
		if *all {
			a.leaveDeletedFolder()
		}
	}
	return a.command(cmd, withJSON, func(c *call) (err error) {
		roots := []string{c.target.Root}
		if *all {
			roots, err = c.ops.Roots()
			if err != nil {
				c.warn(err.Error())
			}
		}
		list := c.ops.ListOursFirst
		if c.json {
			list = c.ops.List
		}
		listing, err := list(roots...)
		if err != nil {
			return err
		}
		c.warn(listing.Errors...)
		return show(c.app, listing, func() {
			c.drawList(listing)
			c.drawSkipped(c.ops.WithSkipped(listing, roots...).Skipped)
		})
	})
}

func (a *app) drawSkipped(skipped []planfiles.Skip) {
	const most = 10
	for _, skip := range skipped[:min(len(skipped), most)] {
		a.err.Lines(a.err.Paint(term.Yellow, "skipped: ")+text.Escape(skip.Message), "  fix: "+text.Escape(skip.Hint))
	}
	if len(skipped) > most {
		a.err.Lines(fmt.Sprintf("and %d more, which --json shows", len(skipped)-most))
	}
}

func (c *call) drawList(listing ops.Listing) {
	plans := slices.Concat(listing.Plans, listing.OtherPlans)
	if len(plans) == 0 {
		c.err.Lines("No plans. `planwatchd new TITLE` starts one; `planwatchd list --all` looks in every watched project.")
		return
	}
	rows := [][]string{{"PLAN", "STATUS", "DONE", "TITLE"}}
	for i, p := range plans {
		status := string(p.Status)
		if p.Verdict == recovery.Stale {
			status += " (stale)"
		}
		if i >= len(listing.Plans) {
			status = string(p.Status) + " (" + string(p.Format.Name) + ")"
		}
		row := []string{
			c.shortPath(p.Path),
			c.out.Paint(term.StatusInk(p.Status), status),
			term.Fraction(p.Progress),
			text.Line(p.Title, 100),
		}
		if problem, invalid := p.Diagnostics.FirstError(); invalid {
			location := fmt.Sprintf("%s:%d", row[0], problem.Line)
			row = []string{location, c.out.Paint(term.Red, "invalid"), "-", problem.Message}
		}
		rows = append(rows, row)
	}
	c.out.Lines(term.Table(rows)...)
}
