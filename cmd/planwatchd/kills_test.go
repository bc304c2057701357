package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

func TestAKillWhileAPlanCompletesLeavesItsSuccessVerified(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("strace places the kill")
	}
	needs(t, "strace")
	for moment, calls := range map[string]string{"once it is written": "fsync,fdatasync", "once it is moved": "openat"} {
		t.Run(moment, func(t *testing.T) {
			u := newUser(t)
			u.write(planFile, treeHeader+"- AND: Goal\n  - ACTION: Make it\n    - Verify: `true`\n")
			u.exits(0, "approve", "--yes")
			state, _ := filepath.Glob(u.home + "/pw/roots/*/plans/*")
			at := []string{"-P", u.path(planFile), "-P", u.root} // a swap syncs the folder
			if calls == "openat" {
				at = []string{"-P", filepath.Join(state[0], "../../ended.json")}
			}
			mark := exec.Command("strace", at...)
			mark.Args = append(mark.Args, "-f", "-e", "inject="+calls+":signal=KILL", "planwatchd", "mark", "1.1", "done")
			mark.Dir = u.root
			mark.Env = u.env
			out, _ := mark.CombinedOutput()
			u.contains(string(out), "killed by SIGKILL")
			path := planFile
			if calls == "openat" {
				path = u.sh("printf %s .claude/and-or-history/*.md")
			}
			status := u.exits(0, "status", "--json", "--plan", path)
			u.contains(status, `"verified"`)
			u.lacks(status, `"evidence":"claimed"`)
		})
	}
}

func TestWhatAKilledAttemptHadUsedIsCounted(t *testing.T) {
	u := withStandIn(t, flat("T", "One", "Two"), `
if test $S = 1.1; then
	echo '{"type":"result","subtype":"success","result":"RESULT: done","total_cost_usd":1,"modelUsage":{"m":{"inputTokens":100}}}'
	exit
fi
echo '{"type":"assistant","message":{"id":"m","usage":{"input_tokens":50},"content":[{"type":"text","text":"Thinking"}]}}'
until grep -q Thinking ~/pw/logs/1.log; do sleep 0.05; done
kill -9 $PPID`)
	u.configure(quickConfig + fmt.Sprintf("agents: {claude: {command: [sh, %s]}}\n", u.path("../fake.sh")))
	u.exits(-1, "run", "--agent", "claude", "--yes")
	u.contains(u.exits(0, "queue", "--all", "--json"), `"spend":{"usd":1.5,"tokens":150}`)
	u.contains(u.exits(3, "run", "--agent", "claude"), "$1.50, 150 tokens")
}
