package notify

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"planwatchd/internal/base/fault"
)

func stubOsascript(t *testing.T, script string) (path string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "osascript")
	if err := os.WriteFile(path, []byte("#!/bin/sh\n"+script+"\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", filepath.Dir(path)+":/usr/bin:/bin")
	return path
}

func TestScriptTakesTextAsArguments(t *testing.T) {
	stub := stubOsascript(t, `printf '%s|' "$@" >"$0.args"`)
	if err := sendScript(t.Context(), Notice{Title: "-e", Body: `" & beep & "`}); err != nil {
		t.Fatal(err)
	}
	got, err := os.ReadFile(stub + ".args")
	const want = `-e|on run argv|-e|display notification (item 2 of argv) with title (item 1 of argv)|-e|end run|--|-e|" & beep & "|`
	if err != nil || string(got) != want {
		t.Errorf("got %s, %v\nwant %s", got, err, want)
	}
}

func TestScriptFailures(t *testing.T) {
	stubOsascript(t, "echo not allowed >&2; exit 1")
	if err := sendScript(t.Context(), Notice{}); err == nil || !strings.Contains(err.Error(), "not allowed") {
		t.Errorf("refused: got %v", err)
	}

	stubOsascript(t, "exec sleep 600")
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if err := sendScript(ctx, Notice{}); err == nil || !strings.Contains(err.Error(), "in time") {
		t.Errorf("hung: got %v", err)
	}

	t.Setenv("PATH", t.TempDir())
	if err := sendScript(t.Context(), Notice{}); !fault.Is(err, fault.Unsupported) {
		t.Errorf("missing: got %v", err)
	}
}
