package main

import (
	"os"
	"strings"
	"syscall"
	"testing"
)

const (
	specKitFile = "specs/001-kiln/tasks.md"
	specKitList = "# Tasks: Kiln\r\n\r\n## Phase 1: Tests\r\n\r\n- [ ] T001 Write a failing test\r\n\r\n" +
		"## Phase 2: Work\r\n\r\n- [ ] T002 Add the model\r\n- [ ] T003 Make the test pass\r\n"
	openSpecFile = "openspec/changes/add-kiln/tasks.md"
	openSpecList = "## 1. Work\n\n- [ ] 1.1 Add the model\n- [ ] 1.2 Add the view\n  Run: `touch ran`\n- [ ] 1.3 Add the docs\n"
	notRed       = "! ls red 2>/dev/null"
)

func withOthersPlan(t *testing.T, file, list, script string) *user {
	t.Helper()
	u := withStandIn(t, "", script)
	u.must(os.Remove(u.path(planFile)))
	u.write(file, list)
	return u
}

func TestOtherToolsListsFinishUnderAnAgentThroughAKill(t *testing.T) {
	for _, c := range []struct{ file, list, second, calls string }{
		{specKitFile, specKitList, "T002", "T001-1 T002-1 T002-1 T003-1"},
		{openSpecFile, openSpecList, "1.2", "1.1-1 1.2-1 1.2-1 1.3-1"},
	} {
		t.Run(c.second, func(t *testing.T) {
			u := withOthersPlan(t, c.file, c.list, `echo $S >> work
case $S in
T001) touch red; echo 'RESULT: red: as asked'; exit;;
T003) rm red;;
`+c.second+`) test -f ~/killed || { sed -i.old 's/- \[ \]/- [x]/' `+c.file+`; touch ~/working; sleep 600; };;
esac`+sayDone)
			command := []string{"run", "--plan", c.file, "--agent", "fake", "--check", notRed}
			run := u.command(append(command, "--yes")...)
			u.must(run.Start())
			u.await("the second step", func() bool { return strings.Contains(u.sh("ls .."), "working") })
			u.must(run.Process.Signal(syscall.SIGKILL))
			_ = run.Wait()
			u.write("../killed", "")
			u.contains(u.exits(3, command...), "interrupted", "planwatchd retry --plan "+c.file)
			u.exits(0, "retry", "--plan", c.file)
			u.exits(0, command...)
			u.wantCalls(c.calls)
			if got := strings.ReplaceAll(u.read(c.file), "[X]", "[x]"); got != strings.ReplaceAll(c.list, "[ ]", "[x]") {
				t.Errorf("the list is now %q", got)
			}
			u.lacks(u.sh("ls -A"), "ran\n", ".claude")
		})
	}
}

func TestAFailedStepOfAnotherToolsListLeavesNothingAndIsHeldInOurState(t *testing.T) {
	u := withOthersPlan(t, specKitFile, specKitList, "touch litter; echo 'RESULT: failed: no kiln'")
	u.unattended(1, "--plan", specKitFile)
	u.lacks(u.sh("ls"), "litter")
	u.contains(u.exits(0, "status", "--json", "--plan", specKitFile), `"status":"blocked"`, "no kiln")
	if got := u.read(specKitFile); got != specKitList {
		t.Errorf("the list is now %q", got)
	}
	u.write(specKitFile, strings.Replace(specKitList, "[ ]", "[X]", 1))
	u.contains(u.exits(0, "next", "--plan", specKitFile), "T002")
}

func TestAQueuedRunGoesOnAfterAMarkThatTheFileCannotSpell(t *testing.T) {
	u := withOthersPlan(t, openSpecFile, openSpecList, "")
	u.serve()
	u.exits(0, "enqueue", "--plan", openSpecFile)
	u.exits(3, "wait")
	u.exits(0, "mark", "1.1", "skipped", "--plan", openSpecFile)
	u.await("the run's next wait", func() bool { return strings.Contains(u.exits(0, "queue", "--json"), `"node":"1.2"`) })
}

func TestWhatDoesNotApplyToAnotherToolsPlanSaysSoAndChangesNothing(t *testing.T) {
	done := strings.ReplaceAll(openSpecList, "[ ]", "[x]")
	u := withOthersPlan(t, openSpecFile, done, "")
	for _, command := range [][]string{{"fmt"}, {"archive"}, {"abandon"}, {"verify"}} {
		stdout, stderr := u.feed(nil, 1, append(command, "--plan", openSpecFile)...)
		u.contains(stdout+stderr, "does not apply")
	}
	if u.command("new", "Title", "--plan", openSpecFile).Run() == nil {
		t.Error("new took its place")
	}
	u.exits(0, "run", "--plan", openSpecFile)
	if got := u.read(openSpecFile); got != done {
		t.Errorf("the list is now %q", got)
	}
}

func TestASealedPlanIsNotWritten(t *testing.T) {
	const list = "# Task Plan: Tides\n\n### Phase 1: Read\n- [ ] Read the tables\n- **Status:** pending\n"
	for file, seal := range map[string]string{"task_plan.md": ".plan-attestation", ".planning/tides/task_plan.md": ".planning/tides/.attestation"} {
		t.Run(file, func(t *testing.T) {
			u := withOthersPlan(t, file, list, sayDone)
			u.write(seal, "0123\n")
			for _, command := range [][]string{{"mark", "1", "done"}, {"run", "--agent", "fake", "--yes"}} {
				_, stderr := u.feed(nil, 1, append(command, "--plan", file)...)
				u.contains(stderr, "sealed", seal)
			}
			u.wantCalls("")
			if got := u.read(file); got != list {
				t.Errorf("the list is now %q", got)
			}
		})
	}
}
