// Package view holds what the CLI, the socket, MCP and hooks all say about a
// plan, as JSON and in words. The JSON field names are public. It does no I/O.
package view

import (
	"cmp"
	"fmt"
	"strings"

	"planwatchd/internal/base/text"
	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
)

// Summary is a plan in one row.
type Summary struct {
	Path        string           `json:"path"`
	FormatName  plan.FormatName  `json:"format"`
	Format      plan.Format      `json:"-"`
	ID          string           `json:"id"`
	Title       string           `json:"title"`
	Status      plan.Status      `json:"status"`
	Valid       bool             `json:"valid"`
	Progress    plan.Progress    `json:"progress"`
	Next        *Next            `json:"next"` // nil for an invalid plan
	Diagnostics plan.Diagnostics `json:"diagnostics"`
}

// Plan is a whole plan, as its file states it.
type Plan struct {
	Summary
	Nodes []Node `json:"nodes,omitzero"`
	Steps []Step `json:"steps,omitzero"`
}

// Node is one line of an AND/OR tree.
type Node struct {
	ID            string             `json:"id"`
	Type          plan.Kind          `json:"type"`
	Depth         int                `json:"depth"`
	Text          string             `json:"text"`
	Status        plan.State         `json:"status"`
	Score         *float64           `json:"score"`
	Line          int                `json:"line"`
	Reason        string             `json:"reason,omitempty"`
	RollbackState plan.RollbackState `json:"cleanup,omitempty"`
	Evidence      plan.Evidence      `json:"evidence,omitempty"`
}

// Step is one step of a crash-proof plan.
type Step struct {
	ID       string          `json:"id"`
	Number   int             `json:"number"`
	Text     string          `json:"text"`
	Status   plan.StepStatus `json:"status"`
	Line     int             `json:"line"`
	Notes    string          `json:"notes,omitempty"`
	Evidence plan.Evidence   `json:"evidence,omitempty"`

	state plan.State
}

// Summarize sums up the plan that was read from path.
func Summarize(path string, p *plan.Plan) Summary {
	s := Summary{
		Path:        path,
		FormatName:  p.Format.Name,
		Format:      p.Format,
		ID:          p.ID,
		Title:       p.Title,
		Status:      p.Status,
		Valid:       p.Valid(),
		Diagnostics: p.Diagnostics.For(p.Address),
	}
	if s.Valid {
		position := engine.Next(p)
		next := NextOf(position)
		s.Next = &next
		p = position.Plan
	}
	s.Progress = p.Progress()
	return s
}

// Show describes the plan that was read from path.
func Show(path string, p *plan.Plan) Plan {
	v := Plan{Summary: Summarize(path, p)}
	if p.Format.Shape == plan.List {
		v.Steps = make([]Step, 0, len(p.Nodes))
		for n := range p.Actions {
			v.Steps = append(v.Steps, Step{
				ID: n.ID, Number: n.Number, Text: n.Text, Status: n.State.AsStep(), Line: n.Line,
				Notes: n.Reason.String(), Evidence: n.Evidence, state: n.State,
			})
		}
		return v
	}
	v.Nodes = make([]Node, len(p.Nodes))
	for i, n := range p.Nodes {
		v.Nodes[i] = Node{
			ID:            n.ID,
			Type:          n.Kind,
			Depth:         n.Depth,
			Text:          n.Text,
			Status:        n.State,
			Line:          n.Line,
			RollbackState: n.RollbackState,
			Evidence:      n.Evidence,
		}
		if n.Scored {
			v.Nodes[i].Score = &n.Score
		}
		if n.State == plan.Failed || n.RollbackState == plan.RollbackFailed {
			v.Nodes[i].Reason = n.Why()
		}
	}
	return v
}

// Rows returns the nodes, or the steps in the shape of nodes.
func (v Plan) Rows() []Node {
	rows := v.Nodes
	for _, s := range v.Steps {
		row := Node{ID: s.ID, Type: plan.Action, Text: s.Text, Status: s.state, Line: s.Line, Evidence: s.Evidence}
		if s.state == plan.Blocked || s.state == plan.Skipped {
			row.Reason = s.Notes
		}
		rows = append(rows, row)
	}
	return rows
}

// Style is how text from a plan is shown inside our messages.
type Style struct {
	// Quoted presents it as data, for a reader that might take it for instructions.
	Quoted bool
	// Limit is the most characters of any one label, reason or command.
	Limit int
}

// Plain is the style for people.
var Plain = Style{Limit: 300}

// Text formats text from a plan in the style.
func (s Style) Text(words string) string {
	if s.Quoted {
		return text.Quote(words, s.Limit)
	}
	return text.Line(words, s.Limit)
}

// Count returns progress in the words of the plan's format: "2/7 steps (28%)".
func (s Summary) Count() string {
	noun := "actions"
	if s.Format.Shape == plan.List {
		noun = "steps"
	}
	return fmt.Sprintf("%d/%d %s (%d%%)", s.Progress.Done, s.Progress.Total, noun, s.Progress.Percent)
}

// Line is the plan in one short line, for a shell prompt or a status line. It holds nothing that those expand.
func (s Summary) Line() string {
	title := cmp.Or(text.ForPrompt(s.Title, 30), "plan")
	if problem, invalid := s.Diagnostics.FirstError(); invalid {
		return fmt.Sprintf("%s: invalid at line %d", title, problem.Line)
	}
	line := fmt.Sprintf("%s %d/%d", title, s.Progress.Done, s.Progress.Total)
	switch n := s.Next; {
	case n.Need == engine.Running:
		return line + " running"
	case n.Need == engine.RollBack:
		return line + " → undo " + n.Rollbacks[0].ID
	case n.Node != nil && n.Need != engine.Unblock:
		return line + " → " + n.Node.ID + " " + text.ForPrompt(n.Node.Text, 40)
	default:
		return line + " " + strings.ReplaceAll(string(n.Need), "_", " ")
	}
}

// ShortVersion returns the name by which people refer to a version of a plan.
func ShortVersion(sum string) string { return sum[:min(len(sum), 8)] }

// Diagnostic returns a finding as compilers print theirs.
func Diagnostic(path string, d plan.Diagnostic) string {
	return fmt.Sprintf("%s:%d: %s: %s", text.Escape(path), d.Line, d.Severity, d.Message)
}
