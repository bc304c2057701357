package ledger

import "slices"

// NeverArchived reports whether the plan's format has that trait. r may be nil.
func (r *Record) NeverArchived() bool { return r != nil && r.Last.Foreign }

// NeedsAdoption reports whether the plan's format has that trait. r may be nil.
func (r *Record) NeedsAdoption() bool { return r != nil && r.Last.Foreign }

// IsAdopted reports whether a session has owned the plan, or a person has approved a run of it. r may be nil.
func (r *Record) IsAdopted() bool {
	return r != nil && (r.Owner != nil || r.Orphaned || r.Approval != "")
}

// OurPaths returns the paths of the plans in our own formats, in order.
func (l *Ledger) OurPaths() []string {
	return slices.DeleteFunc(l.Paths(), func(path string) bool { return l.Plans[path].NeedsAdoption() })
}

// OtherPaths returns the paths of other tools' plans, the last changed first.
func (l *Ledger) OtherPaths() []string {
	paths := slices.DeleteFunc(l.Paths(), func(path string) bool { return !l.Plans[path].NeedsAdoption() })
	slices.SortStableFunc(paths, func(a, b string) int { return l.Plans[b].ChangedAt.Compare(l.Plans[a].ChangedAt) })
	return paths
}
