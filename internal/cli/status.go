package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"planwatchd/internal/app/plans"
	"planwatchd/internal/app/runs"
	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/hint"
	"planwatchd/internal/base/text"
	"planwatchd/internal/cli/term"
	"planwatchd/internal/view"
)

func (a *application) status() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status [FILE]",
		Short: "Draw the plan with its progress and next action",
		Args:  cobra.MaximumNArgs(1),
		Example: `  planwatchd status
  planwatchd status --format line       one line for a shell prompt; nothing without a plan
  planwatchd status --format mermaid    a flowchart`,
	}
	format := choiceFlag(cmd, "format", "how to show it", "tree", "line", "mermaid", "json")
	return a.command(cmd, withJSON|withPlan|followsSession, func(c *call) error {
		v, err := plans.Status(c.deps, c.targets()[0])
		c.json = c.json || format.value == "json"
		if format.value == "line" && !c.json {
			return c.statusLine(v, err)
		}
		if err != nil {
			return plans.WithLastEnded(c.deps, c.targets()[0], err)
		}
		err = show(c.application, v, func() {
			if format.value == "mermaid" && v.Valid {
				fmt.Fprint(c.out, v.Mermaid())
			} else {
				c.drawStatus(v)
			}
		})
		return cmp.Or(err, failIf(!v.Valid))
	})
}

// statusLine prints the one-line status. It ignores errors, since it runs in every shell prompt.
func (c *call) statusLine(v view.Plan, err error) error {
	switch {
	case fault.Is(err, fault.Ambiguous):
		listing, _ := plans.ListOursFirst(c.deps, c.target.Root)
		listed := slices.Concat(listing.Plans, listing.OtherPlans)
		open := slices.DeleteFunc(listed, func(p plans.Listed) bool { return p.Valid && !p.Status.Open() })
		if len(open) > 0 {
			c.out.Lines(text.Count(len(open), "open plan"))
		}
	case err == nil:
		c.out.Lines(v.Line())
	}
	return nil
}

func (c *call) drawStatus(v view.Plan) {
	s := c.out
	path := c.shortPath(v.Path)
	if !v.Valid {
		s.Lines(s.Diagnostics(path, v.Diagnostics)...)
		return
	}
	s.Lines(s.Fit(s.Paint(term.Bold, text.Line(v.Title, 200))+"  "+s.Paint(term.Faint, path)),
		s.Bar(v.Progress, 20)+" "+v.Count()+", "+s.Paint(term.StatusInk(v.Status), string(v.Status)), "")
	s.Lines(s.Tree(v)...)
	s.Lines("")
	s.Lines(v.Next.Lines(view.Plain)...)
	for _, r := range runs.QueueOf(c.deps, c.targets()[0].Root).Runs {
		if r.Active() && c.deps.Files(r.Root).Abs(r.Plan) == v.Path {
			s.Lines(strings.TrimSuffix(fmt.Sprintf("Run %d is %s; %s", r.ID, r.State, text.Escape(r.Hint)), "; "))
		}
	}
	if v.Status.Over() {
		s.Lines(v.Next.Address.Sprintf("%s tells what was done.", hint.Report))
	}
	if n := len(v.Diagnostics); n > 0 {
		s.Lines(s.Paint(term.Faint, text.Count(n, "warning")+v.Next.Address.Sprintf("; %s lists them", hint.Check)))
	}
}
