// Package approval decides which text of a plan may reach a shell. A grant is
// a hash of what the person saw, so an edit voids it with no bookkeeping. The
// package does no I/O.
package approval

import (
	"slices"

	"planwatchd/internal/plan"
	"planwatchd/internal/script"
)

// Role says what a command is for.
type Role string

// The roles.
const (
	Run      Role = "run"
	Verify   Role = "verify"
	Rollback Role = "rollback"
	Restore  Role = "restore"
	// Agent is a headless agent at work on an action, and Guard is --check. Neither is in the plan.
	Agent Role = "agent"
	Guard Role = "check"
)

var commandRoles = [...]Role{Run, Verify, Rollback}

// Item is one thing that an approved run may do.
type Item struct {
	Node string `json:"node"`
	Role Role   `json:"role"`
	Text string `json:"text"`
	// Inferred marks a bare label that is only proposed as a command.
	Inferred bool `json:"inferred,omitempty"`
	// Shell, Timeout and Retries say how a command is run. A restore path has none of them.
	Shell   script.Shell `json:"shell,omitempty"`
	Timeout string       `json:"timeout,omitempty"`
	Retries int          `json:"retries,omitempty"`
}

// OnPath reports whether a program of exactly this name can be started.
type OnPath func(program string) bool

// Proposal is what a plan would run.
type Proposal struct {
	Items []Item

	root   string
	plan   *plan.Plan
	byNode [][]Item // like plan.Nodes
	bare   []bareCommand
}

// bareCommand is text without backticks that looks like a command.
type bareCommand struct {
	plan.Command
	node *plan.Node
	role Role
}

// Propose lists the commands and restore paths of a valid plan in file order.
func Propose(root string, p *plan.Plan, onPath OnPath) Proposal {
	proposal := Proposal{Items: []Item{}, root: root, plan: p, byNode: make([][]Item, len(p.Nodes))}
	for n := range p.Actions {
		var items []Item
		for _, role := range commandRoles {
			c := CommandOf(n, role)
			switch {
			case c.Form == plan.Explicit:
			case isBare(c) && script.IsCommand(c, onPath):
				proposal.bare = append(proposal.bare, bareCommand{c, n, role})
			default:
				continue
			}
			items = append(items, commandItem(n, role))
		}
		for _, path := range n.Restore {
			items = append(items, Item{Node: n.ID, Role: Restore, Text: path})
		}
		proposal.byNode[n.Index] = items
		proposal.Items = append(proposal.Items, items...)
	}
	return proposal
}

func commandItem(n *plan.Node, role Role) Item {
	c := CommandOf(n, role)
	item := Item{Node: n.ID, Role: role, Text: c.Text, Inferred: c.Form == plan.Label, Shell: script.ShellFor(c)}
	if n.Timeout > 0 {
		item.Timeout = n.Timeout.String()
	}
	if role != Rollback {
		item.Retries = n.Retries
	}
	return item
}

func isBare(c plan.Command) bool { return c.Form == plan.Bare || c.Form == plan.Label }

// Count returns how many items are inferred, and how many are not.
func (p Proposal) Count() (inferred, explicit int) {
	inferred = len(p.Inferable())
	return inferred, len(p.Items) - inferred
}

// Inferable returns the ids of the actions whose label only looks like a command.
func (p Proposal) Inferable() (ids []string) {
	for _, item := range p.Items {
		if item.Inferred {
			ids = append(ids, item.Node)
		}
	}
	return ids
}

// Grant accepts the proposal, with or without its inferred commands.
func (p Proposal) Grant(infer bool) Grant {
	choices := [][]bareCommand{nil} // each accepts more than the one before
	if details := slices.DeleteFunc(slices.Clone(p.bare), isLabel); len(details) > 0 {
		choices = append(choices, details)
	}
	if infer && slices.ContainsFunc(p.bare, isLabel) {
		choices = append(choices, p.bare)
	}
	var g Grant
	var names []string
	for _, accepted := range choices {
		g = p.accept(accepted)
		names = append(names, p.acceptInFormat1(accepted).name(), g.name())
	}
	g.Narrower = names[:len(names)-1]
	return g
}

func isLabel(c bareCommand) bool { return c.Form == plan.Label }

// Standing accepts only what is in backticks. Nobody has seen the proposal, so
// nothing in it that merely looks like a command is taken for one.
func (p Proposal) Standing() Grant { return p.accept(nil) }

func (p Proposal) accept(bare []bareCommand) Grant {
	g := Grant{Scheme: bySkeleton}
	for _, c := range bare {
		g.Accepted = append(g.Accepted, bareHash(c.role, c.Command))
	}
	slices.Sort(g.Accepted)
	g.Accepted = slices.Compact(g.Accepted)
	g.Digest = g.digest(p.root, p.plan)
	return g
}

// WhollyGranted reports whether g, which covers the plan, allows every item, the inferred ones too.
func (p Proposal) WhollyGranted(g Grant) bool {
	return !slices.ContainsFunc(p.bare, func(c bareCommand) bool {
		_, granted := g.Command(c.node, c.role)
		return !granted
	})
}

// CommandOf returns the text that a node has for a role.
func CommandOf(n *plan.Node, role Role) plan.Command {
	switch role {
	case Run:
		return n.Run
	case Verify:
		return n.Verify
	case Rollback:
		return n.Rollback
	default:
		return plan.Command{}
	}
}
