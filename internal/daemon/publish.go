package daemon

import (
	"log/slog"
	"strings"

	"planwatchd/internal/app"
	"planwatchd/internal/base/hint"
	"planwatchd/internal/base/text"
	"planwatchd/internal/view"
)

// publish gives an event to the subscribers, the log and, where it is news for a person, the desktop.
func (d *daemon) publish(e app.Event) {
	d.events.Publish(e)
	log := d.Log.With(slog.String("plan", text.Escape(e.Path)))
	switch e.Type {
	case app.PlanChanged:
		if problem, invalid := e.Diagnostics.FirstError(); invalid {
			d.Log.Warn(view.Diagnostic(e.Path, problem), "fix", problem.Hint.String())
		} else {
			log.Debug("validated")
		}
	case app.PlanNormalized:
		log.Info("normalized")
	case app.PlanArchived:
		if e.Archived != "" {
			log = log.With("to", text.Escape(e.Archived))
		}
		log.Info("archived")
	case app.PlanFailed:
		log.Warn("plan failed", "node", e.Node, "reason", text.Line(e.Message, 300))
		d.notices.planFailed(e)
	case app.PlanStale:
		log.Info(e.Address().Sprintf("plan is stale; %s reports on it", hint.Recover), "report", e.Report)
		d.notices.planStale(e)
	case app.PlanMissing:
		log.Warn(e.Address().Sprintf("plan is gone; %s brings it back", hint.Restore))
	case app.PlanBackwards:
		log.Warn(e.Message)
	default:
		if e.Message != "" {
			log = log.With("detail", text.Line(e.Message, 300))
		}
		log.Info(strings.Replace(string(e.Type), ".", " ", 1), "run", e.Run)
	}
}
