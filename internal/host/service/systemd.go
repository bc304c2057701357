package service

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/safefile"
	"planwatchd/packaging/systemd"
)

// systemdUser is the user's own instance of systemd.
type systemdUser struct {
	library library
	// ownUnit is the file that install writes. It outranks packagedUnit, which
	// belongs to the system's package manager.
	ownUnit, packagedUnit string
}

func newSystemd(o Options) (*systemdUser, error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return nil, fault.New(fault.Failed, "cannot find the home folder: %v", err).WithHint("set HOME")
	}
	unit, err := systemd.Unit{Executable: o.Executable, Env: o.Env}.Render()
	if err != nil {
		return nil, err
	}
	escaped := strings.ReplaceAll(unit, "{", `\x7b`) // see newLibrary
	lib, err := newLibrary("linux-systemd", "SystemdScript", escaped, o.Executable)
	if err != nil {
		return nil, err
	}
	return &systemdUser{
		library:      lib,
		ownUnit:      filepath.Join(home, ".config/systemd/user", systemd.UnitName),
		packagedUnit: filepath.Join("/usr/lib/systemd/user", systemd.UnitName),
	}, nil
}

func systemctl(ctx context.Context, args ...string) (string, error) {
	return runTool(ctx, "systemctl", append([]string{"--user"}, args...)...)
}

func (s *systemdUser) probe(ctx context.Context) error {
	if _, err := systemctl(ctx, "show-environment"); err != nil {
		return noManager(err.Error())
	}
	return nil
}

func (s *systemdUser) file() string {
	if !safefile.Exists(s.ownUnit) && safefile.Exists(s.packagedUnit) {
		return s.packagedUnit
	}
	return s.ownUnit
}

func (s *systemdUser) logs() string { return "journalctl --user -u " + systemd.UnitName }

func (s *systemdUser) endsAtLogout(ctx context.Context) bool {
	answer, _ := runTool(ctx, "loginctl", "show-user", strconv.Itoa(os.Getuid()), "--property=Linger")
	return answer == "Linger=no" // without logind, nothing logs out
}

func (s *systemdUser) install(ctx context.Context) error {
	err := replaceFile(s.ownUnit, func() error { return s.writeAndEnable(ctx) })
	if err != nil && !safefile.Exists(s.ownUnit) {
		s.removeLeftovers()
	}
	return err
}

func (s *systemdUser) writeAndEnable(ctx context.Context) error {
	err := s.library.Install()
	if err == nil {
		return nil
	}
	if info, statErr := os.Stat(s.ownUnit); statErr != nil || info.Size() == 0 {
		return err
	}
	// The unit is written, but systemctl refused it. The library ignores
	// XDG_CONFIG_HOME, so systemd may be looking elsewhere; enabling by
	// path links the unit in, or at least tells us what is wrong.
	_, err = systemctl(ctx, "enable", s.ownUnit)
	return err
}

func (s *systemdUser) uninstall(ctx context.Context) error {
	if s.probe(ctx) != nil {
		// Nothing can be running, but the unit would start with a later manager.
		defer s.removeLeftovers()
		if s.file() == s.packagedUnit {
			return nil
		}
		return os.Remove(s.ownUnit)
	}
	// systemctl cannot stop a unit that it failed to load.
	if err := s.library.Stop(); err != nil && s.state(ctx) == Running {
		return err
	}
	_, _ = systemctl(ctx, "reset-failed", systemd.UnitName) // fails unless there is a failure to forget
	if s.file() == s.packagedUnit {
		_, err := systemctl(ctx, "disable", systemd.UnitName)
		return err
	}
	if err := s.library.Uninstall(); err != nil {
		return err
	}
	s.removeLeftovers()
	return nil
}

// removeLeftovers removes the link that starts the unit at login, if it is still there,
// and then the folders that held nothing else.
func (s *systemdUser) removeLeftovers() {
	units := filepath.Dir(s.ownUnit)
	wants := filepath.Join(units, "default.target.wants")
	_ = os.Remove(filepath.Join(wants, systemd.UnitName))
	for _, dir := range []string{wants, units, filepath.Dir(units)} {
		_ = syscall.Rmdir(dir) // os.Remove would take a symlink to a full folder too
	}
}

func (s *systemdUser) start(ctx context.Context) error {
	if err := s.loadPackaged(ctx); err != nil {
		return err
	}
	return s.library.Start()
}

func (s *systemdUser) restart(ctx context.Context) error {
	if err := s.loadPackaged(ctx); err != nil {
		return err
	}
	return s.library.Restart()
}

func (s *systemdUser) stop(context.Context) error { return s.library.Stop() }

// loadPackaged tells systemd about a unit that a package added or changed. The
// package manager cannot reach into users' sessions to do that.
func (s *systemdUser) loadPackaged(ctx context.Context) error {
	if s.file() != s.packagedUnit {
		return nil
	}
	_, err := systemctl(ctx, "daemon-reload")
	return err
}

func (s *systemdUser) state(ctx context.Context) State {
	// A unit of our type is "activating" only while it waits to be restarted.
	switch out, err := systemctl(ctx, "is-active", systemd.UnitName); {
	case out == "failed" || out == "activating":
		return Failed
	case err != nil || out == "inactive":
		return Stopped
	}
	return Running
}
