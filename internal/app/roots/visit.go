package roots

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"planwatchd/internal/app"
	"planwatchd/internal/app/runs"
	"planwatchd/internal/base/safefile"
	"planwatchd/internal/engine"
	"planwatchd/internal/project"
	"planwatchd/internal/project/planfiles"
	recovery "planwatchd/internal/recover"
	"planwatchd/internal/rules/ledger"
	"planwatchd/internal/view"
)

// ownerCheck is how often a live owner is looked for, since its death causes no event.
const ownerCheck = 15 * time.Second

// Rescan is what the daemon has just found in a root.
type Rescan struct {
	Root  string
	Files []*planfiles.File
	// Unchanged says since when each file has held its content.
	Unchanged map[string]time.Time
	// Vanished lists the plans that were there at the last rescan.
	Vanished []string
	// Started is when the daemon started, and Watching when it learned of the root.
	Started, Watching time.Time
}

// Visited is the outcome of a visit.
type Visited struct {
	Events []app.Event
	// Again is when to come back even if nothing changes, or zero.
	Again    time.Time
	Warnings []string
}

// Visit does a root's unattended work: it saves versions, normalizes and
// archives plans that have been left alone for long enough, and finds those
// that have failed or gone stale. Calling it again is harmless.
func Visit(ctx context.Context, deps *app.Deps, scan Rescan) (Visited, error) {
	p := deps.Project(scan.Root)
	v := visitor{Rescan: scan, staleAfter: deps.Config.StaleAfter}
	warnings, err := p.Update(ctx, project.Unattended, v.visit)
	v.Warnings = warnings
	if err != nil { // the ledger was not saved, so a failure would be notified again at every visit
		v.Events = slices.DeleteFunc(v.Events, func(e app.Event) bool { return e.Type == app.PlanFailed })
		return v.Visited, errors.Join(v.failures, err)
	}
	if slices.ContainsFunc(v.Events, func(e app.Event) bool { return e.Type == app.PlanArchived }) {
		v.Warnings = append(v.Warnings, runs.Sweep(ctx, deps, p.Files.Root).All()...)
	}
	for _, e := range v.stale {
		e.Git = p.AskGit(ctx, e.Plan.Worktree)
		e.Runs = runs.HistoryOf(deps, runs.OfRoot(deps, p.Files.Root), e.Plan.Key)
		event := app.Event{
			Type: app.PlanStale, Root: scan.Root, Time: deps.Now(), Path: e.Path, Title: e.Plan.Title, Status: e.Plan.Status,
		}
		report := recovery.Build(e).Text(recovery.Full)
		event.Report, err = deps.Store.Root(p.Files.Root).Plan(e.Plan.Key).SaveReport(report + "\n")
		v.Events = append(v.Events, event)
		v.failures = errors.Join(v.failures, err)
	}
	return v.Visited, v.failures
}

// visitor is one call of Visit.
type visitor struct {
	Rescan
	Visited
	tx         *project.Tx
	staleAfter time.Duration
	stale      []recovery.Input
	failures   error // of single plans, which stop no other
}

func (v *visitor) comeBackAt(at time.Time) { v.Again = ledger.Sooner(v.Again, at) }

func (v *visitor) event(kind app.EventType, f *planfiles.File) app.Event {
	return app.PlanEvent(kind, v.tx.Files, f, v.tx.Now)
}

func (v *visitor) visit(tx *project.Tx) error {
	v.tx = tx
	if len(v.Files) > 0 {
		tx.Ledger.NoteWatching(v.Started, v.Watching)
	}
	files := slices.DeleteFunc(slices.Clone(v.Files), v.mustSkip)
	for _, f := range files {
		v.see(f)
	}
	tx.Read.SeeGone()
	for _, path := range v.Vanished {
		v.reportVanished(path)
	}
	for _, f := range files {
		if since, watched := v.Unchanged[f.Path]; watched && f.Plan.Valid() && v.isOurConcern(f) {
			v.reportFailure(f)
			if !f.Plan.Format.MarkersOnly {
				v.normalize(f, since)
			}
			v.reportStale(f, files)
		}
	}
	return nil
}

// isOurConcern reports whether a plan that has been seen is ours, or has been adopted.
func (v *visitor) isOurConcern(f *planfiles.File) bool {
	return !f.NeedsAdoption() || v.tx.Ledger.Plans[f.Path].IsAdopted()
}

// mustSkip reports whether a run is executing the plan, or it has changed again
// since it was read. Seeing that older version now would look like going backwards.
func (v *visitor) mustSkip(f *planfiles.File) bool {
	if v.tx.Project.LiveRun(f.Path) != nil {
		return true
	}
	if f.Data == nil || v.tx.Ledger.IsLastVersion(f.Path, f.Version()) {
		return false
	}
	now, _ := v.tx.Files.Open(f.Path, f)
	return now == nil || now.Version() != f.Version()
}

// see notes a plan's version, and reports it if it has just gone backwards.
func (v *visitor) see(f *planfiles.File) {
	before := v.tx.Ledger.Plans[f.Path]
	known := before != nil && before.Ahead != nil
	if ahead := v.tx.Read.See(f).Ahead; ahead != nil && !known && v.isOurConcern(f) {
		e := v.event(app.PlanBackwards, f)
		e.Message = recovery.EarlierOf(ahead).Text(view.Plain, v.tx.Files.Git().Branch())
		v.Events = append(v.Events, e)
	}
}

func (v *visitor) reportVanished(path string) {
	e := app.Event{Type: app.PlanMissing, Root: v.Root, Time: v.tx.Now, Path: v.tx.Files.Abs(path)}
	switch record := v.tx.Ledger.Plans[path]; {
	case record.NeverArchived(): // its tool archives and deletes its own
		return
	case record != nil:
		e.Title = record.Last.Title
		e.Status = record.Last.Status
	case v.tx.Ledger.MovedTo(path) != "":
		return
	default:
		e.Type = app.PlanArchived
	}
	v.Events = append(v.Events, e)
}

func (v *visitor) reportFailure(f *planfiles.File) {
	if !v.tx.Ledger.NoteFailureNotice(f.Path, f.Plan.Status, f.ModTime) {
		return
	}
	blocked := engine.BlockedOn(engine.Settled(f.Plan))
	e := v.event(app.PlanFailed, f)
	e.Saved = f.ModTime
	e.Node = blocked.ID
	e.Message = blocked.Text + ": " + view.WhyFailed(blocked)
	v.Events = append(v.Events, e)
}

func (v *visitor) normalize(f *planfiles.File, unchangedSince time.Time) {
	result, err := v.tx.NormalizeWhenDue(f, unchangedSince)
	v.comeBackAt(result.Again)
	if result.Normalized {
		v.Events = append(v.Events, v.event(app.PlanNormalized, f))
	}
	if result.Archive != "" {
		e := v.event(app.PlanArchived, f)
		e.Archived = v.tx.Files.Abs(result.Archive)
		if v.tx.Files.InStateHistory(result.Archive) {
			e.Message = "in planwatchd's state, since " + v.tx.Files.HistoryObstacle()
		}
		v.Events = append(v.Events, e)
	}
	switch {
	case errors.Is(err, safefile.ErrChanged): // its author is at work, and an event will follow
	case errors.Is(err, safefile.ErrBusy):
		v.comeBackAt(v.tx.Now.Add(time.Second))
	case err != nil:
		v.failures = errors.Join(v.failures, fmt.Errorf("%s: %s", f.Path, project.ErrorWithHint(err)))
	}
}

func (v *visitor) reportStale(f *planfiles.File, all []*planfiles.File) {
	record := v.tx.Ledger.Plans[f.Path]
	if record == nil {
		return // it has just been archived
	}
	switch v.tx.Project.Verdict(f, record) {
	case recovery.Stale:
		if record.NoteStaleNotice() {
			v.stale = append(v.stale, v.tx.Read.ReportInput(f, all))
		}
	case recovery.Unowned:
		v.comeBackAt(record.ChangedAt.Add(v.staleAfter))
	case recovery.Active:
		record.NoteActive()
		v.comeBackAt(v.tx.Now.Add(ownerCheck))
	case recovery.Resting:
	}
}

// ChangedEvent returns the event that follows the validation of a plan.
func ChangedEvent(deps *app.Deps, root string, f *planfiles.File) app.Event {
	e := app.PlanEvent(app.PlanChanged, deps.Files(root), f, deps.Now())
	e.Valid = new(f.Plan.Valid())
	e.Diagnostics = f.Plan.Diagnostics.For(e.Address())
	return e
}
