package service

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"planwatchd/internal/base/safefile"
)

// recorder stands in for the library, whose launchd half exists only on macOS
// and always writes to the real home folder.
type recorder struct{ calls []string }

func (r *recorder) record(call string) error {
	r.calls = append(r.calls, call)
	return nil
}

func (r *recorder) Install() error   { return r.record("install") }
func (r *recorder) Uninstall() error { return r.record("uninstall") }
func (r *recorder) Start() error     { return r.record("load") }
func (r *recorder) Stop() error      { return r.record("unload") }
func (r *recorder) Restart() error   { return r.record("reload") }

func TestLaunchdLoadsAndUnloadsOnlyWhenItCan(t *testing.T) {
	tests := []struct {
		name, job string
		state     State
		calls     string // for Start, Stop and Install
	}{
		{"not loaded", "exit 113", Stopped, "load install load"},
		{"running", `echo '"LastExitStatus" = 9; "PID" = 7;'`, Running, "unload install reload"},
		{"exited", `echo '"LastExitStatus" = 0;'`, Stopped, "reload unload install reload"},
		{"crashed", `echo '"LastExitStatus" = 256;'`, Failed, "reload unload install reload"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			stubTool(t, "launchctl", "[ $# = 1 ] && exit; "+tt.job)
			dir, lib := t.TempDir(), new(recorder)
			m := &Manager{
				options:  Options{Executable: "/bin/planwatchd", Ready: ready},
				platform: &launchAgent{library: lib, plist: filepath.Join(dir, "plist"), logFile: filepath.Join(dir, "logs/log")},
			}
			must(t, os.WriteFile(m.File(), nil, 0o644))

			if got, err := m.Status(t.Context()); got != tt.state || err != nil {
				t.Errorf("got %s, %v, want %s", got, err, tt.state)
			}
			must(t, m.Start(t.Context()))
			must(t, m.Stop(t.Context()))
			must(t, m.Install(t.Context()))
			if got := strings.Join(lib.calls, " "); got != tt.calls {
				t.Errorf("got calls %q, want %q", got, tt.calls)
			}
			if !safefile.Exists(filepath.Dir(m.Logs())) {
				t.Error("the log has no folder")
			}
		})
	}
}
