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
func (t *Tx) Archive(f *planfiles.File) (string, error) {
	t.archiveOverwritten() // the older plan gets the earlier name
	if f.Plan.Format.StaysIfTracked {
		tracking, err := t.tracking(f)
		if err != nil {
			return "", err
		}
		if tracking != git.Untracked {
			return t.archiveCopy(f)
		}
	}
	ctx, cancel := context.WithTimeout(t.ctx, t.mode.timeout()/2)
	defer cancel()
	path, err := t.writer.Archive(ctx, f, t.Now)
	if err != nil {
		return "", err
	}
	owner := t.Ledger.Plans[f.Path].Owner
	t.NoteEvent(f, nil, timeline.Archived, "")
	t.noteArchive(f, f.Path, path)
	t.observe(func(l *ledger.Ledger) { l.NoteArchived(f.Path, owner) })
	t.explainPlace(f.Plan.Title, path)
	return path, nil
}

// explainPlace tells why a plan has been archived in our state, if it has.
func (t *Tx) explainPlace(title, archive string) {
	if t.InStateHistory(archive) {
		t.Warn("%s, so %s is archived in planwatchd's state, as %s", t.HistoryObstacle(), text.Quote(title, 80), archive)
	}
}

// WithFix words an error for a warning or a log, which has no place of its own for the hint.
func WithFix(err error) string {
	if hint := fault.From(err).Hint; hint != "" {
		return err.Error() + "; " + hint
	}
	return err.Error()
}

func (t *Tx) tracking(f *planfiles.File) (git.Tracking, error) {
	tracking, err := t.Git().Tracking(t.ctx, f.Target())
	if err != nil {
		return tracking, fmt.Errorf("asking git about %s: %w", f.Path, err)
	}
	return tracking, nil
}

func (t *Tx) archiveCopy(f *planfiles.File) (path string, err error) {
	if t.Ledger.Plans[f.Path].Copied {
		return "", nil
	}
	if earlier := t.Archived(f.Plan.ID, time.Time{}); earlier == nil || earlier.Plan.Status != f.Plan.Status {
		path, err = t.writer.ArchiveCopy(f.Plan.Title, f.Data, f.Mode, t.Now)
		if err != nil {
			return "", err
		}
		t.NoteEvent(f, nil, timeline.Archived, "")
		t.noteArchive(f, f.Path, path)
		t.explainPlace(f.Plan.Title, path)
	}
	t.observe(func(l *ledger.Ledger) { l.Plans[f.Path].NoteCopied() })
	return path, nil
}

// archiveOverwritten puts in the history the plans that were over when a different one took their place.
func (t *Tx) archiveOverwritten() {
	if t.stateErr != nil {
		return // they could not be struck off, and would be archived again
	}
	for _, old := range t.Ledger.ToArchive {
		if archived := t.Archived(old.ID, old.ChangedAt); archived != nil { // its author has done it
			t.seeArchived(old.Key, old.Path, archived)
		} else if err := t.archiveVersion(old); err != nil {
			t.Warn("could not archive the plan that %s held before: %s", old.Path, WithFix(err))
		}
	}
	t.observe((*ledger.Ledger).ClearToArchive)
}

func (t *Tx) archiveVersion(old ledger.Overwritten) error {
	if !t.config.Archive {
		return nil
	}
	saved, err := t.ReadVersion(old.Version, old.Path)
	if err != nil {
		return err
	}
	if successor, err := t.Open(old.Path, nil); err == nil {
		saved.Mode = cmp.Or(saved.Mode, successor.Mode) // a file that is written over keeps its mode
	}
	path, err := t.writer.ArchiveCopy(old.Title, saved.Data, saved.Mode, t.Now)
	if err == nil {
		t.noteEnding(old.Key, old.Path, old.VersionSummary, path)
		t.explainPlace(old.Title, path)
	}
	return err
}
