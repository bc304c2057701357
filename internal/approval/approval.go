// Package approval decides which text of a plan may reach a shell. A grant is
// a hash of what the person saw, so an edit voids it with no bookkeeping. The
// package does no I/O.
package approval

import (
	"crypto/sha256"
	"encoding/hex"
	"strconv"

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
)

// Item is one thing that an approved run may do.
type Item struct {
	Node string `json:"node"`
	Role Role   `json:"role"`
	Text string `json:"text"`
	// Inferred marks a bare label that is only proposed as a command.
	Inferred bool `json:"inferred,omitempty"`
}

// Grant is an approval of one plan in one root.
type Grant struct {
	Digest string `json:"digest"`
	// Bare holds, by node and role, the hash of each text without backticks that
	// was accepted as a command. Whether text looks like one depends on PATH, so
	// it is decided once, when the person can see the answer.
	Bare map[string]string `json:"bare,omitempty"`
}

// OnPath reports whether a program of exactly this name can be started.
type OnPath func(program string) bool

// Proposal is what a plan would run.
type Proposal struct {
	Items  []Item
	digest string
	bare   []Item
}

// Propose lists the commands and restore paths of a valid plan in file order.
func Propose(root string, p *plan.Plan, onPath OnPath) Proposal {
	proposal := Proposal{Items: []Item{}, digest: digest(root, p)}
	for n := range p.Actions {
		for _, role := range []Role{Run, Verify, Rollback} {
			c := CommandOf(n, role)
			if !c.Declared() || c.Form == plan.Prose || c.Form != plan.Explicit && !script.LooksLikeCommand(c.Text, onPath) {
				continue
			}
			item := Item{Node: n.ID, Role: role, Text: c.Text, Inferred: c.Form == plan.Label}
			proposal.Items = append(proposal.Items, item)
			if c.Form != plan.Explicit {
				proposal.bare = append(proposal.bare, item)
			}
		}
		for _, path := range n.Restore {
			proposal.Items = append(proposal.Items, Item{Node: n.ID, Role: Restore, Text: path})
		}
	}
	return proposal
}

// Count returns how many items are inferred, and how many are not.
func (p Proposal) Count() (inferred, explicit int) {
	for _, item := range p.Items {
		if item.Inferred {
			inferred++
		}
	}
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
	g := Grant{Digest: p.digest, Bare: map[string]string{}}
	for _, item := range p.bare {
		if infer || !item.Inferred {
			g.Bare[bareKey(item.Node, item.Role)] = hash([]byte(item.Text))
		}
	}
	return g
}

// Standing accepts only what is in backticks. Nobody has seen the proposal, so
// nothing in it that merely looks like a command is taken for one.
func (p Proposal) Standing() Grant { return Grant{Digest: p.digest} }

// Covers reports whether the plan is still what was approved.
func (g Grant) Covers(root string, p *plan.Plan) bool {
	if g.Digest != digest(root, p) {
		return false
	}
	if len(g.Bare) == 0 {
		return true
	}
	for n := range p.Actions {
		if sum, granted := g.Bare[bareKey(n.ID, Run)]; granted && sum != hash([]byte(n.Run.Text)) {
			return false
		}
	}
	return true
}

// Includes reports whether g allows everything that other does.
func (g Grant) Includes(other Grant) bool {
	for key, sum := range other.Bare {
		if g.Bare[key] != sum {
			return false
		}
	}
	return g.Digest == other.Digest
}

// Command returns the text that may be run for a node of a plan that g
// covers. It reports false for prose.
func (g Grant) Command(n *plan.Node, role Role) (string, bool) {
	c := CommandOf(n, role)
	return c.Text, c.Form == plan.Explicit || c.Declared() && g.Bare[bareKey(n.ID, role)] == hash([]byte(c.Text))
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

// bareKey returns the key of a command in Grant.Bare.
func bareKey(node string, role Role) string { return node + " " + string(role) }

// digest covers the root, the plan's identity and shape, and every command and
// restore path. It leaves out statuses and prose labels.
func digest(root string, p *plan.Plan) string {
	b := make([]byte, 0, 64*len(p.Nodes))
	field := func(s string) { b = append(append(strconv.AppendInt(b, int64(len(s)), 10), ':'), s...) }
	field(root)
	field(p.ID)
	for _, n := range p.Nodes {
		b = append(b, '\n')
		field(n.ID)
		field(string(n.Kind))
		if n.IsAlternative() {
			field(plan.FormatScore(n.Score))
		}
		for _, c := range []plan.Command{n.Run, n.Verify, n.Rollback} {
			b = append(b, 'a'+byte(c.Form))
			if c.Form != plan.Label {
				field(c.Text)
			}
		}
		for _, path := range n.RestoreAsList {
			field(path)
		}
	}
	return hash(b)
}

func hash(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}
