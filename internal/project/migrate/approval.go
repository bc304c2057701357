package migrate

import (
	"slices"

	"planwatchd/internal/plan"
	"planwatchd/internal/project/planfiles"
	"planwatchd/internal/rules/approval"
)

// convertApproval lists what a grant and an approval of words cover. Either may be nil. The items come only from a
// content that has the digest, so one that matches none approves nothing. covered is the grant's content, or nil.
func (m *migration) convertApproval(p *planState, g *grant, w *words) (a approval.Approval, covered *plan.Plan) {
	if g != nil {
		a, covered = m.convertGrant(p, *g)
	}
	if w != nil {
		a = a.WithAgentOf(m.convertWords(p, *w, a))
	}
	return a, covered
}

func (m *migration) convertGrant(p *planState, g grant) (approval.Approval, *plan.Plan) {
	for f := range m.contents(p) {
		if !g.covers(m.files.Root, f.Document) {
			continue
		}
		p.setKeys(f.Plan)
		if a, isExact := g.approvalOf(f.Plan); isExact {
			return a, f.Plan
		}
	}
	return approval.Approval{}, nil
}

// approvalOf returns the grant as an approval of a plan that it covers. An approval accepts a text wherever it stands
// and format 1 did so at one node, so isExact is false if that text is also somewhere that it was not accepted.
func (g grant) approvalOf(p *plan.Plan) (a approval.Approval, isExact bool) {
	type roleText struct {
		role    approval.Role
		command plan.Command
	}
	accepted := map[roleText]bool{}
	for n := range p.Actions {
		for _, role := range commandRoles {
			if g.allows(n, role) {
				accepted[roleText{role, approval.CommandOf(n, role)}] = true
			}
		}
	}
	a = approval.Accepting(p, func(c plan.Command, role approval.Role) bool { return accepted[roleText{role, c}] })
	a.NoRetries = g.NoRetries || g.Scheme == byID
	for n := range p.Actions {
		for _, role := range commandRoles {
			if _, allowed := a.Command(n, role); allowed != g.allows(n, role) {
				return a, false
			}
		}
	}
	return a, true
}

// convertWords returns an approval with only an agent. If no content has the words, it has none of them and so
// covers no plan, but the next approval still starts from its check and caps.
func (m *migration) convertWords(p *planState, w words, commands approval.Approval) *approval.Approval {
	converted := &approval.Approval{Agent: &w.AgentTerms}
	isWord := map[string]bool{}
	if f, under := m.findWords(p, w, commands); f != nil {
		p.setKeys(f.Plan)
		all := under.WithAgent(w.AgentTerms, f.Plan, f.Prose()).Items
		converted.Items = slices.DeleteFunc(all, func(item approval.Item) bool { return item.Role != approval.Word })
	}
	for i, item := range converted.Items {
		isWord[item.Text] = true
		converted.Items[i].Unseen = false // format 2 showed finished work too
	}
	for _, sum := range w.Pieces { // the digest leaves out notes, so only these say which were seen
		if !isWord[sum] {
			converted.Items = append(converted.Items, approval.Item{Role: approval.Note, Text: sum})
		}
	}
	return converted
}

// findWords returns a content that has the words, or nil. Which labels are words depends on
// the approval of commands, so it also returns that: the plan's own, or a standing one.
func (m *migration) findWords(p *planState, w words, own approval.Approval) (*planfiles.File, approval.Approval) {
	for f := range m.contents(p) {
		for _, commands := range []approval.Approval{own, {}} {
			if w.covers(commands.WordsOf(f.Plan, f.Prose())) {
				return f, commands
			}
		}
	}
	return nil, own
}
