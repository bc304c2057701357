package term

import (
	"slices"
	"strings"

	"planwatchd/internal/base/text"
	"planwatchd/internal/plan"
	"planwatchd/internal/view"
)

func symbol(state plan.State) (string, Ink) {
	switch state {
	case plan.InProgress:
		return "◐", Yellow
	case plan.Success:
		return "✓", Green
	case plan.Failed:
		return "✗", Red
	case plan.Blocked:
		return "!", Red
	case plan.Pruned, plan.Skipped:
		return "–", Faint
	default:
		return "○", None
	}
}

func evidenceInk(e plan.Evidence) Ink {
	if e == plan.Verified {
		return Green
	}
	return Yellow
}

// StatusInk is the colour of a plan's status.
func StatusInk(status plan.Status) Ink {
	return map[plan.Status]Ink{plan.StatusCompleted: Green, plan.StatusFailed: Red, plan.StatusInProgress: Yellow}[status]
}

// Tree draws a plan's nodes or steps, one a line. Off a terminal, states are spelled out too.
func (s Screen) Tree(p view.Plan) []string {
	rows := p.Rows()
	lines := make([]string, len(rows))
	var continues [plan.MaxDepth + 2]bool // whether a later sibling follows, at each depth
	for i, n := range slices.Backward(rows) {
		var trunk strings.Builder
		for depth := 1; depth <= n.Depth; depth++ {
			switch last := depth == n.Depth; {
			case last && continues[depth]:
				trunk.WriteString("├─ ")
			case last:
				trunk.WriteString("└─ ")
			case continues[depth]:
				trunk.WriteString("│  ")
			default:
				trunk.WriteString("   ")
			}
		}
		continues[n.Depth] = true
		clear(continues[n.Depth+1:])
		lines[i] = s.Fit(s.Paint(Faint, trunk.String()) + s.node(n))
	}
	return lines
}

func (s Screen) node(n view.Node) string {
	mark, ink := symbol(n.Status)
	label := text.Line(n.Text, 300)
	if ink == Faint {
		label = s.Paint(Faint, label)
	}
	if n.Type != plan.Action {
		label = s.Paint(Cyan, string(n.Type)) + " " + label
	}
	line := s.Paint(ink, mark) + " " + s.Paint(Faint, n.ID) + " " + label
	if n.Score != nil {
		line += s.Paint(Faint, " ("+plan.FormatScore(*n.Score)+")")
	}
	if s.Width == 0 {
		line += " [" + string(n.Status) + "]"
	}
	if n.Type == plan.Action && n.Evidence != "" && n.RollbackState == "" {
		line += s.Paint(evidenceInk(n.Evidence), " ("+string(n.Evidence)+")")
	}
	switch n.RollbackState {
	case plan.RollbackDone:
		line += s.Paint(Faint, " (undone)")
	case plan.RollbackPending, plan.RollbackRunning, plan.RollbackFailed:
		line += s.Paint(Red, " (cleanup "+string(n.RollbackState)+")")
	}
	if n.Reason != "" {
		line += s.Paint(Faint, " — "+text.Line(n.Reason, 300))
	}
	return line
}

// Diagnostics lists findings as `file:line: severity: message`, each with its fix below.
func (s Screen) Diagnostics(path string, ds plan.Diagnostics) (lines []string) {
	for _, d := range ds {
		ink := Yellow
		if d.Severity == plan.Error {
			ink = Red
		}
		lines = append(lines, s.Paint(ink, view.Diagnostic(path, d)), "  fix: "+d.Hint.String())
	}
	if len(ds) == plan.MaxDiagnostics {
		lines = append(lines, "  (only the first 50 findings of a file are shown)")
	}
	return lines
}
