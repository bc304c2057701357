package ops

import (
	"context"
	"errors"
	"maps"

	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/proc"
	"planwatchd/internal/base/proc/procid"
	"planwatchd/internal/base/safefile"
	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format"
	"planwatchd/internal/project"
	"planwatchd/internal/project/planfiles"
	"planwatchd/internal/project/store"
	"planwatchd/internal/project/undo"
	"planwatchd/internal/rules/approval"
	"planwatchd/internal/rules/attempt"
	"planwatchd/internal/rules/evidence"
	"planwatchd/internal/rules/ledger"
	"planwatchd/internal/rules/run"
	"planwatchd/internal/view"
)

// Execution is a run that this process has claimed, with the root's run lock. Call End once.
type Execution struct {
	*run.Progress
	Run *run.Record

	ops       *Ops
	project   *project.Project
	lock      *safefile.Lock
	groups    store.GroupNote
	undoLog   *undo.Log
	file      *planfiles.File // as it was last read or written; nil before the first Advance
	permitted approvalCheck
	facts     evidence.Facts   // of file
	attempts  *attempt.History // of file; nil without an agent
}

// StartForeground records a run of an approved plan in this process.
func (o *Ops) StartForeground(ctx context.Context, target Submission, searchPath string) (*Execution, error) {
	return o.start(ctx, target.Root, func() (*run.Record, error) { return o.submit(ctx, target, searchPath, true) })
}

// StartQueued takes a run from the daemon's queue. It returns nil if the run is no longer queued.
func (o *Ops) StartQueued(ctx context.Context, id int) (*Execution, error) {
	root, err := o.RootOfRun(id)
	if err != nil {
		return nil, err
	}
	return o.start(ctx, root, func() (*run.Record, error) {
		return o.saveTransition(ctx, id, run.Transition{Cause: run.Started, Process: proc.Self()})
	})
}

func (o *Ops) start(ctx context.Context, root string, take func() (*run.Record, error)) (*Execution, error) {
	state := o.store.Root(root)
	lock, err := state.LockRun(ctx)
	switch {
	case errors.Is(err, safefile.ErrLocked):
		return nil, stillRunning(state.LastRun())
	case err != nil:
		return nil, store.Unwritable(err)
	}
	var r *run.Record
	err = o.reapRoot(ctx, root)
	if err == nil {
		r, err = take()
	}
	if err != nil || r.State != run.Running || r.Process != proc.Self() {
		lock.Unlock()
		return nil, err
	}
	return &Execution{Progress: run.NewProgress(r), Run: r, ops: o, project: o.project(root), lock: lock}, nil
}

func (o *Ops) reapRoot(ctx context.Context, root string) error {
	for _, r := range o.runsOf(root) {
		if r.State != run.Running {
			continue
		}
		if _, err := o.reap(ctx, r.ID, true); err != nil {
			return err
		}
	}
	return nil
}

// Begin tells others which run has the root. It comes before anything is executed.
func (x *Execution) Begin() (err error) {
	if err := x.ops.store.Root(x.Run.Root).SetLastRun(x.Run.ID); err != nil {
		return err
	}
	x.groups, err = x.ops.store.OpenGroupNote(x.Run.ID)
	return err
}

// NoteGroups stores the process groups to end if this process dies.
func (x *Execution) NoteGroups(leaders []procid.ID) {
	_ = x.groups.Set(leaders) // without the note, only a killed run's leftovers go unseen
}

// UndoLog returns what the plan's runs have saved for its rollbacks. It is nil until the plan has been read.
func (x *Execution) UndoLog() *undo.Log { return x.undoLog }

// Plan returns the plan as the run last read or wrote it. It needs an Advance before it.
func (x *Execution) Plan() *plan.Plan { return x.Run.WithAgentSteps(x.file.Plan) }

// Advance reads the plan afresh, so that edits are honoured, and has run.Decide
// record the last result and pick the next directive. Both go in one write.
// Before that write, prepare is told the directive, which may yet be decided anew or not come about.
//
// It fails with fault.NoPlan if the run's plan is no longer in its file.
func (x *Execution) Advance(
	ctx context.Context, prepare func(run.Directive),
) (d run.Decision, warnings []string, err error) {
	warnings, err = x.project.Update(context.WithoutCancel(ctx), project.Requested, func(t *project.Tx) error {
		t.By.Run = x.Run.ID
		x.Run.FollowClock(x.ops.Now(), proc.SinceBoot())
		f, err := x.reread(t)
		if err != nil {
			return err
		}
		if x.undoLog == nil {
			x.undoLog = t.UndoLog(f)
		}
		facts := x.facts
		if f != x.file {
			facts = t.Evidence(f)
		}
		record := t.Ledger.Plans[f.Path]
		if record == nil {
			record = t.See(f)
		}
		s := run.Input{
			Plan:         f.Plan,
			Approved:     x.isApproved(t, f, record),
			Cancelled:    ctx.Err() != nil,
			FailedVerify: record.FailedVerify.Step,
			Evidence:     facts,
			Rollbacks:    x.undoLog.Rollbacks(f.Plan),
			Now:          t.Now,
			Attempts:     record.Attempts,
		}
		if x.Run.Agent != "" {
			s.Prose = f.Prose()
		}
		d = run.Decide(x.Progress, s)
		prepare(d.Directive)
		t.By.Evidence = d.Evidence
		t.By.Attempts = d.Attempts
		x.noteAttempts(t, f, d)
		if err := x.write(t, f, &d); err != nil {
			return err
		}
		x.attempts = d.Attempts
		x.file = f
		x.facts = facts
		maps.Copy(x.facts, d.Evidence)
		return nil
	})
	return d, warnings, err
}

// reread returns the run's plan as it is now.
func (x *Execution) reread(t *project.Tx) (*planfiles.File, error) {
	f, err := t.Open(x.Run.Plan, x.file)
	if err != nil || f == x.file {
		return f, err
	}
	t.See(f)
	switch {
	case !f.Plan.Valid():
		return nil, format.Invalid(t.Abs(f.Path), f.Plan)
	case f.Plan.Key != x.Run.PlanKey:
		return nil, fault.New(fault.NoPlan, "%s holds a different plan", f.Path)
	}
	return f, nil
}

// approvalCheck is all that a run's approval depends on. The run's own writes keep the file, and change no item.
type approvalCheck struct {
	file     *planfiles.File
	folder   approval.Folder
	standing ledger.Standing
	own      string
}

// isApproved compares the run's approval with the plan and the ledger, unless nothing has changed since that passed.
func (x *Execution) isApproved(t *project.Tx, f *planfiles.File, record *ledger.Record) bool {
	check := approvalCheck{f, t.Ledger.Folder, t.Ledger.Standing, record.Approval}
	if check != x.permitted && t.PermitsIn(t.Ledger, f, x.Run.Approval) {
		x.permitted = check
	}
	return check == x.permitted
}

func (x *Execution) write(t *project.Tx, f *planfiles.File, d *run.Decision) (err error) {
	if ending := &d.Directive.Ending; ending.Cause == run.PlanCompleted {
		ending.Detail, err = t.Change(f, d.Changes)
		return err
	}
	if err := t.WriteWithoutVersion(f, d.Changes); err != nil {
		return err
	}
	if d.Refuted.ID != "" {
		t.NoteCheck(f, f.Plan.Find(d.Refuted.ID), d.Refuted.Reason, 0)
	}
	if record := t.Ledger.Plans[f.Path]; record != nil && d.FailedVerify != 0 {
		record.NoteFailedVerify(f.Plan.Node(d.FailedVerify))
	}
	return nil
}

// Lost says how the run ends now that its plan is not in its file. sure is false
// while the file may only be in the middle of a save.
func (x *Execution) Lost() (ending run.Transition, sure bool) {
	f, isOwn := x.ops.planOf(x.Run)
	if isOwn {
		return run.Transition{Cause: run.PlanUnreadable}, false
	}
	if ending, inAttempt := x.LostInAttempt(); inAttempt {
		return ending, true
	}
	return x.ops.missingPlan(x.Run, f != nil).Ending()
}

// End keeps the version at which the run leaves its plan, records the ending, and frees the root.
func (x *Execution) End(ctx context.Context, ending run.Transition) (view.Run, error) {
	defer x.lock.Unlock()
	defer x.groups.Close()
	x.keepLastVersion(context.WithoutCancel(ctx))
	r, err := x.ops.saveEnding(ctx, x.Run.ID, ending, x.summarize())
	if err != nil {
		return view.Run{}, err
	}
	return x.ops.showRun(r), nil
}

// keepLastVersion saves what the run last wrote. If that fails, the next to read the plan does.
func (x *Execution) keepLastVersion(ctx context.Context) {
	_, _ = x.project.Update(ctx, project.Unattended, func(t *project.Tx) error {
		if record := t.Ledger.Plans[x.Run.Plan]; record == nil || !record.HasUnsavedWrites {
			return nil
		}
		switch f, err := t.Open(x.Run.Plan, x.file); {
		case err != nil:
			t.SeeGone()
		case f == x.file:
			t.KeepVersion(f)
		default:
			t.See(f)
		}
		return nil
	})
}
