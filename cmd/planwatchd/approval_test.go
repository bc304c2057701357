package main

import (
	"strings"
	"testing"
)

func TestTheApprovalPromptShowsProseReadablyAndCommandsExactly(t *testing.T) {
	u := newUser(t)
	u.configure("agents: {mine: {command: [cat]}}\n")
	u.write(planFile, "# AND/OR Plan: Café — menu\nStatus: in_progress\n- AND: The “goal” [PENDING]\n"+
		"  - ACTION: Don’t touch the API — only\u200b │ rename [PENDING]\n    - Verify: `test –f a`\n"+
		"  - ACTION: `echo ’` [PENDING]\n")
	_, words, _ := strings.Cut(u.shell(".", "planwatchd approve --agent mine --yes"), "these words:")
	u.contains(words, "Café — menu", "The “goal”", "Don’t touch the API — only<U+200B> <U+2502> rename",
		"Verify: test <U+2013>f a", "`echo <U+2019>`")
}

func TestAbandonAndRemoveEachEndTheApprovalOfAnAgent(t *testing.T) {
	for _, endAndReopen := range []string{"planwatchd abandon && planwatchd retry", "planwatchd remove . && planwatchd add ."} {
		t.Run(strings.Fields(endAndReopen)[1], func(t *testing.T) {
			u := newUser(t)
			u.configure("agents: {mine: {command: [cat]}}\nnotify: false\n")
			u.write(planFile, flat("Guide", "Write the guide"))
			u.exits(0, "add", ".")
			u.exits(0, "approve", "--agent", "mine", "--yes")
			u.contains(u.shell(".", endAndReopen+" && planwatchd approve </dev/null"), "Approved.")
			u.serve()
			if _, answer := u.post("enqueue", u.request("")); !strings.Contains(answer, `"state":"queued"`) || strings.Contains(answer, `"agent"`) {
				t.Errorf("after %s: %s", endAndReopen, answer)
			}
		})
	}
}

func TestARunStopsWaitingOnceItsPlanIsArchivedWithoutADaemon(t *testing.T) {
	u := newUser(t)
	u.write(planFile, flat("Go", "Do the work"))
	u.exits(3, "run", "--yes")
	u.exits(0, "mark", "1.1", "done")
	u.exits(0, "wait")
	u.contains(u.shell(".", "planwatchd queue --json"), `"state":"completed"`)
}
