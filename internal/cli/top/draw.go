package top

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"planwatchd/internal/base/hint"
	"planwatchd/internal/base/text"
	"planwatchd/internal/cli/term"
	"planwatchd/internal/engine"
	recovery "planwatchd/internal/recover"
	"planwatchd/internal/rules/run"
	"planwatchd/internal/view"
)

func (m model) View() tea.View {
	lines := m.draw()
	for len(lines) < m.height-1 {
		lines = append(lines, "")
	}
	help := m.screen.Fit(m.screen.Paint(term.Faint, "↑↓ select · PgUp PgDn scroll · q quit"))
	v := tea.NewView(strings.Join(append(lines[:max(0, m.height-1)], help), "\n"))
	v.AltScreen = true
	return v
}

// draw lays out the list, the selected tree and its log, in one line less than the height.
func (m model) draw() []string {
	s := m.screen
	lines := []string{s.Paint(term.Bold, "planwatchd") + "  " + text.Count(len(m.rows), "open plan")}
	if len(m.rows) == 0 {
		return append(lines, "", "`planwatchd new TITLE` starts one, and `planwatchd add DIR` adds a project.")
	}
	from, to := window(len(m.rows), m.selected, max(1, m.height/4))
	for i := from; i < to; i++ {
		lines = append(lines, m.listRow(m.rows[i], i == m.selected))
	}
	lines = append(lines, m.divider(text.Escape(m.rows[m.selected].Path)))
	tree := s.Diagnostics(filepath.Base(m.plan.Path), m.plan.Diagnostics)
	var next []string
	if m.plan.Valid {
		tree = s.Tree(m.plan)
		next = slices.Concat([]string{m.nextLine()}, m.questionLines(), m.activityLines())
	}
	log := m.logLines()
	from, to = window(len(tree), m.focus()+m.scroll, max(1, m.height-1-len(lines)-len(log)-len(next)))
	lines = slices.Concat(lines, tree[from:to], next, log)
	for i, line := range lines {
		lines[i] = s.Fit(line)
	}
	return lines
}

// nextLine says what the selected plan is running, or else what it needs next. The plan must be valid.
func (m model) nextLine() string {
	if r := m.rows[m.selected].run; r != nil && r.Activity != nil && r.Activity.Lane != 0 {
		return m.screen.Paint(term.Bold, "Running side by side:")
	}
	if m.plan.Next.Need == engine.Running && m.plan.Next.Node != nil {
		row := m.plan.Rows()[m.focus()]
		return m.screen.Paint(term.Bold, "Running: ") + row.ID + " " + view.Plain.Text(row.Text)
	}
	return m.screen.Paint(term.Bold, "Next: ") + m.plan.Next.Headline(view.Plain)
}

// questionLines wraps an agent's question. Only a screen that is too small for it cuts it, and keeps the command.
func (m model) questionLines() []string {
	told := m.plan.Next.QuestionLines(view.Plain)
	if len(told) == 0 {
		return nil
	}
	lines := strings.Split(ansi.Wrap(told[0], max(1, m.screen.Width), ""), "\n")
	if most := max(1, m.height/2); len(lines) > most {
		lines = append(lines[:most-1], m.plan.Next.Address.Sprintf("… %s shows the rest.", hint.Status))
	}
	return append(lines, strings.Split(ansi.Wrap(told[1], max(1, m.screen.Width), ""), "\n")...)
}

// activityLines says what the selected plan's agents are doing, or how its last run left the plan.
func (m model) activityLines() (lines []string) {
	switch r := m.rows[m.selected].run; {
	case r == nil:
	case r.Activity != nil:
		for _, a := range r.Activities {
			margin := "  "
			if a.Lane != 0 || len(r.Activities) > 1 {
				margin += text.Escape(a.Node) + " "
			}
			lines = append(lines, margin+view.ActivityLine(a, m.deps.Now()))
		}
	case r.Summary != nil:
		return []string{m.screen.Paint(term.Faint, fmt.Sprintf("After run %d: %s", r.ID, view.SummaryBrief(r.Summary)))}
	}
	return lines
}

// logLines returns the end of the selected run's log under a divider, or nothing if there is no log.
func (m model) logLines() []string {
	if m.log == "" {
		return nil
	}
	lines := strings.Split(text.EscapeLines(strings.TrimSpace(m.log)), "\n")
	tail := lines[max(0, len(lines)-m.height/5):]
	heading := m.divider(fmt.Sprintf("run %d", m.rows[m.selected].run.ID))
	return append([]string{heading}, tail...)
}

// focus returns the tree row of the next action, or 0 if there is none.
func (m model) focus() int {
	if m.plan.Next == nil || m.plan.Next.Node == nil {
		return 0
	}
	return max(0, slices.IndexFunc(m.plan.Rows(), func(n view.Node) bool { return n.ID == m.plan.Next.Node.ID }))
}

// window returns the range of at most size items, out of count, that has focus near its middle.
func window(count, focus, size int) (from, to int) {
	from = max(0, min(focus-size/2, count-size))
	return from, min(count, from+size)
}

func (m model) divider(title string) string {
	if extra := ansi.StringWidth(title) - m.screen.Width + 6; extra > 0 {
		title = ansi.TruncateLeft(title, extra+1, "…")
	}
	fill := strings.Repeat("─", max(0, m.screen.Width-ansi.StringWidth(title)-4))
	return m.screen.Paint(term.Faint, "── "+title+" "+fill)
}

func (m model) listRow(r row, selected bool) string {
	s := m.screen
	state := strings.ReplaceAll(string(r.Status), "_", " ")
	ink := term.StatusInk(r.Status)
	switch {
	case !r.Valid:
		state = "invalid"
		ink = term.Red
	case r.run != nil && r.run.Activity != nil && !r.run.Activity.WaitsUntil.IsZero():
		state = "at a limit"
		ink = term.Yellow
	case r.run != nil && (r.run.Active() || r.run.State == run.Interrupted):
		state = string(r.run.State)
		ink = term.Cyan
	case r.Verdict == recovery.Stale:
		state = string(r.Verdict)
		ink = term.Faint
	}
	const (
		projectWidth = 14
		barWidth     = 10
		countWidth   = 7
		stateWidth   = 11
	)
	titleWidth := max(8, s.Width-projectWidth-barWidth-countWidth-stateWidth-6)
	title := text.Line(cmp.Or(r.Title, filepath.Base(r.Path)), 200)
	name := term.Cell(text.Escape(filepath.Base(r.Root)), projectWidth) + " " + term.Cell(title, titleWidth)
	cursor := "  "
	if selected {
		cursor = "▸ "
		name = s.Paint(term.Bold, name)
	}
	bar := s.Bar(r.Progress, barWidth)
	return fmt.Sprintf("%s%s %s %*s %s", cursor, name, bar, countWidth, term.Fraction(r.Progress), s.Paint(ink, state))
}
