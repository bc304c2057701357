package runner

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"planwatchd/internal/agent/headless"
	"planwatchd/internal/proc"
	"planwatchd/internal/proc/procid"
)

func converseIn(t *testing.T, dir string, timeout time.Duration, command ...string) headless.Turn {
	t.Helper()
	env := []string{"PATH=.::" + os.Getenv("PATH"), "CLAUDECODE=1", "CODEX_THREAD_ID=1", "MY_TOKEN=hunter2hunter2"}
	sh, err := openShell(dir, filepath.Join(dir, "log"), env, nil, func([]procid.ID) {})
	if err != nil {
		t.Fatal(err)
	}
	defer sh.close()
	return sh.converse(t.Context(), Job{}, Conversation{
		Program: headless.Program{Name: "mine", Command: command},
		Prompt:  strings.Repeat("p", 1<<20), Step: "1.2", Attempt: 2, Timeout: timeout,
	})
}

func TestEndingsOfAPlainProgram(t *testing.T) {
	for script, want := range map[string]headless.Turn{
		"wc -c | tr -d ' '": {Answer: "1048576\n"},
		"echo $PLANWATCHD_STEP $PLANWATCHD_ATTEMPT $PLANWATCHD_OFF $CLAUDECODE$CODEX_THREAD_ID": {Answer: "1.2 2 1\n"},
		"echo $MY_TOKEN; echo noise >&2": {Answer: "[redacted]\n"},
		"echo later >&2; exit 75":        {Ending: headless.Limited, Problem: "mine has met a usage limit: later"},
		"echo $MY_TOKEN >&2; exit 3":     {Ending: headless.Trouble, Problem: "mine ended with exit status 3: [redacted]"},
	} {
		dir := t.TempDir()
		got := converseIn(t, dir, time.Minute, "sh", "-c", script)
		log, _ := os.ReadFile(filepath.Join(dir, "log"))
		if got.Ending != want.Ending || got.Answer != want.Answer || got.Problem != want.Problem ||
			strings.Contains(string(log), "hunter2") {
			t.Errorf("%s gave %+v and logged %s", script, got, log)
		}
	}
	if got := converseIn(t, t.TempDir(), time.Millisecond, "sleep", "600"); got.Ending != headless.TimedOut {
		t.Errorf("got %+v", got)
	}
}

func TestAProjectCannotSupplyTheAgent(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	if err := os.WriteFile("planted-agent", []byte("#!/bin/sh\necho planted\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	for _, command := range [][]string{{"planted-agent"}, {"./planted-agent"}, {"env", "planted-agent"}} {
		if got := converseIn(t, dir, time.Minute, command...); got.Ending != headless.Trouble || got.Fix == "" {
			t.Errorf("%q gave %+v", command, got)
		}
	}
}

func TestAChildInASessionOfItsOwnEndsWithTheTurn(t *testing.T) {
	if _, err := exec.LookPath("setsid"); err != nil && os.Getenv("CI") != "true" {
		t.Skip("needs setsid")
	}
	const script = `setsid sh -c 'echo $$ > pid; exec sleep 600' & until test -s pid; do sleep 0.01; done; cat pid`
	turn := converseIn(t, t.TempDir(), time.Minute, "sh", "-c", script)
	pid, err := strconv.Atoi(strings.TrimSpace(turn.Answer))
	if err != nil || proc.EndGroup(proc.Identify(pid), 0) {
		t.Errorf("the child outlived %+v", turn)
	}
}
