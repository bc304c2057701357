package cli

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"

	"planwatchd/internal/app/plans"
	"planwatchd/internal/base/text"
	"planwatchd/internal/cli/term"
	"planwatchd/internal/plan"
	"planwatchd/internal/rules/timeline"
	"planwatchd/internal/view"
)

func (a *application) timeline() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "timeline [VERSION]",
		Short: "Show what happened to a plan, when, and who did it",
		Long: fmt.Sprintf("Show the newest %d changes of a plan. With no open plan, it is the last\n"+
			"archived one. VERSION is an archive or a version that `history` lists.", timeline.MaxEntries),
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: a.completeVersions,
		Example: `  planwatchd timeline
  planwatchd timeline --last 10
  planwatchd timeline 2026-03-14-release.md`,
	}
	last := cmd.Flags().IntP("last", "n", 0, "show only the newest `N` entries")
	return a.command(cmd, withJSON|withPlan, func(c *call) error {
		t, err := plans.TimelineOf(c.ctx, c.deps, c.target, strings.Join(c.args, ""), *last)
		if err != nil {
			return err
		}
		return show(c.application, t, func() { c.drawTimeline(t) })
	})
}

func (c *call) drawTimeline(t plans.Timeline) {
	c.out.Lines(c.out.Paint(term.Bold, text.Line(t.Title, 80)), c.out.Paint(term.Faint, c.shortPath(t.Path)))
	if len(t.Entries) == 0 {
		c.err.Lines("No timeline was kept for this plan.")
		return
	}
	if t.Dropped > 0 {
		c.out.Printf("Earlier entries left out: %d", t.Dropped)
	}
	rows := make([][]string, len(t.Entries))
	for i, public := range t.Entries {
		e := public.Entry
		node := "the plan"
		if e.Node != "" {
			node = text.Escape(e.Node + " " + e.Label)
		}
		clock := c.out.Paint(term.Faint, e.Time.Local().Format(time.TimeOnly))
		rows[i] = []string{clock, author(e.Who), c.out.Paint(inkOf(e), whatHappened(e)), briefDuration(e.Took()), node}
	}
	var day string
	for i, line := range term.Table(rows) {
		e := t.Entries[i].Entry
		if date := e.Time.Local().Format("Mon 2006-01-02"); date != day {
			day = date
			c.out.Lines("", day)
		}
		c.out.Lines(c.out.Fit(line))
		c.printIndented(len(time.TimeOnly)+4, e.Reason)
		c.printIndented(len(time.TimeOnly)+4, view.Used(e.Attempts, e.Spend))
	}
}

// printIndented prints someone's text under a row of a table, wrapped to the screen.
func (c *call) printIndented(indent int, note string) {
	const narrowest = 20
	width := max(narrowest, cmp.Or(c.out.Width, 80)-indent)
	escaped := strings.ReplaceAll(text.EscapeLines(strings.TrimSpace(note)), "\t", "  ")
	for line := range strings.Lines(ansi.Wrap(escaped, width, "")) {
		c.out.Lines(strings.TrimRight(strings.Repeat(" ", indent)+line, " \n"))
	}
}

// author names an agent's session by the end of its id, since some ids begin with the time.
func author(who timeline.Who) string {
	switch who.Kind {
	case timeline.Run:
		return "run " + strconv.Itoa(who.Run)
	case timeline.Session:
		id := []rune(who.Session)
		return text.Escape(cmp.Or(string(who.Agent), "agent") + " " + string(id[max(0, len(id)-4):]))
	default:
		return text.Escape(string(who.Kind))
	}
}

func whatHappened(e timeline.Entry) string {
	if e.Undone {
		return text.Escape(string(e.What)) + ", undone"
	}
	if e.Evidence != "" {
		return text.Escape(string(e.What) + ", " + string(e.Evidence))
	}
	return text.Escape(string(e.What))
}

func inkOf(e timeline.Entry) term.Ink {
	switch e.What {
	case timeline.Failed, timeline.Blocked, timeline.CheckFailed, timeline.RollbackFailed:
		return term.Red
	case timeline.AttemptFailed, timeline.OnlyClaimed, timeline.SetBack, timeline.Waiting:
		return term.Yellow
	case timeline.Done, timeline.CheckPassed, timeline.Completed:
		if e.Evidence == plan.Claimed {
			return term.Yellow
		}
		return term.Green
	default:
		return term.None
	}
}

// briefDuration writes a duration in a few columns, and 0 as "".
func briefDuration(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d <= 0:
		return ""
	case d < time.Second:
		return fmt.Sprintf("%dms", d.Milliseconds())
	case d < time.Minute:
		return fmt.Sprintf("%.1fs", d.Truncate(time.Second/10).Seconds())
	case d < time.Hour:
		return fmt.Sprintf("%dm%02ds", d/time.Minute, d%time.Minute/time.Second)
	case d < day:
		return fmt.Sprintf("%dh%02dm", d/time.Hour, d%time.Hour/time.Minute)
	default:
		return fmt.Sprintf("%dd%02dh", d/day, d%day/time.Hour)
	}
}
