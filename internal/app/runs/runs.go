// Package runs is the use cases that approve, submit, follow and stop runs, and the Execution
// through which package runner records one.
package runs

import (
	"cmp"
	"context"
	"os"
	"slices"

	recovery "planwatchd/internal/recover"

	"planwatchd/internal/app"
	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/hint"
	"planwatchd/internal/plan"
	"planwatchd/internal/project/planfiles"
	"planwatchd/internal/project/store"
	"planwatchd/internal/rules/run"
	"planwatchd/internal/view"
)

// Stored returns every run as its record says, oldest first, and an error for those it could not read.
func Stored(deps *app.Deps) ([]*run.Record, error) { return deps.Store.Runs() }

// OfRoot returns the stored runs of a root, or with "" of all.
func OfRoot(deps *app.Deps, root string) []*run.Record {
	runs, _ := deps.Store.Runs() // `doctor` reports unreadable records
	return slices.DeleteFunc(runs, func(r *run.Record) bool { return root != "" && r.Root != root })
}

// Active returns the stored run that may still execute the plan at path, or nil.
func Active(deps *app.Deps, root, path string) *run.Record {
	for _, r := range OfRoot(deps, root) {
		if r.Plan == path && r.Active() {
			return r
		}
	}
	return nil
}

// updateRun changes a run's record under the lock. edit reports whether it changed anything.
func updateRun(ctx context.Context, deps *app.Deps, id int, edit func(*run.Record) bool) (*run.Record, error) {
	lock, err := deps.Store.LockRuns(context.WithoutCancel(ctx))
	if err != nil {
		return nil, store.Unwritable(err)
	}
	defer lock.Unlock()
	r, err := deps.Store.Run(id)
	if err == nil && edit(r) {
		err = deps.Store.SaveRun(r, deps.Now())
	}
	return r, err
}

// apply makes a transition, in view's words, and reports whether the run's state allowed it.
func apply(r *run.Record, t run.Transition) bool { return r.Apply(t, view.TransitionOf(r, t)) }

// saveTransition makes a transition of a stored run, if its state allows it.
func saveTransition(ctx context.Context, deps *app.Deps, id int, t run.Transition) (*run.Record, error) {
	return updateRun(ctx, deps, id, func(r *run.Record) bool { return apply(r, t) })
}

// StillRunningError refuses what cannot be done while a run has the work folder.
func StillRunningError(id int) error {
	return fault.New(fault.Busy, "run %d is still running in this project", id).
		WithHint("`planwatchd wait %d` waits for it, and `planwatchd cancel %d` stops it", id, id)
}

// Queue is some runs, oldest first.
type Queue struct {
	Runs []view.Run `json:"runs"`
}

// UpgradeError says why the runs of a root, or with "" of any, cannot be read until their state is upgraded.
// It is nil if they can.
func UpgradeError(deps *app.Deps, root string) error {
	if root != "" {
		_, err := deps.Store.Root(root).Ledger()
		return store.UpgradeError(err)
	}
	_, err := deps.Store.Runs()
	return store.UpgradeError(err)
}

// QueueOf returns the runs of a root, or with "" of all: the active ones and the last few.
func QueueOf(deps *app.Deps, root string) Queue {
	const recent = 10
	q := Queue{Runs: []view.Run{}}
	runs := OfRoot(deps, root)
	for i, r := range runs {
		isRecent := i >= len(runs)-recent
		if !isRecent && !r.Active() {
			continue
		}
		r = refreshed(deps, r)
		if isRecent || r.Active() {
			q.Runs = append(q.Runs, show(deps, r))
		}
	}
	return q
}

// RootOfRun returns the root that a run belongs to.
func RootOfRun(deps *app.Deps, id int) (string, error) {
	r, err := deps.Store.Run(id)
	return r.Root, err
}

// Find returns a run of the root as it stands now. With id 0 it is the latest.
func Find(ctx context.Context, deps *app.Deps, root string, id int) (view.Run, error) {
	id, err := runID(deps, root, id)
	if err != nil {
		return view.Run{}, err
	}
	r, err := Reap(ctx, deps, id)
	if err != nil {
		return view.Run{}, err
	}
	refreshIdle(deps, r)
	return show(deps, r), nil
}

// runID checks that a run belongs to the root. For 0 it returns the root's latest.
func runID(deps *app.Deps, root string, id int) (int, error) {
	if id != 0 {
		belongsTo, err := RootOfRun(deps, id)
		if err == nil && belongsTo != root {
			err = fault.New(fault.NotFound, "run %d belongs to another project", id).
				WithHint("name that project; `planwatchd queue --all` shows it")
		}
		return id, err
	}
	runs := OfRoot(deps, root)
	if len(runs) == 0 {
		if err := UpgradeError(deps, root); err != nil {
			return 0, err
		}
		return 0, fault.New(fault.NotFound, "nothing has run in %s", root).
			WithHint("%s or %s starts a run", hint.Run, hint.Enqueue)
	}
	return latestOf(runs).ID, nil
}

func latestOf(runs []*run.Record) *run.Record {
	latest := runs[0]
	for _, r := range runs[1:] {
		if !latest.IsLaterThan(r) {
			latest = r
		}
	}
	return latest
}

// HistoryOf picks from a root's runs those of one plan.
func HistoryOf(deps *app.Deps, runs []*run.Record, key plan.Key) (history recovery.Runs) {
	for _, r := range slices.Backward(runs) {
		if r.PlanKey != key {
			continue
		}
		if history.Latest == nil || r.IsLaterThan(history.Latest) {
			history.Latest = r
		}
		if log, err := os.Stat(r.Log); err == nil && log.Size() > 0 {
			history.Logs = append(history.Logs, recovery.Log{Run: r.ID, Path: r.Log})
		}
	}
	if history.Latest != nil {
		history.Latest = refreshed(deps, history.Latest)
	}
	return history
}

// Wake calls write, and then has the plan's idle run, if it has one, look
// again and repeat some actions, which may be nil. That run cannot wake in between.
// One that has just woken has read its record already, so nothing is done then.
func Wake(
	ctx context.Context, deps *app.Deps, root string, f *planfiles.File, actions []*plan.Node, write func() error,
) error {
	active := Active(deps, root, f.Path)
	if active == nil {
		return write()
	}
	var refusal error
	_, err := updateRun(ctx, deps, active.ID, func(r *run.Record) bool {
		if deps.Store.IsExecuting(r) {
			refusal = StillRunningError(r.ID)
			return false
		}
		r.Wake(actions)
		refusal = write()
		return refusal == nil
	})
	if fault.Is(err, fault.Sandboxed) {
		return write() // the plan is reopened all the same, and `enqueue` releases the run
	}
	return cmp.Or(refusal, err)
}

// show describes a run. Its commands are addressed now, since another plan may have been opened after it was stored.
func show(deps *app.Deps, r *run.Record) view.Run {
	shown := view.RunOf(r, addressOf(deps, r))
	if r.Agent != "" && r.State == run.Running {
		shown.Activities = deps.Store.Activities(r.ID)
	}
	if len(shown.Activities) > 0 {
		shown.Activity = &shown.Activities[0]
	}
	if r.Summary != nil && !r.State.InFlight() {
		shown.Summary = r.Summary
		shown.SummaryAddress = summaryAddress(deps, r)
	}
	return shown
}

// addressOf returns the address for the commands in a run's record. It reads no plan if there are none.
func addressOf(deps *app.Deps, r *run.Record) hint.Address {
	if len(r.MessageParts)+len(r.HintParts) == 0 {
		return ""
	}
	p := deps.Project(r.Root)
	if f, err := p.Files.Open(r.Plan, nil); err == nil {
		return p.AddressOf(f)
	}
	return p.FullAddress(r.Plan)
}
