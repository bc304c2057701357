package migrate

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"planwatchd/internal/base/lazyregexp"
	"planwatchd/internal/base/text"
	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format"
	"planwatchd/internal/rules/approval"
	"planwatchd/internal/shell/script"
)

// The digests are those of the earlier releases, byte for byte.

// The ways in which a grant's digest was made.
const (
	byID       = 0 // format 1's covers every node, prose too, under its id
	bySkeleton = 2 // format 2's leaves out prose and ids
)

var commandRoles = [...]approval.Role{approval.Run, approval.Verify, approval.Rollback}

// grant is an approval of one plan's commands in one root.
type grant struct {
	Scheme int    `json:"scheme"`
	Digest string `json:"digest"`
	// Accepted has the hash of each text without backticks that was accepted as a command.
	Accepted []string `json:"accepted"`
	// Bare is format 1's Accepted, by node and role.
	Bare      map[string]string `json:"bare"`
	NoRetries bool              `json:"no_retries"`
}

// allows reports whether a node's text may be run, in a plan that the grant covers.
func (g grant) allows(n *plan.Node, role approval.Role) bool {
	c := approval.CommandOf(n, role)
	switch {
	case c.Form != plan.Bare && c.Form != plan.Label:
		return c.Form == plan.Explicit
	case g.Scheme == byID:
		return g.Bare[n.ID+" "+string(role)] == digest([]byte(c.Text))
	}
	var f fields
	f.add(string(role), strconv.FormatBool(c.Form == plan.Label), c.Text)
	return slices.Contains(g.Accepted, digest(f))
}

func (g grant) covers(root string, doc *format.Document) bool {
	if g.Scheme != byID {
		return g.Scheme == bySkeleton && g.Digest == digest(g.skeletonFields(root, doc.Plan))
	}
	restores := restoreLists(doc)
	for n := range doc.Plan.Actions {
		if _, wasAccepted := g.Bare[n.ID+" run"]; wasAccepted && !g.allows(n, approval.Run) {
			return false
		}
		if slices.Contains(n.Restore, plan.WholeTree) && !slices.Contains(restores[n.Index], plan.WholeTree) {
			return false // format 1 took a dot in quotation marks for the name of a file
		}
	}
	return g.Digest == digest(fieldsByID(root, doc.Plan, restores))
}

// standingOf says what the grant makes of one of a node's commands. It is "" for prose.
func (g grant) standingOf(n *plan.Node, role approval.Role) string {
	switch c := approval.CommandOf(n, role); {
	case c.Form == plan.Explicit:
		return "explicit"
	case g.allows(n, role):
		return "accepted"
	case c.Form == plan.Bare && script.IsCommand(c, func(string) bool { return true }):
		return "withheld"
	}
	return ""
}

// hasWork reports whether there is more to a node than prose.
func (g grant) hasWork(n *plan.Node) bool {
	isCommand := func(role approval.Role) bool { return g.standingOf(n, role) != "" }
	return len(n.Restore) > 0 || slices.ContainsFunc(commandRoles[:], isCommand)
}

// skeletonFields describes the nodes that have work, and the groups above them.
func (g grant) skeletonFields(root string, p *plan.Plan) (f fields) {
	kept := make([]bool, len(p.Nodes))
	for _, n := range slices.Backward(p.Nodes) {
		kept[n.Index] = kept[n.Index] || g.hasWork(n)
		if kept[n.Index] && n.Parent != nil {
			kept[n.Parent.Index] = true
		}
	}
	f.add("skeleton", root, p.ID)
	for _, n := range p.Nodes {
		if !kept[n.Index] {
			continue
		}
		var score string
		if n.IsAlternative() {
			score = plan.FormatScore(n.Score)
		}
		f = append(f, '\n')
		f.add(strconv.Itoa(n.Depth), string(n.Kind), score)
		for _, role := range commandRoles {
			standing := g.standingOf(n, role)
			f.add(standing)
			if c := approval.CommandOf(n, role); standing != "" {
				f.add(c.Text, string(script.ShellFor(c)))
			}
		}
		f.add(strconv.FormatInt(int64(n.Timeout), 10), strconv.Itoa(n.Retries), strconv.FormatBool(n.NeedsNoRollback()))
		f.add(n.Restore...)
	}
	return f
}

func fieldsByID(root string, p *plan.Plan, restores [][]string) (f fields) {
	f.add(root, p.ID)
	for _, n := range p.Nodes {
		f = append(f, '\n')
		f.add(n.ID, string(n.Kind))
		if n.IsAlternative() {
			f.add(plan.FormatScore(n.Score))
		}
		for _, c := range []plan.Command{n.Run, n.Verify, n.Rollback} {
			f = append(f, 'a'+byte(c.Form))
			if c.Form != plan.Label {
				f.add(c.Text)
			}
		}
		f.add(restores[n.Index]...)
	}
	return f
}

var pathsKey = lazyregexp.New(`(?i)^(\PL*)(restore|files)([^\pL\pN]*[:：].*)$`)

// restoreLists returns each node's Restore paths as format 1 read them, which is how Files lines are still read.
// So it parses the plan again, with its Restore lines as the only Files lines.
func restoreLists(doc *format.Document) [][]string {
	inNote := map[int]bool{}
	for _, d := range doc.Plan.Diagnostics {
		inNote[d.Line] = inNote[d.Line] || d.Code == plan.ReadAsNote
	}
	src, _, _ := text.Decode(doc.Data) // the plan is valid
	lines := strings.Split(src, "\n")
	for i, line := range lines {
		switch match := pathsKey.FindStringSubmatch(line); {
		case match == nil || inNote[i+1]:
		case strings.EqualFold(match[2], "restore"):
			lines[i] = match[1] + "Files" + match[3]
		default:
			lines[i] = match[1] + "Notes" + match[3]
		}
	}
	again := format.ParseAt(doc.Plan.Format.Name, []byte(strings.Join(lines, "\n")), doc.Location()).Plan
	lists := make([][]string, len(doc.Plan.Nodes))
	for i, n := range again.Nodes[:min(len(again.Nodes), len(lists))] {
		if len(doc.Plan.Nodes[i].Restore) == 0 {
			continue
		}
		for _, name := range n.Produces() {
			lists[i] = append(lists[i], path.Clean(name))
		}
	}
	return lists
}

// words is format 2's approval of a plan's words for an agent.
type words struct {
	approval.AgentTerms
	// Digest covers the words less the notes, the program and the check.
	Digest string `json:"digest"`
	// Pieces has the hash of each piece of the words, and of each note.
	Pieces []string `json:"pieces"`
}

func (w words) covers(now approval.Words) bool {
	data := fmt.Appendf(nil, "%q %q %q %q\n", now.Plan.ID, w.Program.Preset, w.Program.Command, w.PlanCheck)
	for _, piece := range now.Pieces() {
		if piece.IsNote {
			continue
		}
		data = append(data, piece.Sum()...)
		if n := piece.Node; n != nil {
			data = fmt.Append(data, " ", n.Depth, " ", n.Kind, " ", n.Score, " ", n.HandedOver)
			data = fmt.Append(data, " ", n.Rollback.Form == plan.Nothing)
		}
		data = append(data, '\n')
	}
	return w.Digest == digest(data)
}

// fields is text to be hashed, in which no value can pass for two.
type fields []byte

func (f *fields) add(values ...string) {
	for _, s := range values {
		*f = fmt.Appendf(*f, "%d:%s", len(s), s)
	}
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}
