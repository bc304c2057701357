package plans

import (
	"context"
	"fmt"

	"planwatchd/internal/app"
	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/hint"
	"planwatchd/internal/base/text"
	"planwatchd/internal/plan"
	"planwatchd/internal/project"
	"planwatchd/internal/project/planfiles"
	"planwatchd/internal/project/store"
	"planwatchd/internal/work/patch"
)

// Diff is what one action changed.
type Diff struct {
	Path     string `json:"path"`
	Archived bool   `json:"archived"`
	Node     string `json:"node"`
	Label    string `json:"label"`
	patch.Patch
}

// DiffOf returns the patch of an action that was handed to an agent. With no open plan, it means the latest.
func DiffOf(ctx context.Context, deps *app.Deps, target app.Target, id string) (result Diff, err error) {
	if id == "" {
		return result, fault.New(fault.Usage, "no action is named").WithHint("give the id of one, such as 1.2")
	}
	_, err = deps.Project(target.Root).Read(ctx, func(tx *project.ReadTx) error {
		f, archived, err := locate(tx, target.Plan, "")
		if err != nil {
			return err
		}
		action, err := actionToDiff(f, id)
		if err != nil {
			return err
		}
		saved, err := deps.Store.Root(tx.Files.Root).Plan(f.Plan.Key).Patch(action.Key)
		if saved == nil && err == nil {
			err = noPatch(action)
		} else if err == nil && saved.Failure != "" {
			err = fault.New(fault.NotFound, "%s has no patch: %s", action.ID, text.Escape(saved.Failure))
		}
		if err == nil {
			result = Diff{
				Path: tx.Files.Abs(f.Path), Archived: archived, Node: action.ID, Label: action.Text, Patch: saved.Patch,
			}
		}
		return err
	})
	return result, err
}

func actionToDiff(f *planfiles.File, id string) (*plan.Node, error) {
	if !f.Plan.Valid() {
		return nil, fault.New(fault.InvalidPlan, "%s has errors, so its ids are unclear", text.Escape(f.Path)).
			WithHint("%s names them", hint.Check)
	}
	n := f.Plan.Find(id)
	switch {
	case n == nil:
		return nil, fault.New(fault.NotFound, "%s has no node %s", text.Quote(f.Plan.Title, 80), text.Quote(id, 40)).
			WithHint("%s shows the ids of the actions that have run", hint.Timeline)
	case n.Kind != plan.Action:
		return nil, fault.New(fault.Usage, "%s is a group, and patches are kept by action", n.ID).
			WithHint("name one of the actions under it")
	}
	return n, nil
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
		WithHint("patches are kept for the prose actions that %s hands over", hint.Run.With("--agent", "NAME"))
}
