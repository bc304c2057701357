package service

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/safefile"
)

// manager returns a Manager that sees no packaged unit, whatever this machine has.
func manager(t *testing.T, executable string) *Manager {
	t.Helper()
	m, err := New(Options{Executable: executable, Env: map[string]string{"PATH": "/a b:/{{c}}"}, Ready: ready})
	must(t, err)
	m.platform.(*systemdUser).packagedUnit = filepath.Join(t.TempDir(), "planwatchd.service")
	return m
}

func stubSystemd(t *testing.T, script string) (calls func() string) {
	t.Helper()
	t.Setenv("HOME", t.TempDir())
	return stubTool(t, "systemctl", script)
}

func wantUnit(t *testing.T, m *Manager, line string) {
	t.Helper()
	unit, err := os.ReadFile(m.File())
	if err != nil || !strings.Contains(string(unit), "\n"+line+"\n") {
		t.Errorf("no line %s in (error %v):\n%s", line, err, unit)
	}
}

func wantNothingLeft(t *testing.T) {
	t.Helper()
	if dir := filepath.Join(os.Getenv("HOME"), ".config/systemd"); safefile.Exists(dir) {
		t.Errorf("%s is left behind", dir)
	}
}

func wantCalls(t *testing.T, got string, want ...string) {
	t.Helper()
	got = strings.NewReplacer("--user ", "", " --user", "", " planwatchd.service", "").Replace(got)
	if strings.TrimSpace(got) != strings.Join(want, "\n") {
		t.Errorf("got calls:\n%swant %q", got, want)
	}
}

func TestInstallUpgradeUninstall(t *testing.T) {
	calls := stubSystemd(t, "")
	m := manager(t, "/old/planwatchd")
	must(t, m.Install(t.Context()))
	wantCalls(t, calls(), "show-environment", "enable", "daemon-reload", "restart")

	m = manager(t, "/a b/50%/$x/{{.Path}}/planwatchd")
	must(t, m.Install(t.Context()))
	wantCalls(t, calls(), "show-environment", "enable", "daemon-reload", "restart")
	wantUnit(t, m, `ExecStart="/a b/50%%/$x/\x7b\x7b.Path}}/planwatchd" serve`)
	wantUnit(t, m, `Environment="PATH=/a b:/\x7b\x7bc}}"`)

	must(t, m.Uninstall(t.Context()))
	wantCalls(t, calls(), "show-environment", "stop", "reset-failed", "disable", "daemon-reload")
	must(t, m.Uninstall(t.Context()))
	wantCalls(t, calls())
	wantNothingLeft(t)
	wantFault(t, m.Start(t.Context()), fault.NotFound, "not installed", "service install")
}

func TestNoUserManager(t *testing.T) {
	stubSystemd(t, "echo 'Failed to connect to bus' >&2; exit 1")
	m := manager(t, "/bin/planwatchd")
	for _, call := range []func(context.Context) error{m.Install, m.Start, m.Stop, m.Restart} {
		wantFault(t, call(t.Context()), fault.Unsupported, "Failed to connect to bus", "planwatchd serve")
	}
	t.Setenv("PATH", t.TempDir())
	_, err := m.Status(t.Context())
	wantFault(t, err, fault.Unsupported, "systemctl", "planwatchd serve")
	must(t, m.Uninstall(t.Context()))
	wantNothingLeft(t)
}

func TestUninstallOutsideASession(t *testing.T) {
	stubSystemd(t, "")
	m := manager(t, "/bin/planwatchd")
	must(t, m.Install(t.Context()))
	wants := filepath.Join(filepath.Dir(m.File()), "default.target.wants")
	must(t, os.Mkdir(wants, 0o755))
	must(t, os.Symlink(m.File(), filepath.Join(wants, "planwatchd.service")))

	stubTool(t, "systemctl", "exit 1")
	must(t, m.Uninstall(t.Context()))
	wantNothingLeft(t)
}

func TestFailedInstallChangesNothing(t *testing.T) {
	const refuse = `case "$*" in *enable*) echo 'Access denied' >&2; exit 1; esac`
	stubSystemd(t, refuse)
	m := manager(t, "/old/planwatchd")
	wantFault(t, m.Install(t.Context()), fault.Failed, "Access denied", "")
	wantNothingLeft(t)

	stubTool(t, "systemctl", "")
	must(t, m.Install(t.Context()))
	stubTool(t, "systemctl", refuse)
	wantFault(t, manager(t, "/new/planwatchd").Install(t.Context()), fault.Failed, "Access denied", "")
	wantUnit(t, m, `ExecStart="/old/planwatchd" serve`)
}

func TestUnitOutsideTheSearchPathIsLinked(t *testing.T) {
	calls := stubSystemd(t, `[ "$*" != 'enable --user planwatchd.service' ]`)
	m := manager(t, "/bin/planwatchd")
	must(t, m.Install(t.Context()))
	wantCalls(t, calls(), "show-environment", "enable", "enable "+m.File(), "restart")
}

func TestSilentDaemonKeepsTheUnit(t *testing.T) {
	stubSystemd(t, "")
	m := manager(t, "/bin/planwatchd")
	must(t, m.Install(t.Context()))
	m.options.Ready = func(context.Context) error { return errors.New("connection refused") }
	wantFault(t, m.Install(t.Context()), fault.NoDaemon, "did not answer", "journalctl --user")
	wantUnit(t, m, `ExecStart="/bin/planwatchd" serve`)
}

func TestInstallRefusesGoRun(t *testing.T) {
	stubSystemd(t, "")
	err := manager(t, "/tmp/go-build1/b001/exe/planwatchd").Install(t.Context())
	wantFault(t, err, fault.Unsupported, "go run", "go install")
	wantNothingLeft(t)
}

func TestPackagedUnit(t *testing.T) {
	calls := stubSystemd(t, "")
	m := manager(t, "/usr/bin/planwatchd")
	packaged := m.platform.(*systemdUser).packagedUnit
	must(t, os.WriteFile(packaged, nil, 0o644))

	must(t, m.Start(t.Context()))
	wantCalls(t, calls(), "show-environment", "daemon-reload", "start")
	must(t, m.Uninstall(t.Context()))
	wantCalls(t, calls(), "show-environment", "stop", "reset-failed", "disable")
	if m.File() != packaged {
		t.Errorf("File is %s, want %s", m.File(), packaged)
	}
	wantNothingLeft(t)
}

func TestSystemdStatus(t *testing.T) {
	stubSystemd(t, "")
	m := manager(t, "/bin/planwatchd")
	if got, err := m.Status(t.Context()); got != NotInstalled || err != nil {
		t.Errorf("before install: got %s, %v", got, err)
	}
	must(t, m.Install(t.Context()))
	for word, want := range map[string]State{
		"active": Running, "inactive": Stopped, "deactivating": Stopped, "activating": Failed, "failed": Failed,
	} {
		stubTool(t, "systemctl", `[ "$2" = is-active ] || exit 0; echo `+word+`; [ `+word+` = active ]`)
		if got, err := m.Status(t.Context()); got != want || err != nil {
			t.Errorf("%s: got %s, %v, want %s", word, got, err, want)
		}
	}
}
