package sessions

import (
	"context"

	"planwatchd/internal/project"
	"planwatchd/internal/project/planfiles"
	recovery "planwatchd/internal/recover"
	"planwatchd/internal/rules/ledger"
	"planwatchd/internal/view"
)

// Prompted is what a session should know as a turn begins.
type Prompted struct {
	// Briefing is given instead of Owned to a session that has lost its context since its last turn.
	Briefing  *Briefing
	Owned     []view.Summary // its open plans
	Rewritten []Rewritten
}

// BeginTurn notes that the session has been prompted. It is on the path of every
// prompt, so as a rule it takes no lock, and reads no plan for a session that owns none.
func (c *Chat) BeginTurn(ctx context.Context) (prompted Prompted) {
	c.notes.SetTurn(true)
	if c.notes.PopPendingReport() {
		return Prompted{Briefing: new(c.Start(ctx, Compacted))}
	}
	read := map[string]*planfiles.File{}
	for _, root := range c.roots() {
		p := c.deps.Project(root).OwnedOnly()
		for _, f := range p.OpenPlansOf(c.session) {
			read[p.Files.Abs(f.Path)] = f
			prompted.Owned = append(prompted.Owned, c.summarize(p, f))
		}
	}
	prompted.Rewritten = c.rewritten(read)
	return prompted
}

// EndTurn draws the consequences in the session's plans, and in those that no
// live session owns. With the gate on, it returns an unfinished plan to send
// the session back to, once for each state of that plan.
func (c *Chat) EndTurn(ctx context.Context, mayGate bool) (unfinished *view.Summary) {
	for _, root := range c.roots() {
		if gated := c.endTurnIn(ctx, root, mayGate && c.deps.Config.Gate && unfinished == nil); gated != nil {
			unfinished = gated
		}
	}
	c.notes.SetTurn(unfinished != nil)
	return unfinished
}

func (c *Chat) endTurnIn(ctx context.Context, root string, mayGate bool) (unfinished *view.Summary) {
	_, err := c.deps.Project(root).Update(ctx, project.Unattended, func(tx *project.Tx) error {
		seen, err := tx.Read.LoadUrgentFirst(c.session, ledger.Predecessors{})
		if err != nil {
			return err
		}
		files := seen.Loaded
		for _, f := range tx.Project.OthersOf(tx.Ledger, c.session) {
			tx.Read.See(f)
			files = append(files, f)
		}
		for i, f := range files {
			record := tx.Ledger.Plans[f.Path]
			ownership := tx.Read.OwnershipFor(c.session, f)
			if !f.Plan.Valid() || ownership == recovery.OtherSession || tx.Project.LiveRun(f.Path) != nil {
				continue
			}
			if !f.Plan.Format.MarkersOnly && (i == 0 || project.HasTime(ctx)) {
				_, _ = tx.NormalizeNow(f) // the daemon or the next `mark` tries again, and can say why not
			}
			if ownership == recovery.OwnSession && mayGate && unfinished == nil && record.NoteGate(tx.Project.ForDisplay(f)) {
				unfinished = new(c.summarize(tx.Project, f))
			}
		}
		return nil
	})
	if err != nil {
		return nil // unless the reminder is recorded, it would be repeated for ever
	}
	return unfinished
}

// LoseContext notes that the session is about to forget what it was told.
// Its next hook that can speak gives the report.
func (c *Chat) LoseContext() { c.notes.SetReportPending() }

// End releases the session's plans, which are stale from now on. After a
// clear it goes on under a new id instead, and keeps them.
func (c *Chat) End(ctx context.Context, cleared bool) {
	c.notes.SetTurn(false)
	c.forgetTexts()
	if cleared {
		return
	}
	for _, root := range c.roots() { // if this fails, they go stale with its process
		_, _ = c.deps.Project(root).Annotate(ctx, func(tx *project.ReadTx) error {
			tx.Ledger.EndSession(c.session)
			return nil
		})
	}
}
