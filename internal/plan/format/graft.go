package format

import (
	"fmt"
	"slices"
	"strings"

	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format/andor"
	"planwatchd/internal/plan/format/markdown"
)

// LastFence returns the content of the last fenced block in an agent's answer, or "".
func LastFence(answer string) string {
	const echo = "planwatchd reads the last fenced block." // the end of our prompt, whose example is no proposal
	if at := strings.LastIndex(answer, echo); at >= 0 {
		answer = answer[at+len(echo):]
	}
	for _, l := range slices.Backward(markdown.Scan(answer, 0, 1)) {
		if l.IsFence() {
			return markdown.Excerpt(answer, l.Inside())
		}
	}
	return ""
}

// Graft returns the version of a valid AND/OR plan in which an action is an OR of itself and a proposed subtree.
// The subtree's last action gets that action's check. problems say why the proposal cannot be used.
// The new plan's nodes have no lasting keys yet; the OR has the action's index.
func (d *Document) Graft(action *plan.Node, proposal string) (grafted *Document, problems []string) {
	sub, problems := parseSubtree(proposal)
	if len(problems) > 0 {
		return nil, problems
	}
	added := sub.Plan().Nodes[1:]
	// The action is known again by its label, and with it all that we have stored of it.
	if slices.ContainsFunc(added, func(n *plan.Node) bool { return n.Kind == plan.Action && n.Text == action.Text }) {
		return nil, []string{"an ACTION has the label of the step that failed; give it its own, which says what is different"}
	}
	if last := added[len(added)-1]; action.Verify.Declared() {
		last.Verify = action.Verify
		last.NoRecheck = action.NoRecheck
		last.Timeout = action.Timeout // more time, or more tries, would be an easier check
		last.Retries = action.Retries
	}
	grafted = Parse(AndOr, d.encoding.Encode(andor.Parse(d.src).Graft(action.Index, sub)))
	if problem, invalid := grafted.Plan.Diagnostics.FirstError(); invalid {
		return nil, []string{"the plan would not be valid with it: " + problem.Message}
	}
	// As with any write, the new bytes must mean exactly what was intended.
	or := &plan.Node{Work: &plan.Work{}, Kind: plan.Or, State: action.State, Text: action.Text}
	want := slices.Concat(d.Plan.Nodes[:action.Index], []*plan.Node{or, action}, added, d.Plan.Nodes[action.Index+1:])
	meansTheSame := func(a, b *plan.Node) bool {
		moved := *a
		moved.ID = b.ID
		if b.Index >= action.Index && b.Index <= action.Index+2 {
			moved.Score = b.Score
			moved.Scored = b.Scored
		}
		return sameNode(&moved, b) && a.Body == b.Body
	}
	if !sameOutsideNodes(d.Plan, grafted.Plan) || !slices.EqualFunc(want, grafted.Plan.Nodes, meansTheSame) ||
		grafted.Plan.Nodes[action.Index+2].Parent != grafted.Plan.Nodes[action.Index] {
		return nil, []string{"it would read differently in the plan; write plain lines, with any command in backticks"}
	}
	return grafted, nil
}

// parseSubtree reads a proposal as the only child of a root.
func parseSubtree(proposal string) (*andor.Doc, []string) {
	const header = "Status: in_progress\n- AND: Root\n"
	switch {
	case strings.TrimSpace(proposal) == "":
		return nil, []string{"the answer does not end with a subtree in a fenced block"}
	case len(proposal) > plan.MaxSubtreeBytes:
		return nil, []string{fmt.Sprintf("it is longer than %d KiB", plan.MaxSubtreeBytes>>10)}
	}
	sub := andor.Parse(header + "  " + strings.ReplaceAll(proposal, "\n", "\n  ") + "\n")
	var problems []string
	for _, d := range sub.Plan().Diagnostics {
		if d.Severity == plan.Error {
			line := max(1, d.Line-strings.Count(header, "\n"))
			problems = append(problems, fmt.Sprintf("line %d: %s (%s)", line, d.Message, d.Hint))
		}
	}
	if len(problems) > 0 {
		return nil, problems
	}
	nodes := sub.Plan().Nodes
	last := nodes[len(nodes)-1]
	some := func(matches func(*plan.Node) bool) bool { return slices.ContainsFunc(nodes, matches) }
	for _, rule := range []struct {
		isBroken bool
		problem  string
	}{
		{len(nodes[0].Children) != 1, "it must have exactly one top node"},
		{last.Depth > 2 || last.Parent.Kind != plan.And, "it must be an ACTION, or an AND whose last child is an ACTION"},
		{len(nodes)-1 > plan.MaxSubtreeNodes, fmt.Sprintf("it has more than %d nodes", plan.MaxSubtreeNodes)},
		{
			some(func(n *plan.Node) bool { return n.Depth > plan.MaxSubtreeDepth }),
			fmt.Sprintf("it has more than %d levels", plan.MaxSubtreeDepth),
		},
		{
			some(func(n *plan.Node) bool { return n.State != plan.Pending || n.RollbackState != "" }),
			"none of its work is done yet, so every node must be [PENDING]",
		},
		{some(func(n *plan.Node) bool { return n.Parallel || n.NoRecheck }), "it may have no Parallel: or Recheck: line"},
	} {
		if rule.isBroken {
			problems = append(problems, rule.problem)
		}
	}
	return sub, problems
}
