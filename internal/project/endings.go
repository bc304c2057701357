package project

import (
	"context"
	"slices"
	"time"

	"planwatchd/internal/plan"
	"planwatchd/internal/project/planfiles"
	recovery "planwatchd/internal/recover"
	"planwatchd/internal/rules/ledger"
	"planwatchd/internal/rules/timeline"
)

// endings returns how the root's plans have ended, those in this view too.
func (v *ReadTx) endings() ledger.Endings { return v.absent.endings() }

func (v *ReadTx) setEndings(endings ledger.Endings) {
	v.absent.endings = func() ledger.Endings { return endings }
	v.endingsDirty = true
}

// noteEnding remembers the state folder of a plan that has left a path. archive is where it is in the history, or "".
func (v *ReadTx) noteEnding(key plan.Key, path string, last ledger.VersionSummary, archive string) {
	if last.Version == "" {
		return // it was never valid, so it has no state
	}
	e := ledger.Ending{Key: key, Path: path, Last: last, Time: v.Now, Archive: archive}
	e.Bytes, e.SnapshotBytes = v.state.Plan(key).Sizes()
	v.setEndings(v.endings().With(e))
}

// noteArchive is noteEnding for a plan with its keys, whose content is now in the history.
func (v *ReadTx) noteArchive(f *planfiles.File, path, archive string) {
	v.noteEnding(f.Plan.Key, path, ledger.Summarize(f.Plan, f.Version(), ""), archive)
}

// saveEndings stores the endings if they have changed, and deletes what has expired.
func (v *ReadTx) saveEndings(l *ledger.Ledger) {
	if !v.endingsDirty || v.stateErr != nil {
		return
	}
	kept, expired := v.endings().Expire(l, v.Now)
	for _, key := range expired.Snapshots {
		_ = v.state.Plan(key).DeleteSnapshots() // `remove` frees what stays
	}
	for _, key := range expired.Folders {
		_ = v.state.Plan(key).Delete()
	}
	v.stateErr = v.state.SaveEndings(kept)
}

// DeleteExpired frees the snapshots of plans that ended long ago. The end of any plan does that too.
func (p *Project) DeleteExpired(ctx context.Context) {
	if _, expired := p.state.Endings().Expire(ledger.New(p.Root), p.clock()); len(expired.Snapshots) == 0 {
		return
	}
	_, _ = p.Read(ctx, func(v *ReadTx) error { // the next call tries again
		v.setEndings(v.endings())
		return nil
	})
}

// Forget ends the record of the plan that was at path, if there is one.
func (v *ReadTx) Forget(path string) {
	if record := v.Ledger.Plans[path]; record != nil {
		v.noteEnding(record.Key, path, record.Last, "")
		v.observe(func(l *ledger.Ledger) { l.Forget(path) })
	}
}

// SeeGone notes which of the known plans are no longer in their files. A hook may leave some for later.
func (v *ReadTx) SeeGone() {
	gone := slices.DeleteFunc(v.Ledger.Paths(), v.Exists)
	history := v.Catalog() // it is listed once, so a plan that goes after that must wait for the next look
	for _, path := range gone {
		if unsaved := v.lastUnsavedWrite(v.Ledger, path); unsaved != nil {
			v.rescue(path, unsaved, nil)
		}
		record := v.Ledger.Plans[path]
		var archived *planfiles.File
		sure := true
		if record.MayBeArchived() {
			archived, sure = history.Seek(record.Last.ID, record.ChangedAt, func() bool { return HasTime(v.ctx) })
		}
		switch {
		case !sure:
		case archived != nil: // whoever archived it may not have been us, or may have been killed
			v.seeArchived(record.Key, path, archived)
			v.observe(func(l *ledger.Ledger) { l.Forget(path) })
		case record.IsLongGone(v.Now):
			v.Forget(path)
		default:
			v.observe(func(l *ledger.Ledger) { l.Plans[path].NoteGone(v.Now) })
		}
	}
}

// seeArchived takes in the last version of a plan, which someone has put in the history.
func (v *ReadTx) seeArchived(key plan.Key, formerPath string, archived *planfiles.File) {
	archived.Plan.Key = key
	if archived.Plan.Valid() {
		v.logVersion(archived, v.saveOutline(archived), timeline.ByEdit(archived.ModTime, v.Now))
		v.dropLapsedEvidence(archived)
	}
	v.noteArchive(archived, formerPath, archived.Path)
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
	return p.Archived(id, since)
}

// Missing describes the plans in progress whose files are gone.
func (v *ReadTx) Missing() []recovery.Missing {
	missing := []recovery.Missing{}
	for _, path := range v.Ledger.Missing() {
		last := recovery.EarlierOf(&v.Ledger.Plans[path].Last)
		missing = append(missing, recovery.Missing{Path: path, Earlier: *last, BranchNow: v.Git().Branch()})
	}
	return missing
}

// LastArchive returns the file in the history with which a plan ended, or nil.
func (v *ReadTx) LastArchive(key plan.Key) *planfiles.File {
	e := v.endings().Latest(key)
	if e == nil {
		return nil
	}
	return v.ArchivedAt(func(path string) bool { return path == e.Archive })
}
