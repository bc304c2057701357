package service

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"planwatchd/internal/base/safefile"
)

func TestLaunchdLoadsAndUnloadsOnlyWhenItCan(t *testing.T) {
	tests := []struct {
		name, job string
		state     State
		calls     string // for Start, Stop and Install
	}{
		{"not loaded", "exit 113", Stopped, "load load"},
		{"running", `echo '"LastExitStatus" = 9; "PID" = 7;'`, Running, "unload unload load"},
		{"exited", `echo '"LastExitStatus" = 0;'`, Stopped, "unload load unload unload load"},
		{"crashed", `echo '"LastExitStatus" = 256;'`, Failed, "unload load unload unload load"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			calls := stubTool(t, "launchctl", `[ "$1 $#" = "list 2" ] || exit 0; `+tt.job)
			dir := t.TempDir()
			m := &Manager{
				options:  Options{Executable: "/bin/planwatchd", Ready: ready},
				platform: &launchAgent{content: "new", plist: filepath.Join(dir, "plist"), logFile: filepath.Join(dir, "logs/log")},
			}
			must(t, os.WriteFile(m.File(), nil, 0o644))

			if got, err := m.Status(t.Context()); got != tt.state || err != nil {
				t.Errorf("got %s, %v, want %s", got, err, tt.state)
			}
			must(t, m.Start(t.Context()))
			must(t, m.Stop(t.Context()))
			must(t, m.Install(t.Context()))
			if got := strings.Join(regexp.MustCompile(`(?m)^(un)?load`).FindAllString(calls(), -1), " "); got != tt.calls {
				t.Errorf("got calls %q, want %q", got, tt.calls)
			}
			if got, _ := os.ReadFile(m.File()); string(got) != "new" {
				t.Errorf("the file holds %q", got)
			}
			if !safefile.Exists(filepath.Dir(m.Logs())) {
				t.Error("the log has no folder")
			}
		})
	}
}
