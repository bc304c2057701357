package ops

import (
	"time"

	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
	recovery "planwatchd/internal/recover"
	"planwatchd/internal/view"
	"planwatchd/internal/workspace"
)

// EventType names something that happened. The values are public.
type EventType string

// The events about plans. Those about runs are "run." and the run's new state.
const (
	PlanChanged    EventType = "plan.changed"
	PlanNormalized EventType = "plan.normalized"
	PlanArchived   EventType = "plan.archived"
	PlanFailed     EventType = "plan.failed"
	PlanStale      EventType = "plan.stale"
	PlanMissing    EventType = "plan.missing"
	PlanBackwards  EventType = "plan.went_backwards"
)

// Event is one line of the daemon's event stream.
type Event struct {
	Type        EventType        `json:"type"`
	Root        string           `json:"root"`
	Time        time.Time        `json:"time"`
	Path        string           `json:"path,omitempty"` // of the plan
	Title       string           `json:"title,omitempty"`
	Status      plan.Status      `json:"status,omitempty"`
	Valid       *bool            `json:"valid,omitempty"`
	Diagnostics plan.Diagnostics `json:"diagnostics,omitempty"`
	Node        string           `json:"node,omitempty"`
	Message     string           `json:"message,omitempty"`
	Archived    string           `json:"archived,omitempty"`
	Report      string           `json:"report,omitempty"` // the file that holds a stale plan's report
	Run         int              `json:"run,omitempty"`
}

func (o *Ops) event(kind EventType, root, path string, p *plan.Plan) Event {
	return Event{Type: kind, Root: root, Time: o.Now(), Path: path, Title: p.Title, Status: p.Status}
}

// Changed returns the event that follows the validation of a plan.
func (o *Ops) Changed(root string, f *workspace.File) Event {
	e := o.event(PlanChanged, root, o.Project(root).Abs(f.Path), f.Plan)
	e.Valid, e.Diagnostics = new(f.Plan.Valid()), f.Plan.Diagnostics
	return e
}

func (t *tx) fileEvent(kind EventType, f *workspace.File) Event {
	return t.event(kind, t.project.Root, t.project.Abs(f.Path), f.Plan)
}

// surveyEvents surveys the root, and reports the plans that went backwards or left their files.
func (t *tx) surveyEvents(files []*workspace.File, vanished []string) (events []Event) {
	for _, f := range files {
		was := t.ledger.Plans[f.Path]
		knew := was != nil && was.Ahead != nil
		if ahead := earlier(t.observe(f).Ahead); ahead != nil && !knew {
			e := t.fileEvent(PlanBackwards, f)
			e.Message = ahead.Text(view.Plain, t.project.Branch())
			events = append(events, e)
		}
	}
	t.survey(nil)
	for _, path := range vanished {
		e := Event{Type: PlanMissing, Root: t.project.Root, Time: t.now, Path: t.project.Abs(path)}
		if record := t.ledger.Plans[path]; record != nil {
			e.Title, e.Status = record.Last.Title, record.Last.Status
		} else if !t.wasMoved(path) {
			e.Type = PlanArchived
		} else {
			continue
		}
		events = append(events, e)
	}
	return events
}

func (t *tx) wasMoved(path string) bool {
	for _, record := range t.ledger.Plans {
		if record.MovedFrom == path {
			return true
		}
	}
	return false
}

// noteFailure reports a failed plan once, unless it failed before the root was watched.
func (t *tx) noteFailure(f *workspace.File, result *Tended) {
	record := t.ledger.Plans[f.Path]
	if f.Plan.Status != plan.StatusFailed || record.FailureNotified {
		return
	}
	watched := t.ledger.WatchedSince.Add(-100 * time.Millisecond) // a file's times lag by a tick or more of the kernel's clock
	if record.FailureNotified = true; f.ModTime.Before(watched) && record.ChangedAt.Before(watched) || t.mustKeep() != nil {
		return
	}
	p := engine.Settled(f.Plan)
	blocked := engine.BlockedOn(p)
	e := t.fileEvent(PlanFailed, f)
	e.Node, e.Message = blocked.ID, blocked.Text+": "+view.WhyFailed(blocked)
	result.Events = append(result.Events, e)
}

// isNewlyStale reports a stale plan once for each content that it has.
func (t *tx) isNewlyStale(f *workspace.File, result *Tended) bool {
	record := t.ledger.Plans[f.Path]
	if record == nil {
		return false
	}
	switch t.verdict(t.project.Root, f, record) {
	case recovery.Stale:
		first := !record.StaleNotified
		record.StaleNotified = true
		return first && t.stateErr == nil
	case recovery.Unowned:
		result.due(record.ChangedAt.Add(t.Config.StaleAfter))
	case recovery.Active:
		record.StaleNotified = false
		result.due(t.now.Add(ownerCheck))
	case recovery.Resting:
	}
	return false
}
