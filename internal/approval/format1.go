package approval

import (
	"maps"
	"slices"

	"planwatchd/internal/plan"
)

// acceptInFormat1 returns the grant that state format 1 would have stored. A run may still be pinned to it.
func (p Proposal) acceptInFormat1(bare []bareCommand) Grant {
	g := Grant{Scheme: byID, Digest: digestInFormat1(p.root, p.plan), Bare: map[string]string{}}
	for _, c := range bare {
		g.Bare[bareKey(c.node.ID, c.role)] = hash([]byte(c.Text))
	}
	return g
}

func (g Grant) coversInFormat1(root string, p *plan.Plan) bool {
	if g.Digest != digestInFormat1(root, p) {
		return false
	}
	for n := range p.Actions {
		if sum, granted := g.Bare[bareKey(n.ID, Run)]; granted && sum != hash([]byte(n.Run.Text)) {
			return false
		}
		// Format 1 took a dot in quotation marks for the name of a file.
		if slices.Contains(n.Restore, plan.WholeTree) && !slices.Contains(n.RestoreAsList, plan.WholeTree) {
			return false
		}
	}
	return true
}

func (g Grant) includesInFormat1(other Grant) bool {
	for key, sum := range other.Bare {
		if g.Bare[key] != sum {
			return false
		}
	}
	return g.Digest == other.Digest
}

func (g Grant) nameInFormat1() string {
	var f fields
	f.add(g.Digest)
	for _, key := range slices.Sorted(maps.Keys(g.Bare)) {
		f.add(key, g.Bare[key])
	}
	return hash(f)
}

// bareKey returns the key of a command in Grant.Bare.
func bareKey(node string, role Role) string { return node + " " + string(role) }

// digestInFormat1 covers the root, the plan's identity and shape, and every command
// and restore path. It leaves out statuses and prose labels.
func digestInFormat1(root string, p *plan.Plan) string {
	f := make(fields, 0, 64*len(p.Nodes))
	f.add(root, p.ID)
	for _, n := range p.Nodes {
		f = append(f, '\n')
		f.add(n.ID, string(n.Kind))
		if n.IsAlternative() {
			f.add(scoreOf(n))
		}
		for _, c := range []plan.Command{n.Run, n.Verify, n.Rollback} {
			f = append(f, 'a'+byte(c.Form))
			if c.Form != plan.Label {
				f.add(c.Text)
			}
		}
		f.add(n.RestoreAsList...)
	}
	return hash(f)
}
