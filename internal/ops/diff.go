package ops

import (
	"context"
	"errors"
	"fmt"
	"time"

	"planwatchd/internal/fault"
	"planwatchd/internal/patch"
	"planwatchd/internal/plan"
	"planwatchd/internal/project"
	"planwatchd/internal/store"
	"planwatchd/internal/text"
	"planwatchd/internal/timeline"
	"planwatchd/internal/worklog"
	"planwatchd/internal/workspace"
)

// Diff is what one action changed.
type Diff struct {
	Path     string `json:"path"`
	Archived bool   `json:"archived"`
	Node     string `json:"node"`
	Label    string `json:"label"`
	patch.Patch
}

// SavePatch stores what an action has changed, or why git could not say, for Diff.
func (x *Execution) SavePatch(ctx context.Context, p *plan.Plan, action *plan.Node, changes worklog.Changes) error {
	written, err := patch.Write(context.WithoutCancel(ctx), x.Run.Root, changes.Set)
	saved := store.Patch{
		Patch: written, Path: x.file.Path, Outline: p.Outline(), Action: action.Index, Time: x.ops.Now(),
	}
	if err != nil {
		saved.Failure = err.Error()
	}
	return errors.Join(err, x.ops.store.Root(x.Run.Root).SavePatch(p.ID, string(changes.Start), saved))
}

// Diff returns the patch of an action that was handed to an agent. With no open plan, it means the latest.
func (o *Ops) Diff(ctx context.Context, target Target, id string) (result Diff, err error) {
	if id == "" {
		return result, fault.New(fault.Usage, "no action is named").WithHint("give the id of one, such as 1.2")
	}
	_, err = o.project(target.Root).Read(ctx, func(v *project.View) error {
		files, err := v.SeeWithOthers()
		if err != nil {
			return err
		}
		f, archived, err := liveOrArchived(v, files, target.Plan)
		if err != nil {
			return err
		}
		action, err := actionToDiff(f, id)
		if err != nil {
			return err
		}
		log := v.Timeline(f)
		if archived {
			log = v.ArchivedTimeline(f)
		}
		saved, err := o.store.Root(v.Root).FindPatch(f.Plan.ID, func(p *store.Patch) bool {
			namesake := project.ByPath(files, p.Path)
			isAnothers := !archived && p.Path != f.Path && namesake != nil && namesake.Plan.ID == f.Plan.ID
			return !isAnothers && isFromLifeOf(log, archived, p) && isOfAction(p, f.Plan, action)
		})
		if saved == nil && err == nil {
			err = noPatch(action)
		} else if err == nil && saved.Failure != "" {
			err = fault.New(fault.NotFound, "%s has no patch: %s", action.ID, text.Escape(saved.Failure))
		}
		if err == nil {
			result = Diff{Path: v.Abs(f.Path), Archived: archived, Node: action.ID, Label: action.Text, Patch: saved.Patch}
		}
		return err
	})
	return result, err
}

// liveOrArchived finds the plan that is named, or else the current one, in its place or in the history.
func liveOrArchived(
	v *project.View, files []*workspace.File, named string,
) (f *workspace.File, archived bool, err error) {
	if named == "" {
		return currentOrLatest(v, files)
	}
	path, _ := v.Rel(named) // Find reports a path that leads out
	if f := v.ArchivedAt(func(archive string) bool { return archive == path }); f != nil {
		return f, true, nil
	}
	f, err = v.Find(named)
	if err == nil || v.Exists(path) {
		return f, false, err
	}
	if f := v.FindArchived(named); f != nil {
		return f, true, nil
	}
	if t, _ := timelineOfPath(v, files, named); t.Archived { // the last plan that the path held
		return v.FindArchived(t.Path), true, nil
	}
	return nil, false, err
}

func actionToDiff(f *workspace.File, id string) (*plan.Node, error) {
	if !f.Plan.Valid() {
		return nil, fault.New(fault.InvalidPlan, "%s has errors, so its ids are unclear", text.Escape(f.Path)).
			WithHint("`planwatchd check` names them")
	}
	n := f.Plan.Find(id)
	switch {
	case n == nil:
		return nil, fault.New(fault.NotFound, "%s has no node %s", text.Quote(f.Plan.Title, 80), text.Quote(id, 40)).
			WithHint("`planwatchd timeline` shows the ids of the actions that have run")
	case n.Kind != plan.Action:
		return nil, fault.New(fault.Usage, "%s is a group, and patches are kept by action", n.ID).
			WithHint("name one of the actions under it")
	}
	return n, nil
}

// isFromLifeOf tells a plan's patches from those of an earlier or later plan with the same title.
func isFromLifeOf(log *timeline.Log, archived bool, p *store.Patch) bool {
	if len(log.Entries) == 0 {
		return true
	}
	first := log.Entries[0]
	last := log.Entries[len(log.Entries)-1]
	isEarlier := log.Dropped() == 0 && first.What != timeline.Restored && p.Time.Before(first.Time)
	return !isEarlier && (!archived || !p.Time.After(last.Time.Add(time.Second)))
}

func isOfAction(p *store.Patch, now *plan.Plan, action *plan.Node) bool {
	followed := now.Follow(p.Outline)
	return p.Action >= 0 && p.Action < len(followed) && followed[p.Action] == action
}

func noPatch(action *plan.Node) error {
	why := fmt.Sprintf("no run handed it to an agent, or its patch has made room for newer ones (%d, or %d MiB)",
		store.MaxPatches, store.MaxPatchBytes>>20)
	switch {
	case action.State == plan.Pending || action.State == plan.Pruned:
		why = "no agent has worked on it"
	case action.State == plan.InProgress:
		why = "no agent's attempt at it has been judged yet"
	case action.Run.Form == plan.Explicit:
		why = "it is a command"
	}
	return fault.New(fault.NotFound, "%s has no patch: %s", action.ID, why).
		WithHint("patches are kept for the prose actions that `planwatchd run --agent NAME` hands over")
}
