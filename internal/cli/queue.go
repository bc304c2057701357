package cli

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"planwatchd/internal/api"
	"planwatchd/internal/app"
	"planwatchd/internal/app/roots"
	"planwatchd/internal/app/runs"
	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/text"
	"planwatchd/internal/cli/doctor"
	"planwatchd/internal/cli/term"
	"planwatchd/internal/view"
)

func (a *application) enqueue() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "enqueue",
		Short: "Have the daemon run the plan",
		Long: "Queue the plan with this shell's environment and umask. The run waits at prose, and goes on by\n" +
			"itself once that action is marked. Enqueuing again releases a run that is held.",
		Example: "  planwatchd enqueue && planwatchd logs -f\n  planwatchd enqueue --agent claude --max-cost 10",
	}
	given := runConsentFlags(cmd)
	return a.command(cmd, withJSON|withPlan, func(c *call) error {
		client, err := c.daemonClient(c.ctx, c.deps)
		if err != nil {
			problem := fault.From(err)
			agent, _ := given.agent() // a wrong flag is reported once the daemon runs
			problem.Hint = given.withBranch(problem.Hint.WithAgent(agent.Name))
			return problem
		}
		p, err := c.propose(given)
		if err != nil {
			return err
		}
		if err := c.obtainApproval(p, given, false); err != nil {
			return err
		}
		if _, err := roots.Add(c.ctx, c.deps, c.target.Root); err != nil {
			return err
		}
		r, err := client.Enqueue(c.ctx, p.Submission(), api.ThisProcess())
		if err != nil {
			return err
		}
		if p.Agent != nil && !c.json && term.IsTerminal(os.Stdin) { // someone is there to hear of a bad check
			c.out.Lines("Trying the checks before anything is spent. Ctrl-C leaves the run to itself.")
			var notes []string
			r, notes = runs.AwaitTrial(c.ctx, c.deps, r)
			c.out.Lines(notes...)
			if !r.State.InFlight() {
				return c.printRunOutcome(r)
			}
		}
		return show(c.application, r, func() {
			c.out.Printf("Run %d is %s. `planwatchd logs -f %d` follows it.", r.ID, r.State, r.ID)
		})
	})
}

// daemonClient returns a client of a daemon that is known to answer, and to share our state format.
func (a *application) daemonClient(ctx context.Context, deps *app.Deps) (*api.Client, error) {
	client := api.NewClient(deps.Paths.Socket)
	v, err := client.Version(ctx)
	if err != nil {
		return nil, err
	}
	if err := v.CheckFormat(); err != nil {
		return nil, err
	}
	if err := doctor.Mismatch(v); err != nil {
		a.warn(err.Error() + "; " + fault.From(err).Hint.String())
	}
	return client, nil
}

func (a *application) queue() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "queue",
		Short:   "List the active and recent runs",
		Example: "  planwatchd queue --all",
	}
	all := cmd.Flags().BoolP("all", "a", false, "list the runs of every project")
	return a.command(cmd, withJSON, func(c *call) error {
		if *all {
			c.target.Root = ""
		}
		if err := runs.UpgradeError(c.deps, c.target.Root); err != nil {
			return err
		}
		q := runs.QueueOf(c.deps, c.target.Root)
		return show(c.application, q, func() { c.drawQueue(q) })
	})
}

func (c *call) drawQueue(q runs.Queue) {
	if len(q.Runs) == 0 {
		c.err.Lines("No runs.")
		return
	}
	now := c.deps.Now()
	rows := [][]string{{"RUN", "STATE", "PLAN", "STARTED", "TIME", "TITLE"}}
	for _, r := range q.Runs {
		end := r.Updated
		if r.Active() {
			end = now
		}
		title := text.Line(r.Title, 60)
		if r.Branch != "" {
			title += " (on " + text.Escape(r.Branch) + ")"
		}
		rows = append(rows, []string{
			strconv.Itoa(r.ID), string(r.State), c.shortPath(c.deps.Files(r.Root).Abs(r.Plan)),
			briefTime(r.Created, now), briefDuration(max(0, end.Sub(r.Created))), title,
		})
	}
	lines := term.Table(rows)
	c.out.Lines(lines[0])
	for i, r := range q.Runs {
		c.out.Lines(c.out.Fit(lines[i+1]))
		const indent = "     "
		switch {
		case r.Active() && r.Hint != "": // in full, so that the hint can be copied
			c.out.Lines(indent + text.Escape(r.Brief+"; "+r.Hint))
		case r.Brief != "":
			c.printIndented(len(indent), text.Escape(r.Brief))
		}
	}
}

// briefTime writes a time of today without its date.
func briefTime(t, now time.Time) string {
	if t.Local().Format(time.DateOnly) == now.Local().Format(time.DateOnly) {
		return t.Local().Format(time.TimeOnly)
	}
	return t.Local().Format("Jan 02 15:04")
}

// commandWithRunID is like command, with an optional run id as the argument.
// Without one, do gets 0, which means the project's latest run.
func (a *application) commandWithRunID(cmd *cobra.Command, do func(c *call, id int) error) *cobra.Command {
	cmd.Args = cobra.MaximumNArgs(1)
	cmd.ValidArgsFunction = cobra.NoFileCompletions
	return a.command(cmd, withJSON, func(c *call) error {
		if len(c.args) == 0 {
			return do(c, 0)
		}
		id, err := strconv.Atoi(c.args[0])
		if err != nil || id < 1 {
			return fault.New(fault.Usage, "%s is not a run's number", text.Quote(c.args[0], 40)).
				WithHint("`planwatchd queue` lists the runs")
		}
		c.target.Root, err = runs.RootOfRun(c.deps, id)
		if err != nil {
			return err
		}
		return do(c, id)
	})
}

func (a *application) wait() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "wait [RUN]",
		Short:   "Wait until a run ends or needs someone, and exit as it did",
		Example: "  planwatchd enqueue && planwatchd wait --timeout 10m",
	}
	timeout := cmd.Flags().Duration("timeout", 0, "give up after this long (default: never)")
	return a.commandWithRunID(cmd, func(c *call, id int) error {
		ctx := c.ctx
		if *timeout > 0 {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeout(ctx, *timeout)
			defer cancel()
		}
		r, err := runs.Wait(ctx, c.deps, c.target.Root, id, nil)
		if err != nil {
			return err
		}
		return c.printRunOutcome(r)
	})
}

func (a *application) cancel() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "cancel [RUN]",
		Short:   "Stop a run, and end its command",
		Example: "  planwatchd cancel",
	}
	return a.commandWithRunID(cmd, func(c *call, id int) error {
		r, err := runs.Cancel(c.ctx, c.deps, c.target.Root, id)
		if err != nil {
			return err
		}
		return show(c.application, r, func() {
			c.out.Printf("Run %d is %s: %s", r.ID, r.State, text.EscapeLines(r.Message))
			if r.Hint != "" {
				c.out.Lines("  " + text.Escape(r.Hint))
			}
		})
	})
}

func (a *application) logs() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "logs [RUN]",
		Short:   "Print a run's output",
		Example: "  planwatchd logs -f",
	}
	follow := cmd.Flags().BoolP("follow", "f", false, "keep printing until the run ends or needs someone")
	cmd = a.commandWithRunID(cmd, func(c *call, id int) error {
		if c.json {
			logs, err := runs.LogsOf(c.ctx, c.deps, c.target.Root, id, api.LogLimit)
			if err != nil {
				return err
			}
			return printJSON(c.application, logs)
		}
		var offset int64
		printNew := func(r view.Run) { // logs hold no control sequences, so they need no escaping
			output, _ := runs.ReadLog(r.Log, offset)
			offset += int64(len(output))
			fmt.Fprint(c.out, string(output))
		}
		r, err := runs.Find(c.ctx, c.deps, c.target.Root, id)
		if err != nil {
			return err
		}
		printNew(r)
		if *follow {
			_, err = runs.Wait(c.ctx, c.deps, c.target.Root, r.ID, printNew)
		}
		return err
	})
	cmd.MarkFlagsMutuallyExclusive("follow", "json")
	return cmd
}
