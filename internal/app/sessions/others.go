package sessions

import (
	"context"

	"planwatchd/internal/project"
	"planwatchd/internal/project/planfiles"
	"planwatchd/internal/rules/run"
)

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

func (b *briefer) mentionOther(tx *project.ReadTx, found *planfiles.File, records func() []*run.Record) {
	if f, err := tx.Files.Open(found.Path, found); err == nil { // it was read without the lock
		b.mentionedOther = true
		tx.See(f)
		b.mention(tx, []*planfiles.File{f}, nil, records)
	}
}

// otherAt returns another tool's plan at a path, if changing it adopts it. A
// checklist outside a tool's place is only a document, until someone names it as a plan.
func (c *Chat) otherAt(p *project.Project, path string, named bool) *planfiles.File {
	record := p.StoredLedger().Plans[path]
	if named || record.NeedsAdoption() && record.OwnedBy(c.session) {
		return openOther(p, path)
	}
	f := p.Files.OpenOther(path)
	if f == nil && record.NeedsAdoption() && record.IsAdopted() {
		f = openOther(p, path)
	}
	if f == nil || p.HasOpenPlan() {
		return nil
	}
	return f
}

func openOther(p *project.Project, path string) *planfiles.File {
	if f, err := p.Files.Open(path, nil); err == nil && f.NeedsAdoption() {
		return f
	}
	return nil
}
