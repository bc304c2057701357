package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"planwatchd/internal/app/plans"
	"planwatchd/internal/app/roots"
	"planwatchd/internal/base/text"
	"planwatchd/internal/cli/term"
	"planwatchd/internal/project/planfiles"
	recovery "planwatchd/internal/recover"
)

func (a *application) list() *cobra.Command {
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
		dirs := []string{c.target.Root}
		if *all {
			dirs, err = roots.All(c.deps)
			if err != nil {
				c.warn(err.Error())
			}
		}
		list := plans.ListOursFirst
		if c.json {
			list = plans.List
		}
		listing, err := list(c.deps, dirs...)
		if err != nil {
			return err
		}
		c.warn(listing.Errors...)
		return show(c.application, listing, func() {
			c.drawList(listing)
			c.drawSkipped(plans.WithSkipped(c.deps, listing, dirs...).Skipped)
		})
	})
}

func (a *application) drawSkipped(skipped []planfiles.Skip) {
	const most = 10
	for _, skip := range skipped[:min(len(skipped), most)] {
		a.err.Lines(a.err.Paint(term.Yellow, "skipped: ")+text.Escape(skip.Message), "  fix: "+text.Escape(skip.Hint))
	}
	if len(skipped) > most {
		a.err.Lines(fmt.Sprintf("and %d more, which --json shows", len(skipped)-most))
	}
}

func (c *call) drawList(listing plans.Listing) {
	listed := slices.Concat(listing.Plans, listing.OtherPlans)
	if len(listed) == 0 {
		c.err.Lines("No plans. `planwatchd new TITLE` starts one; `planwatchd list --all` looks in every watched project.")
		return
	}
	rows := [][]string{{"PLAN", "STATUS", "DONE", "TITLE"}}
	for i, p := range listed {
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
