package service

import (
	"context"
	"os"
	"os/user"
	"path/filepath"
	"strings"

	"planwatchd/internal/base/fault"
	"planwatchd/packaging/launchd"
)

// launchAgent is a job in the user's launchd session. The library starts one by
// loading it and stops it by unloading, and fails if that is already so.
type launchAgent struct {
	library        library
	plist, logFile string
}

func newLaunchd(o Options) (*launchAgent, error) {
	// The library takes the home folder from the user database, not from HOME.
	account, err := user.Current()
	if err != nil {
		return nil, fault.New(fault.Failed, "cannot find the home folder: %v", err).
			WithHint("run this from an ordinary user account")
	}
	plist, err := launchd.Agent{Executable: o.Executable, LogFile: o.LogFile, Env: o.Env}.Render()
	if err != nil {
		return nil, err
	}
	escaped := strings.ReplaceAll(plist, "{", "&#123;") // see newLibrary
	lib, err := newLibrary("darwin-launchd", "LaunchdConfig", escaped, o.Executable)
	if err != nil {
		return nil, err
	}
	return &launchAgent{
		library: lib,
		plist:   filepath.Join(account.HomeDir, "Library/LaunchAgents", launchd.Label+".plist"),
		logFile: o.LogFile,
	}, nil
}

func (a *launchAgent) probe(ctx context.Context) error {
	if _, err := runTool(ctx, "launchctl", "list"); err != nil {
		return noManager(err.Error())
	}
	return nil
}

func (a *launchAgent) file() string { return a.plist }

func (a *launchAgent) logs() string { return a.logFile }

func (a *launchAgent) endsAtLogout(context.Context) bool { return false }

func (a *launchAgent) install(context.Context) error {
	return replaceFile(a.plist, a.library.Install)
}

// uninstall leaves the unloading to the library, which does it first.
func (a *launchAgent) uninstall(context.Context) error { return a.library.Uninstall() }

func (a *launchAgent) start(ctx context.Context) error {
	if a.state(ctx) == Running {
		return nil
	}
	return a.restart(ctx) // a job that has exited may still be loaded
}

func (a *launchAgent) restart(ctx context.Context) error {
	// launchd opens the log before it starts the daemon.
	if err := os.MkdirAll(filepath.Dir(a.logFile), 0o700); err != nil {
		return err
	}
	if _, loaded := a.job(ctx); loaded {
		return a.library.Restart()
	}
	return a.library.Start()
}

func (a *launchAgent) stop(ctx context.Context) error {
	if _, loaded := a.job(ctx); loaded {
		return a.library.Stop()
	}
	return nil
}

func (a *launchAgent) state(ctx context.Context) State {
	switch job, loaded := a.job(ctx); {
	case strings.Contains(job, `"PID" = `):
		return Running
	case loaded && !strings.Contains(job, `"LastExitStatus" = 0;`):
		return Failed
	}
	return Stopped
}

// job returns launchd's description of the job.
func (a *launchAgent) job(ctx context.Context) (description string, loaded bool) {
	out, err := runTool(ctx, "launchctl", "list", launchd.Label)
	return out, err == nil
}
