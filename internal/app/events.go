package app

import (
	"time"

	"planwatchd/internal/base/hint"
	"planwatchd/internal/plan"
	"planwatchd/internal/project/planfiles"
	"planwatchd/internal/rules/run"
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

// StepWaiting is only in notices. It says that a step needs a person, while its run goes on with others.
const StepWaiting EventType = "step.waiting"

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
	// Saved is when a plan that has failed was last written.
	Saved time.Time `json:"-"`
}

// Address names the event's plan in a hint. It is absolute, since events are read later and from anywhere.
func (e Event) Address() hint.Address { return hint.Address(e.Path) }

// PlanEvent returns an event about a plan as it is in a file.
func PlanEvent(kind EventType, w planfiles.Workspace, f *planfiles.File, now time.Time) Event {
	return Event{Type: kind, Root: w.Root, Time: now, Path: w.Abs(f.Path), Title: f.Plan.Title, Status: f.Plan.Status}
}

// RunEventType returns the type of the event for a run that has reached a state.
func RunEventType(state run.State) EventType { return EventType("run." + state) }
