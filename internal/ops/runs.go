package ops

import (
	"context"
	"slices"

	"planwatchd/internal/base/fault"
	"planwatchd/internal/project/store"
	"planwatchd/internal/rules/run"
	"planwatchd/internal/view"
)

// StoredRuns returns every run as its record says, oldest first, and an error for those it could not read.
func (o *Ops) StoredRuns() ([]*run.Record, error) { return o.store.Runs() }

// runsOf returns the stored runs of a root, or with "" of all.
func (o *Ops) runsOf(root string) []*run.Record {
	runs, _ := o.store.Runs() // `doctor` reports unreadable records
	return slices.DeleteFunc(runs, func(r *run.Record) bool { return root != "" && r.Root != root })
}

func (o *Ops) activeRun(root, path string) *run.Record {
	for _, r := range o.runsOf(root) {
		if r.Plan == path && r.Active() {
			return r
		}
	}
	return nil
}

// updateRun changes a run's record under the lock. edit reports whether it changed anything.
func (o *Ops) updateRun(ctx context.Context, id int, edit func(*run.Record) bool) (*run.Record, error) {
	lock, err := o.store.LockRuns(context.WithoutCancel(ctx))
	if err != nil {
		return nil, store.Unwritable(err)
	}
	defer lock.Unlock()
	r, err := o.store.Run(id)
	if err == nil && edit(r) {
		err = o.store.SaveRun(r, o.Now())
	}
	return r, err
}

// apply makes a transition, in view's words, and reports whether the run's state allowed it.
func apply(r *run.Record, t run.Transition) bool { return r.Apply(t, view.TransitionOf(r, t)) }

// saveTransition makes a transition of a stored run, if its state allows it.
func (o *Ops) saveTransition(ctx context.Context, id int, t run.Transition) (*run.Record, error) {
	return o.updateRun(ctx, id, func(r *run.Record) bool { return apply(r, t) })
}

func stillRunning(id int) error {
	return fault.New(fault.Busy, "run %d is still running in this project", id).
		WithHint("`planwatchd wait %d` waits for it, and `planwatchd cancel %d` stops it", id, id)
}

// Queue is some runs, oldest first.
type Queue struct {
	Runs []view.Run `json:"runs"`
}

// Queue returns the runs of a root, or with "" of all: the active ones and the last few.
func (o *Ops) Queue(root string) Queue {
	const recent = 10
	q := Queue{Runs: []view.Run{}}
	runs := o.runsOf(root)
	for i, r := range runs {
		isRecent := i >= len(runs)-recent
		if !isRecent && !r.Active() {
			continue
		}
		r = o.refreshed(r)
		if isRecent || r.Active() {
			q.Runs = append(q.Runs, o.showRun(r))
		}
	}
	return q
}

// RootOfRun returns the root that a run belongs to.
func (o *Ops) RootOfRun(id int) (string, error) {
	r, err := o.store.Run(id)
	return r.Root, err
}

// FindRun returns a run of the root as it stands now. With id 0 it is the latest.
func (o *Ops) FindRun(ctx context.Context, root string, id int) (view.Run, error) {
	id, err := o.runID(root, id)
	if err != nil {
		return view.Run{}, err
	}
	r, err := o.Reap(ctx, id)
	if err != nil {
		return view.Run{}, err
	}
	o.refreshIdle(r)
	return o.showRun(r), nil
}

// runID checks that a run belongs to the root. For 0 it returns the root's latest.
func (o *Ops) runID(root string, id int) (int, error) {
	if id != 0 {
		belongsTo, err := o.RootOfRun(id)
		if err == nil && belongsTo != root {
			err = fault.New(fault.NotFound, "run %d belongs to another project", id).
				WithHint("name that project; `planwatchd queue --all` shows it")
		}
		return id, err
	}
	runs := o.runsOf(root)
	if len(runs) == 0 {
		return 0, fault.New(fault.NotFound, "nothing has run in %s", root).
			WithHint("`planwatchd run` or `planwatchd enqueue` starts a run")
	}
	latest := runs[0]
	for _, r := range runs[1:] {
		if !latest.IsLaterThan(r) {
			latest = r
		}
	}
	return latest.ID, nil
}
