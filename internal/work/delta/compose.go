package delta

import (
	"context"
	"slices"
)

// Compose stores at dest the net effect of deltas in order. Where someone else changed a file between two of them,
// their edit is merged out. If that conflicts, the later After is taken, and the path is returned in shared.
func Compose(ctx context.Context, deltas []*Delta, dest string) (shared []string, err error) {
	net := map[string]entry{}
	for _, d := range deltas {
		for _, f := range d.Files {
			next := entry{class: f.Class, before: d.content(f, Before), after: d.content(f, After), shared: f.Shared}
			if earlier := net[f.Path]; earlier.before.Version != earlier.after.Version {
				next, err = chain(ctx, earlier, next)
				if err != nil {
					return nil, explain("merge", f.Path, err)
				}
			}
			net[f.Path] = next
		}
	}
	for path, e := range net {
		if e.shared && e.before.Version != e.after.Version {
			shared = append(shared, path)
		}
	}
	slices.Sort(shared)
	return shared, store(ctx, dest, net, nil)
}

// chain joins two changes of one path.
func chain(ctx context.Context, first, second entry) (entry, error) {
	after, ok, err := merge(ctx, second.before, first.after, second.after)
	if !ok {
		after = second.after
	}
	shared := first.shared || second.shared || !ok
	return entry{class: second.class, before: first.before, after: after, shared: shared}, err
}
