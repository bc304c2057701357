package daemon

import (
	"slices"

	"planwatchd/internal/api"
	"planwatchd/internal/rules/run"
)

// environments holds, by run, what its commands inherit from whoever submitted it.
type environments map[int]*api.Submitter

// dropUnneeded forgets the environments of runs that will execute nothing more. runs is the records,
// oldest first, and complete says that none was unreadable. earlier is a copy from before they were
// read: whatever was submitted since may be missing from them, and stays.
func (e environments) dropUnneeded(earlier environments, runs []*run.Record, complete bool) {
	for id, from := range earlier {
		i := slices.IndexFunc(runs, func(r *run.Record) bool { return r.ID == id })
		gone := i < 0 && complete
		over := i >= 0 && !mayGoOn(runs[i], runs[i+1:])
		if (gone || over) && e[id] == from {
			delete(e, id)
		}
	}
}

// mayGoOn includes a stopped run, which a new approval puts back in the queue unless its plan has a newer run.
func mayGoOn(r *run.Record, newer []*run.Record) bool {
	samePlan := func(other *run.Record) bool { return other.Root == r.Root && other.Plan == r.Plan }
	return r.Active() || r.State == run.Stopped && !slices.ContainsFunc(newer, samePlan)
}
