package main

import (
	"fmt"
	"strings"
	"testing"
)

// standInForGemini has a script run as a preset whose whole program is in our sandbox.
func (u *user) standInForGemini(script string) {
	u.write("../agent.sh", "cat >/dev/null\n"+script+"\necho '{\"type\":\"result\",\"status\":\"success\"}'\n")
	u.configure(quickConfig + "attempts: 1\nagents: {gemini: {command: [sh, " + u.path("../agent.sh") + "]}}\n")
}

func TestAConfinedAgentCannotWriteTheCheckout(t *testing.T) {
	u := confinedUser(t, "")
	u.write("mine", "mine\n")
	u.standInForGemini(fmt.Sprintf("echo agent >%[1]s/mine; echo agent >%[1]s/new; cp %[1]s/mine made", u.root))
	u.exits(0, "run", "--agent", "gemini", "--yes")
	if got := u.read("mine") + u.read("new") + u.read("made"); got != "mine\nmine\n" {
		t.Errorf("the files hold %q", got)
	}
}

func TestAConfinedAgentCanCommitInTheCopyOfAWorktree(t *testing.T) {
	u := confinedUser(t, "")
	u.sh("git init -q; git checkout -qb main; git add check.sh; git commit -qm start")
	u.standInForGemini("touch staged; git add staged && git commit -qm mine && touch made")
	u.exits(0, "run", "--agent", "gemini", "--branch", "work", "--yes")
	u.wantCommits("work", "Make it Plan-Step: 1.1 Plan-Evidence: verified A made A staged")
}

func TestAnAgentKeepsTheIgnoredAllowRulesOfATrustedProject(t *testing.T) {
	const local = ".claude/settings.local.json"
	for name, flags := range map[string][]string{"in the checkout": nil, "on a branch": {"--branch", "work"}} {
		t.Run(name, func(t *testing.T) {
			u := withStandIn(t, oneStep, `echo "$@" >~/args; cp `+local+` ~/found; touch made
				echo '{"type":"result","subtype":"success","result":"RESULT: done"}'`)
			u.standInForClaude("")
			u.write(".git/info/exclude", local+"\n")
			u.write(local, `{"permissions": {"allow": ["Bash(make local)"]}}`)
			u.write("../.claude.json", fmt.Sprintf(`{"projects": {%q: {"hasTrustDialogAccepted": true}}}`, u.root))
			u.exits(0, append([]string{"run", "--agent", "claude", "--yes"}, flags...)...)
			u.contains(u.read("../args"), "Bash(make local)")
			u.contains(u.read("../found"), "Bash(make local)")
		})
	}
}

func TestABranchHasPackagesBuildOutputAndSubmodules(t *testing.T) {
	const show = "cat node_modules/p/i.js build/made.h sub/lib"
	u := withRepository(t, flat("T", "`"+show+" >by-command`", "Look"), show+" >by-agent")
	u.sh(`printf 'node_modules\nbuild\n' >.git/info/exclude; mkdir -p node_modules/p build
		echo 1 >node_modules/p/i.js; echo 2 >build/made.h
		git init -q sub; echo 3 >sub/lib; git -C sub add lib; git -C sub commit -qm lib
		git submodule -q add ./sub sub; git commit -qm sub`)
	u.exits(0, "run", "--agent", "fake", "--branch", "work", "--yes")
	if got := u.sh("git show work:by-command work:by-agent"); got != strings.Repeat("1\n2\n3\n", 2) {
		t.Errorf("the steps saw %q", got)
	}
}

func TestIgnoredFilesThatAnAgentCommitsStayOffTheBranch(t *testing.T) {
	u := withRepository(t, flat("T", "Build"),
		"mkdir -p build node_modules; touch one new.env build/out node_modules/p; git add -Af; git commit -qm all")
	u.write(".git/info/exclude", "build\nnode_modules\n")
	u.exits(0, "run", "--agent", "fake", "--branch", "work", "--yes")
	u.wantCommits("work", "Build Plan-Step: 1.1 Plan-Evidence: claimed A one")
}

func TestEachLaneHasItsOwnIndexAndStash(t *testing.T) {
	// The first lane holds its index locked while the second stashes, and then pops before the second does.
	u := withRepository(t, sideBySide+parts(2), meeting+`set -e
		echo $S >f${S#1.}; lock=$(git rev-parse --git-path index.lock)
		case $S in
		1.1) git stash -qu; touch $lock; note locked; await stashed; rm $lock; git stash pop -q; note popped;;
		1.2) await locked; git stash -qu; note stashed; await popped; git stash pop -q;;
		esac
		git stash list >>~/stashes`)
	u.sh("echo mine >>a; git stash -q -- a")
	before := u.sh("git stash list")
	u.contains(u.unattended(0), "2 verified")
	if got := u.read("f1") + u.read("f2") + u.read("../stashes"); got != "1.1\n1.2\n" {
		t.Errorf("the lanes left %q", got)
	}
	if after := u.sh("git stash list"); after != before {
		t.Errorf("the user's stash was %q, and is %q", before, after)
	}
}

func TestACheckNeverMeetsTheServerOfAnother(t *testing.T) {
	const step = "  - ACTION: Part %d\n    - Verify: `sh ~/serve.sh && test -f f%[1]d`\n"
	u := withRepository(t, sideBySide+fmt.Sprintf(step, 1)+fmt.Sprintf(step, 2),
		meeting+"note $S; await 1.1; await 1.2; touch f${S#1.}")
	// Each check leaves a server behind, which keeps writing that check's pid.
	u.write("../serve.sh", `echo $$ >>~/port
		for _ in $(seq 100); do echo $$ >>~/port; sleep 0.02; done >/dev/null 2>&1 &
		sleep 0.2`)
	u.contains(u.unattended(0), "2 verified")
	if turns := u.sh("uniq ~/port"); strings.Count(turns, "\n") < 2 || u.sh("uniq ~/port | sort | uniq -d") != "" {
		t.Errorf("the port was held in turn by:\n%s", turns)
	}
}

func TestAnUntrackedFileInTheWayOfALandingStaysAndSoDoesTheWork(t *testing.T) {
	u := withRepository(t, flat("T", "Add it"), "echo agent >new; touch other; echo person >~/project/new")
	u.contains(u.unattended(3), "conflicts with", "new")
	if got := u.sh("cat new; test ! -e other"); got != "person\n" {
		t.Errorf("the file holds %q", got)
	}
	u.lacks(u.read(planFile), "SUCCESS")
	u.contains(u.exits(0, "diff", "1.1"), "+agent")
}

func TestConflictMarkersThatAnAgentLeavesDoNotLand(t *testing.T) {
	for _, check := range []string{"", "    - Verify: `grep -q agent new`\n"} {
		t.Run(check, func(t *testing.T) {
			u := withRepository(t, treeHeader+"- AND: Goal\n  - ACTION: Add it\n"+check, `echo >>~/turns
				case $(wc -l <~/turns | tr -d ' ') in
				1) echo agent >new; echo person >~/project/new;;
				2) printf '<<<<<<< a\nperson\n=======\nagent\n>>>>>>> b\n' >new;;
				3) printf 'person\nagent\n' >new;;
				esac`)
			u.unattended(3)
			u.contains(u.unattended(1), "it left conflict markers in new")
			u.sh("test $(cat new) = person")
			u.exits(0, "retry")
			u.unattended(0)
			if got := u.read("new"); got != "person\nagent\n" {
				t.Errorf("the file holds %q", got)
			}
		})
	}
}
