package daemon

import (
	"context"
	"os"
	"slices"
	"sync"
	"time"

	"planwatchd/internal/ops"
	"planwatchd/internal/proc"
	"planwatchd/internal/proc/procid"
	"planwatchd/internal/runner"
	"planwatchd/internal/store"
)

// queue follows the runs' records and starts the processes for them. The
// records are the truth; only the environments live here.
type queue struct {
	*daemon
	wakeUp chan struct{}

	mu      sync.Mutex
	envs    map[int][]string
	resting map[string]bool // roots with a run that waits on its plan

	// The rest belongs to the goroutine in run.
	states   map[int]store.RunState // as last published
	children map[int]*child
	running  []procid.ID
	awaited  map[string]time.Time // the plans that runs wait on, and when each was saved
	reaping  map[int]bool
	helpers  sync.WaitGroup
}

func newQueue(d *daemon) *queue {
	return &queue{daemon: d, wakeUp: make(chan struct{}, 1), envs: map[int][]string{}, children: map[int]*child{}, reaping: map[int]bool{}}
}

func (q *queue) wake() { signal(q.wakeUp) }

func (q *queue) planChanged(root string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.resting[root] {
		q.wake()
	}
}

// enqueue accepts an approved plan. Without an environment, its commands get the daemon's.
func (q *queue) enqueue(ctx context.Context, target ops.Target, env []string) (store.RunInfo, error) {
	if env == nil {
		env = os.Environ()
	}
	run, err := q.ops.Load().Submit(ctx, ops.Submission{Target: target, SearchPath: runner.SearchPath(env)})
	if err != nil {
		return store.RunInfo{}, err
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.envs[run.ID] = env
	q.wake()
	return run.RunInfo, nil
}

func (q *queue) run(ctx context.Context) error {
	defer q.helpers.Wait()
	for {
		q.step(ctx)
		if !q.idle(ctx) {
			return nil
		}
	}
}

// idle returns once there is reason to look again. It polls for what causes no
// event: the end of a process that may be another daemon's child or a
// terminal's, and a change to an awaited plan outside the watched folders.
func (q *queue) idle(ctx context.Context) bool {
	for {
		var poll <-chan time.Time
		if len(q.running) > 0 {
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
		if slices.ContainsFunc(q.running, func(id procid.ID) bool { return !proc.Alive(id) }) {
			return true
		}
	}
}

func modTime(path string) time.Time {
	info, err := os.Stat(path)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

func (q *queue) step(ctx context.Context) {
	o := q.ops.Load()
	q.collect(ctx, o)
	runs, _ := o.Store.Runs() // `doctor` reports unreadable records
	first := q.states == nil
	states, resting, busy := make(map[int]store.RunState, len(runs)), map[string]bool{}, map[string]bool{}
	slots := o.Config.Parallel
	q.running, q.awaited = q.running[:0], map[string]time.Time{}
	for i, run := range runs {
		if path := o.Project(run.Root).Abs(run.Plan); run.State == store.Waiting && run.Active() {
			q.awaited[path] = modTime(path)
		}
		run = q.review(ctx, o, run)
		runs[i], states[run.ID] = run, run.State
		if q.states[run.ID] != run.State && (!first || run.Active()) {
			q.dirty.add(run.Root) // a visit passes over a plan while it runs
			q.publish(ops.Event{
				Type: ops.EventType("run." + run.State), Root: run.Root, Time: o.Now(), Path: o.Project(run.Root).Abs(run.Plan),
				Title: run.Title, Run: run.ID, Node: run.Node, Message: run.Brief(),
			})
		}
		q.notify(ctx, o, run)
		c := q.children[run.ID]
		if c != nil {
			q.running = append(q.running, c.id)
		}
		if run.State == store.Running || c != nil && run.State == store.Queued {
			if busy[run.Root] = true; !run.Foreground {
				slots--
			}
		}
		resting[run.Root] = resting[run.Root] || run.Active() && run.State != store.Running
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.states, q.resting = states, resting
	for _, run := range runs {
		env, known := q.envs[run.ID]
		switch {
		case !run.Active():
			delete(q.envs, run.ID)
		case run.State == store.Queued && known && slots > 0 && !busy[run.Root] && q.children[run.ID] == nil:
			q.start(ctx, o, run, env)
			busy[run.Root] = true
			slots--
		}
	}
}

// review brings one record up to date. What a dead run left behind is ended in the background.
func (q *queue) review(ctx context.Context, o *ops.Ops, run *store.Run) *store.Run {
	switch {
	case run.State != store.Running:
		delete(q.reaping, run.ID)
		if reviewed := *run; o.Review(&reviewed) {
			stillResting := func(run *store.Run) bool { return run.State != store.Running && o.Review(run) }
			if saved, err := o.UpdateRun(ctx, run.ID, stillResting); err == nil {
				return saved
			}
		}
	case proc.Alive(run.Process):
		q.running = append(q.running, run.Process)
	case !q.reaping[run.ID]:
		q.reaping[run.ID] = true
		q.helpers.Go(func() {
			if _, err := o.Reap(ctx, run.ID); err != nil {
				q.Log.Error("cannot record an interrupted run", "run", run.ID, "error", err)
			}
			q.wake()
		})
	}
	return run
}

// notify tells the desktop once about a run that needs someone. A person who
// is at the run's terminal hears only of failures.
func (q *queue) notify(ctx context.Context, o *ops.Ops, run *store.Run) {
	failed := run.State == store.Failed && !run.PlanFailed
	stuck := run.State == store.Waiting || run.State == store.Held || run.State == store.Stopped || run.State == store.Interrupted
	if run.Foreground {
		r := q.root(run.Root)
		failed, stuck = failed && r != nil && run.Updated.After(r.since), false
	}
	news := string(run.State) + " " + run.Node
	if !failed && !stuck || run.Notified == news {
		return
	}
	if _, err := o.UpdateRun(ctx, run.ID, func(run *store.Run) bool { run.Notified = news; return true }); err == nil {
		q.notices.run(run)
	}
}
