package runner

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"planwatchd/internal/agent"
	"planwatchd/internal/agent/headless"
	"planwatchd/internal/base/proc"
	"planwatchd/internal/base/proc/procid"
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
	const script = `env -i setsid sh -c 'echo $$ > pid; exec sleep 600' & until test -s pid; do sleep 0.01; done; cat pid`
	turn := converseIn(t, t.TempDir(), time.Minute, "sh", "-c", script)
	pid, err := strconv.Atoi(strings.TrimSpace(turn.Answer))
	if err != nil || proc.EndGroup(proc.Identify(pid), 0) {
		t.Errorf("the child outlived %+v", turn)
	}
}

// converseWithGemini gives one turn to a script that stands in for Gemini CLI.
func converseWithGemini(t *testing.T, dir, script string, request headless.Request) headless.Turn {
	t.Helper()
	sh, err := openShell(dir, os.DevNull, os.Environ(), nil, func([]procid.ID) {})
	if err != nil {
		t.Fatal(err)
	}
	defer sh.close()
	program := headless.FromPreset(agent.Gemini, []string{"sh", "-c", script, "gemini"}, nil)
	return sh.converse(t.Context(), Job{}, Conversation{Program: program, Request: request, Timeout: time.Minute})
}

func TestEveryGeminiTurnIsDeniedPlanMode(t *testing.T) {
	const script = `for a; do case $a in --admin-policy=*) printf %s "${a#*=}" >path; cp "${a#*=}" policy; esac; done`
	const rule = `toolName = ["enter_plan_mode", "exit_plan_mode"]` + "\n" + `decision = "deny"`
	for _, readOnly := range []bool{false, true} {
		dir := t.TempDir()
		t.Setenv("TMPDIR", filepath.Join(dir, "a,b"))
		converseWithGemini(t, dir, script, headless.Request{ReadOnly: readOnly})
		policy, _ := os.ReadFile(filepath.Join(dir, "policy"))
		path, _ := os.ReadFile(filepath.Join(dir, "path"))
		if !strings.Contains(string(policy), rule) || filepath.Ext(string(path)) != ".toml" {
			t.Errorf("read-only %t: %q holds %q", readOnly, path, policy)
		}
		if _, err := os.Stat(string(path)); err == nil {
			t.Errorf("%s outlived the turn", path)
		}
	}
}

func TestGeminiIsStoppedIfItGetsIntoPlanMode(t *testing.T) {
	const call = `echo '{"type":"tool_use","tool_name":"enter_plan_mode","tool_id":"1"}'
		echo '{"type":"tool_result","tool_id":"1","status":"'$status'"}'
		`
	const answer = `echo '{"type":"result","status":"success"}'`
	for script, want := range map[string]headless.Ending{
		"status=success; " + call + "exec sleep 600": headless.Trouble,
		"status=success; " + call + answer:           headless.Trouble,
		"status=error; " + call + answer:             headless.Answered,
	} {
		got := converseWithGemini(t, t.TempDir(), script, headless.Request{})
		if got.Ending != want || want == headless.Trouble && !strings.Contains(got.Problem, "plan mode") {
			t.Errorf("%s gave %+v", script, got)
		}
	}
}
