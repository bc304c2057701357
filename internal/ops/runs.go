package ops

import (
	"context"
	"io"
	"os"
	"slices"
	"time"

	"planwatchd/internal/approval"
	"planwatchd/internal/engine"
	"planwatchd/internal/fault"
	"planwatchd/internal/proc"
	"planwatchd/internal/store"
)

// Grace is how long a command has between TERM and KILL.
const Grace = 5 * time.Second

// Submission is a request for a run.
type Submission struct {
	Target
	SearchPath string // the submitter's PATH
	// Foreground is a run in the submitter's own process. Otherwise the submitter
	// is the daemon, which keeps the environment.
	Foreground bool
}

// Submit records a run of an approved plan. Submitting a plan that is in the
// queue already returns that run, and releases it if it was held or waiting.
func (o *Ops) Submit(ctx context.Context, s Submission) (run *store.Run, err error) {
	_, err = o.transact(ctx, s.Root, explicit, func(t *tx) error {
		f, err := t.load(s.Target)
		if err != nil {
			return err
		}
		proposal := approval.Propose(s.Root, f.Plan, programs(s.Root, s.SearchPath))
		run = &store.Run{PlanID: f.Plan.ID, RunInfo: store.RunInfo{Root: s.Root, Plan: f.Path, Title: f.Plan.Title, State: store.Queued, Foreground: s.Foreground}}
		var approved bool
		if run.Grant, run.Standing, approved = t.grant(f, proposal); !approved {
			return notApproved(f, t.ledger.Plans[f.Path].Grant != nil)
		}
		for _, item := range proposal.Items {
			if item.Inferred {
				run.Inferable = append(run.Inferable, item.Node)
			}
		}
		step := engine.Next(f.Plan)
		run.Finished = WithOutcome(step.Plan)
		if need := step.Need; !s.Foreground && (need == engine.Failed || need == engine.Abandoned) {
			return fault.New(fault.Conflict, "the plan is %s", need).WithHint("`planwatchd retry` reopens it")
		}
		return t.mustKeep()
	})
	if err != nil {
		return nil, err
	}
	lock, err := o.Store.LockRuns(ctx)
	if err != nil {
		return nil, Unwritable(err)
	}
	defer lock.Unlock()
	if run.Holder, run.Submitted = proc.Self(), o.Now(); s.Foreground {
		run.State, run.Process = store.Running, run.Holder
	}
	for _, old := range o.stored(s.Root) {
		same := old.Plan == run.Plan && old.PlanID == run.PlanID
		switch {
		case !old.Active() || old.Plan != run.Plan:
		case old.State == store.Running:
			if same && proc.Alive(old.Process) && !s.Foreground && old.Grant.Includes(run.Grant) {
				old.Holder = run.Holder // it may have outlived the daemon that started it
				return old, o.Store.SaveRun(old, o.Now())
			}
		case same && !s.Foreground:
			run.ID, run.Created, run.Log = old.ID, old.Created, old.Log
		default:
			old.State, old.Message, old.Hint = store.Cancelled, "a newer run took its place", ""
			if err := o.Store.SaveRun(old, o.Now()); err != nil {
				return nil, err
			}
		}
	}
	return run, o.Store.SaveRun(run, o.Now())
}

// stored returns the runs of a root, or with "" of all, as their records say.
func (o *Ops) stored(root string) []*store.Run {
	runs, _ := o.Store.Runs() // `doctor` reports unreadable records
	return slices.DeleteFunc(runs, func(r *store.Run) bool { return root != "" && r.Root != root })
}

// liveRun returns the run that is executing the plan at path, or nil.
func (o *Ops) liveRun(root, path string) *store.Run {
	run, err := o.Store.Run(o.Store.Root(root).LastRun())
	if err != nil || run.Root != root || run.Plan != path || run.State != store.Running || !proc.Alive(run.Process) {
		return nil
	}
	return run
}

func (o *Ops) activeRun(root, path string) *store.Run {
	for _, run := range o.stored(root) {
		if run.Plan == path && run.Active() {
			return run
		}
	}
	return nil
}

// UpdateRun changes a run's record under the lock. edit reports whether it changed anything.
func (o *Ops) UpdateRun(ctx context.Context, id int, edit func(*store.Run) bool) (*store.Run, error) {
	lock, err := o.Store.LockRuns(context.WithoutCancel(ctx))
	if err != nil {
		return nil, Unwritable(err)
	}
	defer lock.Unlock()
	run, err := o.Store.Run(id)
	if err == nil && edit(run) {
		err = o.Store.SaveRun(run, o.Now())
	}
	return run, err
}

// Queue is some runs, oldest first.
type Queue struct {
	Runs []store.RunInfo `json:"runs"`
}

// Queue returns the runs of a root, or with "" of all: the active ones and the last few.
func (o *Ops) Queue(root string) Queue {
	const recent = 10
	q := Queue{Runs: []store.RunInfo{}}
	runs := o.stored(root)
	for i, run := range runs {
		if o.Review(run); run.Active() || i >= len(runs)-recent {
			q.Runs = append(q.Runs, run.RunInfo)
		}
	}
	return q
}

// FindRun returns a run of the root as it stands now. With id 0 it is the latest.
func (o *Ops) FindRun(ctx context.Context, root string, id int) (*store.Run, error) {
	if id == 0 {
		runs := o.stored(root)
		if len(runs) == 0 {
			return nil, fault.New(fault.NotFound, "nothing has run in %s", root).WithHint("`planwatchd run` or `planwatchd enqueue` starts a run")
		}
		slices.SortStableFunc(runs, func(a, b *store.Run) int { return a.Submitted.Compare(b.Submitted) })
		id = runs[len(runs)-1].ID
	}
	run, err := o.Store.Run(id)
	if err == nil && run.Root != root {
		return nil, fault.New(fault.NotFound, "run %d belongs to another project", id).WithHint("name that project; `planwatchd queue --all` shows it")
	}
	if err == nil {
		run, err = o.Reap(ctx, id)
	}
	if err != nil {
		return nil, err
	}
	// A process that ends between the reading and the review has not died.
	if run.State != store.Running {
		o.Review(run)
	}
	return run, nil
}

// Logs is the end of a run's output.
type Logs struct {
	Run       store.RunInfo `json:"run"`
	Output    string        `json:"output"`
	Truncated bool          `json:"truncated"`
}

// Logs returns at most the last limit bytes of a run's output.
func (o *Ops) Logs(ctx context.Context, root string, id int, limit int64) (Logs, error) {
	run, err := o.FindRun(ctx, root, id)
	if err != nil {
		return Logs{}, err
	}
	output, start := ReadLog(run.Log, -limit)
	return Logs{run.RunInfo, string(output), start > 0}, nil
}

// ReadLog reads a log from an offset, which if negative counts from the end.
// A log that does not exist yet is empty.
func ReadLog(path string, offset int64) (output []byte, start int64) {
	f, err := os.Open(path)
	if err != nil {
		return nil, max(offset, 0)
	}
	defer f.Close()
	size, _ := f.Seek(0, io.SeekEnd)
	if start = offset; offset < 0 {
		start = max(0, size+offset)
	}
	output, _ = io.ReadAll(io.NewSectionReader(f, start, max(0, size-start)))
	return output, start
}
