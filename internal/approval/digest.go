package approval

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strconv"

	"planwatchd/internal/plan"
	"planwatchd/internal/script"
)

// standing is what a grant makes of one of a node's commands. The values are hashed.
type standing string

const (
	prose    standing = "" // or nothing at all
	explicit standing = "explicit"
	accepted standing = "accepted"
	// withheld is a detail without backticks that is not granted, and would be a command on some PATH.
	// Were it prose, a Verify that is added later would be passed over, and nobody would be asked.
	withheld standing = "withheld"
)

func (g Grant) standingOf(n *plan.Node, role Role) standing {
	c := CommandOf(n, role)
	_, granted := g.Command(n, role)
	switch {
	case c.Form == plan.Explicit:
		return explicit
	case granted:
		return accepted
	case c.Form == plan.Bare && script.IsCommand(c, func(string) bool { return true }):
		return withheld
	default:
		return prose
	}
}

// hasWork reports whether there is more to a node than prose.
func (g Grant) hasWork(n *plan.Node) bool {
	isCommand := func(role Role) bool { return g.standingOf(n, role) != prose }
	return len(n.Restore) > 0 || slices.ContainsFunc(commandRoles[:], isCommand)
}

// skeleton returns, in file order, the nodes that have work and the groups above them.
func (g Grant) skeleton(p *plan.Plan) []*plan.Node {
	kept := make([]bool, len(p.Nodes))
	for _, n := range slices.Backward(p.Nodes) {
		kept[n.Index] = kept[n.Index] || g.hasWork(n)
		if kept[n.Index] && n.Parent != nil {
			kept[n.Parent.Index] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(p.Nodes), func(n *plan.Node) bool { return !kept[n.Index] })
}

// digest covers the root, the plan's identity, and the order, nesting, scores and work
// of its skeleton. It leaves out statuses, ids and prose.
func (g Grant) digest(root string, p *plan.Plan) string {
	f := make(fields, 0, 128*len(p.Nodes))
	f.add("skeleton", root, p.ID)
	for _, n := range g.skeleton(p) {
		f = append(f, '\n')
		f.add(strconv.Itoa(n.Depth), string(n.Kind), scoreOf(n))
		for _, role := range commandRoles {
			s := g.standingOf(n, role)
			f.add(string(s))
			if c := CommandOf(n, role); s != prose {
				f.add(c.Text, string(script.ShellFor(c)))
			}
		}
		f.add(strconv.FormatInt(int64(n.Timeout), 10), strconv.Itoa(n.Retries), strconv.FormatBool(n.NeedsNoRollback()))
		f.add(n.Restore...)
	}
	return hash(f)
}

// scoreOf returns "" for a node that is no alternative.
func scoreOf(n *plan.Node) string {
	if !n.IsAlternative() {
		return ""
	}
	return plan.FormatScore(n.Score)
}

// fields is text to be hashed, in which no value can pass for two.
type fields []byte

func (f *fields) add(values ...string) {
	for _, s := range values {
		*f = append(append(strconv.AppendInt(*f, int64(len(s)), 10), ':'), s...)
	}
}

func hash(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}
