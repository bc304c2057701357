package main

import (
	"fmt"
	"strings"
	"testing"
)

const powersFile = "docs/superpowers/plans/kiln.md"

func powersList(tasks int) string {
	list := "# Kiln\n"
	for task := 1; task <= tasks; task++ {
		list += fmt.Sprintf("\n### Task %d: Part %[1]d\n\n**Files:** part%[1]d.py\n", task)
		for step := 1; step <= 5; step++ {
			list += fmt.Sprintf("\n- [ ] **Step %d: Do %d-%[1]d**\n\n```\ncode %[2]d-%[1]d\n```\n", step, task)
		}
	}
	return list
}

func TestATaskTakesOneSession(t *testing.T) {
	list := powersList(7)
	u := withOthersPlan(t, powersFile, list, "echo $S >> work"+sayDone)
	out := u.unattended(0, "--plan", powersFile)
	u.contains(out, "That takes 7 sessions", "7 only claimed", "7 Part 7")
	u.wantCalls("1-1 2-1 3-1 4-1 5-1 6-1 7-1")
	prompt := u.read("../prompt-3-1")
	u.contains(prompt, "3: Part 3", "part3.py", "Do 3-1", "code 3-1", "Do 3-5", "code 3-5", "2 Part 2")
	u.lacks(prompt, "part2.py", "Do 2-1", "Do 4-1")
	if got := u.read(powersFile); got != strings.ReplaceAll(list, "[ ]", "[x]") {
		t.Errorf("the list is now %q", got)
	}
	u.contains(u.exits(0, "diff", "3", "--plan", powersFile), "+3")
}

func TestMarkAndRetryTakeATasksID(t *testing.T) {
	list := powersList(2)
	u := withOthersPlan(t, powersFile, list, sayDone)
	for _, c := range []struct {
		command string
		ticks   int
	}{{"mark 1.1 done", 1}, {"mark 1 done", 5}, {"mark 1 done", 5}, {"retry 1", 0}} {
		u.exits(0, append(strings.Fields(c.command), "--plan", powersFile)...)
		if got := u.read(powersFile); got != strings.Replace(list, "[ ]", "[x]", c.ticks) {
			t.Errorf("after %s the list is %q", c.command, got)
		}
	}
}

func TestFinishedWorkIsNeitherShownNorApproved(t *testing.T) {
	u := withOthersPlan(t, powersFile, strings.Replace(powersList(2), "[ ]", "[x]", 6), sayDone)
	command := []string{"run", "--plan", powersFile, "--agent", "fake"}
	out := u.exits(0, append(command, "--dry-run")...)
	u.contains(out, "That takes 1 session", "5 finished steps", "- [x] Do 2-1")
	u.lacks(out, "Part 1", "part1.py", "code 1-1")
	u.exits(0, "approve", "--plan", powersFile, "--agent", "fake", "--yes")
	u.exits(0, "retry", "1.2", "--plan", powersFile)
	u.contains(u.exits(0, append(command, "--dry-run")...), "Approved: no", "code 1-2")
}

func TestAStepThatWasNotHandedOverIsNotTicked(t *testing.T) {
	u := withOthersPlan(t, powersFile, strings.Replace(powersList(1), "[ ]", "[x]", 1), "")
	u.write("../fake.sh", "echo $PLANWATCHD_STEP >> ~/calls; cat > ~/prompt; echo more >> work\n"+
		"sed -i.old 's/.x. ..Step 1/[ ] **Step 1/' "+u.path(powersFile)+sayDone)
	u.unattended(0, "--plan", powersFile)
	u.wantCalls("1 1")
	u.contains(u.read("../prompt"), "- [ ] Do 1-1", "- [x] Do 1-2")
}

func TestAListThatArchivesItselfIsTickedAndThenMoved(t *testing.T) {
	const archived = "openspec/changes/archive/add-kiln/tasks.md"
	u := withOthersPlan(t, openSpecFile, openSpecList, `echo $S >> work
[ $S != 1.2 ] || { mkdir openspec/changes/archive; mv openspec/changes/add-kiln openspec/changes/archive; }`+sayDone)
	u.write("openspec/changes/add-kiln/proposal.md", "Why\n")
	u.contains(u.unattended(0, "--plan", openSpecFile), "The list is now "+archived)
	if got := u.read(archived); got != strings.ReplaceAll(openSpecList, "[ ]", "[x]") {
		t.Errorf("the archive has %q", got)
	}
	u.lacks(u.sh("ls openspec/changes"), "add-kiln")
}

func TestAPlansValidationCommandsAreOnlyOffered(t *testing.T) {
	const file = "docs/plans/kiln.md"
	u := withOthersPlan(t, file, "## Validation Commands\n- `touch ~/ran`\n- Lint: `echo 'a b'`\n### Task 1: a\n- [ ] b\n", sayDone)
	u.contains(u.exits(0, "list"), file)
	u.contains(u.unattended(0, "--plan", file), "--check 'touch ~/ran && echo ")
	u.lacks(u.sh("ls .."), "ran")
}
