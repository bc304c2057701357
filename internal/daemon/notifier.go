package daemon

import (
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"planwatchd/internal/app"
	"planwatchd/internal/app/runs"
	"planwatchd/internal/base/hint"
	"planwatchd/internal/base/text"
	"planwatchd/internal/host/notify"
	"planwatchd/internal/rules/run"
)

// notifier sends notices to the desktop and to the user's on_notice. Each has a queue of
// its own, so that neither holds up the other. A notice names the project, the node, the reason and what to do next.
type notifier struct {
	deps    func() *app.Deps
	desktop *notify.Queue
	command *notify.Queue

	mu         sync.Mutex
	stalePlans []string
	lastStale  app.Event
	staleTimer *time.Timer
}

func newNotifier(d *daemon) *notifier {
	return &notifier{
		deps:    d.deps.Load,
		desktop: notify.NewQueue(d.Log),
		command: notify.NewCommandQueue(d.Log, func() []string { return d.deps.Load().Config.OnNotice }),
	}
}

func (n *notifier) send(notice notify.Notice) {
	n.sendToDesktop(notice)
	if len(n.deps().Config.OnNotice) > 0 {
		n.command.Post(notice)
	}
}

func (n *notifier) sendToDesktop(notice notify.Notice) {
	if n.deps().Config.Notify {
		n.desktop.Post(notice)
	}
}

func (n *notifier) planFailed(e app.Event) {
	if runs.ReportsFailure(n.deps(), e) {
		return
	}
	n.send(runs.NewNotice(e, "plan failed",
		text.Line(e.Title, 100),
		text.Line(e.Node+" "+e.Message, 300),
		runs.MendAndRetry(e)))
}

func (n *notifier) runChanged(r *run.Record) {
	notice := runs.NoticeOf(n.deps(), r)
	if r.SendsOwnNotice() {
		n.sendToDesktop(notice)
	} else {
		n.send(notice)
	}
}

// planStale gathers the plans that go stale together, as at start-up, into one summary.
func (n *notifier) planStale(e app.Event) {
	const gather = time.Second
	n.mu.Lock()
	defer n.mu.Unlock()
	n.stalePlans = append(n.stalePlans, text.Line(filepath.Base(e.Root), 40)+": "+text.Line(e.Title, 60))
	n.lastStale = e
	if n.staleTimer != nil {
		n.staleTimer.Stop()
	}
	n.staleTimer = time.AfterFunc(gather, n.sendStaleSummary)
}

func (n *notifier) sendStaleSummary() {
	const listed = 5
	n.mu.Lock()
	defer n.mu.Unlock()
	if len(n.stalePlans) == 0 {
		return
	}
	lines := slices.Clone(n.stalePlans[:min(listed, len(n.stalePlans))])
	if extra := len(n.stalePlans) - listed; extra > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", extra))
	}
	advice := "`planwatchd list --all` shows their files, and `planwatchd recover --plan FILE` says where to go on."
	about := app.Event{Type: app.PlanStale, Time: n.lastStale.Time}
	if len(n.stalePlans) == 1 {
		advice = n.lastStale.Address().Sprintf("%s says where to go on.", hint.Recover)
		about.Path = n.lastStale.Path
	}
	n.send(runs.NewNotice(about, text.Count(len(n.stalePlans), "stale plan"), append(lines, advice)...))
	n.stalePlans = nil
}
