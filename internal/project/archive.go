package project

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/text"
	"planwatchd/internal/project/planfiles"
	"planwatchd/internal/rules/ledger"
	"planwatchd/internal/rules/timeline"
	"planwatchd/internal/work/git"
)

// Archive moves a plan to the history, which ends its record, and returns its
// path there, which is absolute if it is in our state. A plan that stays if git
// tracks it is copied instead, and only once: the second time, the path is "".
func (tx *Tx) Archive(f *planfiles.File) (string, error) {
	tx.archiveOverwritten() // the older plan gets the earlier name
	tx.noteOutdated(f)
	if f.Plan.Format.StaysIfTracked {
		tracking, err := tx.tracking(f)
		if err != nil {
			return "", err
		}
		if tracking != git.Untracked {
			return tx.archiveCopy(f)
		}
	}
	ctx, cancel := context.WithTimeout(tx.Read.ctx, tx.mode.timeout()/2)
	defer cancel()
	path, err := tx.writer.Archive(ctx, f, tx.Now)
	if err != nil {
		return "", err
	}
	record := tx.Ledger.Plans[f.Path]
	tx.Read.closeRecord(record, record.ChangedAt)
	tx.NoteEvent(f, nil, timeline.Archived, "")
	tx.Read.noteArchive(f, f.Path, path)
	tx.Read.observe(func(l *ledger.Ledger) { l.NoteArchived(f.Path, record.Owner) })
	tx.explainPlace(f.Plan.Title, path)
	return path, nil
}

// explainPlace tells why a plan has been archived in our state, if it has.
func (tx *Tx) explainPlace(title, archive string) {
	if tx.Files.InStateHistory(archive) {
		tx.Warn("%s, so %s is archived in planwatchd's state, as %s",
			tx.Files.HistoryObstacle(), text.Quote(title, 80), archive)
	}
}

// ErrorWithHint words an error for a warning or a log, which has no place of its own for the hint.
func ErrorWithHint(err error) string {
	if fix := fault.From(err).Hint.String(); fix != "" {
		return err.Error() + "; " + fix
	}
	return err.Error()
}

func (tx *Tx) tracking(f *planfiles.File) (git.Tracking, error) {
	tracking, err := tx.Files.Git().Tracking(tx.Read.ctx, f.Target())
	if err != nil {
		return tracking, fmt.Errorf("asking git about %s: %w", f.Path, err)
	}
	return tracking, nil
}

func (tx *Tx) archiveCopy(f *planfiles.File) (path string, err error) {
	if tx.Ledger.Plans[f.Path].Copied {
		return "", nil
	}
	if earlier := tx.Files.Archived(f.Plan.ID, time.Time{}); earlier == nil || earlier.Plan.Status != f.Plan.Status {
		path, err = tx.writer.ArchiveCopy(f.Plan.Title, f.Data, f.Mode, tx.Now)
		if err != nil {
			return "", err
		}
		tx.NoteEvent(f, nil, timeline.Archived, "")
		tx.Read.noteArchive(f, f.Path, path)
		tx.explainPlace(f.Plan.Title, path)
	}
	tx.Read.observe(func(l *ledger.Ledger) { l.Plans[f.Path].NoteCopied() })
	return path, nil
}

// archiveOverwritten puts in the history the plans that were over when a different one took their place.
func (tx *Tx) archiveOverwritten() {
	if tx.Read.stateErr != nil {
		return // the ledger could not record it, so they would be archived again
	}
	for _, old := range tx.Ledger.ToArchive {
		archived := tx.Project.findArchive(tx.Read.endings(), old.Key, old.ID, old.ChangedAt)
		if archived != nil { // its author has done it
			tx.Read.seeArchived(old.Key, old.Path, archived)
		} else if err := tx.archiveVersion(old); err != nil {
			tx.Warn("could not archive the plan that %s held before: %s", old.Path, ErrorWithHint(err))
		}
	}
	tx.Read.observe((*ledger.Ledger).ClearToArchive)
}

func (tx *Tx) archiveVersion(old ledger.Overwritten) error {
	if !tx.Project.config.Archive {
		return nil
	}
	saved, err := tx.Read.ReadVersion(old.Version, old.Path)
	if err != nil {
		return err
	}
	if successor, err := tx.Files.Open(old.Path, nil); err == nil {
		saved.Mode = cmp.Or(saved.Mode, successor.Mode) // a file that is written over keeps its mode
	}
	path, err := tx.writer.ArchiveCopy(old.Title, saved.Data, saved.Mode, tx.Now)
	if err == nil {
		tx.Read.noteEnding(old.Key, old.Path, old.VersionSummary, path)
		tx.explainPlace(old.Title, path)
	}
	return err
}
