package ops

import (
	"maps"
	"slices"
	"time"

	"planwatchd/internal/plan"
	recovery "planwatchd/internal/recover"
	"planwatchd/internal/store"
	"planwatchd/internal/workspace"
)

// missingFor is how long an unfinished plan that vanished is reported.
const missingFor = 7 * 24 * time.Hour

// observe notes the version of a plan that is in its file now, and returns its record.
func (t *tx) observe(f *workspace.File) *store.Record {
	record, known := t.ledger.Plans[f.Path]
	if !known {
		record = t.adopt(f)
	}
	sum := store.Sum(f.Data)
	if record.GoneAt = (time.Time{}); record.Version == sum {
		return record
	}
	if len(f.Data) > 0 && t.stateErr == nil {
		t.keep(t.state.SaveVersion(f.Path, f.Data, t.now))
	}
	changedAt := t.now
	if f.ModTime.Before(t.now) && f.ModTime.After(record.ChangedAt) {
		changedAt = f.ModTime
	}
	if f.Plan.Valid() {
		seen := t.sighting(f, sum)
		if record.Last.ID != "" && record.Last.ID != seen.ID {
			record = t.replaced(f.Path, record)
		}
		if seen.Status != plan.StatusFailed {
			record.FailureNotified = false
		}
		record.Ahead = furthestAhead(record, seen)
		record.Last = seen
	}
	record.Version, record.ChangedAt, record.StaleNotified = sum, changedAt, false
	return record
}

// observeOwn notes a version that we have just written on someone's word.
// Whoever goes on from here has accepted what the plan says.
func (t *tx) observeOwn(f *workspace.File) {
	record := t.observe(f)
	record.Ahead, record.MovedFrom = nil, ""
}

func (t *tx) sighting(f *workspace.File, sum string) store.Sighting {
	s := store.Sighting{Version: sum, ID: f.Plan.ID, Title: f.Plan.Title, Format: f.Plan.Format.Name, Status: settled(f), Branch: t.project.Branch()}
	for n := range f.Plan.Actions {
		if n.State.Finished() || n.State == plan.Failed {
			s.Finished++
		}
	}
	return s
}

// furthestAhead returns the version with more done than seen, if one was lost.
// A failed plan that goes backwards is being reopened.
func furthestAhead(record *store.Record, seen store.Sighting) *store.Sighting {
	ahead := record.Ahead
	if last := record.Last; last.Status != plan.StatusFailed && (ahead == nil || last.Finished > ahead.Finished) {
		ahead = &last
	}
	if ahead == nil || ahead.Finished <= seen.Finished {
		return nil
	}
	return ahead
}

// adopt starts the record of a file that is new to us. If the same plan has
// vanished from another path, it was moved, and its record moves too.
func (t *tx) adopt(f *workspace.File) *store.Record {
	record := &store.Record{}
	for path, old := range t.ledger.Plans {
		if old.Last.ID == f.Plan.ID && f.Plan.ID != "" && !t.project.Exists(path) {
			record, old.MovedFrom, old.Version = old, path, ""
			delete(t.ledger.Plans, path)
			break
		}
	}
	t.ledger.Plans[f.Path] = record
	return record
}

// replaced ends the record of a plan that a different one was written over.
// A finished plan goes to the history; one with work done is reported as lost.
func (t *tx) replaced(path string, old *store.Record) *store.Record {
	t.forget(path)
	record := &store.Record{}
	t.ledger.Plans[path] = record
	if old.Last.Status == plan.StatusInProgress {
		record.Ahead, old.Last.Replaced = &old.Last, true
	}
	if !old.Last.Status.Over() || old.Copied || !t.Config.Archive || t.stateErr != nil {
		return record
	}
	if t.project.Archived(old.Last.ID, old.ChangedAt) != nil {
		return record // its author archived it first
	}
	_, data, err := t.version(old.Last.Version)
	if err == nil && !t.project.Merging() && t.project.Branch() == old.Last.Branch {
		_, err = t.project.ArchiveCopy(old.Last.Title, data, t.now)
	}
	if err != nil {
		t.warn("could not archive the plan that %s held before: %v", path, err)
	}
	return record
}

// survey notes every plan of the root, and which of the known ones are gone.
func (t *tx) survey(files []*workspace.File) {
	for _, f := range files {
		t.observe(f)
	}
	for path, record := range t.ledger.Plans {
		switch {
		case t.project.Exists(path):
		case record.GoneAt.IsZero() && record.Last.ID != "" && t.project.Archived(record.Last.ID, record.ChangedAt) != nil && !record.Copied:
			t.forget(path) // its author has archived it
		case record.GoneAt.IsZero():
			record.GoneAt = t.now
		case t.now.Sub(record.GoneAt) > missingFor:
			t.forget(path)
		}
	}
}

// missing lists the unfinished plans whose files are gone.
func (t *tx) missing() []recovery.Missing {
	missing := []recovery.Missing{}
	for _, path := range slices.Sorted(maps.Keys(t.ledger.Plans)) {
		if record := t.ledger.Plans[path]; !record.GoneAt.IsZero() && record.Last.Status == plan.StatusInProgress {
			missing = append(missing, recovery.Missing{Path: path, Earlier: *earlier(&record.Last), BranchNow: t.project.Branch()})
		}
	}
	return missing
}

func earlier(s *store.Sighting) *recovery.Earlier {
	if s == nil {
		return nil
	}
	return &recovery.Earlier{Version: shortVersion(s.Version), Title: s.Title, Finished: s.Finished, Branch: s.Branch, Replaced: s.Replaced}
}
