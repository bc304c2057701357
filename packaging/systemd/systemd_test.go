package systemd_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"planwatchd/packaging/systemd"
)

func render(t *testing.T, u systemd.Unit) string {
	t.Helper()
	unit, err := u.Render()
	if err != nil {
		t.Fatal(err)
	}
	return unit
}

func TestRender(t *testing.T) {
	tests := []struct {
		unit systemd.Unit
		line string
	}{
		{systemd.Unit{}, "WantedBy=default.target"},
		{systemd.Unit{}, "KillMode=process"},
		{systemd.Unit{Executable: "/a b/50%/$x/é"}, `ExecStart="/a b/50%%/$x/é" serve`},
		{systemd.Unit{Executable: `/it's/$x`}, `ExecStart=/bin/sh -c 'exec "$$0" serve' "/it's/$$x"`},
		{systemd.Unit{Env: map[string]string{"PATH": `/a b:%h:$x:"\`}}, `Environment="PATH=/a b:%%h:$x:\"\\"`},
		{systemd.Unit{Env: map[string]string{"A": "\nUser=root"}}, `Environment="A=\x0aUser=root"`},
	}
	for _, tt := range tests {
		if unit := render(t, tt.unit); !slices.Contains(strings.Split(unit, "\n"), tt.line) {
			t.Errorf("no line %s in:\n%s", tt.line, unit)
		}
	}
}

// systemd-analyze also checks that the program exists, which shows that it
// read the path as we meant it.
func TestSystemdAcceptsTheUnit(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("systemd runs only on Linux")
	}
	if _, err := exec.LookPath("systemd-analyze"); err != nil {
		if os.Getenv("CI") == "true" {
			t.Fatal(err)
		}
		t.Skip(err)
	}
	for _, name := range []string{"plain", "a b %h 50% $HOME ${x} {{y}} é;", `it's "so" \n`, "two\nlines"} {
		home := t.TempDir()
		program, file := filepath.Join(home, name), filepath.Join(home, systemd.UnitName)
		unit := render(t, systemd.Unit{Executable: program, Env: map[string]string{"PATH": program + ":/bin"}})
		for path, content := range map[string]string{program: "#!/bin/sh\n", file: unit} {
			if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if err := os.Chmod(program, 0o755); err != nil {
			t.Fatal(err)
		}
		verify := exec.CommandContext(t.Context(), "systemd-analyze", "--user", "--man=no", "--recursive-errors=yes", "verify", file)
		verify.Env = []string{"HOME=" + home, "XDG_RUNTIME_DIR=" + home}
		if out, err := verify.CombinedOutput(); err != nil {
			t.Errorf("%v\n%s\n%s", err, out, unit)
		}
	}
}

func TestThePackagedUnitIsTheOneThatInstallWrites(t *testing.T) {
	want, err := systemd.Unit{Executable: "/usr/bin/planwatchd"}.Render()
	if err != nil {
		t.Fatal(err)
	}
	if got, err := os.ReadFile(systemd.UnitName); string(got) != want {
		t.Errorf("%s (%v) should hold:\n%s", systemd.UnitName, err, want)
	}
}
