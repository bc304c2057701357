package plans

import (
	"context"
	"strings"

	"planwatchd/internal/app"
	"planwatchd/internal/app/runs"
	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/hint"
	"planwatchd/internal/base/text"
	"planwatchd/internal/engine"
	"planwatchd/internal/project"
	"planwatchd/internal/project/planfiles"
	"planwatchd/internal/view"
)

// Rejected is the result of Reject.
type Rejected struct {
	Path string `json:"path"`
	Node string `json:"node"`
	view.Removal
	Announcements []string `json:"announcements"`
	Warnings      []string `json:"warnings,omitempty"`
}

// Reject takes a finished action's work out and reopens it. With no open plan it means the latest, which it brings
// back from the history. The reason reaches an agent as a person's words, so the socket and MCP do not offer this.
//
// The plan is reopened first. After a kill in between, the next attempt is asked to take the work out.
func Reject(ctx context.Context, deps *app.Deps, target app.Target, id, reason string) (result Rejected, err error) {
	reason = strings.TrimSpace(reason)
	if reason == "" {
		return result, fault.New(fault.Usage, "a rejection needs a reason, which the next attempt is told").
			WithHint("%s", hint.Reject.With(id, "--reason", "TEXT"))
	}
	runs.ReapDead(ctx, deps, target.Root)
	p := deps.Project(target.Root)
	f, err := locateValid(ctx, p, target.Plan)
	if err == nil {
		id = engine.RejectedID(f.Plan, id)
		_, err = engine.Reject(f.Plan, id, reason)
	}
	if err != nil {
		return result, err
	}
	unlock, err := runs.LockWork(ctx, deps, target.Root, f.Plan.Key)
	if err != nil {
		return result, err
	}
	var change engine.RetryAtResult
	located := f
	result.Warnings, err = p.Update(ctx, project.Requested, func(tx *project.Tx) (err error) {
		tx.NeedsState()
		f, change, err = reopenRejected(ctx, deps, tx, located, id, reason)
		return err
	})
	if err != nil {
		unlock()
		return result, err
	}
	n := f.Plan.Find(id).AsStep()
	if n.Task != nil && n.Task.ID == id {
		n.ID = id
		n.Text = n.Task.Text
	}
	result.Removal, err = runs.TakeOut(context.WithoutCancel(ctx), deps, target.Root, f, n)
	unlock()
	if err != nil {
		problem := fault.From(err)
		return result, fault.New(problem.Code, "%s is reopened, but taking its work out failed: %s", n.ID, problem.Message).
			WithHint("%s shows that work, and the next attempt is told if it is still there", hint.Diff.With(n.ID))
	}
	result.Warnings = append(result.Warnings, runs.Tidy(ctx, deps, target.Root, f.Plan.Key).Warnings...)
	result.Path = p.Files.Abs(f.Path)
	result.Node = n.ID
	own := runs.OfPlan(deps, runs.OfRoot(deps, target.Root), f.Plan.Key)
	goOn := hint.New("%s does it again.", own.Again)
	if own.Latest != nil && own.Latest.Active() {
		goOn = hint.New("Run %d does it again when it goes on.", own.Latest.ID)
	}
	result.Announcements = view.RejectedLines(n, change, result.Removal, goOn.For(p.AddressOf(f)))
	return result, nil
}

func reopenRejected(
	ctx context.Context, deps *app.Deps, tx *project.Tx, located *planfiles.File, id, reason string,
) (f *planfiles.File, change engine.RetryAtResult, err error) {
	path := tx.Ledger.PathOf(located.Plan.Key)
	if path == "" {
		path, err = tx.Unarchive(located)
	}
	if err != nil {
		return nil, change, err
	}
	f, record, err := tx.Read.LoadToChange(path)
	if err != nil {
		return nil, change, err
	}
	if f.Plan.Key != located.Plan.Key {
		return nil, change, fault.New(fault.Conflict, "%s holds another plan by now", text.Escape(path)).
			WithHint("%s lists the earlier ones", hint.History)
	}
	change, err = engine.Reject(f.Plan, id, reason)
	if err != nil {
		return nil, change, err
	}
	before := f.Plan
	tx.Read.AfterCommit(func() {
		_ = tx.Project.WorkLog(f).NoteRetry(before)    // otherwise `diff` still shows what was rolled back
		_, _ = tx.Project.UndoLog(f).NoteRetry(before) // otherwise the next attempt goes back to before the first
	})
	tx.By.Node = before.Find(id).ID
	tx.By.Reason = "rejected: " + reason
	err = runs.Wake(ctx, deps, tx.Files.Root, f, change.Repeatable, func() error {
		_, err := tx.Change(f, change.Changes)
		record = tx.Ledger.Plans[f.Path]
		record.SetAttempts(record.Attempts.Rejecting(f.Plan, f.Plan.Find(id), reason))
		return err
	})
	return f, change, err
}

// locateValid is locate for a plan that must be valid. One that has left the history again is found where it is now.
func locateValid(ctx context.Context, p *project.Project, named string) (f *planfiles.File, err error) {
	_, err = p.Read(ctx, func(tx *project.ReadTx) (err error) {
		var archived bool
		f, archived, err = locate(tx, named, "")
		if err != nil || !archived {
			return err
		}
		if path := tx.Ledger.PathOf(f.Plan.Key); path != "" && tx.Files.Exists(path) {
			f, _, err = locate(tx, path, "")
		}
		return err
	})
	if err == nil {
		_, err = nodeToDiff(f, "")
	}
	return f, err
}
