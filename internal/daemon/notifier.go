package daemon

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"planwatchd/internal/notify"
	"planwatchd/internal/ops"
	"planwatchd/internal/plan"
	"planwatchd/internal/run"
	"planwatchd/internal/text"
)

// notifier words the desktop notices. Each names the project, the node, the reason and what to do next.
type notifier struct {
	post    func(notify.Notice)
	enabled func() bool

	mu         sync.Mutex
	stalePlans []string
	lastStale  plan.Address
	staleTimer *time.Timer
}

func (n *notifier) send(root, what string, urgent bool, lines ...string) {
	if n.enabled() {
		lines = slices.DeleteFunc(lines, func(line string) bool { return line == "" })
		title := text.Line(filepath.Base(root), 60) + ": " + what
		n.post(notify.Notice{Title: title, Body: strings.Join(lines, "\n"), Urgent: urgent})
	}
}

func (n *notifier) planFailed(e ops.Event) {
	n.send(e.Root, "plan failed", true,
		text.Line(e.Title, 100),
		text.Line(e.Node+" "+e.Message, 300),
		e.Address().In("Mend the cause, then run `planwatchd retry`."))
}

func (n *notifier) runChanged(r *run.Record) {
	what := map[run.State]string{run.Waiting: "run is waiting", run.Held: "run is held"}[r.State]
	if what == "" {
		what = "run " + string(r.State)
	}
	n.send(r.Root, what, r.State == run.Failed,
		text.Line(r.Title, 100),
		text.Line(r.Message, 300),
		text.Escape(plan.AddressOfFile(filepath.Join(r.Root, r.Plan)).In(r.Hint))) // clipping could cut off --plan
}

// planStale gathers the plans that go stale together, as at start-up, into one summary.
func (n *notifier) planStale(e ops.Event) {
	const gather = time.Second
	n.mu.Lock()
	defer n.mu.Unlock()
	n.stalePlans = append(n.stalePlans, text.Line(filepath.Base(e.Root), 40)+": "+text.Line(e.Title, 60))
	n.lastStale = e.Address()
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
	hint := "`planwatchd list --all` shows their files, and `planwatchd recover --plan FILE` says where to go on."
	if len(n.stalePlans) == 1 {
		hint = n.lastStale.In("`planwatchd recover` says where to go on.")
	}
	lines = append(lines, hint)
	n.send("planwatchd", text.Count(len(n.stalePlans), "stale plan"), false, lines...)
	n.stalePlans = nil
}
