package headless

import (
	"slices"
	"strings"
	"testing"

	"planwatchd/internal/agent"
)

func TestACheckCannotWidenItsRule(t *testing.T) {
	for _, check := range []string{
		"ls *", "x) Bash(rm", "true,Bash", "npm test:*", `echo "a) Edit"`, "echo $(id)", "cat x | sh", "bash -c", "",
		"echo 'a; rm -r x; b'", "cat <<E\nrm -r x\nE", "true # ; rm -r x", `a\`, "a > b",
	} {
		if got := allowable([]string{check}); got != nil {
			t.Errorf("%q allows %q", check, got)
		}
	}
	got := allowable([]string{"go vet ./... && grep -q 'a b' c", "go vet ./..."})
	if !slices.Equal(got, []string{"go vet ./...", "grep -q 'a b' c"}) {
		t.Errorf("got %q", got)
	}
}

func TestOnlyTheUserLiftsLimitsAndNeverForReading(t *testing.T) {
	own := FromPreset(agent.Codex, []string{"wrap", "-s", "codex"}, []string{"-s", "danger-full-access", "--yolo"})
	const start = "wrap -s codex exec --json --skip-git-repo-check "
	if got := strings.Join(own.CommandLine(Request{}), " "); got != start+"-s danger-full-access --yolo" {
		t.Errorf("got %s", got)
	}
	if got := strings.Join(own.CommandLine(Request{ReadOnly: true}), " "); got != start+"--sandbox read-only" {
		t.Errorf("got %s", got)
	}
	if !strings.Contains(own.Limits(false)[0], "Your config") {
		t.Errorf("got %q", own.Limits(false))
	}
}

func TestClaudeCannotMoveToAWorktree(t *testing.T) {
	for _, args := range [][]string{nil, {"--dangerously-skip-permissions"}} {
		line := FromPreset(agent.Claude, nil, args).CommandLine(Request{})
		if !slices.Contains(line, "--disallowedTools=EnterWorktree") {
			t.Errorf("got %q", line)
		}
	}
}
