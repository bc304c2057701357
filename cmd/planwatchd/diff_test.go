package main

import (
	"encoding/json"
	"strings"
	"testing"

	"planwatchd/internal/app/plans"
)

func TestDiffBringsBackAnApproachThatWasUndone(t *testing.T) {
	u := withStandIn(t, twoWays, `case $S in
1.1.1) printf '\033[2J%s\r\n' $A >> kept; rm -f untracked; printf '\0' > blob;;
1.1.2) touch made;;
esac`+sayDone)
	refusal := func(code int, args ...string) string {
		_, stderr := u.feed(nil, code, append([]string{"diff"}, args...)...)
		return stderr
	}
	u.contains(refusal(1, "1.1.1"), "no agent has worked on it")
	u.contains(refusal(1, "1.1"), "1.1 has no patch")
	u.contains(refusal(1, "7"), "no node")
	u.unattended(0)

	patch := u.exits(0, "diff", "1.1.1")
	u.write("../patch", patch)
	u.sh("git apply ../patch; test ! -e untracked")
	if u.read("kept") != "committed\nuncommitted\n\x1b[2J1\r\n\x1b[2J2\r\n" || u.read("blob") != "\x00" {
		t.Errorf("the patch is:\n%s", patch)
	}
	screen := u.terminal("diff", "1.1.1")
	u.lacks(screen.answer("untracked", ""), "\x1b[2J")
	screen.ends(0)

	var diff plans.Diff
	u.must(json.Unmarshal([]byte(u.exits(0, "diff", "1.1.1", "--json", "--plan", planFile)), &diff))
	if diff.Text != patch || !diff.Archived || diff.Label != "Quick way" {
		t.Errorf("got %+v", diff)
	}
	u.serve()
	_, answer := u.post("diff", u.request(`, "id": "1.1.2"`))
	u.contains(answer, "b/made", `"left_out":[]`)

	// The same plan, begun again and done by hand, inherits nothing.
	u.write(planFile, twoWays)
	u.exits(0, "mark", "1.1.1", "failed")
	u.contains(refusal(1, "1.1.1"), "no run with an agent or a branch has worked on it")
	u.contains(u.exits(0, "diff", "1.1.2", "--plan", diff.Path), "b/made")
}

func TestDiffFollowsItsActionAndLeavesOutAPersonsEdits(t *testing.T) {
	u := withStandIn(t, oneStep+"  - ACTION: Ship it\n    - Agent: none\n", `if [ -f ~/asked ]
then echo agent >> kept; touch made; echo 'RESULT: done'
else touch ~/asked early; echo 'RESULT: blocked: which one?'
fi`)
	u.unattended(3)
	u.sh("echo person >> kept; echo '# theirs' >> check.sh")
	u.unattended(3)
	u.contains(u.exits(0, "status", "--json"), `"evidence":"verified"`)
	u.write(planFile, strings.Replace(u.read(planFile), "  - ACTION: Make it", "  - ACTION: Think\n  - ACTION: Make it well", 1))
	patch := u.exits(0, "diff", "1.2")
	u.contains(patch, "b/early", " person\n+agent\n")
	u.lacks(patch, "check.sh")
	u.exits(1, "diff", "1.1")
}

func TestACheckThatIsOutOfSightIsWatchedToo(t *testing.T) {
	for script, want := range map[string]string{
		"echo true > ignored/check": "passes only because it changed ignored/check",
		"echo true > ../outside":    "it changed no file",
		"touch made":                "done, verified",
	} {
		t.Run(want, func(t *testing.T) {
			// The label lets the ignored file land.
			u := withStandIn(t, strings.Replace(oneStep, "Make it", "Mend ignored/check", 1), script+sayDone)
			u.sh("echo ignored > .gitignore; mkdir ignored; mv check.sh ../outside; echo '. ../outside' > ignored/check")
			u.sh("ln -s ignored/check check.sh")
			u.unattended(0)
			u.contains(strings.Join(strings.Fields(u.exits(0, "timeline")), " "), want)
		})
	}
}

func TestDiffOfACommandAGroupAndThePlan(t *testing.T) {
	u := withStandIn(t, treeHeader+"- AND: Goal\n  - AND: Both\n    - ACTION: Make it\n"+
		"    - ACTION: `echo command >> kept`\n  - ACTION: Finish it\n", "echo $S >> kept; touch from-$S"+sayDone)
	u.sh("cp -R . ../start")
	u.unattended(0)

	command := u.exits(0, "diff", "1.1.2")
	u.contains(command, " 1.1.1\n+command\n")
	u.lacks(command, "from-")
	group := u.exits(0, "diff", "1.1")
	u.contains(group, "+1.1.1\n+command\n", "b/from-1.1.1")
	u.lacks(group, "from-1.2", "+uncommitted")
	whole := u.exits(0, "diff")
	u.write("../patch", whole)
	u.sh("cd ../start; git apply ../patch; diff -r -x .git -x .claude -x " + planFile + " . ../project")

	u.serve()
	_, answer := u.post("diff", u.request(""))
	var diff plans.Diff
	u.must(json.Unmarshal([]byte(answer), &diff))
	if diff.Text != whole || diff.Node != "" || diff.Label != "T" {
		t.Errorf("the socket answered %s", answer)
	}
}
