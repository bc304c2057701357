// Package doctor looks over an installation, and gives each problem with its fix.
package doctor

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"planwatchd/internal/agent"
	"planwatchd/internal/agent/setup"
	"planwatchd/internal/api"
	"planwatchd/internal/fault"
	"planwatchd/internal/notify"
	"planwatchd/internal/ops"
	"planwatchd/internal/service"
	"planwatchd/internal/text"
	"planwatchd/internal/version"
)

// Level says how much a finding matters. The values are public.
type Level string

// The levels. Only a Problem makes the installation unhealthy.
const (
	OK      Level = "ok"
	Advice  Level = "advice"
	Problem Level = "problem"
)

// Finding is the result of one check.
type Finding struct {
	Check  string `json:"check"`
	Level  Level  `json:"level"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"`
}

// Report is every finding.
type Report struct {
	Healthy  bool      `json:"healthy"`
	Findings []Finding `json:"findings"`
}

// Patient is the installation to look over.
type Patient struct {
	Ops       *ops.Ops
	ConfigErr error
	Root      string // the project that the person is in
	Service   *service.Manager
	Setup     setup.Options
	// SendTest shows a notification, rather than only asking whether one could be shown.
	SendTest bool
}

type exam struct {
	Patient
	Report
}

func (e *exam) add(check string, level Level, fix, format string, args ...any) {
	e.Findings = append(e.Findings, Finding{check, level, text.Escape(fmt.Sprintf(format, args...)), text.Escape(fix)})
	e.Healthy = e.Healthy && level != Problem
}

func (e *exam) fail(check string, level Level, err error, fallback string) {
	problem := fault.From(err)
	if problem.Hint != "" {
		fallback = problem.Hint
	}
	e.add(check, level, fallback, "%s", problem.Message)
}

// Examine runs every check.
func Examine(ctx context.Context, p Patient) Report {
	e := &exam{p, Report{Healthy: true}}
	e.config()
	health, running := e.daemon(ctx)
	e.service(ctx, running)
	e.roots(health)
	e.watches(health)
	e.hooks()
	e.notifications(ctx)
	if lines := p.Ops.UnignoredFiles(ctx, p.Root); len(lines) > 0 {
		e.add("gitignore", Advice, "add "+strings.Join(lines, " and ")+" to "+filepath.Join(p.Root, ".gitignore"), "git would pick up this project's working plans")
	}
	return e.Report
}

func (e *exam) config() {
	path := e.Ops.Paths.Config
	if e.ConfigErr != nil {
		e.fail("config", Problem, e.ConfigErr, "")
	} else if _, err := os.Stat(path); err != nil {
		e.add("config", OK, "", "the defaults apply; %s would change them", path)
	} else {
		e.add("config", OK, "", "%s", path)
	}
	if _, err := e.Ops.StoredRuns(); err != nil {
		e.fail("state", Problem, err, "check the permissions of "+e.Ops.Paths.State)
	}
}

// Mismatch returns the error for a daemon of another version than this binary, or nil.
func Mismatch(daemon api.Version) error {
	if daemon.Version == version.String() {
		return nil
	}
	return fault.New(fault.Conflict, "the daemon is version %s, but this is version %s", text.Line(daemon.Version, 80), version.String()).
		WithHint("`planwatchd service restart` restarts it; `planwatchd service install` also points the service at this binary")
}

func (e *exam) daemon(ctx context.Context) (health api.Health, running bool) {
	client := api.NewClient(e.Ops.Paths.Socket)
	v, err := client.Version(ctx)
	if err != nil {
		e.fail("socket", Problem, err, "`planwatchd service restart` restarts the daemon")
		return health, false
	}
	e.add("socket", OK, "", "the daemon (pid %d) answers on %s", v.PID, e.Ops.Paths.Socket)
	if err := Mismatch(v); err != nil {
		e.fail("version", Problem, err, "")
	} else {
		e.add("version", OK, "", "%s", v.Version)
	}
	health, err = client.Health(ctx)
	if err == nil && health.State != e.Ops.Paths.State {
		e.add("state", Problem, "give both the same XDG_STATE_HOME; `planwatchd service install` records this shell's",
			"the daemon keeps its state in %s, but this shell uses %s", health.State, e.Ops.Paths.State)
	}
	return health, true
}

func (e *exam) service(ctx context.Context, daemonRuns bool) {
	if e.Service == nil {
		return
	}
	switch state, err := e.Service.Status(ctx); {
	case err != nil:
		e.fail("service", Advice, err, "`planwatchd serve` runs the daemon without one")
	case state == service.Running:
		e.add("service", OK, "", "running; log: %s", e.Service.Logs())
	case state == service.NotInstalled:
		e.add("service", Advice, "`planwatchd service install`", "not installed, so the daemon does not start at login")
	case state == service.Stopped && daemonRuns:
		e.add("service", Advice, "stop `planwatchd serve`, then `planwatchd service start`", "stopped, while another daemon runs")
	default:
		e.add("service", Problem, "`planwatchd service start`; log: "+e.Service.Logs(), "%s", state)
	}
}

func (e *exam) roots(health api.Health) {
	roots, err := e.Ops.Roots()
	if err != nil {
		e.fail("roots", Problem, err, "check the permissions of "+e.Ops.Paths.State)
	}
	roots = slices.Compact(slices.Sorted(slices.Values(append(roots, health.Named...))))
	var readable []string
	for _, root := range roots {
		scan, err := e.Ops.Workspace(root).Scan()
		if err != nil {
			e.add("roots", Problem, "make it readable, or `planwatchd remove "+root+"`", "cannot read the root %s: %v", root, err)
			continue
		}
		readable = append(readable, root)
		if err := e.Ops.CheckLedger(root); err != nil {
			e.fail("state", Problem, err, "check the permissions of "+e.Ops.Paths.State)
		}
		for _, f := range scan.Files {
			if problem, invalid := f.Plan.Diagnostics.FirstError(); invalid {
				e.add("plans", Advice, problem.Hint, "%s:%d: %s", filepath.Join(root, f.Path), problem.Line, problem.Message)
			}
		}
		for _, kept := range scan.Kept {
			e.add("plans", Problem, "compare it with the plan beside it, then delete it", "%s may hold an edit that was made during one of our writes", kept)
		}
	}
	const listed = 5
	switch {
	case len(roots) == 0:
		e.add("roots", Advice, "`planwatchd add DIR`, or `planwatchd setup AGENT` to have hooks add them", "no project is watched")
	case len(readable) > listed:
		e.add("roots", OK, "", "%s and %d more", strings.Join(readable[:listed], ", "), len(readable)-listed)
	case len(readable) > 0:
		e.add("roots", OK, "", "%s", strings.Join(readable, ", "))
	}
}

func (e *exam) watches(health api.Health) {
	limit := ""
	fix := "raise the limit of open files (ulimit -n, kern.maxfilesperproc)"
	if data, err := os.ReadFile("/proc/sys/fs/inotify/max_user_watches"); err == nil {
		limit = "; the inotify limit is " + strings.TrimSpace(string(data))
		fix = "raise fs.inotify.max_user_watches and max_user_instances with sysctl"
	}
	if len(health.Polled) > 0 {
		e.add("watches", Problem, fix, "%s polled for want of watches, among them %s%s", text.Count(len(health.Polled), "root"), health.Polled[0], limit)
	} else if health.State != "" {
		e.add("watches", OK, "", "no root is polled%s", limit)
	}
}

func (e *exam) hooks() {
	found := false
	for _, name := range agent.Names() {
		fix := "`planwatchd setup " + string(name) + "`"
		hooks, err := setup.Inspect(name, e.Setup)
		_, gone := os.Stat(hooks.Executable)
		found = found || hooks.Present
		switch {
		case err != nil:
			e.fail("hooks", Problem, err, fix)
		case !hooks.Present:
		case hooks.Executable != "" && gone != nil && filepath.IsAbs(hooks.Executable):
			e.add("hooks", Problem, fix, "%s's hooks call %s, which is gone", name, hooks.Executable)
		case !hooks.Installed:
			e.add("hooks", Advice, fix, "%s has no hook for %s", name, strings.Join(hooks.Missing, ", "))
		default:
			e.add("hooks", OK, "", "%s calls %s", name, hooks.Executable)
		}
	}
	if !found {
		names := agent.Names()
		fix := fmt.Sprintf("`planwatchd setup %s` (or %s)", names[0], agent.Join(names[1:]))
		e.add("hooks", Advice, fix, "no agent's settings were found")
	}
}

func (e *exam) notifications(ctx context.Context) {
	const fix = "start a desktop notification server, or set `notify: false`"
	switch {
	case e.SendTest:
		if err := notify.Send(ctx, notify.Notice{Title: "planwatchd: test", Body: "Notifications work."}); err != nil {
			e.fail("notifications", Problem, err, fix)
		} else {
			e.add("notifications", OK, "", "sent a test notification")
		}
	case !e.Ops.Config.Notify:
		e.add("notifications", OK, "", "turned off in the config")
	default:
		if err := notify.Probe(ctx); err != nil {
			e.fail("notifications", Advice, err, fix)
		} else {
			e.add("notifications", OK, "", "a server is there; `planwatchd doctor --notify` sends a test")
		}
	}
}
