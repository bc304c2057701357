package cli

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"planwatchd/internal/cli/term"
	"planwatchd/internal/format"
	"planwatchd/internal/ops"
	"planwatchd/internal/plan"
	"planwatchd/internal/text"
)

func (a *app) check() *cobra.Command {
	cmd := &cobra.Command{
		Use: "check [FILE...]", Short: "Validate plans, and give each finding's line and fix", Args: cobra.ArbitraryArgs,
		Example: "  planwatchd check\n  planwatchd check plans/*.md",
	}
	return a.command(cmd, withJSON|withPlan, func(c *call) error {
		checked, err := c.ops.Check(c.targets()...)
		if err != nil {
			return err
		}
		err = show(c.app, checked, func() {
			for _, f := range checked.Files {
				c.out.Lines(c.out.Diagnostics(c.short(f.Path), f.Diagnostics)...)
				if len(f.Diagnostics) == 0 {
					c.out.Lines(c.short(f.Path) + ": ok")
				}
			}
			if len(checked.Files) == 0 {
				c.err.Lines("No plans to check in " + text.Escape(c.target.Root) + ".")
			}
		})
		return cmp.Or(err, failIf(!checked.Valid))
	})
}

func (a *app) format() *cobra.Command {
	cmd := &cobra.Command{
		Use: "fmt [FILE...]", Short: "Normalize plans: their spelling, and what their statuses imply", Args: cobra.ArbitraryArgs,
		Example: "  planwatchd fmt\n  planwatchd fmt --diff plans/auth.md",
	}
	check := cmd.Flags().Bool("check", false, "write nothing; exit 1 if a plan would change")
	diff := cmd.Flags().Bool("diff", false, "write nothing; print the changes")
	return a.command(cmd, withJSON|withPlan, func(c *call) error {
		result, err := c.ops.Format(c.ctx, !*check && !*diff, c.targets()...)
		if err != nil {
			return err
		}
		c.warn(result.Warnings...)
		err = show(c.app, result, func() {
			for _, f := range result.Files {
				switch {
				case f.Error != nil:
					c.complain(f.Error)
				case !f.Changed:
				case *diff:
					c.printDiff(f.Diff)
				case *check:
					c.out.Lines(c.short(f.Path) + ": not normalized")
				default:
					c.out.Lines(c.short(f.Path) + ": normalized")
				}
			}
		})
		return cmp.Or(err, failIf(slices.ContainsFunc(result.Files, func(f ops.FormattedFile) bool { return f.Error != nil || f.Changed && *check })))
	})
}

func (a *app) printDiff(diff string) {
	for line := range strings.Lines(text.EscapeLines(diff)) {
		ink := map[byte]term.Ink{'+': term.Green, '-': term.Red, '@': term.Cyan}[line[0]]
		a.out.Lines(a.out.Paint(ink, strings.TrimSuffix(line, "\n")))
	}
}

func (a *app) newPlan() *cobra.Command {
	cmd := &cobra.Command{
		Use: "new TITLE", Short: "Start a plan from the template", Args: cobra.MinimumNArgs(1), ValidArgsFunction: cobra.NoFileCompletions,
		Example: "  planwatchd new \"Add request logging\"\n  planwatchd new \"Migrate billing\" --format crash-proof",
	}
	kind := choiceFlag(cmd, "format", "the kind of plan", words(format.Names())...)
	return a.command(cmd, withJSON, func(c *call) error {
		filed, err := c.ops.NewPlan(c.ctx, c.target.Root, ops.CallerFrom(os.Getenv), strings.Join(c.args, " "), plan.FormatName(kind.value))
		c.warn(filed.Warnings...)
		if err != nil {
			return err
		}
		return show(c.app, filed, func() {
			if filed.Archived != "" {
				c.out.Printf("Archived the previous plan as %s", c.short(filed.Archived))
			}
			c.out.Printf("Created %s. Fill it in, then run `planwatchd check`.", c.short(filed.Path))
			if len(filed.Ignore) > 0 {
				c.out.Printf("You may want these lines in .gitignore:\n  %s", strings.Join(filed.Ignore, "\n  "))
			}
		})
	})
}

func (a *app) archive() *cobra.Command {
	cmd := &cobra.Command{
		Use: "archive [FILE]", Short: "Move a completed, failed or abandoned plan to the history", Args: cobra.MaximumNArgs(1),
		Example: "  planwatchd archive plans/auth.md",
	}
	return a.command(cmd, withJSON|withPlan, func(c *call) error { return c.archiveTarget(c.targets()[0]) })
}

func (c *call) archiveTarget(target ops.Target) error {
	filed, err := c.ops.Archive(c.ctx, target)
	c.warn(filed.Warnings...)
	if err != nil {
		return err
	}
	return show(c.app, filed, func() {
		if filed.Archived != "" {
			c.out.Printf("Archived %s as %s", c.short(filed.Path), c.short(filed.Archived))
		}
	})
}

func (a *app) abandon() *cobra.Command {
	cmd := &cobra.Command{Use: "abandon", Short: "Give a plan up, and cancel its run", Example: "  planwatchd abandon && planwatchd archive"}
	return a.command(cmd, withJSON|withPlan, func(c *call) error {
		advice, err := c.ops.Abandon(c.ctx, c.target)
		c.warn(advice.Warnings...)
		if err != nil {
			return err
		}
		return show(c.app, advice, func() {
			c.out.Printf("Abandoned %s. `planwatchd archive` puts it away, and `planwatchd retry` reopens it.", c.short(advice.Path))
		})
	})
}

func (a *app) history() *cobra.Command {
	cmd := &cobra.Command{
		Use: "history [VERSION]", Short: "List archived plans and earlier versions", Args: cobra.MaximumNArgs(1), ValidArgsFunction: a.completeVersions,
		Example: `  planwatchd history
  planwatchd history --diff      with what each version changed
  planwatchd history 3fa9c2d1    what restoring that version would change`,
	}
	diff := cmd.Flags().Bool("diff", false, "show what each version changed")
	return a.command(cmd, withJSON|withPlan, func(c *call) error {
		h, err := c.ops.History(c.ctx, c.target, strings.Join(c.args, ""), *diff)
		if err != nil {
			return err
		}
		return show(c.app, h, func() {
			c.drawPasts("ARCHIVED", h.Archived)
			c.drawPasts("VERSION", h.Versions)
			if len(h.Archived)+len(h.Versions) == 0 {
				c.err.Lines("No archived plans or earlier versions.")
			}
		})
	})
}

func (c *call) drawPasts(heading string, pasts []ops.Past) {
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
			what = c.short(p.Path) + ": " + what
		}
		if p.Current {
			what += " (current)"
		}
		rows = append(rows, []string{text.Escape(p.Version), p.Time.Local().Format(time.DateTime), status, fmt.Sprintf("%d/%d", p.Progress.Done, p.Progress.Total), what})
	}
	for i, line := range term.Table(rows) {
		c.out.Lines(line)
		if i > 0 {
			c.printDiff(pasts[i-1].Diff)
		}
	}
}

func (a *app) restore() *cobra.Command {
	cmd := &cobra.Command{
		Use: "restore [VERSION]", Short: "Bring back an earlier version or an archived plan", Args: cobra.MaximumNArgs(1), ValidArgsFunction: a.completeVersions,
		Long: "Bring back a version that `history` lists. What the file holds now is saved as a version first.\n" +
			"Without VERSION, bring back the one that was lost when a plan vanished or went backwards.",
		Example: "  planwatchd restore\n  planwatchd restore 3fa9c2d1",
	}
	return a.command(cmd, withJSON|withPlan, func(c *call) error {
		r, err := c.ops.Restore(c.ctx, c.target, strings.Join(c.args, ""))
		c.warn(r.Warnings...)
		if err != nil {
			return err
		}
		return show(c.app, r, func() {
			c.out.Printf("Restored %s to %s", text.Escape(r.Version), c.short(r.Path))
			if r.Replaced != "" {
				c.out.Printf("What it held is kept: `planwatchd restore %s` undoes this.", r.Replaced)
			}
		})
	})
}
