package ops

import (
	"context"
	"maps"
	"slices"

	"planwatchd/internal/approval"
	"planwatchd/internal/engine"
	"planwatchd/internal/fault"
	"planwatchd/internal/proc"
	"planwatchd/internal/project"
	"planwatchd/internal/run"
	"planwatchd/internal/script"
	"planwatchd/internal/store"
	"planwatchd/internal/view"
	"planwatchd/internal/workspace"
)

// Submission is a plan to run.
type Submission struct {
	Target
	// NoAgent has the run wait at prose, even if a person has approved the plan for an agent.
	NoAgent bool
}

// Enqueue records a run of an approved plan for the daemon, which is the caller
// and keeps the environment. searchPath is the submitter's PATH. For a plan that
// is in the queue already it returns that run, and releases it if it was resting.
func (o *Ops) Enqueue(ctx context.Context, target Submission, searchPath string) (view.Run, error) {
	r, err := o.submit(ctx, target, searchPath, false)
	if err != nil {
		return view.Run{}, err
	}
	return o.showRun(r), nil
}

func (o *Ops) submit(ctx context.Context, target Submission, searchPath string, foreground bool) (*run.Record, error) {
	r := &run.Record{Info: run.Info{Root: target.Root, Foreground: foreground}, Holder: proc.Self()}
	_, err := o.project(target.Root).Update(ctx, project.Requested, func(t *project.Tx) error {
		t.NeedsState()
		f, err := o.pinToPlan(r, t.View, target, searchPath)
		if err == nil {
			t.TrustFinished(f)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	apply(r, run.Transition{Cause: run.Submitted})
	if foreground {
		apply(r, run.Transition{Cause: run.Claimed, Process: r.Holder})
	}
	return o.admit(ctx, r)
}

// pinToPlan ties a new run to a plan, which it returns, and to the approval that it has now.
func (o *Ops) pinToPlan(r *run.Record, v *project.View, target Submission, searchPath string) (*workspace.File, error) {
	f, record, err := v.LoadToChange(target.Plan)
	if err != nil {
		return nil, err
	}
	if err := v.CheckUnsealed(f); err != nil {
		return nil, err
	}
	proposal := approval.Propose(v.Root, f.Plan, v.Programs(searchPath))
	permission, approved := v.Ledger.Permission(f.Path, f.Plan, proposal)
	if !approved {
		return nil, notApproved(f.Path, record.Grant != nil)
	}
	position := engine.Next(f.Plan)
	if need := position.Need; !r.Foreground && (need == engine.Failed || need == engine.Abandoned) {
		return nil, fault.New(fault.Conflict, "the plan is %s", need).WithHint("`planwatchd retry` reopens it")
	}
	if err := script.CheckShells(permission.Grant.CommandsAhead(position.Plan), v.Programs(searchPath)); err != nil {
		return nil, err
	}
	if !target.NoAgent {
		mandate, err := o.mandateFor(f, record, permission.Grant)
		if err != nil {
			return nil, err
		}
		r.Entrust(mandate)
	}
	record.AcceptPlan()
	r.Plan = f.Path
	r.Pin(f.Plan, permission, proposal.Inferable())
	return f, nil
}

func notApproved(path string, hadGrant bool) error {
	message := "the plan in %s is not approved"
	if hadGrant {
		message = "the approval of %s is void: its commands or shape have changed"
	}
	return fault.New(fault.NotApproved, message, path).
		WithHint("a person must review it with `planwatchd approve` in a terminal")
}

// admit stores a new run among the others of its plan, and returns the run that stands for it.
func (o *Ops) admit(ctx context.Context, r *run.Record) (*run.Record, error) {
	lock, err := o.store.LockRuns(ctx)
	if err != nil {
		return nil, store.Unwritable(err)
	}
	defer lock.Unlock()
	stored := o.runsOf(r.Root)
	r.NoteSubmitted(stored, o.Now(), proc.SinceBoot())
	admitted, superseded := run.Admit(r, stored, o.store.IsExecuting)
	for _, old := range superseded {
		apply(old, run.Transition{Cause: run.Superseded})
		if err := o.store.SaveRun(old, o.Now()); err != nil {
			return nil, err
		}
	}
	if err := o.store.SaveRun(admitted, o.Now()); err != nil || admitted.Foreground {
		return admitted, err
	}
	return admitted, o.store.Root(r.Root).SetQueuedRun(r.Plan, admitted.ID)
}

// ResumeStopped puts back in the queue each run of the target that was stopped for want of an
// approval which it has now. searchPath is the approver's PATH. It returns the runs that go on.
func (o *Ops) ResumeStopped(ctx context.Context, target Target, searchPath string) (resumed []view.Run) {
	latest := map[string]*run.Record{} // by plan
	for _, r := range o.runsOf(target.Root) {
		latest[r.Plan] = r
	}
	for _, path := range slices.Sorted(maps.Keys(latest)) {
		// Without its daemon it has no environment, and only `enqueue` can give it one.
		stopped := latest[path]
		if stopped.State != run.Stopped || stopped.Foreground || !o.store.HasHolder(stopped) {
			continue
		}
		if target.Plan != "" && target.Plan != path {
			continue
		}
		if r, ok := o.resume(ctx, stopped, searchPath); ok {
			resumed = append(resumed, o.showRun(r))
		}
	}
	return resumed
}

func (o *Ops) resume(ctx context.Context, stopped *run.Record, searchPath string) (r *run.Record, ok bool) {
	pinned := *stopped
	var f *workspace.File
	_, err := o.project(stopped.Root).Read(ctx, func(v *project.View) (err error) {
		again := Submission{Target{stopped.Root, stopped.Plan}, stopped.Mandate == nil}
		f, err = o.pinToPlan(&pinned, v, again, searchPath)
		return err
	})
	if err != nil || pinned.PlanID != stopped.PlanID || pinned.Agent != stopped.Agent {
		return nil, false
	}
	r, err = o.updateRun(ctx, stopped.ID, func(r *run.Record) bool {
		// The record may have been saved since it was read, as when the daemon notes that it has told the desktop.
		ok = apply(r, run.Transition{Cause: run.Reapproved})
		if ok {
			r.Pin(f.Plan, pinned.Permission, pinned.Inferable)
			r.Entrust(pinned.Mandate)
		}
		return ok
	})
	return r, ok && err == nil
}
