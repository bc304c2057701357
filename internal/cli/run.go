package cli

import (
	"cmp"
	"errors"

	"github.com/spf13/cobra"

	"planwatchd/internal/app/plans"
	"planwatchd/internal/app/runner"
	"planwatchd/internal/app/runs"
	"planwatchd/internal/base/hint"
	"planwatchd/internal/base/text"
	"planwatchd/internal/cli/term"
	"planwatchd/internal/engine"
	"planwatchd/internal/rules/run"
	"planwatchd/internal/view"
)

func (a *application) run() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Run the plan in this terminal, with fallback and rollback",
		Long: "Run the plan's approved commands depth first. The run stops with exit code 3 at an action\n" +
			"that is prose; mark it and run again. Ctrl-C ends the command and leaves the plan ready to resume.\n" +
			"With --agent, a headless agent does each prose action, and the run checks its work or undoes it.",
		Example: "  planwatchd run\n  planwatchd run --dry-run\n  planwatchd run --yes --infer\n" +
			"  planwatchd run --agent claude --check 'go test ./...'\n  planwatchd run --agent claude --branch plan/login",
	}
	given := runConsentFlags(cmd)
	dryRun := cmd.Flags().Bool("dry-run", false, "show what could run; run and approve nothing")
	return a.command(cmd, withJSON|withPlan, func(c *call) error {
		p, err := c.propose(given)
		hasAgent := p.ApprovedAgent != ""
		switch {
		case err != nil:
			return err
		case *dryRun:
			return show(c.application, p, func() { c.drawDryRun(p, given.infer || p.Inferred) })
		case p.Next.Need == engine.Completed && (len(p.Next.OpenBoxes.MoreWork()) > 0 || p.NeverArchived && !hasAgent):
			return c.printAdvice(plans.Next(c.ctx, c.deps, p.Target())) // only `archive` puts such a plan away
		case p.Next.Need == engine.Completed && !p.Approved && !hasAgent && c.deps.Config.Archive:
			return c.archiveTarget(p.Target()) // nothing is left to run, so nothing needs approval
		case p.Next.Need == engine.Failed || p.Next.Need == engine.Abandoned:
			return cmp.Or(c.printAdvice(plans.Next(c.ctx, c.deps, p.Target())), error(exitFailed))
		}
		if err := c.obtainApproval(p, given, false); err != nil {
			return err
		}
		outcome := c.runInForeground(p.Submission())
		if p.Submission().NoAgent && errors.Is(outcome, exitWaiting) && !c.json {
			withAgent := hint.Command{Name: hint.Run, Agent: p.ApprovedAgent}
			c.out.Lines(p.Next.Address.Sprintf("  This run had no agent. %s goes on with the approved one.", withAgent))
		}
		return outcome
	})
}

func (c *call) drawDryRun(p runs.Proposal, infer bool) {
	drawProposal(c.out, p, p.Review, infer)
	mentionUsualCheck(c.out, p.Agent)
	if p.Agent != nil && p.Agent.Prompt != "" {
		c.out.Lines("", c.out.Paint(term.Bold, "The first prompt:"), p.Agent.Prompt)
	}
	c.out.Lines(p.Next.Lines(view.Plain)...)
	approved := "no"
	if p.Approved {
		approved = "yes"
	}
	if p.RetriesWithheld {
		approved += p.Next.Address.Sprintf(", but without retries until %s", hint.Approve)
	}
	c.out.Printf("Approved: %s. This was a dry run, so nothing ran.", approved)
}

// progressScreen is where to show commands as they run.
func (c *call) progressScreen() term.Screen {
	if c.json {
		return c.err // standard output is for the JSON alone
	}
	return c.out
}

func (c *call) runInForeground(target runs.Submission) error {
	ctx, stop := interruptible(c.ctx)
	defer stop()
	r, err := runner.Foreground(ctx, c.deps, target, c.machine, term.NewProgress(c.progressScreen()))
	if err != nil {
		return err
	}
	outcome := c.printRunOutcome(r)
	if err := runs.SendOwnNotice(ctx, c.deps, r.ID); err != nil {
		c.warn(err.Error())
	}
	return outcome
}

// printRunOutcome prints how a run ended, and returns the matching exit code.
func (c *call) printRunOutcome(r view.Run) error {
	code := exitFailed
	mark := c.out.Paint(term.Red, "✗ Run "+string(r.State)+": ")
	switch r.State {
	case run.Completed:
		code = exitOK
		mark = c.out.Paint(term.Green, "✓ Done: ")
	case run.Waiting, run.Held, run.Stopped, run.Interrupted:
		code = exitWaiting
		mark = c.out.Paint(term.Yellow, "‖ Run "+string(r.State)+": ")
	default:
	}
	if r.PlanFailed {
		mark = "" // the failure summary has its own
	}
	err := show(c.application, r, func() {
		c.out.Lines(mark + text.EscapeLines(r.Message))
		if r.Hint != "" {
			c.out.Lines("  " + text.Escape(r.Hint))
		}
		c.out.Lines(c.out.Summary(r)...)
		c.out.Lines(c.out.Paint(term.Faint, "Log: "+text.Escape(r.Log)))
	})
	return cmp.Or(err, error(code))
}
