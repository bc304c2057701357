package runner

import (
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
	write func(*run.Activity)

	mu      sync.Mutex
	current *run.Activity // nil between two jobs
	due     *time.Timer   // nil unless a change is still to be written
}

// shareActivity has the shell keep a note, until stop is called.
func (sh *shell) shareActivity(write func(*run.Activity)) (stop func()) {
	write(nil) // a process of this run that was killed may have left one
	sh.activity = &activityNote{next: sh.observer, write: write}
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
	sh.activity.set(&a)
}

func (n *activityNote) Begin(job Job) {
	n.set(new(job.Activity(time.Now())))
	if n.next != nil {
		n.next.Begin(job)
	}
}

func (n *activityNote) Output(line string) {
	n.mu.Lock()
	if n.current != nil && line != "" {
		n.current.Doing = text.Clip(line, 300)
		n.schedule()
	}
	n.mu.Unlock()
	if n.next != nil {
		n.next.Output(line)
	}
}

func (n *activityNote) End(job Job, exit Exit) {
	n.set(nil)
	if n.next != nil {
		n.next.End(job, exit)
	}
}

func (n *activityNote) Say(message string) {
	if n.next != nil {
		n.next.Say(message)
	}
}

func (n *activityNote) set(a *run.Activity) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.current = a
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
		n.write(n.current)
	}
}

func (n *activityNote) close() {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.due != nil {
		n.due.Stop()
	}
	n.due = nil
	n.current = nil
	n.write(nil)
}
