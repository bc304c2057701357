package daemon

import (
	"context"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"planwatchd/internal/api"
	"planwatchd/internal/app"
	"planwatchd/internal/app/runner"
	"planwatchd/internal/app/runs"
	"planwatchd/internal/base/proc"
	"planwatchd/internal/rules/run"
	"planwatchd/internal/view"
)

// queue follows the runs' records and starts their processes. Everything but the
// environments can be read again from the records.
type queue struct {
	*daemon
	wakeUp chan struct{}

	mu   sync.Mutex
	envs environments
	idle map[string]bool // roots with a run that waits on its plan

	// The rest belongs to the goroutine in run.
	states     map[int]run.State // as last published
	children   map[int]*child
	running    []*run.Record
	awaited    map[string]time.Time // the plans that runs wait on, and when each was saved
	reaping    map[int]bool
	background sync.WaitGroup
}

func newQueue(d *daemon) *queue {
	return &queue{
		daemon:   d,
		wakeUp:   make(chan struct{}, 1),
		envs:     environments{},
		children: map[int]*child{},
		reaping:  map[int]bool{},
	}
}

func (q *queue) wake() { trySignal(q.wakeUp) }

func (q *queue) planChanged(root string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.idle[root] {
		q.wake()
	}
}

// enqueue accepts an approved plan. Without an environment or a umask, its commands get the daemon's.
func (q *queue) enqueue(ctx context.Context, target runs.Submission, from api.Submitter) (view.Run, error) {
	if from.Env == nil {
		from.Env = os.Environ()
	}
	r, err := runs.Enqueue(ctx, q.deps.Load(), target, runner.SearchPath(from.Env))
	if err != nil {
		return view.Run{}, err
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.envs[r.ID] = &from
	q.dirty.add(target.Root) // another tool's plan may not be watched yet
	q.wake()
	return r, nil
}

func (q *queue) run(ctx context.Context) error {
	defer q.background.Wait()
	for {
		q.update(ctx)
		if !q.waitForChange(ctx) {
			return nil
		}
	}
}

// waitForChange returns true once the runs need another update, and false once ctx ends.
// It polls for what causes no file-system event: the end of a process, which may be another
// daemon's child or a terminal's, and a change to an awaited plan outside the watched folders.
func (q *queue) waitForChange(ctx context.Context) bool {
	for {
		var poll <-chan time.Time
		if len(q.running)+len(q.children) > 0 {
			poll = time.After(100 * time.Millisecond)
		} else if len(q.awaited) > 0 {
			poll = time.After(time.Second)
		}
		select {
		case <-ctx.Done():
			return false
		case <-q.wakeUp:
			return true
		case <-poll:
		}
		for path, saved := range q.awaited {
			if !modTime(path).Equal(saved) {
				return true
			}
		}
		if q.anyProcessEnded() {
			return true
		}
	}
}

func (q *queue) anyProcessEnded() bool {
	for _, c := range q.children {
		if !proc.Alive(c.id) {
			return true
		}
	}
	return slices.ContainsFunc(q.running, func(r *run.Record) bool { return !runs.IsExecuting(q.deps.Load(), r) })
}

// byCurrentClock restates an earlier time.Now(), so that it compares with stored times after the clock has stepped.
func byCurrentClock(t time.Time) time.Time { return time.Now().Add(-time.Since(t)) }

func modTime(path string) time.Time {
	info, err := os.Stat(path)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// update brings every run up to date, reports the changes, and starts what can be started.
func (q *queue) update(ctx context.Context) {
	deps := q.deps.Load()
	q.waitForExited(ctx, deps)
	earlier := q.copyEnvironments()
	records, unreadable := runs.Stored(deps) // `doctor` reports unreadable records
	q.running = q.running[:0]
	q.awaited = map[string]time.Time{}
	states := make(map[int]run.State, len(records))
	for i, r := range records {
		if path := deps.Files(r.Root).Abs(r.Plan); r.State == run.Waiting && r.Active() {
			q.awaited[path] = modTime(path)
		}
		r = q.refresh(ctx, deps, r)
		records[i] = r
		states[r.ID] = r.State
		q.announce(ctx, deps, r)
	}
	q.states = states
	q.mu.Lock()
	q.envs.dropUnneeded(earlier, records, unreadable == nil)
	q.mu.Unlock()
	q.startQueued(ctx, deps, records)
}

func (q *queue) copyEnvironments() environments {
	q.mu.Lock()
	defer q.mu.Unlock()
	return maps.Clone(q.envs)
}

// refresh brings one record up to date. If the run's process has died, the commands
// that it left running are ended in the background.
func (q *queue) refresh(ctx context.Context, deps *app.Deps, r *run.Record) *run.Record {
	switch {
	case r.State != run.Running:
		delete(q.reaping, r.ID)
		return runs.Refresh(ctx, deps, r)
	case runs.IsExecuting(deps, r):
		q.running = append(q.running, r)
	case !q.reaping[r.ID]:
		q.reaping[r.ID] = true
		q.background.Go(func() {
			if _, err := runs.Reap(ctx, deps, r.ID); err != nil {
				q.Log.Error("cannot record an interrupted run", "run", r.ID, "error", err)
			}
			q.wake()
		})
	}
	return r
}

// announce publishes a change of state, and tells the desktop once about a run that needs someone.
func (q *queue) announce(ctx context.Context, deps *app.Deps, r *run.Record) {
	startingUp := q.states == nil
	if q.states[r.ID] != r.State && (!startingUp || r.Active()) {
		q.dirty.add(r.Root) // visits skip a running plan, so the root may have work left
		q.publish(runs.EventOf(deps, r))
	}
	var watchedSince time.Time
	if watched := q.root(r.Root); watched != nil {
		watchedSince = byCurrentClock(watched.since)
	}
	if runs.PopNotice(ctx, deps, r, watchedSince) {
		q.notices.runChanged(r)
	}
}

// startQueued starts the oldest queued runs: one in a work folder, and as many in all as the config allows.
func (q *queue) startQueued(ctx context.Context, deps *app.Deps, records []*run.Record) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.idle = map[string]bool{}
	busy := map[run.WorkFolder]bool{}
	slots := deps.Config.Parallel
	for _, r := range records {
		q.idle[r.Root] = q.idle[r.Root] || r.IsIdle()
		if r.State == run.Running || r.State == run.Queued && q.children[r.ID] != nil {
			busy[r.WorkFolder()] = true
			if !r.Foreground {
				slots--
			}
		}
	}
	for _, r := range records {
		env, known := q.envs[r.ID]
		if r.State == run.Queued && known && slots > 0 && !busy[r.WorkFolder()] {
			q.start(ctx, deps, r, env)
			busy[r.WorkFolder()] = true
			slots--
		}
	}
}
