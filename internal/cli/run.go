package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"planwatchd/internal/api"
	"planwatchd/internal/cli/doctor"
	"planwatchd/internal/cli/term"
	"planwatchd/internal/engine"
	"planwatchd/internal/fault"
	"planwatchd/internal/ops"
	"planwatchd/internal/run"
	"planwatchd/internal/runner"
	"planwatchd/internal/text"
	"planwatchd/internal/view"
)

func (a *app) run() *cobra.Command {
	cmd := &cobra.Command{
		Use: "run", Short: "Run the plan in this terminal, with fallback and rollback",
		Long: "Run the plan's approved commands depth first. The run stops with exit code 3 at an action\n" +
			"that is prose; mark it and run again. Ctrl-C ends the command and leaves the plan ready to resume.",
		Example: "  planwatchd run\n  planwatchd run --dry-run\n  planwatchd run --yes --infer",
	}
	given := consentFlags(cmd)
	dryRun := cmd.Flags().Bool("dry-run", false, "show what could run; run and approve nothing")
	return a.command(cmd, withJSON|withPlan, func(c *call) error {
		p, err := c.propose()
		switch {
		case err != nil:
			return err
		case *dryRun:
			return show(c.app, p, func() {
				drawProposal(c.out, p, given.infer || p.Inferred)
				c.out.Lines(p.Next.Lines(view.Plain)...)
				c.out.Printf("Approved: %s. This was a dry run, so nothing ran.", map[bool]string{true: "yes", false: "no"}[p.Approved])
			})
		case p.Next.Need == engine.Completed && !p.Approved && c.ops.Config.Archive:
			return c.archiveTarget(p.Target()) // nothing is left to run, so nothing needs approval
		case p.Next.Need == engine.Failed || p.Next.Need == engine.Abandoned:
			return cmp.Or(c.advise(c.ops.Next(c.ctx, p.Target())), error(exitFailed))
		}
		if err := c.obtainApproval(p, given, false); err != nil {
			return err
		}
		screen := c.out
		if c.json {
			screen = c.err
		}
		ctx, stop := interruptible(c.ctx)
		defer stop()
		r, err := runner.Foreground(ctx, c.ops, p.Target(), os.Environ(), term.NewProgress(screen))
		if err != nil {
			return err
		}
		return c.conclude(r)
	})
}

// conclude prints how a run ended, and exits accordingly.
func (c *call) conclude(r view.Run) error {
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
	err := show(c.app, r, func() {
		c.out.Lines(mark + text.EscapeLines(r.Message))
		if r.Hint != "" {
			c.out.Lines("  " + text.Escape(r.Hint))
		}
		c.out.Lines(c.out.Paint(term.Faint, "Log: "+text.Escape(r.Log)))
	})
	return cmp.Or(err, error(code))
}

// daemonClient returns a client of a daemon that is known to answer.
func (a *app) daemonClient(ctx context.Context, o *ops.Ops) (*api.Client, error) {
	client := api.NewClient(o.Paths.Socket)
	v, err := client.Version(ctx)
	if err != nil {
		return nil, err
	}
	if err := doctor.Mismatch(v); err != nil {
		a.warn(err.Error() + "; " + fault.From(err).Hint)
	}
	return client, nil
}

func (a *app) enqueue() *cobra.Command {
	cmd := &cobra.Command{
		Use: "enqueue", Short: "Have the daemon run the plan",
		Long: "Queue the plan with this shell's environment. The run waits at prose, and goes on by itself once\n" +
			"that action is marked. Enqueuing again releases a run that is held.",
		Example: "  planwatchd enqueue && planwatchd logs -f",
	}
	given := consentFlags(cmd)
	return a.command(cmd, withJSON|withPlan, func(c *call) error {
		client, err := c.daemonClient(c.ctx, c.ops)
		if err != nil {
			return err
		}
		p, err := c.propose()
		if err == nil {
			err = c.obtainApproval(p, given, false)
		}
		if err == nil {
			_, err = c.ops.Add(c.ctx, c.target.Root)
		}
		if err != nil {
			return err
		}
		r, err := client.Enqueue(c.ctx, p.Target(), os.Environ())
		if err != nil {
			return err
		}
		return show(c.app, r, func() { c.out.Printf("Run %d is %s. `planwatchd logs -f` follows it.", r.ID, r.State) })
	})
}

func (a *app) queue() *cobra.Command {
	cmd := &cobra.Command{Use: "queue", Short: "List the active and recent runs", Example: "  planwatchd queue --all"}
	all := cmd.Flags().BoolP("all", "a", false, "list the runs of every project")
	return a.command(cmd, withJSON, func(c *call) error {
		if *all {
			c.target.Root = ""
		}
		q := c.ops.Queue(c.target.Root)
		return show(c.app, q, func() {
			if len(q.Runs) == 0 {
				c.err.Lines("No runs.")
				return
			}
			rows := [][]string{{"RUN", "STATE", "PLAN", "DETAIL"}}
			for _, r := range q.Runs {
				detail := cmp.Or(r.Brief, r.Title)
				if r.Active() && r.Hint != "" {
					detail += "; " + r.Hint
				}
				rows = append(rows, []string{strconv.Itoa(r.ID), string(r.State), c.short(c.ops.Workspace(r.Root).Abs(r.Plan)), text.Escape(detail)})
			}
			c.out.Lines(term.Table(rows)...)
		})
	})
}

// runCommand is command for one that takes a run's id, which defaults to the project's latest.
func (a *app) runCommand(cmd *cobra.Command, do func(c *call, id int) error) *cobra.Command {
	cmd.Args = cobra.MaximumNArgs(1)
	cmd.ValidArgsFunction = cobra.NoFileCompletions
	return a.command(cmd, withJSON, func(c *call) error {
		if len(c.args) == 0 {
			return do(c, 0)
		}
		id, err := strconv.Atoi(c.args[0])
		if err != nil || id < 1 {
			return fault.New(fault.Usage, "%s is not a run's number", text.Quote(c.args[0], 40)).WithHint("`planwatchd queue` lists the runs")
		}
		c.target.Root, err = c.ops.RootOfRun(id)
		if err != nil {
			return err
		}
		return do(c, id)
	})
}

func (a *app) wait() *cobra.Command {
	cmd := &cobra.Command{Use: "wait [RUN]", Short: "Wait until a run ends or needs someone, and exit as it did", Example: "  planwatchd enqueue && planwatchd wait --timeout 10m"}
	timeout := cmd.Flags().Duration("timeout", 0, "give up after this long (default: never)")
	return a.runCommand(cmd, func(c *call, id int) error {
		ctx := c.ctx
		if *timeout > 0 {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeout(ctx, *timeout)
			defer cancel()
		}
		r, err := c.ops.Wait(ctx, c.target.Root, id, nil)
		if err != nil {
			return err
		}
		return c.conclude(r)
	})
}

func (a *app) cancel() *cobra.Command {
	cmd := &cobra.Command{Use: "cancel [RUN]", Short: "Stop a run, and end its command", Example: "  planwatchd cancel"}
	return a.runCommand(cmd, func(c *call, id int) error {
		r, err := c.ops.Cancel(c.ctx, c.target.Root, id)
		if err != nil {
			return err
		}
		return show(c.app, r, func() {
			c.out.Printf("Run %d is %s: %s", r.ID, r.State, text.EscapeLines(r.Message))
			if r.Hint != "" {
				c.out.Lines("  " + text.Escape(r.Hint))
			}
		})
	})
}

func (a *app) logs() *cobra.Command {
	cmd := &cobra.Command{Use: "logs [RUN]", Short: "Print a run's output", Example: "  planwatchd logs -f"}
	follow := cmd.Flags().BoolP("follow", "f", false, "keep printing until the run ends or needs someone")
	cmd = a.runCommand(cmd, func(c *call, id int) error {
		if c.json {
			logs, err := c.ops.Logs(c.ctx, c.target.Root, id, api.LogLimit)
			if err != nil {
				return err
			}
			return emit(c.app, logs)
		}
		var offset int64
		printNew := func(r view.Run) { // a log holds nothing that a terminal would act on
			output, _ := ops.ReadLog(r.Log, offset)
			offset += int64(len(output))
			fmt.Fprint(c.out, string(output))
		}
		r, err := c.ops.FindRun(c.ctx, c.target.Root, id)
		if err != nil {
			return err
		}
		printNew(r)
		if *follow {
			_, err = c.ops.Wait(c.ctx, c.target.Root, r.ID, printNew)
		}
		return err
	})
	cmd.MarkFlagsMutuallyExclusive("follow", "json")
	return cmd
}
