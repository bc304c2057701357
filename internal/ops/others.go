package ops

import (
	"context"

	"planwatchd/internal/project"
	"planwatchd/internal/project/planfiles"
	"planwatchd/internal/rules/run"
)

// FollowedOthers returns the plans of other tools that someone has worked on or asked about.
func (o *Ops) FollowedOthers(root string) []*planfiles.File {
	p := o.project(root)
	return p.FollowedOthers(p.StoredLedger())
}

// otherToMention returns the one plan of another tool that the session should hear of, or nil.
func (b *briefer) otherToMention(ctx context.Context, p *project.Project) *planfiles.File {
	if b.mentionedOther || p.HasOpenPlan() {
		return nil
	}
	known := p.StoredLedger()
	for _, f := range project.OpenOnly(p.AdoptedOthers(known)) {
		owner := known.Plans[f.Path].Owner
		if owner != nil && (owner.ID == b.session.ID || b.predecessors.Includes(*owner)) {
			return f
		}
	}
	return p.LatestUnderWay(ctx)
}

func (b *briefer) mentionOther(v *project.ReadTx, found *planfiles.File, runs func() []*run.Record) {
	if f, err := v.Open(found.Path, found); err == nil { // it was read without the lock
		b.mentionedOther = true
		v.See(f)
		b.mention(v, []*planfiles.File{f}, nil, runs)
	}
}

// otherAt returns another tool's plan at a path, if changing it takes it up. A
// checklist outside a tool's place is only a document, until someone names it as a plan.
func (c *Chat) otherAt(p *project.Project, path string, named bool) *planfiles.File {
	record := p.StoredLedger().Plans[path]
	if named || record.IsForeign() && record.OwnedBy(c.session) {
		return openForeign(p, path)
	}
	f := p.OpenOther(path)
	if f == nil && record.IsForeign() && record.IsAdopted() {
		f = openForeign(p, path)
	}
	if f == nil || p.HasOpenPlan() {
		return nil
	}
	return f
}

func openForeign(p *project.Project, path string) *planfiles.File {
	if f, err := p.Open(path, nil); err == nil && f.IsForeign() {
		return f
	}
	return nil
}
