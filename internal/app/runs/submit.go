package runs

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"planwatchd/internal/app"
	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/hint"
	"planwatchd/internal/base/proc"
	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
	"planwatchd/internal/project"
	"planwatchd/internal/project/planfiles"
	"planwatchd/internal/project/store"
	"planwatchd/internal/rules/approval"
	"planwatchd/internal/rules/run"
	"planwatchd/internal/shell/script"
	"planwatchd/internal/view"
)

// Submission is a plan to run.
type Submission struct {
	app.Target
	// NoAgent has the run wait at prose, even if a person has approved the plan for an agent.
	NoAgent bool
}

// Enqueue records a run of an approved plan for the daemon, which is the caller
// and keeps the environment. searchPath is the submitter's PATH. For a plan that
// is in the queue already it returns that run, and releases it if it was idle.
func Enqueue(ctx context.Context, deps *app.Deps, target Submission, searchPath string) (view.Run, error) {
	r, err := submit(ctx, deps, target, searchPath, false)
	if err != nil {
		return view.Run{}, err
	}
	return show(deps, r), nil
}

func submit(
	ctx context.Context, deps *app.Deps, target Submission, searchPath string, foreground bool,
) (*run.Record, error) {
	r := &run.Record{Info: run.Info{Root: target.Root, Foreground: foreground}, Daemon: proc.Self()}
	var f *planfiles.File
	_, err := deps.Project(target.Root).Update(ctx, project.Requested, func(tx *project.Tx) (err error) {
		tx.NeedsState()
		f, err = pinToPlan(deps, r, tx.Read, target, searchPath)
		if err == nil {
			tx.TrustFinished(f)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	apply(r, run.Transition{Cause: run.Submitted})
	if foreground {
		apply(r, run.Transition{Cause: run.Started, Process: r.Daemon})
	}
	return admit(ctx, deps, r, f.Plan)
}

// pinToPlan ties a new run to a plan, which it returns, and to the approval that it has now.
func pinToPlan(
	deps *app.Deps, r *run.Record, tx *project.ReadTx, target Submission, searchPath string,
) (*planfiles.File, error) {
	f, record, err := tx.LoadToChange(target.Plan)
	if err := cmp.Or(err, tx.UpgradeError()); err != nil {
		return nil, err
	}
	if err := tx.Files.CheckUnsealed(f); err != nil {
		return nil, err
	}
	approved, found := tx.Project.ApprovalIn(tx.Ledger, f)
	if !found {
		return nil, NotApprovedError(f.Path, record.Approval != "")
	}
	position := engine.Next(f.Plan)
	if need := position.Need; !r.Foreground && (need == engine.Failed || need == engine.Abandoned) {
		return nil, fault.New(fault.Conflict, "the plan is %s", need).WithHint("%s reopens it", hint.Retry)
	}
	onPath := tx.Project.Programs(f, searchPath)
	if err := script.CheckShells(approved.CommandsAhead(position.Plan), onPath); err != nil {
		return nil, err
	}
	if target.NoAgent {
		approved = approved.WithAgentOf(nil)
	}
	if approved.Agent != nil && !approved.Covers(f.Plan, f.Prose()) {
		return nil, fault.New(fault.NotApproved, "the words of %s are not those approved for an agent", f.Path).
			WithHint("a person must review them with %s in a terminal", hint.Approve.With("--agent", approved.AgentName()))
	}
	record.AcceptPlan()
	r.Plan = f.Path
	r.Branch = record.Worktree.Branch
	r.PinTo(f.Plan, run.Pin{
		WorkDir:  cmp.Or(record.Worktree.WorkDir, tx.Files.Root),
		Approval: approved, Inferable: approval.Propose(f.Plan, onPath).Inferable(),
		MaxAttempts: deps.Config.Attempts, Jobs: deps.Config.Jobs, AgentTimeout: deps.Config.AgentTimeout,
	})
	return f, nil
}

// NotApprovedError refuses to execute anything of a plan that has no approval, or a void one.
func NotApprovedError(path string, hadApproval bool) error {
	message := "the plan in %s is not approved"
	if hadApproval {
		message = "the approval of %s is void: its title, commands or shape have changed"
	}
	return fault.New(fault.NotApproved, message, path).
		WithHint("a person must review it with %s in a terminal", hint.Approve)
}

// admit stores a new run among the others of its plan, and returns the run that stands for it.
func admit(ctx context.Context, deps *app.Deps, r *run.Record, p *plan.Plan) (*run.Record, error) {
	lock, err := deps.Store.LockRuns(ctx)
	if err != nil {
		return nil, store.Unwritable(err)
	}
	defer lock.Unlock()
	stored := OfRoot(deps, r.Root)
	r.NoteSubmitted(stored, deps.Now(), proc.SinceBoot())
	alive := map[int]bool{}
	for _, old := range stored {
		alive[old.ID] = deps.Store.IsExecuting(old)
	}
	admitted, superseded := run.Admit(r, p, stored, alive)
	for _, old := range superseded {
		apply(old, run.Transition{Cause: run.Superseded})
		if err := deps.Store.SaveRun(old, deps.Now()); err != nil {
			return nil, err
		}
	}
	if err := deps.Store.SaveRun(admitted, deps.Now()); err != nil || admitted.Foreground {
		return admitted, err
	}
	return admitted, deps.Store.Root(r.Root).Plan(r.PlanKey).SetQueuedRun(admitted.ID)
}

// ResumeStopped puts back in the queue each run of the target that was stopped for want of an
// approval which it has now. searchPath is the approver's PATH. It returns the runs that go on.
func ResumeStopped(ctx context.Context, deps *app.Deps, target app.Target, searchPath string) (resumed []view.Run) {
	latest := map[string]*run.Record{} // by plan
	for _, r := range OfRoot(deps, target.Root) {
		latest[r.Plan] = r
	}
	for _, path := range slices.Sorted(maps.Keys(latest)) {
		// Without its daemon it has no environment, and only `enqueue` can give it one.
		stopped := latest[path]
		if stopped.State != run.Stopped || stopped.Foreground || !deps.Store.HasDaemon(stopped) {
			continue
		}
		if target.Plan != "" && target.Plan != path {
			continue
		}
		if r, ok := resume(ctx, deps, stopped, searchPath); ok {
			resumed = append(resumed, show(deps, r))
		}
	}
	return resumed
}

func resume(ctx context.Context, deps *app.Deps, stopped *run.Record, searchPath string) (r *run.Record, ok bool) {
	pinned := *stopped
	var f *planfiles.File
	_, err := deps.Project(stopped.Root).Read(ctx, func(tx *project.ReadTx) (err error) {
		again := Submission{app.Target{Root: stopped.Root, Plan: stopped.Plan}, stopped.Agent == ""}
		f, err = pinToPlan(deps, &pinned, tx, again, searchPath)
		return err
	})
	if err != nil || pinned.PlanKey != stopped.PlanKey || pinned.Agent != stopped.Agent {
		return nil, false
	}
	r, err = updateRun(ctx, deps, stopped.ID, func(r *run.Record) bool {
		// The record may have been saved since it was read, as when the daemon notes that it has told the desktop.
		ok = apply(r, run.Transition{Cause: run.Reapproved})
		if ok {
			r.Branch = pinned.Branch
			r.PinTo(f.Plan, pinned.Pin)
		}
		return ok
	})
	return r, ok && err == nil
}
