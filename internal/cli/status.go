package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"planwatchd/internal/cli/term"
	"planwatchd/internal/fault"
	"planwatchd/internal/ops"
	recovery "planwatchd/internal/recover"
	"planwatchd/internal/text"
	"planwatchd/internal/view"
)

// choice is a flag that takes one of some words.
type choice struct {
	value   string
	options []string
}

func (c *choice) String() string { return c.value }
func (c *choice) Type() string   { return strings.Join(c.options, "|") }

func (c *choice) Set(value string) error {
	if !slices.Contains(c.options, value) {
		return fmt.Errorf("use one of %s", strings.Join(c.options, ", "))
	}
	c.value = value
	return nil
}

// choiceFlag defines a flag whose default is its first option.
func choiceFlag(cmd *cobra.Command, name, usage string, options ...string) *choice {
	c := &choice{options[0], options}
	cmd.Flags().Var(c, name, usage)
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(options, cobra.ShellCompDirectiveNoFileComp)) // it is new
	return c
}

func (a *app) status() *cobra.Command {
	cmd := &cobra.Command{
		Use: "status [FILE]", Short: "Draw the plan with its progress and next action", Args: cobra.MaximumNArgs(1),
		Example: `  planwatchd status
  planwatchd status --format line       one line for a shell prompt; nothing without a plan
  planwatchd status --format mermaid    a flowchart`,
	}
	format := choiceFlag(cmd, "format", "how to show it", "tree", "line", "mermaid", "json")
	return a.command(cmd, withJSON|withPlan, func(c *call) error {
		v, err := c.ops.Status(c.targets()[0])
		c.json = c.json || format.value == "json"
		if format.value == "line" && !c.json {
			return c.statusLine(v, err)
		}
		if err != nil {
			return err
		}
		err = show(c.app, v, func() {
			if format.value == "mermaid" && v.Valid {
				fmt.Fprint(c.out, v.Mermaid())
			} else {
				c.drawStatus(v)
			}
		})
		return cmp.Or(err, failIf(!v.Valid))
	})
}

// statusLine has no failures of its own, since it runs in every prompt.
func (c *call) statusLine(v view.Plan, err error) error {
	switch {
	case fault.Is(err, fault.Ambiguous):
		listing, _ := c.ops.List(c.target.Root)
		if open := slices.DeleteFunc(listing.Plans, func(p ops.Listed) bool { return p.Valid && !p.Status.Open() }); len(open) > 0 {
			c.out.Lines(text.Count(len(open), "open plan"))
		}
	case err == nil:
		c.out.Lines(v.Line())
	}
	return nil
}

func (c *call) drawStatus(v view.Plan) {
	s := c.out
	path := c.short(v.Path)
	if !v.Valid {
		s.Lines(s.Diagnostics(path, v.Diagnostics)...)
		return
	}
	s.Lines(s.Fit(s.Paint(term.Bold, text.Line(v.Title, 200))+"  "+s.Paint(term.Faint, path)),
		s.Bar(v.Progress, 20)+" "+v.Count()+", "+s.Paint(term.StatusInk(v.Status), string(v.Status)), "")
	s.Lines(s.Tree(v)...)
	s.Lines("")
	s.Lines(v.Next.Lines(view.Plain)...)
	for _, r := range c.ops.Queue(c.targets()[0].Root).Runs {
		if r.Active() && c.ops.Workspace(r.Root).Abs(r.Plan) == v.Path {
			s.Lines(strings.TrimSuffix(fmt.Sprintf("Run %d is %s; %s", r.ID, r.State, text.Escape(r.Hint)), "; "))
		}
	}
	if n := len(v.Diagnostics); n > 0 {
		s.Lines(s.Paint(term.Faint, text.Count(n, "warning")+"; `planwatchd check` lists them"))
	}
}

func (a *app) list() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the project's plans", Example: "  planwatchd list --all"}
	all := cmd.Flags().BoolP("all", "a", false, "list the plans of every watched project")
	return a.command(cmd, withJSON, func(c *call) (err error) {
		roots := []string{c.target.Root}
		if *all {
			roots, err = c.ops.Roots()
			if err != nil {
				c.warn(err.Error())
			}
		}
		listing, err := c.ops.List(roots...)
		if err != nil {
			return err
		}
		c.warn(listing.Errors...)
		return show(c.app, listing, func() { c.drawList(listing) })
	})
}

func (c *call) drawList(listing ops.Listing) {
	if len(listing.Plans) == 0 {
		c.err.Lines("No plans. `planwatchd new TITLE` starts one; `planwatchd list --all` looks in every watched project.")
		return
	}
	rows := [][]string{{"PLAN", "STATUS", "DONE", "TITLE"}}
	for _, p := range listing.Plans {
		status := string(p.Status)
		if p.Verdict == recovery.Stale {
			status += " (stale)"
		}
		row := []string{c.short(p.Path), c.out.Paint(term.StatusInk(p.Status), status), fmt.Sprintf("%d/%d", p.Progress.Done, p.Progress.Total), text.Line(p.Title, 100)}
		if problem, invalid := p.Diagnostics.FirstError(); invalid {
			row = []string{fmt.Sprintf("%s:%d", row[0], problem.Line), c.out.Paint(term.Red, "invalid"), "-", problem.Message}
		}
		rows = append(rows, row)
	}
	c.out.Lines(term.Table(rows)...)
}
