package ops

import (
	"context"
	"strings"

	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/text"
	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format"
	"planwatchd/internal/project"
	"planwatchd/internal/project/planfiles"
	"planwatchd/internal/rules/run"
	"planwatchd/internal/view"
)

// FileResult says where a plan is after an operation that makes or moves one.
type FileResult struct {
	Path string `json:"path"`
	// Archived is where a plan went in the history, if one did.
	Archived string `json:"archived,omitempty"`
	// Ignore suggests lines for .gitignore, which we never edit.
	Ignore   []string `json:"suggest_gitignore,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
}

// NewPlan writes a plan from the template, in the file that target names or else
// in its format's usual place. A plan in its way that is over is archived first.
func (o *Ops) NewPlan(ctx context.Context, target Target, title string, name plan.FormatName) (FileResult, error) {
	return o.NewDraftedPlan(ctx, target, title, name, "")
}

// NewDraftedPlan is NewPlan with a body that format.Draft has accepted. "" stands for the template's.
func (o *Ops) NewDraftedPlan(
	ctx context.Context, target Target, title string, name plan.FormatName, body string,
) (filed FileResult, err error) {
	title = text.Line(title, longestTitle)
	var traits plan.Format
	filed.Warnings, err = o.project(target.Root).Update(ctx, project.Requested, func(t *project.Tx) error {
		path, doc, err := placeNewPlan(t, target, title, name)
		if err != nil {
			return err
		}
		if body != "" {
			doc, _ = format.Draft(title, body, t.Now)
			warnOfVacuousChecks(t, doc.Plan)
		}
		if t.Exists(path) {
			_, archive, err := archiveIfOver(t, path, engine.Settle)
			if err != nil {
				return offerSparePath(t, err, path, doc.Plan.Format, title)
			}
			filed.Archived = t.Abs(archive)
		}
		record, err := t.Create(path, doc.Data)
		if err != nil {
			return err
		}
		record.Own(t.Session())
		filed.Path = t.Abs(path)
		traits = doc.Plan.Format
		if target.Plan != "" {
			warnIfUnwatched(t, path)
		}
		return nil
	})
	if err != nil || traits.StaysIfTracked { // then it is a file to commit
		return filed, err
	}
	filed.Ignore = o.UnignoredFiles(ctx, target.Root)
	repo := o.Workspace(target.Root).Git()
	if strings.HasSuffix(filed.Path, traits.Suffix) && repo.WouldAdd(ctx, filed.Path) {
		filed.Ignore = append(filed.Ignore, "*"+traits.Suffix)
	}
	return filed, nil
}

const longestTitle = 200

// placeNewPlan returns the template for a title, and where it goes.
func placeNewPlan(
	t *project.Tx, target Target, title string, name plan.FormatName,
) (path string, doc *format.Document, err error) {
	path, doc = t.NewPlan(name, title, t.Now)
	if title == "" || !doc.Plan.Valid() {
		return "", nil, fault.New(fault.Usage, "cannot use %s as a title", text.Quote(title, 60)).
			WithHint("give a few plain words, without a status in brackets")
	}
	if target.Plan != "" {
		path, err = t.PathForNew(target.Plan, doc)
	}
	return path, doc, err
}

// offerSparePath adds to a refusal to replace the plan at path the command that starts another beside it.
func offerSparePath(t *project.Tx, refusal error, path string, kind plan.Format, title string) error {
	if !fault.Is(refusal, fault.Conflict) && !fault.Is(refusal, fault.InvalidPlan) {
		return refusal
	}
	command := "planwatchd new --plan " + string(t.FullAddress(t.SparePath(kind, title)))
	if kind.FixedPath == "" {
		command += " --format " + string(kind.Name)
	}
	if strings.HasPrefix(title, "-") {
		command += " --"
	}
	// Once the offer is taken up, a command that names no plan means the new one.
	problem := t.FullAddress(path).InError(refusal)
	return problem.WithHint("`%s %s` starts yours beside it. As for that plan, %s",
		command, text.ShellWord(title), problem.Hint)
}

func warnIfUnwatched(t *project.Tx, path string) {
	if scan, err := t.Scan(); err == nil && project.ByPath(scan.Files, path) == nil {
		t.Warn("%s is neither in the project's top folder nor in plan_dirs, so the daemon does not watch it", path)
	}
}

// UnignoredFiles returns the lines that a project's .gitignore would do well to have.
func (o *Ops) UnignoredFiles(ctx context.Context, root string) (lines []string) {
	w := o.Workspace(root)
	repo := w.Git()
	paths := []string{plan.AndOrFile}
	if w.HistoryObstacle() == "" {
		paths = append(paths, planfiles.HistoryDir+"/")
	}
	for _, path := range paths {
		if repo.WouldAdd(ctx, path) {
			lines = append(lines, path)
		}
	}
	return lines
}

// Archive moves a completed, failed or abandoned plan to the history.
func (o *Ops) Archive(ctx context.Context, target Target) (filed FileResult, err error) {
	filed.Warnings, err = o.project(target.Root).Update(ctx, project.Requested, func(t *project.Tx) error {
		named := target.Plan
		if ours, _ := t.Plans(t.Ledger); named == "" && len(ours) == 1 && !ours[0].IsOpen() && t.OwnPath() == "" {
			named = ours[0].Path // and not another tool's open plan, which we never archive
		}
		path, archive, err := archiveIfOver(t, named, engine.SettleForArchive)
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

// archiveIfOver archives a plan that is over once settle has drawn its consequences.
func archiveIfOver(
	t *project.Tx, named string, settle func(*plan.Plan) plan.Changes,
) (path, archive string, err error) {
	f, changes, err := loadIfOver(t, named, settle)
	if err != nil {
		return "", "", err
	}
	if changes.Header.To.Status != f.Plan.Status {
		if err := t.WriteWithoutVersion(f, changes); err != nil {
			return "", "", err
		}
	}
	t.WarnOfOpenBoxes(f)
	archive, err = t.Archive(f)
	return f.Path, archive, err
}

// loadIfOver refuses a plan that may not be archived. It returns settle's changes to one that may.
func loadIfOver(
	t *project.Tx, named string, settle func(*plan.Plan) plan.Changes,
) (f *planfiles.File, changes plan.Changes, err error) {
	f, _, err = t.Load(named)
	if err != nil {
		return nil, changes, err
	}
	if err := view.OnlyForOurs("archiving", f.Path, f.Plan); err != nil {
		return nil, changes, err
	}
	switch obstacle, active := t.MayComplete(f, run.ByArchive, plan.Changes{}, nil); obstacle {
	case run.UnjudgedTicks:
		return nil, changes, view.UnjudgedTicksError(f.Plan)
	case run.CheckPending:
		return nil, changes, view.UncheckedError(active.ID)
	default: // a command that is under way leaves the plan unfinished
	}
	changes = settle(f.Plan)
	status := changes.Header.To.Status
	if !status.Over() {
		return nil, changes, fault.New(fault.Conflict, "the plan %s in %s is not finished",
			text.Quote(f.Plan.Title, 80), f.Path).
			WithHint("`planwatchd next` shows what is left, and `planwatchd abandon` gives it up")
	}
	return f, changes, nil
}
