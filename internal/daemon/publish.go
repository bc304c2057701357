package daemon

import (
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"planwatchd/internal/notify"
	"planwatchd/internal/ops"
	"planwatchd/internal/run"
	"planwatchd/internal/text"
	"planwatchd/internal/view"
)

// publish gives an event to the subscribers, the log and, where it is news for a person, the desktop.
func (d *daemon) publish(e ops.Event) {
	d.events.Publish(e)
	log := d.Log.With(slog.String("plan", text.Escape(e.Path)))
	switch e.Type {
	case ops.PlanChanged:
		if problem, invalid := e.Diagnostics.FirstError(); invalid {
			d.Log.Warn(view.Diagnostic(e.Path, problem), "fix", problem.Hint)
		} else {
			log.Debug("validated")
		}
	case ops.PlanNormalized:
		log.Info("normalized")
	case ops.PlanArchived:
		if e.Archived != "" {
			log = log.With("to", text.Escape(e.Archived))
		}
		log.Info("archived")
	case ops.PlanFailed:
		log.Warn("plan failed", "node", e.Node, "reason", text.Line(e.Message, 300))
		d.notices.planFailed(e)
	case ops.PlanStale:
		log.Info("plan is stale; `planwatchd recover` reports on it", "report", e.Report)
		d.notices.stale(e)
	case ops.PlanMissing:
		log.Warn("plan is gone; `planwatchd restore` brings it back")
	case ops.PlanBackwards:
		log.Warn(e.Message)
	default:
		if e.Message != "" {
			log = log.With("detail", text.Line(e.Message, 300))
		}
		log.Info(strings.Replace(string(e.Type), ".", " ", 1), "run", e.Run)
	}
}

// notifier words the desktop notices. Each names the project, the node, the reason and what to do next.
type notifier struct {
	post    func(notify.Notice)
	enabled func() bool

	mu         sync.Mutex
	stalePlans []string
	staleTimer *time.Timer
}

func (n *notifier) send(root, what string, urgent bool, lines ...string) {
	if n.enabled() {
		lines = slices.DeleteFunc(lines, func(line string) bool { return line == "" })
		n.post(notify.Notice{Title: text.Line(filepath.Base(root), 60) + ": " + what, Body: strings.Join(lines, "\n"), Urgent: urgent})
	}
}

func (n *notifier) planFailed(e ops.Event) {
	n.send(e.Root, "plan failed", true, text.Line(e.Title, 100), text.Line(e.Node+" "+e.Message, 300), "Mend the cause, then run `planwatchd retry`.")
}

func (n *notifier) run(r *run.Record) {
	what := map[run.State]string{run.Waiting: "run is waiting", run.Held: "run is held"}[r.State]
	if what == "" {
		what = "run " + string(r.State)
	}
	n.send(r.Root, what, r.State == run.Failed, text.Line(r.Title, 100), text.Line(r.Message, 300), text.Line(r.Hint, 200))
}

// stale gathers the plans that go stale together, as at start-up, into one summary.
func (n *notifier) stale(e ops.Event) {
	const gather, listed = time.Second, 5
	n.mu.Lock()
	defer n.mu.Unlock()
	n.stalePlans = append(n.stalePlans, text.Line(filepath.Base(e.Root), 40)+": "+text.Line(e.Title, 60))
	if n.staleTimer != nil {
		n.staleTimer.Stop()
	}
	n.staleTimer = time.AfterFunc(gather, func() {
		n.mu.Lock()
		defer n.mu.Unlock()
		lines := slices.Clone(n.stalePlans[:min(listed, len(n.stalePlans))])
		if extra := len(n.stalePlans) - listed; extra > 0 {
			lines = append(lines, fmt.Sprintf("and %d more", extra))
		}
		if len(lines) > 0 {
			n.send("planwatchd", text.Count(len(n.stalePlans), "stale plan"), false, append(lines, "`planwatchd recover` in a project says where to go on.")...)
		}
		n.stalePlans = nil
	})
}
