package store

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"planwatchd/internal/approval"
	"planwatchd/internal/fault"
	"planwatchd/internal/proc/procid"
	"planwatchd/internal/safefile"
)

// RunState is where a run stands. The values are public.
type RunState string

// The run states.
const (
	Queued      RunState = "queued"
	Running     RunState = "running"
	Waiting     RunState = "waiting" // for an agent or a cleanup
	Held        RunState = "held"    // its environment went with the daemon that had it
	Stopped     RunState = "stopped" // it needs a new approval, or a valid plan
	Completed   RunState = "completed"
	Failed      RunState = "failed"
	Cancelled   RunState = "cancelled"
	Interrupted RunState = "interrupted" // its process died
)

// RunInfo is the public part of a run's record.
type RunInfo struct {
	ID      int       `json:"id"`
	Root    string    `json:"root"`
	Plan    string    `json:"plan"` // path in the root
	Title   string    `json:"title"`
	State   RunState  `json:"state"`
	Node    string    `json:"node,omitempty"` // where it waits or failed
	Message string    `json:"message,omitempty"`
	Hint    string    `json:"hint,omitempty"`
	Log     string    `json:"log"`
	Created time.Time `json:"created"`
	Updated time.Time `json:"updated"`
	// Foreground marks a run in someone's terminal, which the queue leaves alone.
	Foreground bool      `json:"foreground"`
	Process    procid.ID `json:"process,omitzero"`
}

// Run is one execution of a plan. Its environment is never part of it.
type Run struct {
	stamp
	RunInfo
	PlanID string `json:"plan_id"`
	// Grant pins the run to the commands that it was started with.
	Grant     approval.Grant `json:"grant"`
	Standing  bool           `json:"standing,omitempty"`  // the grant came from the root's standing approval
	Inferable []string       `json:"inferable,omitempty"` // actions whose label only looks like a command
	// Finished names the actions that it has executed, or seen with an outcome.
	// It does not run them again, whatever the file says later.
	Finished  []string  `json:"finished,omitempty"`
	Submitted time.Time `json:"submitted,omitzero"` // last, since enqueuing again keeps the id
	Holder    procid.ID `json:"holder,omitzero"`    // the daemon that has the environment in memory
	WaitsAt   string    `json:"waits_at,omitempty"` // changes when the plan needs something else
	// PlanFailed says that the plan itself failed, which is notified for the plan and not for the run.
	PlanFailed bool   `json:"plan_failed,omitempty"`
	Notified   string `json:"notified,omitempty"`
}

// Active reports whether the run may still execute something.
func (r *RunInfo) Active() bool {
	return r.State == Queued || r.State == Running || r.State == Held || r.State == Waiting && !r.Foreground
}

// Brief returns the message in one line. Of a failure summary, that is what the plan is blocked on.
func (r *RunInfo) Brief() string {
	message := r.Message
	if _, blocked, found := strings.Cut(message, "\nBlocked on: "); found {
		message = blocked
	}
	line, _, _ := strings.Cut(message, "\n")
	return line
}

// keptRuns bounds the records and logs of runs that are over.
const keptRuns = 100

// RunsDir changes whenever a run does.
func (s Store) RunsDir() string { return filepath.Join(s.dir, "runs") }

func (s Store) runFile(id int) string { return filepath.Join(s.RunsDir(), strconv.Itoa(id)+".json") }

func (s Store) logFile(id int, ext string) string {
	return filepath.Join(s.dir, "logs", strconv.Itoa(id)+ext)
}

func (s Store) runIDs() []int {
	entries, _ := os.ReadDir(s.RunsDir()) // nothing has run
	var ids []int
	for _, e := range entries {
		if id, err := strconv.Atoi(strings.TrimSuffix(e.Name(), ".json")); err == nil {
			ids = append(ids, id)
		}
	}
	slices.SortFunc(ids, cmp.Compare)
	return ids
}

// Run reads one run.
func (s Store) Run(id int) (*Run, error) {
	r := &Run{}
	data, err := load(s.runFile(id), r)
	if err == nil && data == nil {
		err = fault.New(fault.NotFound, "there is no run %d", id).WithHint("`planwatchd queue` lists the runs")
	}
	r.Log = s.logFile(id, ".log")
	return r, err
}

// Runs returns the runs, oldest first, and an error for those it could not read.
func (s Store) Runs() (runs []*Run, err error) {
	for _, id := range s.runIDs() {
		if r, loadErr := s.Run(id); loadErr == nil {
			runs = append(runs, r)
		} else if !fault.Is(loadErr, fault.NotFound) {
			err = errors.Join(err, loadErr)
		}
	}
	return runs, err
}

// LockRuns must be held from reading a run to saving it.
func (s Store) LockRuns(ctx context.Context) (*safefile.Lock, error) {
	for _, dir := range []string{s.RunsDir(), filepath.Dir(s.logFile(0, ""))} {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return nil, err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	return safefile.LockDir(ctx, s.RunsDir())
}

// SaveRun writes a run. A new one gets the next id, and pushes out the oldest that is over.
func (s Store) SaveRun(r *Run, now time.Time) error {
	if r.Updated = now; r.ID == 0 {
		ids := s.runIDs()
		r.ID, r.Created = slices.Max(append(ids, 0))+1, now
		r.Log = s.logFile(r.ID, ".log")
		for _, id := range ids[:max(0, len(ids)-keptRuns+1)] {
			if old, err := s.Run(id); err == nil && !old.Active() {
				for _, file := range []string{old.Log, s.logFile(id, ".group"), s.runFile(id)} {
					_ = os.Remove(file) // the next run tries again
				}
			}
		}
	}
	return save(s.runFile(r.ID), r)
}
