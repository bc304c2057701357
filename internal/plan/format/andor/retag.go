package andor

import (
	"slices"

	"planwatchd/internal/base/text"
	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format/markdown"
)

// Retag makes the changes that a run makes between two commands, without reading the whole text again.
// src is the text of the valid plan before, and after is that plan with the changes.
//
// It replaces only status tags, and parses each line that it changes. It reports false unless that
// is enough to know that Parse would give exactly after, diagnostics included.
func Retag(src string, before, after *plan.Plan, changes plan.Changes) (retagged string, ok bool) {
	if changes.Header.From != changes.Header.To || diagnosticsMayChange(before, after) {
		return "", false
	}
	out := text.NewSplicer(src)
	lines := markdown.NewSeeker(src)
	for _, change := range changes.Nodes {
		n := after.Nodes[change.Index]
		line, found := lines.Seek(n.Line)
		if !found || !isPlainProgress(change, n) {
			return "", false
		}
		body, ok := retaggedBody(&line, before.Nodes[change.Index], n.State)
		if !ok {
			return "", false
		}
		out.Replace(line.BodySpan(), body)
	}
	return out.String(), true
}

// diagnosticsMayChange reports whether starting or finishing a node can add or remove a diagnostic. The ones that
// depend on states concern drift, single-child ORs, and work left once the root has succeeded.
func diagnosticsMayChange(before, after *plan.Plan) bool {
	dependsOnStates := func(d plan.Diagnostic) bool { return d.Code == plan.StatusDrift || d.Code == plan.SingleChildOr }
	someAreUnlisted := len(before.Diagnostics) == plan.MaxDiagnostics
	return someAreUnlisted || slices.ContainsFunc(before.Diagnostics, dependsOnStates) || after.Root().Achieved()
}

// isPlainProgress reports whether the open node that is now n has only begun or succeeded.
func isPlainProgress(change plan.NodeChange, n *plan.Node) bool {
	otherwise := change.To
	otherwise.State = change.From.State
	movesOn := n.State == plan.InProgress || n.State == plan.Success && n.Achieved()
	return otherwise == change.From && change.From.State.Open() && movesOn
}

// retaggedBody returns the body of n's line with another state. It reports false
// unless the line is spelled canonically, ends with its tag, and is otherwise read as before.
func retaggedBody(line *markdown.Line, n *plan.Node, state plan.State) (body string, ok bool) {
	was, isNode := readNodeLine(line, n.IsAlternative())
	if !isNode || !line.Bullet || was.state != n.State || was.note != "" || was.String() != line.Body {
		return "", false
	}
	intended := was
	intended.state = state
	body = intended.String()
	changed, keepsPrefix := line.WithBody(body)
	read, isNode := readNodeLine(changed, n.IsAlternative())
	return body, keepsPrefix && isNode && read == intended
}

func readNodeLine(line *markdown.Line, alternative bool) (nodeLine, bool) {
	h, isNode := headOf(line)
	if !isNode {
		return nodeLine{}, false
	}
	return h.read(alternative), true
}
