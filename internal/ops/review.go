package ops

import (
	"context"

	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
	"planwatchd/internal/proc"
	"planwatchd/internal/store"
	"planwatchd/internal/workspace"
)

// Review brings a run up to date with what has happened around it, and reports
// whether that changed it. It does not save the run, and only Reap may save
// one that it finds dead.
func (o *Ops) Review(run *store.Run) bool {
	was := run.State
	switch {
	case !run.Active():
	case run.State == store.Running:
		if proc.Alive(run.Process) {
			break
		}
		// It may have ended in good order since its record was read.
		if fresh, err := o.Store.Run(run.ID); err == nil && !fresh.Updated.Equal(run.Updated) {
			*run = *fresh
			o.Review(run)
		} else {
			run.State, run.Message = store.Interrupted, "the run's process died, so the outcome of what it was running is unknown"
			run.Hint = "`planwatchd status` shows the interrupted action; `planwatchd retry` lets it run again, and `planwatchd mark` records its outcome"
		}
	default:
		o.reviewResting(run)
	}
	return run.State != was
}

// reviewResting decides about a run that has no process: queued, waiting or held.
func (o *Ops) reviewResting(run *store.Run) {
	end := func(state store.RunState, message string) {
		run.State, run.Node, run.Message, run.Hint = state, "", message, ""
	}
	project, held := o.Project(run.Root), !proc.Alive(run.Holder)
	f, err := project.Open(run.Plan, nil)
	switch {
	case err != nil || f.Plan.Valid() && f.Plan.ID != run.PlanID:
		if state, message, over := o.fate(run, f); over {
			end(state, message)
			return
		}
	case !f.Plan.Valid():
	case held && engine.Next(f.Plan).Need == engine.Completed:
		end(store.Completed, "the plan was completed without this run")
		return
	case !held && run.State == store.Waiting && engine.Next(f.Plan).Key() != run.WaitsAt:
		end(store.Queued, "")
	}
	if held && run.State != store.Held {
		run.State, run.Message = store.Held, "the daemon that had this run's environment has stopped, and environments are never saved"
		run.Hint = "`planwatchd enqueue` in the project releases it"
	}
}

// fate says what has become of a run whose plan is not in its file. f is what is there instead, or nil.
func (o *Ops) fate(run *store.Run, f *workspace.File) (state store.RunState, message string, over bool) {
	project := o.Project(run.Root)
	if archived := project.Archived(run.PlanID, run.Created); archived != nil {
		if settled(archived) == plan.StatusCompleted {
			return store.Completed, "the plan is complete, and archived as " + archived.Path, true
		}
		return store.Cancelled, "the plan was archived unfinished", true
	}
	if f != nil {
		return store.Cancelled, "a different plan has replaced the one that this run was for", true
	}
	ledger, _ := o.Store.Root(run.Root).Ledger()
	record := ledger.Plans[run.Plan]
	// An editor may remove a file for a moment while saving it.
	over = record == nil || !project.Exists(".") || !record.GoneAt.IsZero() && o.Now().Sub(record.GoneAt) > o.Config.Settle
	return store.Cancelled, "the plan is gone", over
}

// Reap ends what a dead run left running, and only then records it as interrupted.
func (o *Ops) Reap(ctx context.Context, id int) (*store.Run, error) {
	run, err := o.Store.Run(id)
	if err != nil || run.State != store.Running || proc.Alive(run.Process) {
		return run, err
	}
	for _, leader := range o.Store.Groups(id) {
		proc.EndGroup(leader, Grace)
	}
	return o.UpdateRun(ctx, id, o.Review)
}

// ReapRoot reaps every dead run of a root.
func (o *Ops) ReapRoot(ctx context.Context, root string) error {
	for _, run := range o.stored(root) {
		if run.State == store.Running {
			if _, err := o.Reap(ctx, run.ID); err != nil {
				return err
			}
		}
	}
	return nil
}
