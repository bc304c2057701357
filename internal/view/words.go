package view

import (
	"fmt"
	"slices"
	"strings"

	"planwatchd/internal/agent/headless"
	"planwatchd/internal/base/text"
	"planwatchd/internal/plan"
	"planwatchd/internal/rules/approval"
)

// AgentName names the agent of some terms, safely.
func AgentName(terms approval.AgentTerms) string { return text.Escape(terms.Name()) }

// WordsRows lays out what an agent would be told. last is the earlier approval, or nil.
func WordsRows(words approval.Words, last *approval.Approval) (rows []ReviewRow) {
	pieces := slices.DeleteFunc(words.Pieces(), func(piece approval.Piece) bool { return piece.IsIdle })
	isList := words.Plan.Format.MarkersOnly
	if isList {
		slices.SortStableFunc(pieces, func(a, b approval.Piece) int { return a.Line - b.Line })
	}
	var heading listHeading
	for _, piece := range pieces {
		isChanged := last != nil && !last.Has(piece)
		if isList && piece.Node != nil && !piece.IsNote {
			rows = append(rows, heading.lift(&piece)...)
		}
		first := len(rows)
		rows = append(rows, pieceRows(piece)...)
		if piece.Node != nil {
			rows[first].Node = piece.Node.ID
		}
		if isChanged {
			rows[first].Change = "changed"
		}
	}
	return rows
}

// listHeading is what the last step of a list was part of.
type listHeading struct {
	within string
	task   *plan.Task
}

// lift takes the "Part of" line from a step. It returns that, and the step's task, unless the last step had the same.
func (h *listHeading) lift(piece *approval.Piece) (rows []ReviewRow) {
	const partOf = "\nPart of: "
	within := ""
	if at := strings.LastIndex(piece.Text, partOf); at >= 0 && !strings.Contains(piece.Text[at+1:], "\n") {
		within = piece.Text[at+len(partOf):]
		piece.Text = piece.Text[:at]
	}
	task := piece.Node.Task
	if task != nil && task != h.task {
		rows = append(rows, ReviewRow{Node: task.ID, Role: "task", Text: firstLine(task.Text, text.Prose)})
		if strings.HasSuffix(within, task.Text) && !strings.Contains(within, " > ") {
			h.within = within
		}
	}
	if within != "" && within != h.within {
		rows = append(rows, ReviewRow{Role: "part of", Text: firstLine(within, text.Prose)})
	}
	*h = listHeading{within, task}
	return rows
}

// SessionsLines says how often an agent would be started, and what WordsRows has left out.
func SessionsLines(words approval.Words) []string {
	var finished, skipped int
	var kept []string
	for _, piece := range words.Pieces() {
		switch n := piece.Node; {
		case !piece.IsIdle || n == nil || piece.IsNote:
		case n.State == plan.Success:
			finished++
		case n.State == plan.Skipped:
			skipped++
		default:
			kept = append(kept, n.ID)
		}
	}
	lines := []string{"That takes " + text.Count(words.Sessions(), "session") + ", if each first attempt succeeds."}
	if finished > 0 {
		lines = append(lines, "Left out: "+text.Count(finished, "finished step")+".")
	}
	if skipped > 0 {
		lines = append(lines, "Left out: "+text.Count(skipped, "step")+" that the list skips or calls optional.")
	}
	if len(kept) > 0 {
		lines = append(lines, "The run waits for a person at "+PathList(kept)+".")
	}
	return lines
}

func roleOf(piece approval.Piece) string {
	switch n := piece.Node; {
	case n == nil:
		return "plan"
	case piece.IsNote:
		return "note"
	case n.Kind != plan.Action:
		return string(n.Kind)
	case !n.HandedOver:
		return "command"
	case n.Rollback.Form == plan.Nothing:
		return "step, never undone"
	}
	return "step"
}

// pieceRows shows prose readably. A command, a Verify line and a code block are shown exactly.
func pieceRows(piece approval.Piece) []ReviewRow {
	rows := exactRows(roleOf(piece), piece.Text)
	lines := strings.Split(piece.Text, "\n")
	switch n := piece.Node; {
	case n == nil || piece.IsNote || n.Kind != plan.Action:
	case !n.HandedOver:
		return rows
	case n.Verify.Declared(): // approval.TaskText ends with it
		lines = lines[:len(lines)-1-strings.Count(n.Verify.Text, "\n")]
	}
	inFence := false
	for i, line := range lines {
		switch bare := strings.TrimSpace(line); {
		case strings.HasPrefix(bare, "```") || strings.HasPrefix(bare, "~~~"):
			inFence = !inFence
		case inFence:
		case i == 0:
			rows[i].Text = firstLine(line, text.Prose)
		default:
			rows[i].Text = lineMark + text.Prose(line)
		}
	}
	return rows
}

func exactRows(role, s string) (rows []ReviewRow) {
	lines := strings.Split(s, "\n")
	rows = append(rows, ReviewRow{Role: role, Text: firstLine(lines[0], text.Exact)})
	for _, line := range lines[1:] {
		rows = append(rows, ReviewRow{Text: lineMark + text.Exact(line)})
	}
	return rows
}

// TermsRows lays out an agent's command line, its plan check and its caps.
func TermsRows(terms approval.AgentTerms, attempts int) (rows []ReviewRow) {
	rows = exactRows("program", commandLine(terms.Program, headless.Request{Network: terms.Network}))
	for _, fallback := range terms.Fallbacks {
		rows = append(rows, exactRows("or else", commandLine(fallback, headless.Request{Network: terms.Network}))...)
	}
	if terms.Reviewer.Name != "" {
		rows = append(rows, exactRows("reviewer", commandLine(terms.Reviewer, headless.Request{ReadOnly: true}))...)
	}
	if terms.PlanCheck != "" {
		rows = append(rows, exactRows("check", terms.PlanCheck)...)
	}
	for _, path := range terms.Writable {
		rows = append(rows, exactRows("writable", path)...)
	}
	if terms.Replans > 0 {
		replans := "up to " + text.Count(terms.Replans, "time") +
			", an agent adds steps that you have not seen, but no command"
		rows = append(rows, ReviewRow{Role: "replans", Text: replans})
	}
	caps := text.Count(attempts, "attempt") + " a step, " + maxTime(terms.Caps) + " a run, and "
	if terms.MaxCost > 0 {
		caps += fmt.Sprintf("$%.2f for the plan", terms.MaxCost)
	} else {
		caps += "no cap on cost"
	}
	return append(rows, ReviewRow{Role: "caps", Text: caps})
}

// OverlapRows says how many agents may work at once, if several may, and which alternatives race.
func OverlapRows(atOnce int, racing []string) (rows []ReviewRow) {
	if atOnce > 1 {
		jobs := fmt.Sprintf("up to %d agents at once, each in its own copy", atOnce)
		rows = append(rows, ReviewRow{Role: "jobs", Text: jobs})
	}
	if len(racing) > 0 {
		race := PathList(racing) + ": all are paid for, and one of each OR lands"
		rows = append(rows, ReviewRow{Role: "race", Text: race})
	}
	return rows
}

func commandLine(program headless.Program, request headless.Request) string {
	var words []string
	for _, word := range program.CommandLine(request) {
		words = append(words, text.ShellWord(word))
	}
	return strings.Join(words, " ")
}
