package approval

import (
	"iter"
	"slices"
	"strconv"

	"planwatchd/internal/plan"
)

// Scheme says how a grant's digest was made. The values are stored.
type Scheme uint8

const (
	// byID is state format 1's. It covers every node, prose too, under its id.
	byID Scheme = 0
	// bySkeleton leaves out prose and ids.
	bySkeleton Scheme = 2
)

// Grant is an approval of one plan in one root.
type Grant struct {
	Scheme Scheme `json:"scheme,omitempty"`
	Digest string `json:"digest"`
	// Accepted holds, in order, the hash of each text without backticks that was
	// accepted as a command. Whether text looks like one depends on PATH, so it is
	// decided once, when the person can see the answer.
	Accepted []string `json:"accepted,omitempty"`
	// Bare is format 1's Accepted, by node and role.
	Bare map[string]string `json:"bare,omitempty"`
	// Narrower names the other grants that the same proposal could have given, and that allow no more.
	Narrower  []string `json:"narrower,omitempty"`
	NoRetries bool     `json:"no_retries,omitempty"`
}

// WithoutRetries returns a grant under which no command is repeated.
func (g Grant) WithoutRetries() Grant {
	g.NoRetries = true
	return g
}

// AllowsRetries reports whether Retries lines count under g.
func (g Grant) AllowsRetries() bool { return g.Scheme != byID && !g.NoRetries }

// Retries returns how many more times a failed action of a plan that g covers may be run.
func (g Grant) Retries(n *plan.Node) int {
	if !g.AllowsRetries() {
		return 0
	}
	return n.Retries
}

// Covers reports whether the plan is still what was approved.
func (g Grant) Covers(root string, p *plan.Plan) bool {
	if g.Scheme == byID {
		return g.coversInFormat1(root, p)
	}
	return g.Digest == g.digest(root, p)
}

// Includes reports whether g allows everything that other does.
func (g Grant) Includes(other Grant) bool {
	switch {
	case other.AllowsRetries() && !g.AllowsRetries():
		return false
	case g.Scheme == byID:
		return g.includesInFormat1(other)
	default:
		return g.Digest == other.Digest || slices.Contains(g.Narrower, other.name())
	}
}

// name is the same for two grants only if they allow the same commands.
func (g Grant) name() string {
	if g.Scheme == byID {
		return g.nameInFormat1()
	}
	return g.Digest
}

// Command returns the text that may be run for a node of a plan that g
// covers. It reports false for prose.
func (g Grant) Command(n *plan.Node, role Role) (string, bool) {
	c := CommandOf(n, role)
	switch {
	case !isBare(c):
		return c.Text, c.Form == plan.Explicit
	case g.Scheme == byID:
		return c.Text, g.Bare[bareKey(n.ID, role)] == hash([]byte(c.Text))
	case len(g.Accepted) == 0:
		return c.Text, false
	}
	_, accepted := slices.BinarySearch(g.Accepted, bareHash(role, c))
	return c.Text, accepted
}

// CommandsAhead yields the commands that g allows in a plan that it covers, less those that will not run again.
func (g Grant) CommandsAhead(p *plan.Plan) iter.Seq[plan.Command] {
	return func(yield func(plan.Command) bool) {
		for n := range p.Actions {
			for _, role := range commandRoles {
				_, granted := g.Command(n, role)
				if granted && (role == Rollback || !n.State.Finished()) && !yield(CommandOf(n, role)) {
					return
				}
			}
		}
	}
}

// bareHash includes the role and the form, so that accepting a Run line accepts no label with the same words.
func bareHash(role Role, c plan.Command) string {
	var f fields
	f.add(string(role), strconv.FormatBool(c.Form == plan.Label), c.Text)
	return hash(f)
}

// Keys returns a name for each of p.Nodes, which is the same in every plan that g covers.
// A group, and an action that is only prose, has "". Under a grant from format 1 each has its id.
// The keys of different grants cannot be compared.
func (g Grant) Keys(p *plan.Plan) []string {
	keys := make([]string, len(p.Nodes))
	count := 0
	for i, n := range p.Nodes {
		switch {
		case g.Scheme == byID:
			keys[i] = n.ID
		case g.hasWork(n):
			count++
			keys[i] = workKey(count)
		}
	}
	return keys
}

// workKey names the nth node that has work, counting from 1.
func workKey(nth int) string { return "#" + strconv.Itoa(nth) }

// Key returns one node's entry of Keys. It reads the plan up to that node.
func (g Grant) Key(p *plan.Plan, n *plan.Node) string {
	switch {
	case g.Scheme == byID:
		return n.ID
	case !g.hasWork(p.Nodes[n.Index]):
		return ""
	}
	count := 0
	for _, earlier := range p.Nodes[:n.Index+1] {
		if g.hasWork(earlier) {
			count++
		}
	}
	return workKey(count)
}
