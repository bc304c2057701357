package doctor

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"planwatchd/internal/api"
	"planwatchd/internal/app/roots"
	"planwatchd/internal/app/runs"
	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/text"
	"planwatchd/internal/host/notify"
	"planwatchd/internal/host/service"
)

func (c *checker) checkConfig() {
	path := c.Deps.Paths.Config
	if c.ConfigErr != nil {
		c.addError("config", Problem, c.ConfigErr, "")
	} else if _, err := os.Stat(path); err != nil {
		c.add("config", OK, "", "the defaults apply; %s would change them", path)
	} else {
		c.add("config", OK, "", "%s", path)
	}
	if _, err := runs.Stored(c.Deps); err != nil {
		c.addError("state", Problem, err, "check the permissions of "+c.Deps.Paths.State)
	}
}

func (c *checker) checkDaemon(ctx context.Context) (health api.Health, running bool) {
	client := api.NewClient(c.Deps.Paths.Socket)
	v, err := client.Version(ctx)
	if fault.Is(err, fault.NoDaemon) { // it is optional, and checkService reports one that has failed
		c.addError("socket", Advice, err, "")
		return health, false
	} else if err != nil {
		c.addError("socket", Problem, err, "`planwatchd service restart` restarts the daemon")
		return health, false
	}
	c.add("socket", OK, "", "the daemon (pid %d) answers on %s", v.PID, c.Deps.Paths.Socket)
	if err := Mismatch(v); err != nil {
		c.addError("version", Problem, err, "")
	} else {
		c.add("version", OK, "", "%s", v.Version)
	}
	health, err = client.Health(ctx)
	if err == nil && health.State != c.Deps.Paths.State {
		c.add("state", Problem,
			"give both the same XDG_STATE_HOME; `planwatchd service install` records this shell's",
			"the daemon keeps its state in %s, but this shell uses %s", health.State, c.Deps.Paths.State)
	}
	return health, true
}

func (c *checker) checkService(ctx context.Context, daemonRuns bool) {
	if c.Service == nil {
		return
	}
	switch state, err := c.Service.Status(ctx); {
	case err != nil:
		c.addError("service", Advice, err, "`planwatchd serve` runs the daemon without one")
	case state == service.Running:
		c.add("service", OK, "", "running; log: %s", c.Service.Logs())
		c.checkLingering(ctx)
	case state == service.NotInstalled:
		c.add("service", Advice, "`planwatchd service install`", "not installed, so the daemon does not start at login")
	case state == service.Stopped && daemonRuns:
		c.add("service", Advice, "stop `planwatchd serve`, then `planwatchd service start`",
			"stopped, while another daemon runs")
	case state == service.Stopped:
		c.add("service", Advice, "`planwatchd service start`", "stopped")
	default:
		c.add("service", Problem, "`planwatchd service start`; log: "+c.Service.Logs(), "%s", state)
	}
}

func (c *checker) checkWatches(health api.Health) {
	limit := ""
	fix := "raise the limit of open files (ulimit -n, kern.maxfilesperproc)"
	if data, err := os.ReadFile("/proc/sys/fs/inotify/max_user_watches"); err == nil {
		limit = "; the inotify limit is " + strings.TrimSpace(string(data))
		fix = "raise fs.inotify.max_user_watches and max_user_instances with sysctl"
	}
	// A folder that the daemon may not read is polled too, and no limit is to blame for that.
	hasError := func(root string) bool { return health.RootErrors[root] != "" }
	polled := slices.DeleteFunc(slices.Clone(health.Polled), hasError)
	if len(polled) > 0 {
		c.add("watches", Problem, fix, "%s polled for want of watches, among them %s%s",
			text.Count(len(polled), "root"), polled[0], limit)
	} else if health.State != "" && len(health.Polled) == 0 {
		c.add("watches", OK, "", "no root is polled%s", limit)
	}
}

func (c *checker) checkNotifications(ctx context.Context) {
	const fix = "start a desktop notification server, or set `notify: false`"
	switch {
	case c.SendTest:
		if err := notify.Send(ctx, notify.Notice{Title: "planwatchd: test", Body: "Notifications work."}); err != nil {
			c.addError("notifications", Problem, err, fix)
		} else {
			c.add("notifications", OK, "", "sent a test notification")
			c.hintAtScriptEditor()
		}
	case !c.Deps.Config.Notify:
		c.add("notifications", OK, "", "turned off in the config")
	default:
		if err := notify.Probe(ctx); err != nil {
			c.addError("notifications", Advice, err, fix)
		} else {
			c.add("notifications", OK, "", "a server is there; `planwatchd doctor --notify` sends a test")
			c.hintAtScriptEditor()
		}
	}
}

func (c *checker) checkGitignore(ctx context.Context) {
	if lines := roots.UnignoredFiles(ctx, c.Deps, c.Root); len(lines) > 0 {
		fix := "add " + strings.Join(lines, " and ") + " to " + filepath.Join(c.Root, ".gitignore")
		c.add("gitignore", Advice, fix, "git would pick up this project's working plans")
	}
}
