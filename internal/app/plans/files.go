package plans

import (
	"context"
	"strings"

	"planwatchd/internal/app"
	"planwatchd/internal/app/roots"
	"planwatchd/internal/app/runs"
	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/hint"
	"planwatchd/internal/base/text"
	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format"
	"planwatchd/internal/project"
	"planwatchd/internal/project/planfiles"
	"planwatchd/internal/rules/run"
	"planwatchd/internal/shell/script"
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

// New writes a plan from the template, in the file that target names or else
// in its format's usual place. A plan in its way that is over is archived first.
func New(
	ctx context.Context, deps *app.Deps, target app.Target, title string, name plan.FormatName,
) (FileResult, error) {
	return NewDrafted(ctx, deps, target, title, name, "")
}

// NewDrafted is New with a body that format.Draft has accepted. "" stands for the template's.
func NewDrafted(
	ctx context.Context, deps *app.Deps, target app.Target, title string, name plan.FormatName, body string,
) (filed FileResult, err error) {
	title = text.Line(title, longestTitle)
	var traits plan.Format
	filed.Warnings, err = deps.Project(target.Root).Update(ctx, project.Requested, func(tx *project.Tx) error {
		path, doc, err := placeNewPlan(tx, target, title, name)
		if err != nil {
			return err
		}
		if body != "" {
			doc, _ = format.Draft(title, body, tx.Now)
			warnOfVacuousChecks(tx, doc.Plan)
		}
		if tx.Files.Exists(path) {
			_, archive, err := archiveIfOver(tx, path, engine.Settle)
			if err != nil {
				return offerSparePath(tx, err, path, doc.Plan.Format, title)
			}
			filed.Archived = tx.Files.Abs(archive)
		}
		record, err := tx.Create(path, doc.Data)
		if err != nil {
			return err
		}
		record.Own(tx.Read.Session())
		filed.Path = tx.Files.Abs(path)
		traits = doc.Plan.Format
		if target.Plan != "" {
			warnIfUnwatched(tx, path)
		}
		return nil
	})
	if err == nil && filed.Archived != "" {
		filed.Warnings = append(filed.Warnings, runs.Sweep(ctx, deps, target.Root).All()...)
	}
	if err != nil || traits.StaysIfTracked { // then it is a file to commit
		return filed, err
	}
	filed.Ignore = roots.UnignoredFiles(ctx, deps, target.Root)
	repo := deps.Files(target.Root).Git()
	if strings.HasSuffix(filed.Path, traits.Suffix) && repo.WouldAdd(ctx, filed.Path) {
		filed.Ignore = append(filed.Ignore, "*"+traits.Suffix)
	}
	return filed, nil
}

const longestTitle = 200

// placeNewPlan returns the template for a title, and where it goes.
func placeNewPlan(
	tx *project.Tx, target app.Target, title string, name plan.FormatName,
) (path string, doc *format.Document, err error) {
	path, doc = tx.Project.NewPlan(name, title, tx.Now)
	if title == "" || !doc.Plan.Valid() {
		return "", nil, fault.New(fault.Usage, "cannot use %s as a title", text.Quote(title, 60)).
			WithHint("give a few plain words, without a status in brackets")
	}
	if target.Plan != "" {
		path, err = tx.Project.PathForNew(target.Plan, doc)
	}
	return path, doc, err
}

// offerSparePath adds to a refusal to replace the plan at path the command that starts another beside it.
func offerSparePath(tx *project.Tx, refusal error, path string, kind plan.Format, title string) error {
	if !fault.Is(refusal, fault.Conflict) && !fault.Is(refusal, fault.InvalidPlan) {
		return refusal
	}
	command := "planwatchd new --plan " + tx.Project.FullAddress(tx.Project.SparePath(kind, title)).String()
	if kind.FixedPath == "" {
		command += " --format " + string(kind.Name)
	}
	if strings.HasPrefix(title, "-") {
		command += " --"
	}
	// Once the new plan exists, a command that names no plan means that one.
	problem := fault.From(refusal).For(tx.Project.FullAddress(path))
	return problem.WithHint("`%s %s` starts yours beside it. As for that plan, %s",
		command, text.ShellWord(title), problem.Hint)
}

func warnIfUnwatched(tx *project.Tx, path string) {
	if scan, err := tx.Files.Scan(); err == nil && project.ByPath(scan.Files, path) == nil {
		tx.Warn("%s is neither in the project's top folder nor in plan_dirs, so the daemon does not watch it", path)
	}
}

// Archive moves a completed, failed or abandoned plan to the history.
func Archive(ctx context.Context, deps *app.Deps, target app.Target) (filed FileResult, err error) {
	runs.ReapDead(ctx, deps, target.Root)
	filed.Warnings, err = deps.Project(target.Root).Update(ctx, project.Requested, func(tx *project.Tx) error {
		named := target.Plan
		ours, _ := tx.Project.Plans(tx.Ledger)
		if named == "" && len(ours) == 1 && !ours[0].IsOpen() && tx.Project.OwnPath() == "" {
			named = ours[0].Path // and not another tool's open plan, which we never archive
		}
		path, archive, err := archiveIfOver(tx, named, engine.SettleForArchive)
		switch {
		case err != nil:
			return err
		case archive == "":
			tx.Warn("git tracks the plan, so it stays in place; it has been copied to the history before")
		default:
			filed.Archived = tx.Files.Abs(archive)
		}
		filed.Path = tx.Files.Abs(path)
		return nil
	})
	if err == nil {
		filed.Warnings = append(filed.Warnings, runs.Sweep(ctx, deps, target.Root).All()...)
	}
	return filed, err
}

// archiveIfOver archives a plan that is over once settle has drawn its consequences.
func archiveIfOver(
	tx *project.Tx, named string, settle func(*plan.Plan) plan.Changes,
) (path, archive string, err error) {
	f, changes, err := loadIfOver(tx, named, settle)
	if err != nil {
		return "", "", err
	}
	if changes.Header.To.Status != f.Plan.Status {
		if err := tx.WriteWithoutVersion(f, changes); err != nil {
			return "", "", err
		}
	}
	tx.WarnOfOpenBoxes(f)
	archive, err = tx.Archive(f)
	return f.Path, archive, err
}

// loadIfOver refuses a plan that may not be archived. It returns settle's changes to one that may.
func loadIfOver(
	tx *project.Tx, named string, settle func(*plan.Plan) plan.Changes,
) (f *planfiles.File, changes plan.Changes, err error) {
	f, _, err = tx.Read.Load(named)
	if err != nil {
		return nil, changes, err
	}
	if f.Plan.Format.NeverArchived {
		return nil, changes, view.NotApplicableError("archiving", f.Path, f.Plan.Format)
	}
	// Any other obstacle, such as a command under way, leaves the plan unfinished.
	if obstacle, active := tx.Read.MayComplete(f, run.ByArchive, plan.Changes{}, nil); obstacle == run.CheckPending {
		return nil, changes, view.UncheckedError(active.ID)
	}
	changes = settle(f.Plan)
	status := changes.Header.To.Status
	if !status.Over() {
		return nil, changes, fault.New(fault.Conflict, "the plan %s in %s is not finished",
			text.Quote(f.Plan.Title, 80), f.Path).
			WithHint("%s shows what is left, and %s gives it up", hint.Next, hint.Abandon)
	}
	return f, changes, nil
}

// CheckNew changes nothing, and fails where New would refuse. It returns the title as the plan would have it.
func CheckNew(
	ctx context.Context, deps *app.Deps, target app.Target, title string, name plan.FormatName,
) (string, error) {
	title = text.Line(title, longestTitle)
	_, err := deps.Project(target.Root).Update(ctx, project.Requested, func(tx *project.Tx) error {
		path, doc, err := placeNewPlan(tx, target, title, name)
		if err != nil || !tx.Files.Exists(path) {
			return err
		}
		_, _, err = loadIfOver(tx, path, engine.Settle)
		return offerSparePath(tx, err, path, doc.Plan.Format, title)
	})
	return title, err
}

func warnOfVacuousChecks(tx *project.Tx, p *plan.Plan) {
	var found plan.Diagnostics
	script.WarnOfVacuousChecks(p, &found)
	for _, d := range found {
		tx.Warn("line %d: %s; %s", d.Line, d.Message, d.Hint)
	}
}
