package recovery

import "planwatchd/internal/view"

// Layout says how much of a report to print.
type Layout struct {
	view.Style
	Items      int // of a list of failures, findings or notes
	Routine    int // items of a list of finished or remaining work, besides those with notes
	Git        int // changes or commits
	Essential  int // characters of the current step's body, and of a goal, a constraint or a decision
	Background int // characters of any other passage
}

// Full is the layout for a terminal.
var Full = Layout{view.Plain, 20, 20, 20, view.LongestPassage, view.LongestPassage}

// ForPrompt returns the layouts for an agent's prompt, the fullest first. Each cuts what is least useful of the last.
func ForPrompt() []Layout {
	quoted := func(limit int) view.Style { return view.Style{Quoted: true, Limit: limit} }
	return []Layout{
		// Style, Items, Routine, Git, Essential, Background
		{quoted(Full.Limit), Full.Items, Full.Routine, Full.Git, Full.Essential, Full.Background},
		{quoted(300), 20, 10, 3, 4000, 1000},
		{quoted(300), 12, 6, 0, 4000, 500},
		{quoted(300), 8, 4, 0, 2000, 200},
		{quoted(240), 8, 3, 0, 1200, 80},
		{quoted(200), 6, 2, 0, 900, 0},
		{quoted(160), 5, 2, 0, 600, 0},
		{quoted(140), 4, 1, 0, 400, 0},
		{quoted(120), 3, 1, 0, 280, 0},
		{quoted(80), 3, 1, 0, 180, 0},
		{quoted(60), 2, 1, 0, 100, 0},
		{quoted(40), 1, 0, 0, 50, 0},
	}
}
