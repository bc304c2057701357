package runner

import (
	"maps"
	"slices"
	"sync"
	"time"

	"planwatchd/internal/base/text"
	"planwatchd/internal/rules/run"
)

// noteEvery is the shortest time between two writes of the activity note.
const noteEvery = 250 * time.Millisecond

// activityNote is an Observer that keeps other processes told of what the run is doing.
// It passes all that it hears on to another, which may be nil.
type activityNote struct {
	next  Observer
	write func([]run.Activity)

	mu      sync.Mutex
	current map[int]*run.Activity // by lane
	due     *time.Timer           // nil unless a change is still to be written
}

// shareActivity has the shell keep a note, until stop is called.
func (sh *shell) shareActivity(write func([]run.Activity)) (stop func()) {
	write(nil) // a process of this run that was killed may have left one
	sh.activity = &activityNote{next: sh.observer, write: write, current: map[int]*run.Activity{}}
	sh.observer = sh.activity
	return sh.activity.close
}

// showWait notes that a job is put off until a limit ends. The next job to begin ends the wait.
func (sh *shell) showWait(job Job, until time.Time, why string) {
	if sh.activity == nil {
		return
	}
	a := job.Activity(time.Now())
	a.WaitsUntil = until
	a.WaitsFor = sh.log.secrets.Redact(why)
	sh.activity.set(job.Lane, &a)
}

func (n *activityNote) Begin(job Job) {
	n.set(job.Lane, new(job.Activity(time.Now())))
	if n.next != nil {
		n.next.Begin(job)
	}
}

func (n *activityNote) Output(lane int, line string) {
	n.mu.Lock()
	if a := n.current[lane]; a != nil && line != "" {
		a.Doing = text.Clip(line, 300)
		n.schedule()
	}
	n.mu.Unlock()
	if n.next != nil {
		n.next.Output(lane, line)
	}
}

func (n *activityNote) End(job Job, exit Exit) {
	n.set(job.Lane, nil)
	if n.next != nil {
		n.next.End(job, exit)
	}
}

func (n *activityNote) Say(message string) {
	if n.next != nil {
		n.next.Say(message)
	}
}

func (n *activityNote) set(lane int, a *run.Activity) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.current[lane] = a
	n.schedule()
}

// schedule has the latest activity written soon. The caller holds mu.
func (n *activityNote) schedule() {
	if n.due == nil {
		n.due = time.AfterFunc(noteEvery, n.flush)
	}
}

func (n *activityNote) flush() {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.due != nil {
		n.due = nil
		n.write(n.inOrder())
	}
}

func (n *activityNote) close() {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.due != nil {
		n.due.Stop()
	}
	n.due = nil
	clear(n.current)
	n.write(nil)
}

// inOrder returns the lanes' activities, and then that of the run's own shell, which changes most often.
func (n *activityNote) inOrder() (all []run.Activity) {
	for _, lane := range slices.Sorted(maps.Keys(n.current)) {
		if a := n.current[lane]; a != nil && lane != 0 {
			all = append(all, *a)
		}
	}
	if a := n.current[0]; a != nil {
		all = append(all, *a)
	}
	return all
}
