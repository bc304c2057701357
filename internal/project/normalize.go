package project

import (
	"time"

	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format"
	"planwatchd/internal/project/planfiles"
	"planwatchd/internal/rules/ledger"
	"planwatchd/internal/rules/run"
	"planwatchd/internal/work/git"
)

// NormalizeResult is what unattended work has done to one plan.
type NormalizeResult struct {
	Normalized bool
	// Archive is the plan's path in the history, if it went there.
	Archive string
	// Again is when to come back even if nothing changes, or zero.
	Again time.Time
}

// NormalForm returns a valid plan after both stages of normalizing.
func NormalForm(doc *format.Document) (*format.Document, error) {
	return doc.Rewrite(engine.SettleUnasked(doc.Plan), plan.Stages{Spelling: true, Consequences: true})
}

func (t *Tx) delays() ledger.Delays {
	return ledger.Delays{Quiet: t.config.Quiet, Settle: t.config.Settle}
}

// NormalizeWhenDue takes a valid plan through whichever stages it has been unchanged long enough for.
func (t *Tx) NormalizeWhenDue(f *planfiles.File, unchangedSince time.Time) (NormalizeResult, error) {
	respelled, err := t.respelled(f)
	if err != nil {
		return NormalizeResult{}, err
	}
	settled, err := t.settled(f)
	if err != nil {
		return NormalizeResult{}, err
	}
	backlog := ledger.Backlog{
		Spelling:       respelled != f.Document,
		Consequences:   settled != f.Document || t.isToArchive(f),
		UnchangedSince: unchangedSince,
		OwnerMidTurn:   t.OwnerMidTurn(t.Ledger.Plans[f.Path]),
	}
	due := backlog.Due(t.delays(), t.Now)
	upkeep := NormalizeResult{Again: due.Again}
	switch {
	case due.Consequences:
		err = t.writeAndArchive(f, settled, &upkeep)
	case due.Spelling:
		err = t.writeUnasked(f, respelled, &upkeep)
	}
	return upkeep, err
}

// FixSpelling does the first stage of normalizing to a valid plan at once.
func (t *Tx) FixSpelling(f *planfiles.File) (upkeep NormalizeResult, err error) {
	doc, err := t.respelled(f)
	if err == nil {
		err = t.writeUnasked(f, doc, &upkeep)
	}
	return upkeep, err
}

// NormalizeNow does both stages to a valid plan at once, and archives it if it is complete.
func (t *Tx) NormalizeNow(f *planfiles.File) (upkeep NormalizeResult, err error) {
	doc, err := t.settled(f)
	if err == nil {
		err = t.writeAndArchive(f, doc, &upkeep)
	}
	return upkeep, err
}

func (t *Tx) respelled(f *planfiles.File) (*format.Document, error) {
	if !t.mayRespell(f) || f.CutOff() {
		return f.Document, nil
	}
	return f.Rewrite(plan.Changes{}, plan.Stages{Spelling: true})
}

func (t *Tx) settled(f *planfiles.File) (*format.Document, error) {
	if !t.mayRespell(f) || t.obstacleUnasked(f).KeepsOpen() {
		return f.Document, nil
	}
	return NormalForm(f.Document)
}

// isToArchive reports whether a plan goes to the history without anyone asking.
func (t *Tx) isToArchive(f *planfiles.File) bool {
	return t.isArchivable(f) && !t.Ledger.Plans[f.Path].Copied && t.obstacleUnasked(f) == run.NoObstacle
}

// isArchivable reports whether a plan says that it is complete, and such plans go to the history.
func (t *Tx) isArchivable(f *planfiles.File) bool {
	return t.config.Archive && !f.Plan.Format.Foreign && f.Plan.Status == plan.StatusCompleted
}

func (t *Tx) obstacleUnasked(f *planfiles.File) run.Obstacle {
	obstacle, _ := t.MayComplete(f, run.Unasked, plan.Changes{}, nil)
	return obstacle
}

// mustWaitForGit reports whether git is in the middle of something, and if so says when to come back.
func (t *Tx) mustWaitForGit(upkeep *NormalizeResult) bool {
	atWork := t.Git().AtWork()
	if atWork {
		upkeep.Again = ledger.Sooner(upkeep.Again, t.Now.Add(t.delays().Recheck()))
	}
	return atWork
}

// isCommitted reports whether the plan may be as git has it. Nobody wants that changed unasked.
func (t *Tx) isCommitted(f *planfiles.File) (bool, error) {
	if t.Ledger.Plans[f.Path].KnownCommitted() {
		return true, nil
	}
	tracking, err := t.tracking(f)
	t.observe(func(l *ledger.Ledger) { l.Plans[f.Path].NoteCommitted(tracking == git.Committed) })
	return tracking.MayBeCommitted(), err
}

// writeUnasked writes a normal form of the plan, unless git is at work or has it as committed.
func (t *Tx) writeUnasked(f *planfiles.File, doc *format.Document, upkeep *NormalizeResult) error {
	if doc == f.Document || t.mustWaitForGit(upkeep) {
		return nil
	}
	if committed, err := t.isCommitted(f); committed || err != nil {
		return err
	}
	if err := t.write(f, doc); err != nil {
		return err
	}
	t.see(f, ledger.Normalized)
	upkeep.Normalized = true
	return nil
}

func (t *Tx) writeAndArchive(f *planfiles.File, settled *format.Document, upkeep *NormalizeResult) error {
	if err := t.writeUnasked(f, settled, upkeep); err != nil {
		return err
	}
	if !t.isToArchive(f) || t.stateErr != nil || t.mustWaitForGit(upkeep) {
		return nil
	}
	// Archiving a committed plan is fine where that only copies it.
	committed, err := t.isCommitted(f)
	if err != nil || committed && !f.Plan.Format.StaysIfTracked {
		return err
	}
	upkeep.Archive, err = t.Archive(f)
	return err
}
