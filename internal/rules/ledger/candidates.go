package ledger

import (
	"cmp"
	"slices"

	"planwatchd/internal/plan"
)

// Candidate is a known plan that a file with no record of its own may hold.
type Candidate struct {
	Key  plan.Key
	Last VersionSummary
}

// Candidates returns the plans whose records pass a test, the last changed first.
func (l *Ledger) Candidates(keep func(path string, r *Record) bool) (candidates []Candidate) {
	var paths []string
	for path, record := range l.Plans {
		if keep(path, record) {
			paths = append(paths, path)
		}
	}
	slices.SortFunc(paths, func(a, b string) int {
		return cmp.Or(l.Plans[b].ChangedAt.Compare(l.Plans[a].ChangedAt), cmp.Compare(a, b))
	})
	for _, path := range paths {
		candidates = append(candidates, Candidate{l.Plans[path].Key, l.Plans[path].Last})
	}
	return candidates
}

// Candidates returns the latest plans, up to a number, that were written over or deleted.
func (endings Endings) Candidates(most int) (candidates []Candidate) {
	for _, e := range endings {
		if e.Archive == "" && len(candidates) < most {
			candidates = append(candidates, Candidate{e.Key, e.Last})
		}
	}
	return candidates
}

// LikeliestFirst orders the candidates of which a valid plan may be a version: first by having that very content, then
// by how close their progress is, then by having its ID. It leaves out duplicates, which look like their originals
// and have none of their state.
func LikeliestFirst(candidates []Candidate, p *plan.Plan, version string) []Candidate {
	outcomes := p.Outcomes()
	distance := func(c Candidate) int {
		if c.Last.Version == version {
			return -1
		}
		d := 2 * max(c.Last.Outcomes-outcomes, outcomes-c.Last.Outcomes)
		if c.Last.ID != p.ID {
			d++
		}
		return d
	}
	candidates = slices.DeleteFunc(slices.Clone(candidates), func(c Candidate) bool { return c.Last.Duplicate })
	slices.SortStableFunc(candidates, func(a, b Candidate) int { return cmp.Compare(distance(a), distance(b)) })
	return candidates
}
