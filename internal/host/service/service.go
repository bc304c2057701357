// Package service installs and controls the daemon as a service of the current
// user, under systemd on Linux and launchd on macOS.
//
// kardianos/service does the installing, starting and stopping. This package
// gives it our own service files and adds what it lacks: upgrades, cleaning up
// after a failure, an exact status, and waiting until the daemon answers.
package service

import (
	"context"
	"errors"
	"runtime"
	"time"

	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/safefile"
)

const (
	readyTimeout = 10 * time.Second
	readyPoll    = 50 * time.Millisecond
)

// State is what the service manager says about the daemon.
type State string

// The states. A daemon that waits to be restarted after a crash has Failed.
const (
	NotInstalled State = "not_installed"
	Stopped      State = "stopped"
	Running      State = "running"
	Failed       State = "failed"
)

// Options describes the service.
type Options struct {
	// Executable is the absolute path of the binary.
	Executable string
	// Env is written into the service file. No service manager reads the
	// user's shell profile.
	Env map[string]string
	// LogFile is where the daemon logs on macOS. On Linux it logs to the journal.
	LogFile string
	// Ready returns nil once the daemon answers on its socket.
	Ready func(ctx context.Context) error
}

// platform is one operating system's service manager.
type platform interface {
	// probe fails with fault.Unsupported if this user has no service manager.
	probe(ctx context.Context) error
	// file is the service file in use, or else the one that install writes.
	file() string
	logs() string
	// install writes or replaces the service file, and starts nothing.
	install(ctx context.Context) error
	// uninstall is only called when file exists.
	uninstall(ctx context.Context) error
	// start and stop succeed when there is nothing to do.
	start(ctx context.Context) error
	stop(ctx context.Context) error
	restart(ctx context.Context) error
	state(ctx context.Context) State
	// endsAtLogout is true only if that is known, and the user can change it.
	endsAtLogout(ctx context.Context) bool
}

// Manager controls the service. Where the user has no service manager, every
// method that needs one fails with fault.Unsupported.
type Manager struct {
	options  Options
	platform platform
}

// New returns a Manager for this operating system. It touches nothing.
func New(o Options) (*Manager, error) {
	m := &Manager{options: o}
	var err error
	switch runtime.GOOS {
	case "linux":
		m.platform, err = newSystemd(o)
	case "darwin":
		m.platform, err = newLaunchd(o)
	default:
		err = noManager("planwatchd supports only systemd and launchd")
	}
	if err != nil {
		return nil, err
	}
	return m, nil
}

// File returns the path of the unit or property list.
func (m *Manager) File() string { return m.platform.file() }

// EndsAtLogout reports whether the service stops with the user's last session for want of lingering.
func (m *Manager) EndsAtLogout(ctx context.Context) bool { return m.platform.endsAtLogout(ctx) }

// Logs says where the daemon's log is: a journalctl command, or a path.
func (m *Manager) Logs() string { return m.platform.logs() }

// Install makes the daemon start at login, starts it now, and waits for it to
// answer. Over an earlier installation it upgrades and restarts. If the daemon
// does not come up, the service stays installed so that it can be examined.
func (m *Manager) Install(ctx context.Context) error {
	if err := CheckExecutable(m.options.Executable); err != nil {
		return err
	}
	if err := m.platform.probe(ctx); err != nil {
		return err
	}
	if err := m.platform.install(ctx); err != nil {
		return fault.New(fault.Failed, "cannot install %s: %v", m.File(), err).
			WithHint("fix that and install again, or run `planwatchd serve` yourself")
	}
	return m.startAndAwait(ctx, m.platform.restart)
}

// Uninstall stops the daemon and removes what Install made, if anything.
func (m *Manager) Uninstall(ctx context.Context) error {
	if !safefile.Exists(m.File()) {
		return nil
	}
	if err := m.platform.uninstall(ctx); err != nil {
		return m.failure("cannot uninstall the service", err)
	}
	return nil
}

// Start starts the daemon unless it is running, and waits for it to answer.
func (m *Manager) Start(ctx context.Context) error {
	if err := m.requireInstalled(ctx); err != nil {
		return err
	}
	return m.startAndAwait(ctx, m.platform.start)
}

// Restart replaces the daemon, or starts it, and waits for it to answer.
func (m *Manager) Restart(ctx context.Context) error {
	if err := m.requireInstalled(ctx); err != nil {
		return err
	}
	return m.startAndAwait(ctx, m.platform.restart)
}

// Stop stops the daemon until the next login. Runs that it began carry on.
func (m *Manager) Stop(ctx context.Context) error {
	if err := m.requireInstalled(ctx); err != nil {
		return err
	}
	if err := m.platform.stop(ctx); err != nil {
		return m.failure("cannot stop the service", err)
	}
	return nil
}

// Status asks the service manager. It knows nothing of a daemon started by hand.
func (m *Manager) Status(ctx context.Context) (State, error) {
	if err := m.platform.probe(ctx); err != nil {
		return NotInstalled, err
	}
	if !safefile.Exists(m.File()) {
		return NotInstalled, nil
	}
	return m.platform.state(ctx), nil
}

func (m *Manager) requireInstalled(ctx context.Context) error {
	if err := m.platform.probe(ctx); err != nil {
		return err
	}
	if !safefile.Exists(m.File()) {
		return fault.New(fault.NotFound, "the service is not installed").WithHint("run `planwatchd service install`")
	}
	return nil
}

func (m *Manager) startAndAwait(ctx context.Context, start func(context.Context) error) error {
	if err := start(ctx); err != nil {
		return m.failure("cannot start the service", err)
	}
	return m.awaitReady(ctx)
}

func (m *Manager) awaitReady(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, readyTimeout)
	defer cancel()
	for {
		err := m.options.Ready(ctx)
		if err == nil {
			return nil
		}
		select {
		case <-time.After(readyPoll):
		case <-ctx.Done():
			if errors.Is(ctx.Err(), context.Canceled) {
				return ctx.Err()
			}
			const format = "the service is installed, but the daemon did not answer within %v: %v"
			return fault.New(fault.NoDaemon, format, readyTimeout, err).WithHint("see its log: %s", m.Logs())
		}
	}
}

func (m *Manager) failure(what string, err error) error {
	return fault.New(fault.Failed, "%s: %v", what, err).WithHint("see its log: %s", m.Logs())
}

func noManager(cause string) error {
	return fault.New(fault.Unsupported, "there is no user service manager here: %s", cause).
		WithHint("run `planwatchd serve` yourself, in a terminal or under another supervisor")
}
