package runs

import (
	"context"
	"maps"

	"planwatchd/internal/app"
	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/proc"
	"planwatchd/internal/base/proc/procid"
	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format"
	"planwatchd/internal/project"
	"planwatchd/internal/project/planfiles"
	"planwatchd/internal/project/store"
	"planwatchd/internal/project/undo"
	"planwatchd/internal/project/worklog"
	"planwatchd/internal/rules/approval"
	"planwatchd/internal/rules/attempt"
	"planwatchd/internal/rules/evidence"
	"planwatchd/internal/rules/ledger"
	"planwatchd/internal/rules/run"
)

// Execution is a run that this process has claimed, with the run lock of its work folder. Call End once.
type Execution struct {
	Progress *run.Progress
	Run      *run.Record
	// HasTurnToCollect is for the next Advance, as in run.Input.
	HasTurnToCollect bool

	deps    *app.Deps
	project *project.Project
	unlock  func()
	groups  store.GroupNote
	undoLog *undo.Log
	shift   *store.Shift    // nil while the run changes nothing in its folder
	work    *worklog.Writer // nil until it is needed
	patches patchSaver
	// workAtStart is what the work log knew before this process changed it. It is nil until the plan has been read.
	workAtStart map[plan.NodeKey]run.Work
	file        *planfiles.File // as it was last read or written; nil before the first Advance
	permitted   approvalCheck
	evidence    evidence.Facts   // of file
	attempts    *attempt.History // of file; nil without an agent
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
	warnings, err = x.project.Update(context.WithoutCancel(ctx), project.Requested, func(tx *project.Tx) error {
		tx.By.Run = x.Run.ID
		x.Run.FollowClock(x.deps.Now(), proc.SinceBoot())
		f, err := x.reread(tx)
		if err != nil {
			return err
		}
		if x.undoLog == nil {
			x.undoLog = tx.Project.UndoLog(f)
		}
		recorded := x.evidence
		if f != x.file {
			recorded = tx.Project.Evidence(f)
		}
		record := tx.Ledger.Plans[f.Path]
		if record == nil {
			record = tx.Read.See(f)
		}
		s := run.Input{
			Plan:         f.Plan,
			Approved:     x.isApproved(tx, f, record),
			Cancelled:    ctx.Err() != nil,
			FailedVerify: record.FailedVerify.Step,
			Evidence:     recorded,
			Rollbacks:    x.undoLog.Rollbacks(f.Plan),
			Now:          tx.Now,
			Attempts:     record.Attempts,
		}
		s.HasTurnToCollect = x.HasTurnToCollect
		s.Work, err = x.readWork(f)
		if err != nil {
			return err
		}
		if x.Run.Agent != "" {
			s.Prose = f.Prose()
			s.Place = tx.Project.PlaceOf(f)
		}
		d = run.Decide(x.Progress, s)
		prepare(d.Directive)
		tx.By.Evidence = d.Evidence
		tx.By.Attempts = d.Attempts
		x.noteAttempts(tx, f, d)
		if err := x.write(tx, f, &d); err != nil {
			return err
		}
		x.attempts = d.Attempts
		x.file = f
		x.evidence = recorded
		maps.Copy(x.evidence, d.Evidence)
		return nil
	})
	if err == nil {
		x.Progress.NoteDecision(d)
	}
	return d, warnings, err
}

// reread returns the run's plan as it is now.
func (x *Execution) reread(tx *project.Tx) (*planfiles.File, error) {
	f, err := tx.Files.Open(x.Run.Plan, x.file)
	if err != nil || f == x.file {
		return f, err
	}
	tx.Read.See(f)
	switch {
	case !f.Plan.Valid():
		return nil, format.Invalid(tx.Files.Abs(f.Path), f.Plan)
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
func (x *Execution) isApproved(tx *project.Tx, f *planfiles.File, record *ledger.Record) bool {
	check := approvalCheck{f, tx.Ledger.Folder, tx.Ledger.Standing, record.Approval}
	if check != x.permitted && tx.Project.PermitsIn(tx.Ledger, f, x.Run.Approval) {
		x.permitted = check
	}
	return check == x.permitted
}

func (x *Execution) write(tx *project.Tx, f *planfiles.File, d *run.Decision) (err error) {
	if ending := &d.Directive.Ending; ending.Cause == run.PlanCompleted {
		ending.Detail, err = tx.Change(f, d.Changes)
		return err
	}
	if err := tx.WriteWithoutVersion(f, d.Changes); err != nil {
		return err
	}
	if d.Refuted.ID != "" {
		tx.NoteCheck(f, f.Plan.Find(d.Refuted.ID), evidence.None, d.Refuted.Reason, 0)
	}
	if record := tx.Ledger.Plans[f.Path]; record != nil && d.FailedVerify != 0 {
		record.NoteFailedVerify(f.Plan.Node(d.FailedVerify))
	}
	return nil
}

// Lost says how the run ends now that its plan is not in its file. sure is false
// while the file may only be in the middle of a save.
func (x *Execution) Lost() (ending run.Transition, sure bool) {
	f, isOwn := planOf(x.deps, x.Run)
	if isOwn {
		return run.Transition{Cause: run.PlanUnreadable}, false
	}
	return missingPlan(x.deps, x.Run, f != nil).Ending()
}

// NoteActivities tells other processes what the run is doing. None says that it is between two jobs.
func (x *Execution) NoteActivities(all []run.Activity) {
	if len(all) == 0 {
		x.deps.Store.ClearActivity(x.Run.ID)
		return
	}
	_ = x.deps.Store.SetActivities(x.Run.ID, all) // without the note, `top` only shows less
}
