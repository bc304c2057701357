package plans

import (
	"context"
	"slices"

	"planwatchd/internal/app"
	"planwatchd/internal/app/runs"
	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/hint"
	"planwatchd/internal/base/text"
	"planwatchd/internal/plan"
	"planwatchd/internal/project"
	"planwatchd/internal/project/planfiles"
	"planwatchd/internal/project/store"
	"planwatchd/internal/project/worklog"
	"planwatchd/internal/work/patch"
)

// Diff is what an action, a group or a whole plan changed. For the plan, Node is "" and Label its title.
type Diff struct {
	Path     string `json:"path"`
	Archived bool   `json:"archived"`
	Node     string `json:"node"`
	Label    string `json:"label"`
	patch.Patch
}

// DiffOf returns the patch of a node, or with "" of the plan. With no open plan, it means the latest.
func DiffOf(ctx context.Context, deps *app.Deps, target app.Target, id string) (result Diff, err error) {
	runs.ReapDead(ctx, deps, target.Root)
	var f *planfiles.File
	p := deps.Project(target.Root)
	_, err = p.Read(ctx, func(tx *project.ReadTx) (err error) {
		f, result.Archived, err = locate(tx, target.Plan, "")
		return err
	})
	if err != nil {
		return result, err
	}
	n, err := nodeToDiff(f, id)
	if fault.Is(err, fault.NotFound) {
		n = removedStep(p, f, id)
	}
	if n == nil && err != nil {
		return result, err
	}
	result.Path = p.Files.Abs(f.Path)
	result.Label = f.Plan.Title
	if n != nil {
		result.Node = n.ID
		result.Label = n.Text
	}
	state := deps.Store.Root(p.Files.Root).Plan(f.Plan.Key)
	written, err := worklog.Open(state.WorkLogDir()).Patch(ctx, p.Files.Root, f.Plan, n)
	if written == nil && err == nil {
		written, err = savedPatch(state, n)
	}
	if err != nil {
		return Diff{}, err
	}
	result.Patch = *written
	return result, nil
}

// removedStep returns the deleted action that has this id from run.Removed, or nil.
func removedStep(p *project.Project, f *planfiles.File, id string) *plan.Node {
	for _, n := range p.RemovedSteps(f) {
		if n.ID == id {
			return n
		}
	}
	return nil
}

// savedPatch returns the patch that an action has left, which outlasts the work log.
func savedPatch(state store.Plan, n *plan.Node) (*patch.Patch, error) {
	if n != nil && n.Key == 0 { // a task
		for _, step := range slices.Backward(n.Children) {
			if saved, err := savedPatch(state, step); err == nil {
				return saved, nil
			}
		}
	}
	if n == nil || n.Kind != plan.Action {
		return nil, noPatch(n)
	}
	switch saved, err := state.Patch(n.Key); {
	case err != nil:
		return nil, err
	case saved == nil:
		return nil, noPatch(n)
	case saved.Failure != "":
		return nil, fault.New(fault.NotFound, "%s has no patch: %s", n.ID, text.Escape(saved.Failure))
	default:
		return &saved.Patch, nil
	}
}

// nodeToDiff returns nil for the whole plan.
func nodeToDiff(f *planfiles.File, id string) (*plan.Node, error) {
	if !f.Plan.Valid() {
		return nil, fault.New(fault.InvalidPlan, "%s has errors, so its ids are unclear", text.Escape(f.Path)).
			WithHint("%s names them", hint.Check)
	}
	n := f.Plan.Find(id)
	if n == nil && id != "" {
		return nil, fault.New(fault.NotFound, "%s has no node %s", text.Quote(f.Plan.Title, 80), text.Quote(id, 40)).
			WithHint("%s shows the ids of the actions that have run", hint.Timeline)
	}
	if n == nil || n.Task == nil {
		return n, nil
	}
	// A task's work is logged under whichever step led it.
	task := &plan.Node{Work: &plan.Work{}, ID: n.Task.ID, Text: n.Task.Text, Kind: plan.And}
	task.Children = f.Plan.StepsOf(n.Task)
	return task, nil
}

func noPatch(n *plan.Node) error {
	name := "the plan"
	if n != nil {
		name = n.ID
	}
	why := "no run with an agent or a branch has worked on it, or what it changed has expired"
	switch {
	case n == nil || n.Kind != plan.Action:
	case n.State == plan.Pending || n.State == plan.Pruned:
		why = "no agent has worked on it"
	case n.State == plan.InProgress:
		why = "no agent's attempt at it has ended yet"
	}
	return fault.New(fault.NotFound, "%s has no patch: %s", name, why).
		WithHint("patches are kept for the actions of %s", hint.Run.With("--agent", "NAME"))
}
