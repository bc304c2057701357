package project

import (
	"context"
	"errors"
	"slices"
	"time"

	"planwatchd/internal/plan"
	"planwatchd/internal/project/planfiles"
	"planwatchd/internal/project/undo"
	recovery "planwatchd/internal/recover"
	"planwatchd/internal/rules/ledger"
	"planwatchd/internal/rules/timeline"
)

// endings returns how the root's plans have ended, those in this transaction too.
func (tx *ReadTx) endings() ledger.Endings { return tx.absent.endings() }

func (tx *ReadTx) setEndings(endings ledger.Endings) {
	tx.absent.endings = func() ledger.Endings { return endings }
	tx.endingsDirty = true
}

// noteEnding remembers the state folder of a plan that has left a path. archive is where it is in the history, or "".
func (tx *ReadTx) noteEnding(key plan.Key, path string, last ledger.VersionSummary, archive string) {
	if last.Version == "" {
		return // it was never valid, so it has no state
	}
	e := ledger.Ending{Key: key, Path: path, Last: last, Time: tx.Now, Archive: archive}
	e.Bytes, e.SnapshotBytes = tx.Project.state.Plan(key).Sizes()
	tx.setEndings(tx.endings().With(e))
}

// closeRecord puts in a plan's state folder what it needs if it comes back after its record has ended.
// until is the last time at which it is known to have been in its file.
func (tx *ReadTx) closeRecord(record *ledger.Record, until time.Time) {
	if tx.stateErr == nil {
		state := tx.Project.state.Plan(record.Key)
		tx.stateErr = errors.Join(state.SaveAttempts(record.Attempts), state.SaveWorktree(record.Worktree),
			undo.NotePlanEnded(state.UndoDir(), until))
	}
}

// noteArchive is noteEnding for a plan with its keys, whose content is now in the history.
func (tx *ReadTx) noteArchive(f *planfiles.File, path, archive string) {
	tx.noteEnding(f.Plan.Key, path, ledger.Summarize(f.Plan, f.Version(), ""), archive)
}

// saveEndings stores the endings if they have changed, and deletes what has expired.
func (tx *ReadTx) saveEndings(l *ledger.Ledger) {
	if !tx.endingsDirty || tx.stateErr != nil {
		return
	}
	kept, expired := tx.endings().Expire(l, tx.Now)
	for _, key := range expired.Snapshots {
		_ = tx.Project.state.Plan(key).DeleteSnapshots() // if this fails, `remove` frees them
	}
	for _, key := range expired.Folders {
		_ = tx.Project.state.Plan(key).Delete()
	}
	tx.stateErr = tx.Project.state.SaveEndings(kept)
}

// DeleteExpired frees the snapshots of plans that ended long ago. The end of any plan does that too.
func (p *Project) DeleteExpired(ctx context.Context) {
	if _, expired := p.state.Endings().Expire(ledger.New(p.Files.Root), p.clock()); len(expired.Snapshots) == 0 {
		return
	}
	_, _ = p.Read(ctx, func(tx *ReadTx) error { // the next call tries again
		tx.setEndings(tx.endings())
		return nil
	})
}

// Forget ends the record of the plan that was at path, if there is one.
func (tx *ReadTx) Forget(path string) {
	if record := tx.Ledger.Plans[path]; record != nil {
		tx.closeRecord(record, record.ChangedAt)
		tx.noteEnding(record.Key, path, record.Last, "")
		tx.observe(func(l *ledger.Ledger) { l.Forget(path) })
	}
}

// SeeGone notes which of the known plans are no longer in their files. A hook may leave some for later.
func (tx *ReadTx) SeeGone() {
	gone := slices.DeleteFunc(tx.Ledger.Paths(), tx.Files.Exists)
	history := tx.Files.Catalog() // it is listed once, so a plan that goes after that must wait for the next look
	for _, path := range gone {
		lastSeen := tx.Ledger.Plans[path].ChangedAt // a rescue counts as a change, made after the plan went
		if unsaved := tx.Project.lastUnsavedWrite(tx.Ledger, path); unsaved != nil {
			tx.rescue(path, unsaved, nil)
		}
		record := tx.Ledger.Plans[path]
		var archived *planfiles.File
		sure := true
		if record.MayBeArchived() {
			skip := othersArchives(tx.endings(), record.Key, record.Last.ID)
			archived, sure = history.Seek(record.Last.ID, lastSeen, skip, func() bool { return HasTime(tx.ctx) })
		}
		switch {
		case !sure:
		case archived != nil: // whoever archived it may not have been us, or may have been killed
			tx.closeRecord(record, archived.ModTime)
			tx.seeArchived(record.Key, path, archived)
			tx.observe(func(l *ledger.Ledger) { l.Forget(path) })
		case record.IsLongGone(tx.Now):
			tx.Forget(path)
		default:
			tx.observe(func(l *ledger.Ledger) { l.Plans[path].NoteGone(tx.Now) })
		}
	}
}

// seeArchived takes in the last version of a plan, which someone has put in the history.
func (tx *ReadTx) seeArchived(key plan.Key, formerPath string, archived *planfiles.File) {
	archived.Plan.Key = key
	if archived.Plan.Valid() {
		tx.logVersion(archived, tx.saveOutline(archived), timeline.ByEdit(archived.ModTime, tx.Now))
		tx.dropLapsedEvidence(archived)
	}
	tx.noteArchive(archived, formerPath, archived.Path)
}

// ArchiveOf returns the file that the plan with a key has been given in the history since a time, or nil.
func (p *Project) ArchiveOf(key plan.Key, since time.Time) *planfiles.File {
	known := p.known()
	var id string
	if path := known.PathOf(key); path != "" {
		id = known.Plans[path].Last.ID
	} else if e := known.absent.endings().Latest(key); e != nil {
		id = e.Last.ID
	}
	if id == "" {
		return nil
	}
	return p.findArchive(known.absent.endings(), key, id, since)
}

func (p *Project) findArchive(endings ledger.Endings, key plan.Key, id string, since time.Time) *planfiles.File {
	f, _ := p.Files.Catalog().Seek(id, since, othersArchives(endings, key, id), nil)
	return f
}

// othersArchives returns a test for the archives that have the ID of the plan with a key, but hold another plan.
func othersArchives(endings ledger.Endings, key plan.Key, id string) func(path string) bool {
	return func(path string) bool { return endings.IsOthersArchive(key, path, id) }
}

// Missing describes the plans in progress whose files are gone.
func (tx *ReadTx) Missing() []recovery.Missing {
	missing := []recovery.Missing{}
	for _, path := range tx.Ledger.Missing() {
		last := recovery.EarlierOf(&tx.Ledger.Plans[path].Last)
		missing = append(missing, recovery.Missing{Path: path, Earlier: *last, BranchNow: tx.Files.Git().Branch()})
	}
	return missing
}

// LastArchive returns the file in the history with which a plan ended, or nil.
func (tx *ReadTx) LastArchive(key plan.Key) *planfiles.File {
	e := tx.endings().Latest(key)
	if e == nil {
		return nil
	}
	return tx.Files.ArchivedAt(func(path string) bool { return path == e.Archive })
}
