package ops

import (
	"context"

	"planwatchd/internal/engine"
	"planwatchd/internal/fault"
	"planwatchd/internal/ledger"
	"planwatchd/internal/plan"
	"planwatchd/internal/project"
	"planwatchd/internal/text"
	"planwatchd/internal/workspace"
)

// Filed says where a plan is after an operation that makes or moves one.
type Filed struct {
	Path string `json:"path"`
	// Archived is where a plan went in the history, if one did.
	Archived string `json:"archived,omitempty"`
	// Ignore suggests lines for .gitignore, which we never edit.
	Ignore   []string `json:"suggest_gitignore,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
}

// NewPlan writes a plan from the template. A plan in its way that is over is archived first.
func (o *Ops) NewPlan(
	ctx context.Context, root string, caller ledger.Caller, title string, name plan.FormatName,
) (filed Filed, err error) {
	title = text.Line(title, 200)
	var traits plan.Format
	filed.Warnings, err = o.project(root).Update(ctx, project.Requested, func(t *project.Tx) error {
		path, doc := t.NewPlan(name, title, t.Now)
		if title == "" || !doc.Plan.Valid() {
			return fault.New(fault.Usage, "cannot use %s as a title", text.Quote(title, 60)).
				WithHint("give a few plain words, without a status in brackets")
		}
		if t.Exists(path) {
			_, archive, err := archiveIfOver(t, path)
			if err != nil {
				return err
			}
			filed.Archived = t.Abs(archive)
		}
		t.Forget(path)
		record, err := t.Create(path, doc.Data, 0)
		if err != nil {
			return err
		}
		record.Own(t.Ledger.SessionOf(caller))
		filed.Path = t.Abs(path)
		traits = doc.Plan.Format
		return nil
	})
	if err == nil && !traits.StaysIfTracked { // then it is no file to commit
		filed.Ignore = o.UnignoredFiles(ctx, root)
	}
	return filed, err
}

// UnignoredFiles returns the lines that a project's .gitignore would do well to have.
func (o *Ops) UnignoredFiles(ctx context.Context, root string) (lines []string) {
	w := o.Workspace(root)
	repo := w.Git()
	paths := []string{plan.AndOrFile}
	if w.HistoryObstacle() == "" {
		paths = append(paths, workspace.HistoryDir+"/")
	}
	for _, path := range paths {
		if repo.Exists() && !repo.Ignores(ctx, path) {
			lines = append(lines, path)
		}
	}
	return lines
}

// Archive moves a completed, failed or abandoned plan to the history.
func (o *Ops) Archive(ctx context.Context, target Target) (filed Filed, err error) {
	filed.Warnings, err = o.project(target.Root).Update(ctx, project.Requested, func(t *project.Tx) error {
		path, archive, err := archiveIfOver(t, target.Plan)
		switch {
		case err != nil:
			return err
		case archive == "":
			t.Warn("git tracks the plan, so it stays in place; it has been copied to the history before")
		default:
			filed.Archived = t.Abs(archive)
		}
		filed.Path = t.Abs(path)
		return nil
	})
	return filed, err
}

func archiveIfOver(t *project.Tx, named string) (path, archive string, err error) {
	f, _, err := t.Load(named)
	if err != nil {
		return "", "", err
	}
	changes := engine.Settle(f.Plan)
	status := changes.Header.To.Status
	if !status.Over() {
		return "", "", fault.New(fault.Conflict, "the plan %s in %s is not finished", text.Quote(f.Plan.Title, 80), f.Path).
			WithHint("`planwatchd next` shows what is left, and `planwatchd abandon` gives it up")
	}
	if status != f.Plan.Status {
		if err := t.ChangeInPassing(f, changes); err != nil {
			return "", "", err
		}
	}
	archive, err = t.Archive(f)
	return f.Path, archive, err
}
