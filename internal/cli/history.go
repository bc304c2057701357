package cli

import (
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"planwatchd/internal/app/plans"
	"planwatchd/internal/base/hint"
	"planwatchd/internal/base/text"
	"planwatchd/internal/cli/term"
)

func (a *application) history() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "history [VERSION]",
		Short:             "List archived plans and earlier versions",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: a.completeVersions,
		Example: `  planwatchd history
  planwatchd history --diff      with what each version changed
  planwatchd history 3fa9c2d1    what restoring that version would change`,
	}
	diff := cmd.Flags().Bool("diff", false, "show what each version changed")
	return a.command(cmd, withJSON|withPlan, func(c *call) error {
		h, err := plans.ListHistory(c.ctx, c.deps, c.target, strings.Join(c.args, ""), *diff)
		if err != nil {
			return err
		}
		return show(c.application, h, func() {
			c.drawVersions("ARCHIVED", h.Archived)
			if i := slices.IndexFunc(h.Archived, func(p plans.HistoryEntry) bool { return p.InState }); i >= 0 {
				c.out.Printf("* Kept in %s, since a link led the history folder out of the project.",
					c.shortPath(filepath.Dir(h.Archived[i].Path)))
			}
			c.drawVersions("VERSION", h.Versions)
			if len(h.Archived)+len(h.Versions) == 0 {
				c.err.Lines("No archived plans or earlier versions.")
			}
		})
	})
}

func (c *call) drawVersions(heading string, pasts []plans.HistoryEntry) {
	if len(pasts) == 0 {
		return
	}
	rows := [][]string{{heading, "WHEN", "STATUS", "DONE", "PLAN"}}
	for _, p := range pasts {
		status := string(p.Status)
		what := text.Line(p.Title, 60)
		if !p.Valid {
			status = "invalid"
		}
		if !strings.HasSuffix(p.Path, p.Version) {
			what = c.shortPath(p.Path) + ": " + what
		}
		if p.InState {
			what += " *"
		}
		if p.Current {
			what += " (current)"
		}
		when := p.Time.Local().Format(time.DateTime)
		rows = append(rows, []string{text.Escape(p.Version), when, status, term.Fraction(p.Progress), what})
	}
	for i, line := range term.Table(rows) {
		c.out.Lines(line)
		if i > 0 {
			c.printDiff(pasts[i-1].Diff)
		}
	}
}

func (a *application) restore() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "restore [VERSION]",
		Short:             "Bring back an earlier version or an archived plan",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: a.completeVersions,
		Long: "Bring back a version that `history` lists. What the file holds now is saved as a version first.\n" +
			"Without VERSION, bring back the one that was lost when a plan vanished or went backwards.",
		Example: "  planwatchd restore\n  planwatchd restore 3fa9c2d1",
	}
	return a.command(cmd, withJSON|withPlan, func(c *call) error {
		r, err := plans.Restore(c.ctx, c.deps, c.target, strings.Join(c.args, ""))
		c.warn(r.Warnings...)
		if err != nil {
			return err
		}
		return show(c.application, r, func() {
			c.out.Printf("Restored %s to %s", text.Escape(r.Version), c.shortPath(r.Path))
			if r.Replaced != "" {
				c.out.Lines(c.deps.Address(c.target).Sprintf("What it held is kept: %s undoes this.",
					hint.Restore.With(r.Replaced)))
			}
		})
	})
}
