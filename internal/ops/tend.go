package ops

import (
	"context"
	"errors"
	"fmt"
	"time"

	"planwatchd/internal/engine"
	"planwatchd/internal/format"
	"planwatchd/internal/plan"
	"planwatchd/internal/proc"
	recovery "planwatchd/internal/recover"
	"planwatchd/internal/safefile"
	"planwatchd/internal/store"
	"planwatchd/internal/workspace"
)

const (
	// longestTurn bounds how long consequences wait for a live owner's stop hook.
	longestTurn = 5 * time.Minute
	// ownerCheck is how often a live owner is looked for, since its death causes no event.
	ownerCheck = 15 * time.Second
)

// Visit is what the daemon brings to one look at a root.
type Visit struct {
	Root  string
	Files []*workspace.File
	// Unchanged says since when each file has held its content.
	Unchanged map[string]time.Time
	// Vanished lists the plans that were there at the last visit.
	Vanished []string
	// Started is when the daemon started, and Watching when it learned of the root.
	Started, Watching time.Time
}

// Tended is the outcome of a visit.
type Tended struct {
	Events []Event
	// Due is when to come back even if nothing changes, or zero.
	Due      time.Time
	Warnings []string
}

func (r *Tended) due(at time.Time) {
	if r.Due.IsZero() || at.Before(r.Due) {
		r.Due = at
	}
}

// Tend does a root's unattended work: it notes versions, normalizes and
// archives plans that have been left alone for long enough, and finds those
// that have failed or gone stale. Calling it again is harmless.
func (o *Ops) Tend(ctx context.Context, v Visit) (result Tended, err error) {
	var stale []recovery.Evidence
	warnings, err := o.transact(ctx, v.Root, unattended, func(t *tx) error {
		if t.ledger.WatchedSince.IsZero() && len(v.Files) > 0 {
			if t.ledger.WatchedSince = v.Watching; t.ledger.AddedAt.After(v.Started) {
				t.ledger.WatchedSince = t.ledger.AddedAt // it takes the daemon a moment to learn of that
			}
		}
		files := t.tendable(v)
		result.Events = t.surveyEvents(files, v.Vanished)
		var failures error
		for _, f := range files {
			since, watched := v.Unchanged[f.Path]
			if !watched || !f.Plan.Valid() {
				continue
			}
			t.noteFailure(f, &result)
			switch err := t.tend(f, since, &result); {
			case errors.Is(err, safefile.ErrChanged): // its author is at work, and an event will follow
			case errors.Is(err, safefile.ErrBusy):
				result.due(t.now.Add(time.Second))
			case err != nil:
				failures = errors.Join(failures, fmt.Errorf("%s: %w", f.Path, err))
			}
			if t.isNewlyStale(f, &result) {
				stale = append(stale, t.evidence(f, files, nil))
			}
		}
		return failures
	})
	result.Warnings = warnings
	for _, e := range stale {
		e.Git = askGit(ctx, o.Project(v.Root))
		event := o.event(PlanStale, v.Root, e.Path, e.Plan)
		var saveErr error
		event.Report, saveErr = o.Store.Root(v.Root).SaveReport(e.Path, recovery.Build(e).Text(recovery.Full)+"\n")
		result.Events, err = append(result.Events, event), errors.Join(err, saveErr)
	}
	return result, err
}

// tendable returns the visit's plans that no run is executing, less those that
// have changed again since they were read: noting these would look like a step back.
func (t *tx) tendable(v Visit) (files []*workspace.File) {
	for _, f := range v.Files {
		if t.liveRun(v.Root, f.Path) != nil {
			continue
		}
		if record := t.ledger.Plans[f.Path]; f.Data != nil && (record == nil || record.Version != store.Sum(f.Data)) {
			if now, _ := t.project.Open(f.Path, f); now != f {
				continue
			}
		}
		files = append(files, f)
	}
	return files
}

// tend takes one valid plan through whichever stages it has waited for.
func (t *tx) tend(f *workspace.File, since time.Time, result *Tended) error {
	record := t.ledger.Plans[f.Path]
	settle := t.Config.Settle
	if record.Owner != nil && t.state.MidTurn(record.Owner.ID) && proc.Alive(record.Owner.Process) {
		settle = max(settle, longestTurn)
	}
	spelled, settledDoc, err := t.normalForms(f)
	if err != nil {
		return err
	}
	quietAt, settleAt := since.Add(t.Config.Quiet), since.Add(settle)
	if settledDoc != f.Document || t.isToArchive(f) {
		if !t.now.Before(settleAt) {
			return t.conclude(f, settledDoc, result)
		}
		result.due(t.now.Add(min(settleAt.Sub(t.now), max(t.Config.Settle, time.Second)))) // the owner may die meanwhile
	}
	if spelled == f.Document || f.CutOff() {
		return nil
	}
	if t.now.Before(quietAt) {
		result.due(quietAt)
		return nil
	}
	_, err = t.normalize(f, spelled, result)
	return err
}

// normalForms returns the plan after the first stage of normalizing, and after both.
func (t *tx) normalForms(f *workspace.File) (spelled, settled *format.Document, err error) {
	if !t.Config.Normalize {
		return f.Document, f.Document, nil
	}
	if spelled, err = f.Rewrite(plan.Changes{}, plan.Stages{Spelling: true}); err != nil {
		return nil, nil, err
	}
	settled, err = normalForm(f.Document)
	return spelled, settled, err
}

func normalForm(doc *format.Document) (*format.Document, error) {
	return doc.Rewrite(engine.Settle(doc.Plan), plan.Stages{Spelling: true, Consequences: true})
}

func (t *tx) isToArchive(f *workspace.File) bool {
	return t.Config.Archive && f.Plan.Status == plan.StatusCompleted && !t.ledger.Plans[f.Path].Copied
}

// mayTouch holds the rules for rewriting or moving a plan that nobody asked us to.
func (t *tx) mayTouch(f *workspace.File, result *Tended) (bool, error) {
	if t.project.GitAtWork() {
		result.due(t.now.Add(max(t.Config.Settle, time.Second)))
		return false, nil
	}
	record := t.ledger.Plans[f.Path]
	if record.Committed == record.Version {
		return false, nil
	}
	tracking, err := t.project.Tracking(t.ctx, f)
	if record.Committed = ""; tracking == workspace.Committed {
		record.Committed = record.Version
	}
	return err == nil && tracking != workspace.Committed, err
}

// normalize writes a normal form of the plan, if it may. Our tidying is no sign of life.
func (t *tx) normalize(f *workspace.File, doc *format.Document, result *Tended) (bool, error) {
	if may, err := t.mayTouch(f, result); !may {
		return false, err
	}
	changedAt := t.ledger.Plans[f.Path].ChangedAt
	if err := t.replace(f, doc); err != nil {
		return false, err
	}
	notified := t.ledger.Plans[f.Path].StaleNotified
	record := t.observe(f)
	record.ChangedAt, record.StaleNotified = changedAt, notified
	result.Events = append(result.Events, t.fileEvent(PlanNormalized, f))
	return true, nil
}

// conclude writes the consequences, then archives a completed plan.
func (t *tx) conclude(f *workspace.File, doc *format.Document, result *Tended) error {
	if doc != f.Document {
		if _, err := t.normalize(f, doc, result); err != nil {
			return err
		}
	}
	if !t.isToArchive(f) || t.stateErr != nil {
		return nil
	}
	// A committed crash-proof plan is only copied, which touches nothing.
	may, err := t.mayTouch(f, result)
	if err != nil || !may && (f.Plan.Format.Name == format.AndOr || t.project.GitAtWork()) {
		return err
	}
	archived, err := t.archive(f)
	if archived != "" {
		e := t.fileEvent(PlanArchived, f)
		e.Archived = t.project.Abs(archived)
		result.Events = append(result.Events, e)
	}
	return err
}
