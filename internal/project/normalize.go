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

func (tx *Tx) delays() ledger.Delays {
	return ledger.Delays{Quiet: tx.Project.config.Quiet, Settle: tx.Project.config.Settle}
}

// NormalizeWhenDue takes a valid plan through whichever stages it has been unchanged long enough for.
func (tx *Tx) NormalizeWhenDue(f *planfiles.File, unchangedSince time.Time) (NormalizeResult, error) {
	respelled, err := tx.respelled(f)
	if err != nil {
		return NormalizeResult{}, err
	}
	settled, err := tx.settled(f)
	if err != nil {
		return NormalizeResult{}, err
	}
	backlog := ledger.Backlog{
		Spelling:       respelled != f.Document,
		Consequences:   settled != f.Document || tx.isToArchive(f),
		UnchangedSince: unchangedSince,
		OwnerMidTurn:   tx.Project.OwnerMidTurn(tx.Ledger.Plans[f.Path]),
	}
	due := backlog.Due(tx.delays(), tx.Now)
	result := NormalizeResult{Again: due.Again}
	switch {
	case due.Consequences:
		err = tx.writeAndArchive(f, settled, &result)
	case due.Spelling:
		err = tx.writeUnasked(f, respelled, &result)
	}
	return result, err
}

// FixSpelling does the first stage of normalizing to a valid plan at once.
func (tx *Tx) FixSpelling(f *planfiles.File) (result NormalizeResult, err error) {
	doc, err := tx.respelled(f)
	if err == nil {
		err = tx.writeUnasked(f, doc, &result)
	}
	return result, err
}

// NormalizeNow does both stages to a valid plan at once, and archives it if it is complete.
func (tx *Tx) NormalizeNow(f *planfiles.File) (result NormalizeResult, err error) {
	doc, err := tx.settled(f)
	if err == nil {
		err = tx.writeAndArchive(f, doc, &result)
	}
	return result, err
}

func (tx *Tx) respelled(f *planfiles.File) (*format.Document, error) {
	if !tx.mayRespell(f) || f.CutOff() {
		return f.Document, nil
	}
	return f.Rewrite(plan.Changes{}, plan.Stages{Spelling: true})
}

func (tx *Tx) settled(f *planfiles.File) (*format.Document, error) {
	if !tx.mayRespell(f) || tx.obstacleUnasked(f).KeepsOpen() {
		return f.Document, nil
	}
	return NormalForm(f.Document)
}

// isToArchive reports whether a plan goes to the history without anyone asking.
func (tx *Tx) isToArchive(f *planfiles.File) bool {
	return tx.isArchivable(f) && !tx.Ledger.Plans[f.Path].Copied && tx.obstacleUnasked(f) == run.NoObstacle
}

// isArchivable reports whether a plan says that it is complete, and such plans go to the history.
func (tx *Tx) isArchivable(f *planfiles.File) bool {
	return tx.Project.config.Archive && !f.Plan.Format.NeverArchived && f.Plan.Status == plan.StatusCompleted
}

func (tx *Tx) obstacleUnasked(f *planfiles.File) run.Obstacle {
	obstacle, _ := tx.Read.MayComplete(f, run.Unasked, plan.Changes{}, nil)
	return obstacle
}

// mustWaitForGit reports whether git is in the middle of something, and if so says when to come back.
func (tx *Tx) mustWaitForGit(result *NormalizeResult) bool {
	atWork := tx.Files.Git().AtWork()
	if atWork {
		result.Again = ledger.Sooner(result.Again, tx.Now.Add(tx.delays().Recheck()))
	}
	return atWork
}

// isCommitted reports whether the plan may be as git has it. Unattended work must not make it dirty.
func (tx *Tx) isCommitted(f *planfiles.File) (bool, error) {
	if tx.Ledger.Plans[f.Path].KnownCommitted() {
		return true, nil
	}
	tracking, err := tx.tracking(f)
	tx.Read.observe(func(l *ledger.Ledger) { l.Plans[f.Path].NoteCommitted(tracking == git.Committed) })
	return tracking.MayBeCommitted(), err
}

// writeUnasked writes a normal form of the plan, unless git is at work or has it as committed.
func (tx *Tx) writeUnasked(f *planfiles.File, doc *format.Document, result *NormalizeResult) error {
	if doc == f.Document || tx.mustWaitForGit(result) {
		return nil
	}
	if committed, err := tx.isCommitted(f); committed || err != nil {
		return err
	}
	if err := tx.write(f, doc); err != nil {
		return err
	}
	tx.Read.see(f, ledger.Normalized)
	result.Normalized = true
	return nil
}

func (tx *Tx) writeAndArchive(f *planfiles.File, settled *format.Document, result *NormalizeResult) error {
	if err := tx.writeUnasked(f, settled, result); err != nil {
		return err
	}
	if !tx.isToArchive(f) || tx.Read.stateErr != nil || tx.mustWaitForGit(result) {
		return nil
	}
	// Archiving a committed plan is fine where that only copies it.
	committed, err := tx.isCommitted(f)
	if err != nil || committed && !f.Plan.Format.StaysIfTracked {
		return err
	}
	result.Archive, err = tx.Archive(f)
	return err
}
