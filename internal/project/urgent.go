package project

import (
	"cmp"
	"context"
	"slices"
	"time"

	"planwatchd/internal/project/planfiles"
	"planwatchd/internal/rules/ledger"
)

// MostAtOnce is for how many plans one hook or report makes durable writes.
const MostAtOnce = 64

// HasTime reports whether a hook may start on one more plan. It keeps back what it needs to finish and answer.
func HasTime(ctx context.Context) bool {
	const reserve = 1500 * time.Millisecond
	deadline, limited := ctx.Deadline()
	return !limited || time.Until(deadline) > reserve
}

// LoadUrgentFirst is SeeAll for a hook or a report, which has no time to save thousands of new versions.
// It returns the plans that it has seen, the most urgent first, and those that it left for later.
// It always sees the first, and any that has not changed.
func (tx *ReadTx) LoadUrgentFirst(session ledger.Session, succeeds ledger.Predecessors) (Seen, error) {
	files, err := tx.Project.Plans(tx.Ledger)
	if err != nil {
		return Seen{}, err
	}
	seen := Seen{All: files}
	knownIDs := map[string]bool{}
	for _, record := range tx.Ledger.Plans {
		knownIDs[record.Last.ID] = true
	}
	saved := 0
	for _, f := range tx.byUrgency(files, session, succeeds) {
		if !tx.Ledger.IsLastVersion(f.Path, f.Version()) {
			mayHaveMoved := tx.Ledger.Plans[f.Path] == nil && f.Plan.ID != "" && knownIDs[f.Plan.ID] // and would be missed
			if saved > 0 && !HasTime(tx.ctx) || saved >= MostAtOnce && !mayHaveMoved {
				seen.Left = append(seen.Left, f)
				continue
			}
			saved++
		}
		tx.See(f)
		seen.Loaded = append(seen.Loaded, f)
	}
	tx.SeeGone()
	return seen, nil
}

// Seen is the result of LoadUrgentFirst.
type Seen struct {
	All    []*planfiles.File // in the order of the scan
	Loaded []*planfiles.File // those that were seen
	Left   []*planfiles.File // the others, which may have no record
}

// byUrgency puts the session's own plans first, then open ones, and among those the last changed.
func (tx *ReadTx) byUrgency(files []*planfiles.File, s ledger.Session, succeeds ledger.Predecessors) []*planfiles.File {
	rank := func(f *planfiles.File) int {
		record := tx.Ledger.Plans[f.Path]
		switch {
		case record.OwnedBy(s) || record != nil && record.Owner != nil && succeeds.Includes(*record.Owner):
			return 0
		case f.IsOpen():
			return 1
		}
		return 2
	}
	return slices.SortedStableFunc(slices.Values(files), func(a, b *planfiles.File) int {
		return cmp.Or(rank(a)-rank(b), b.ModTime.Compare(a.ModTime))
	})
}
