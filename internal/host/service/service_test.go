package service

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"planwatchd/internal/base/fault"
)

// stubTool makes a shell script the only program on PATH. The function that it
// returns gives the arguments of the calls since it was last asked, one a line.
func stubTool(t *testing.T, name, script string) (calls func() string) {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, []byte("#!/bin/sh\necho \"$*\" >>\"$0.calls\"\n"+script+"\n"), 0o755))
	t.Setenv("PATH", filepath.Dir(path))
	return func() string {
		log, _ := os.ReadFile(path + ".calls")
		_ = os.Remove(path + ".calls")
		return string(log)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantFault(t *testing.T, err error, code fault.Code, message, hint string) {
	t.Helper()
	if !fault.Is(err, code) || !strings.Contains(err.Error(), message) || !strings.Contains(fault.From(err).Hint.String(), hint) {
		t.Errorf("got %#v, want %s with %q and the hint %q", err, code, message, hint)
	}
}

func ready(context.Context) error { return nil }

func TestAwaitReady(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var upAt time.Time
		m := &Manager{platform: &launchAgent{logFile: "/the/log"}}
		m.options.Ready = func(context.Context) error {
			if time.Now().Before(upAt) {
				return errors.New("connection refused")
			}
			return nil
		}

		upAt = time.Now().Add(9 * time.Second)
		must(t, m.awaitReady(t.Context()))

		upAt = time.Now().Add(11 * time.Second)
		wantFault(t, m.awaitReady(t.Context()), fault.NoDaemon, "within 10s: connection refused", "/the/log")
	})
}

func TestCheckExecutable(t *testing.T) {
	for path, lasts := range map[string]bool{
		"/usr/bin/planwatchd":                                     true,
		"/tmp/try/planwatchd":                                     true,
		"/home/a/go-build/exe/planwatchd":                         true,
		"/tmp/go-build123/b001/exe/planwatchd":                    false,
		"/cache/ab/" + strings.Repeat("ab", 32) + "-d/planwatchd": false,
		"planwatchd": false,
	} {
		if err := CheckExecutable(path); (err == nil) != lasts {
			t.Errorf("%s: got %v", path, err)
		}
	}
}
