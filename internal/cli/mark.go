package cli

import (
	"cmp"
	"os"

	"github.com/spf13/cobra"

	"planwatchd/internal/app/plans"
	"planwatchd/internal/app/runner"
	"planwatchd/internal/cli/term"
	"planwatchd/internal/engine"
)

func (a *application) mark() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "mark ID OUTCOME",
		Short:             "Record an outcome, and say what is next",
		Args:              cobra.ExactArgs(2),
		ValidArgsFunction: a.completeMark,
		Long: `Record the outcome of an action or step, with all that it implies, and say what is next.

OUTCOME is started, done or failed; blocked or skipped for a crash-proof step;
rolled-back or rollback-failed for work in a failed alternative.

If the action has an approved Verify: command, done runs that first. If it fails,
the action stays open. A check that is not approved is never run.`,
		Example: `  planwatchd mark 1.2 done
  planwatchd mark 1.1.1 failed --reason "needs Node 22"
  planwatchd mark 1.1.1 rolled-back`,
	}
	reason := cmd.Flags().String("reason", "", "why, or a note for the next session")
	skipCheck := cmd.Flags().Bool("no-verify", false, "record done as a claim, without running the check")
	return a.command(cmd, withJSON|withPlan|followsSession, func(c *call) error {
		ctx, stop := interruptible(c.ctx)
		defer stop()
		checker := endingWithParent(runner.Checker(os.Environ(), withoutOutput{term.NewProgress(c.err)}))
		return c.printAdvice(plans.Mark(ctx, c.deps, c.target, plans.MarkRequest{
			Mark:      engine.Mark{ID: c.args[0], Outcome: engine.Outcome(c.args[1]), Reason: *reason},
			Checker:   checker,
			SkipCheck: *skipCheck,
		}))
	})
}

// withoutOutput shows a check whose output, if it fails, is in the error.
type withoutOutput struct{ runner.Observer }

func (w withoutOutput) End(job runner.Job, exit runner.Exit) {
	exit.Tail = nil
	w.Observer.End(job, exit)
}

func (a *application) verify() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "verify [ID...]",
		Short: "Run the checks of finished actions again",
		Args:  cobra.ArbitraryArgs,
		Long: "Run the Verify: commands of the finished actions, or of those at or under the ids. They need approval,\n" +
			"as for a run. An action whose check passes is verified, and one whose check fails is only claimed.\n" +
			"No status changes.",
		Example:           "  planwatchd verify\n  planwatchd verify 1.2 1.3",
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	given := consentFlags(cmd)
	return a.command(cmd, withJSON|withPlan|followsSession, func(c *call) error {
		p, err := c.propose(given)
		if err != nil {
			return err
		}
		if err := c.obtainApproval(p, given, false); err != nil {
			return err
		}
		ctx, stop := interruptible(c.ctx)
		defer stop()
		checker := endingWithParent(runner.Checker(os.Environ(), term.NewProgress(c.progressScreen())))
		result, err := plans.Verify(ctx, c.deps, p.Target(), c.args, checker)
		if err != nil {
			return err
		}
		err = show(c.application, result, func() { c.out.Lines(result.Summary()) })
		return cmp.Or(err, failIf(!result.Passed))
	})
}

func (a *application) watchCheck() *cobra.Command {
	return &cobra.Command{
		Use:    runner.WatchdogCommand,
		Short:  "End a check whose caller has died; only planwatchd starts this",
		Hidden: true,
		Args:   cobra.NoArgs,
		Run:    func(*cobra.Command, []string) { runner.Watchdog(os.Stdin) },
	}
}
