package cli

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"planwatchd/internal/app/runs"
	"planwatchd/internal/base/hint"
	"planwatchd/internal/base/text"
	"planwatchd/internal/cli/term"
	"planwatchd/internal/rules/approval"
	"planwatchd/internal/view"
)

// unsettled returns the entries that a person must see before approving.
func unsettled(p runs.Proposal) []approval.Entry {
	return slices.DeleteFunc(slices.Clone(p.Review), func(e approval.Entry) bool { return e.Settled })
}

func hasInferred(entries []approval.Entry) bool {
	return slices.ContainsFunc(entries, func(e approval.Entry) bool {
		return slices.ContainsFunc(e.Now.Items, func(item approval.Item) bool { return item.Inferred })
	})
}

// drawProposal lists in full the commands of some of a proposal's entries, and counts the rest.
func drawProposal(s term.Screen, p runs.Proposal, shown []approval.Entry, infer bool) {
	drawCommands(s, p, shown, infer)
	if p.Branch != "" {
		s.Lines(view.BranchTerms(p.Branch))
	}
	if p.Agent != nil {
		drawAgentProposal(s, p.Agent, p.Checks())
	}
}

func drawCommands(s term.Screen, p runs.Proposal, shown []approval.Entry, infer bool) {
	if len(p.Items) == 0 {
		s.Printf("The plan %s has no commands.", text.Quote(p.Title, 100))
		return
	}
	s.Printf("The plan %s can run these in %s:", text.Quote(p.Title, 100), text.Escape(p.Target().Root))
	drawReview(s, view.ReviewRows(shown))
	if hasInferred(shown) && !infer {
		s.Lines(s.Paint(term.Faint, "An inferred command is a bare label: prose unless confirmed, or with --infer."))
	}
	if left := len(p.Review) - len(shown); left > 0 {
		s.Lines(s.Paint(term.Faint, "Left out: "+text.Count(left, "finished action")+
			p.Next.Address.Sprintf(", unchanged since you approved. %s lists all.", hint.Run.With("--dry-run"))))
	}
}

func drawReview(s term.Screen, rows []view.ReviewRow) {
	var changeWidth, nodeWidth, roleWidth int
	for _, row := range rows {
		if row.Change != "" {
			changeWidth = max(changeWidth, len(row.Change)+2)
		}
		nodeWidth = max(nodeWidth, len(row.Node)+2)
		roleWidth = max(roleWidth, len("rollback")+2, len(row.Role)+2)
	}
	margin := 2 + changeWidth + nodeWidth + roleWidth
	for _, row := range rows {
		ink := term.None
		if row.Past {
			ink = term.Faint
		}
		if row.Past && row.Change == "" && row.Role != "" {
			row.Change = "was"
		}
		head := "  " + s.Paint(term.Yellow, term.Cell(row.Change, changeWidth)) + term.Cell(row.Node, nodeWidth) +
			s.Paint(term.Cyan, term.Cell(row.Role, roleWidth))
		for _, piece := range fold(row.Text, s.Width, margin) {
			s.Lines(head + s.Paint(ink, piece))
			head = strings.Repeat(" ", margin)
		}
	}
}

// fold breaks a line that is too long for the screen, and marks both sides of each break.
// Were the terminal to break it, the rest could pass for another line or another command.
func fold(line string, screenWidth, margin int) []string {
	const (
		mark      = "┊"
		narrowest = 10
	)
	room := max(screenWidth-margin, narrowest)
	if screenWidth == 0 || ansi.StringWidth(line) <= room {
		return []string{line}
	}
	marked := strings.ReplaceAll(ansi.Hardwrap(line, room-2, true), "\n", mark+"\n"+mark)
	return strings.Split(marked, "\n")
}
