package plans

import (
	"cmp"
	"context"

	"planwatchd/internal/app"
	"planwatchd/internal/app/runs"
	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/hint"
	"planwatchd/internal/base/text"
	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format"
	"planwatchd/internal/project"
	"planwatchd/internal/rules/ledger"
	"planwatchd/internal/view"
)

// Restored is the result of Restore.
type Restored struct {
	Path    string `json:"path"`
	Version string `json:"version"`
	// Replaced is the version that the file held, which can be restored in turn.
	Replaced string   `json:"replaced,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
}

// Restore brings a version of a plan back. Without one it takes the version that
// was lost when a plan vanished or went backwards. What the file holds now is
// saved first, and a different plan that is not over is never overwritten.
func Restore(ctx context.Context, deps *app.Deps, target app.Target, version string) (r Restored, err error) {
	var key plan.Key
	r.Warnings, err = deps.Project(target.Root).Update(ctx, project.Requested, func(tx *project.Tx) error {
		if _, err := tx.Read.SeeWithOthers(); err != nil {
			return err
		}
		named, err := namedPath(tx.Project, target)
		if err != nil {
			return err
		}
		r.Version = cmp.Or(version, onlyLostVersion(tx.Ledger, named))
		if r.Version == "" {
			return fault.New(fault.Usage, "say which version to restore").WithHint("%s lists them", hint.History)
		}
		saved, err := tx.Read.ReadVersion(r.Version, named)
		if err != nil {
			return err
		}
		saved.Path = cmp.Or(named, saved.Path)
		path := saved.Path
		doc := format.ParseFile(path, saved.Data)
		if doc.Plan.Status == plan.StatusCompleted && deps.Config.Archive && len(doc.Plan.OpenBoxes()) == 0 {
			tx.Warn("this plan is completed, so a running daemon archives it again after %s; "+
				"`planwatchd retry ID` reopens an action, and so keeps it", deps.Config.Settle)
		}
		r.Path = tx.Files.Abs(path)
		if tx.Files.Exists(path) {
			r.Replaced, err = restoreOver(tx, saved, doc.Plan)
		} else {
			_, err = tx.PutBack(saved)
		}
		if record := tx.Ledger.Plans[path]; record != nil {
			key = record.Key
		}
		return err
	})
	if err == nil {
		r.Warnings = append(r.Warnings, runs.Tidy(ctx, deps, target.Root, key).All()...)
	}
	return r, err
}

// onlyLostVersion returns the version that the plan at path, or with "" any plan,
// has lost. It is "" unless there is exactly one.
func onlyLostVersion(l *ledger.Ledger, path string) string {
	var lost, others []string
	for at, record := range l.Plans {
		if version := record.LostVersion(); version != "" && (path == "" || at == path) {
			if record.NeedsAdoption() {
				others = append(others, version)
			} else {
				lost = append(lost, version)
			}
		}
	}
	if len(lost) == 0 && (path != "" || len(l.OurPaths()) == 0) {
		lost = others
	}
	if len(lost) != 1 {
		return ""
	}
	return view.ShortVersion(lost[0])
}

// restoreOver puts a copy, which reads as content, in a file that exists. It returns the version that the file held.
func restoreOver(tx *project.Tx, saved project.Copy, content *plan.Plan) (replaced string, err error) {
	path := saved.Path
	f, err := tx.Project.Find(path)
	if err != nil {
		return "", err
	}
	if live := tx.Project.LiveRun(path); live != nil {
		return "", runs.StillRunningError(live.ID)
	}
	tx.Read.See(f)
	isOtherWork := f.Plan.Valid() && content.Valid() && !saved.IsOf(f.Plan, content) && !f.Plan.Status.Over()
	if f.Data == nil || isOtherWork {
		return "", fault.New(fault.Conflict, "%s holds a different, unfinished plan: %s", path, text.Quote(f.Plan.Title, 80)).
			WithHint("abandon that one first, or restore to another file with --plan FILE")
	}
	replaced = view.ShortVersion(f.Version())
	return replaced, tx.Overwrite(f, saved)
}
