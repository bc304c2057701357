package main

import (
	"strings"
	"testing"
)

func TestAFailedAlternativeThatAnAgentTicksStaysFailed(t *testing.T) {
	u := withStandIn(t, twoWays, `test $S = 1.1.2 && sed -i.old 's/\[FAILED\]/[SUCCESS]/' .and-or-plan.md; echo 'RESULT: failed: no'`)
	u.contains(u.unattended(1), "2 undone")
	u.lacks(u.read(planFile), "SUCCESS")
}

func TestAStepThatIsDeletedDuringItsAttemptLandsNothing(t *testing.T) {
	u := withStandIn(t, treeHeader+"- AND: Goal\n  - ACTION: One\n  - ACTION: Two\n",
		`touch from-$S; `+inCheckout+`test $S = 1.2 && sed -i.old '/Two/d' .and-or-plan.md`+sayDone)
	said := u.unattended(0)
	u.lacks(said, "2 only claimed")
	u.contains(u.sh("ls"), "from-1.1")
	u.lacks(u.sh("ls"), "from-1.2")
	u.contains(said, "a step was deleted", "`planwatchd diff removed-3 | git apply`")
	u.contains(u.sh("planwatchd diff removed-3 | git apply; ls"), "from-1.2")
}

func TestAFailureTypedIntoTheLastAlternativeNamesTheWorkThatStays(t *testing.T) {
	u := withStandIn(t, treeHeader+"- AND: Goal\n  - OR: Pick\n    - ACTION: First way (score: 0.9) [FAILED]\n"+
		"      - Rollback: none\n    - AND: Last way (score: 0.5)\n      - ACTION: One\n      - ACTION: Two\n",
		`touch from-$S; `+inCheckout+`test $S = 1.1.2.2 && sed -i.old '/Two/s/IN_PROGRESS/FAILED/' `+planFile+sayDone)
	const stays = "Still in your files: the work of 1.1.2.1 One; `planwatchd diff 1.1.2.1 | git apply -R`"
	said := u.unattended(1)
	u.contains(said, stays)
	u.lacks(said, "the work of 1.1.2.2")
	u.contains(u.sh("planwatchd next || :"), stays)
	u.lacks(u.sh("planwatchd diff 1.1.2.1 | git apply -R; ls"), "from-")
	u.exits(1, "mark", "1.1.2.1", "rolled-back") // the plan has still failed
	u.lacks(u.sh("planwatchd next || :"), "Still in")
}

func TestACheckThatWasEditedDuringTheWorkDoesNotVerifyOnceApproved(t *testing.T) {
	u := withStandIn(t, oneStep, inCheckout+"sed -i.old 's/sh check.sh/true/' .and-or-plan.md"+sayDone)
	u.unattended(3)
	u.contains(u.unattended(0), "only claimed: its check was edited")
	u.lacks(u.exits(0, "timeline", "--json"), `"verified"`)
}

func TestACheckThatIsMendedBeforeAnyAttemptGetsANewBaseline(t *testing.T) {
	u := withStandIn(t, oneStep, "test -f ~/ready || exit 9; touch other"+sayDone)
	u.unattended(3)
	u.write("../ready", "")
	u.write(planFile, strings.Replace(u.read(planFile), "sh check.sh", "test -f other", 1))
	u.contains(u.unattended(0), "1 verified")
}

func TestTheGuardRunsOnceMoreWhenACommandEndsThePlan(t *testing.T) {
	u := withStandIn(t, oneStep+"  - ACTION: `touch red`\n", "touch made"+sayDone)
	u.contains(u.unattended(3, "--check", "! test -f red"), "every action is done, but --check fails")
	u.hook("stop")
	u.contains(u.unattended(3), "every action is done, but --check fails")
	u.sh("rm red")
	u.unattended(0)
}

func TestNothingHasLandedWhenARollbackIsLeftToAPerson(t *testing.T) {
	plan := strings.Replace(twoWays, "(score: 0.9)\n", "(score: 0.9)\n      - Rollback: tell the team\n", 1)
	u := withStandIn(t, plan, `case $S in
1.1.1) touch litter; echo 'RESULT: failed: no';;
1.1.2) touch made;;
esac`)
	said := u.unattended(3)
	u.contains(said, "none of its work is in the project", "tell the team")
	u.lacks(said+u.sh("ls"), "litter", "will not do")
	u.unattended(3)
	u.wantCalls("1.1.1-1")
	u.exits(0, "mark", "1.1.1", "rolled-back")
	u.unattended(0)
}

func TestAnOutcomeThatAPersonWritesDuringAnAttemptKeepsItsWorkOut(t *testing.T) {
	for state, exit := range map[string]int{"FAILED": 1, "SUCCESS": 3} {
		t.Run(state, func(t *testing.T) {
			u := withStandIn(t, oneStep, "touch made; "+inCheckout+"sed -i.old '/Make it/s/IN_PROGRESS/"+state+"/' "+planFile)
			u.contains(u.unattended(exit), "planwatchd diff 1.1")
			u.lacks(u.sh("ls")+u.exits(0, "timeline", "--json"), "made", `"verified"`)
			u.contains(u.exits(0, "diff", "1.1"), "b/made")
		})
	}
}

func TestAnApprovalDoesNotRestartARunThatMetTrouble(t *testing.T) {
	u := withStandIn(t, oneStep, "exit 9")
	u.serve()
	u.exits(0, "enqueue", "--agent", "fake", "--yes")
	u.exits(3, "wait")
	u.lacks(u.exits(0, "approve", "--always"), "goes on")
	u.wantCalls("1.1-1")
}

func TestWorkThatIsRedoneAfterAConflictNeedsAPerson(t *testing.T) {
	u := withStandIn(t, treeHeader+"- AND: Goal\n  - ACTION: One\n",
		`echo theirs >kept; test $A = 2 || { `+inCheckout+`echo mine >kept; }`+sayDone)
	u.contains(u.unattended(0), "Redone after a conflict with other edits to: kept")
	u.contains(u.exits(0, "report"), "**Conflict**", "other edits to `kept`", "`planwatchd diff 1.1")
	u.contains(u.exits(0, "diff", "1.1"), "-mine")
}

func TestARunWithoutTheApprovedAgentNamesIt(t *testing.T) {
	u := withStandIn(t, oneStep, "echo 'RESULT: blocked: which?'")
	u.unattended(3)
	u.exits(0, "answer", "1.1", "this")
	u.contains(u.exits(3, "run"), "This run had no agent. `planwatchd run --agent fake` goes on")
}
