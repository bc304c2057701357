package approval

import (
	"planwatchd/internal/plan"
	"planwatchd/internal/shell/script"
)

// OnPath reports whether a program of exactly this name can be started.
type OnPath func(program string) bool

// Proposal is what a plan would run.
type Proposal struct {
	// Items are its commands and restore paths, in file order.
	Items []Item

	plan *plan.Plan
	// widest accepts all that looks like a command, labels too.
	widest Approval
}

// Propose lists what a valid plan would run.
func Propose(p *plan.Plan, onPath OnPath) Proposal {
	looksLikeCommand := func(c plan.Command, _ Role) bool { return script.IsCommand(c, onPath) }
	proposal := Proposal{Items: []Item{}, plan: p, widest: Accepting(p, looksLikeCommand)}
	for _, item := range proposal.widest.filter(Item.isWork) {
		proposal.Items = append(proposal.Items, item.shown())
	}
	return proposal
}

// Accepting approves what a valid plan has in backticks, and the text without them that passes a test.
func Accepting(p *plan.Plan, accepts func(plan.Command, Role) bool) Approval {
	return approvalOf(commandItems(p, accepts))
}

// Standing approves only what is in backticks. Nobody has seen the plan, so
// nothing in it that merely looks like a command is taken for one.
func Standing(p *plan.Plan) Approval {
	a := Accepting(p, func(plan.Command, Role) bool { return false })
	a.Standing = true
	return a
}

// Approve accepts the proposal, with or without its inferred commands.
func (p Proposal) Approve(infer bool) Approval {
	if infer {
		return p.widest
	}
	a := Accepting(p.plan,
		func(c plan.Command, role Role) bool { return c.Form != plan.Label && p.widest.accepts(c, role) })
	for _, item := range p.widest.Items {
		if item.Inferred {
			item.Declined = true // so that the next prompt does not call it new
			a.Items = append(a.Items, item)
		}
	}
	return a
}

// Count returns how many items are inferred, and how many are not.
func (p Proposal) Count() (inferred, explicit int) {
	inferred = len(p.Inferable())
	return inferred, len(p.Items) - inferred
}

// Inferable returns the actions whose label only looks like a command.
func (p Proposal) Inferable() (actions []plan.NodeKey) {
	for _, item := range p.widest.Items {
		if item.Inferred {
			actions = append(actions, item.Place.Key)
		}
	}
	return actions
}

// IsWhollyIn reports whether an approval that covers the plan allows every item, the inferred ones too.
func (p Proposal) IsWhollyIn(a Approval) bool {
	a.NoRetries = false
	return a.IncludesCommands(p.widest)
}
