package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"planwatchd/internal/app"
	"planwatchd/internal/app/plans"
	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/hint"
	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format"
)

func (a *application) newPlan() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "new TITLE",
		Short: "Start a plan from the template, or from a document",
		Args: func(cmd *cobra.Command, args []string) error {
			if cmd.Flag("from").Changed { // the document has a title
				return nil
			}
			return cobra.MinimumNArgs(1)(cmd, args)
		},
		ValidArgsFunction: cobra.NoFileCompletions,
		Example: "  planwatchd new \"Add request logging\"\n" +
			"  planwatchd new \"Add request logging\" --agent claude\n" +
			"  planwatchd new --from prd.json --agent claude\n" +
			"  planwatchd new \"Migrate billing\" --format crash-proof\n" +
			"  planwatchd new \"Fix the login\" --plan plans/login.and-or.md",
	}
	kind := choiceFlag(cmd, "format", "the kind of plan", toStrings(format.Names())...)
	agentName := cmd.Flags().String("agent", "", "have the agent `NAME` write the tree, read-only")
	from := cmd.Flags().String("from", "", "have that agent make the plan from the document `FILE`; TITLE may be left out")
	yes := cmd.Flags().BoolP("yes", "y", false, "start that agent without a prompt")
	a.command(cmd, withJSON|withPlan, func(c *call) (err error) {
		title := strings.Join(c.args, " ")
		var source plans.Source
		if cmd.Flag("from").Changed {
			if *agentName == "" {
				return fault.New(fault.Usage, "--from needs an agent to read the document").
					WithHint("add --agent claude, codex, gemini or one from your config")
			}
			source, err = plans.ReadSource(*from)
			if err != nil {
				return err
			}
		}
		var filed plans.FileResult
		next := hint.New("Fill it in, then run %s.", hint.Check)
		if cmd.Flag("agent").Changed {
			filed, err = c.draftPlan(title, source, plan.FormatName(kind.value), *agentName, *yes)
			next = hint.New("Read it, then run %s.", hint.Run).WithAgent(*agentName)
		} else {
			filed, err = plans.New(c.ctx, c.deps, c.target, title, plan.FormatName(kind.value))
		}
		c.warn(filed.Warnings...)
		if err != nil {
			return err
		}
		return show(c.application, filed, func() {
			if filed.Archived != "" {
				c.out.Printf("Archived the previous plan as %s", c.shortPath(filed.Archived))
			}
			address := forThisShell(c.deps).Address(app.Target{Root: c.target.Root, Plan: filed.Path})
			c.out.Printf("Created %s. %s", c.shortPath(filed.Path), next.For(address))
			if len(filed.Ignore) > 0 {
				c.out.Printf("You may want these lines in .gitignore:\n  %s", strings.Join(filed.Ignore, "\n  "))
			}
		})
	})
	cmd.Flag("plan").Usage = "write it to `FILE`, from the project's top folder, such as plans/NAME.and-or.md"
	return cmd
}

func (a *application) archive() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "archive [FILE]",
		Short:   "Move a completed, failed or abandoned plan to the history",
		Args:    cobra.MaximumNArgs(1),
		Example: "  planwatchd archive plans/auth.md",
	}
	return a.command(cmd, withJSON|withPlan, func(c *call) error { return c.archiveTarget(c.targets()[0]) })
}

func (c *call) archiveTarget(target app.Target) error {
	filed, err := plans.Archive(c.ctx, c.deps, target)
	c.warn(filed.Warnings...)
	if err != nil {
		return err
	}
	return show(c.application, filed, func() {
		if filed.Archived != "" {
			c.out.Printf("Archived %s as %s", c.shortPath(filed.Path), c.shortPath(filed.Archived))
		}
	})
}

func (a *application) abandon() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "abandon",
		Short:   "Give a plan up, and cancel its run",
		Example: "  planwatchd abandon && planwatchd archive",
	}
	return a.command(cmd, withJSON|withPlan, func(c *call) error {
		advice, err := plans.Abandon(c.ctx, c.deps, c.target)
		c.warn(advice.Warnings...)
		if err != nil {
			return err
		}
		return show(c.application, advice, func() {
			c.out.Printf("Abandoned %s. %s", c.shortPath(advice.Path),
				advice.Address.Sprintf("%s puts it away, and %s reopens it.", hint.Archive, hint.Retry))
		})
	})
}
