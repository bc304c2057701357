package main

import (
	"strings"
	"testing"
)

// twoSteps has the first step write a, and the second b.
const twoSteps = treeHeader + "- AND: Goal\n  - ACTION: First\n    - Verify: `test -f a`\n" +
	"  - ACTION: Second\n    - Verify: `test -f b`\n"

func TestTheTrialNamesChecksThatProveNothingAndLeavesNothing(t *testing.T) {
	u := withStandIn(t, oneStep+"  - ACTION: Again\n    - Verify: `touch litter`\n"+
		"  - ACTION: Last\n    - Verify: `no-such-checker`\n", "ls > ~/saw-$S; touch made"+sayDone)
	u.contains(u.unattended(3), "pass already, so only a new test can verify them: 1.2",
		"the check of 1.3 needs no-such-checker", "cannot be checked")
	u.lacks(u.read("../saw-1.1"), "litter")
	u.lacks(u.read(planFile), "FAILED")
}

func TestTheTrialSaysWhetherTheCopyIsWhyTheCheckFails(t *testing.T) {
	u := withStandIn(t, oneStep, "touch made")
	u.contains(u.unattended(3, "--check", "false"), "it fails in your checkout too")
	u.sh("git tag v1")
	u.contains(u.unattended(3, "--check", "git describe --tags"), "passes in your checkout but fails in the agent's copy")
	u.wantCalls("")
}

func TestEnqueueAtATerminalWaitsForTheTrial(t *testing.T) {
	u := withStandIn(t, oneStep+"  - ACTION: Again\n    - Verify: `true`\n", "touch made"+sayDone)
	u.serve()
	term := u.terminal("enqueue", "--agent", "fake", "--yes", "--check", "false")
	term.answer("nothing was spent", "")
	term.ends(3)
	u.wantCalls("")
	term = u.terminal("enqueue", "--agent", "fake", "--yes", "--check", "test -f kept")
	term.answer("only a new test can verify them: 1.2", "")
	term.ends(0)
	u.exits(0, "wait")
}

func TestAMissingAgentIsNamedBeforeTheApproval(t *testing.T) {
	u := withStandIn(t, oneStep, "")
	u.configure(quickConfig + "agents: {fake: {command: [sh]}, gone: {command: [no-such-agent]}}\n")
	for _, flags := range [][]string{{"--agent", "gone"}, {"--agent", "fake", "--review", "gone"}} {
		term := u.terminal(append([]string{"run"}, flags...)...)
		shown := term.answer("Nothing was approved or run", "")
		u.contains(shown, "no-such-agent")
		u.lacks(shown, "[y/N]")
		term.ends(3)
	}
}

func TestTheUsualTestCommandIsOffered(t *testing.T) {
	needs(t, "make")
	for answer, wantRuns := range map[string]bool{"y": true, "n": false, "--yes": false} {
		t.Run(answer, func(t *testing.T) {
			u := withStandIn(t, oneStep, "touch made")
			u.write("Makefile", "test:\n\techo ran >> ~/tested\n")
			if answer == "--yes" {
				u.contains(u.unattended(0), "With --check 'make test'")
			} else {
				term := u.terminal("run", "--agent", "fake")
				term.answer("[y/N]", "y\n")
				term.answer("Run `make test` after each step", answer+"\n")
				term.ends(0)
			}
			if ran := u.read("../tested") != ""; ran != wantRuns {
				t.Errorf("it ran: %t", ran)
			}
		})
	}
}

func TestRecheckNoLetsWorkLandThatEndsAnEarlierCheck(t *testing.T) {
	u := withStandIn(t, twoSteps, "case $S in 1.1) touch a;; 1.2) rm -f a; touch b;; esac"+sayDone)
	u.contains(u.unattended(3), "it breaks the check of 1.1", "`Recheck: no` under 1.1")
	u.sh("test -f a && test ! -f b")
	u.write(planFile, strings.Replace(u.read(planFile), "`test -f a`\n", "`test -f a`\n    - Recheck: no\n", 1))
	u.contains(u.unattended(0), "2 verified")
	u.sh("test -f b && test ! -f a")
	u.wantCalls("1.1-1 1.2-1 1.2-2")
}

func TestTheFinalChecksReopenAStepOnce(t *testing.T) {
	const plan = treeHeader + "- AND: Goal\n  - ACTION: First\n    - Verify: `test -f a`\n  - ACTION: `rm a`\n"
	t.Run("and it is mended", func(t *testing.T) {
		u := withStandIn(t, plan, "touch a"+sayDone)
		u.contains(u.unattended(0), "2 verified")
		u.wantCalls("1.1-1 1.1-1")
		u.contains(u.read("../prompt-1.1-1"), "its check fails on the plan's final files")
		u.sh("test -f a")
	})
	t.Run("and it is not", func(t *testing.T) {
		u := withStandIn(t, plan, "test -f first || touch a first"+sayDone)
		u.contains(u.unattended(3), "does not hold on the plan's final files")
		u.lacks(u.read(planFile), "FAILED", "Status: completed")
		u.sh("test -f first")
	})
}

func TestAReview(t *testing.T) {
	const objects = `echo "RESULT: failed: flaw $A"`
	for name, c := range map[string]struct {
		review, reviews, list, why string
		exit                       int
	}{
		"that is clean":        {review: sayDone, reviews: "1", list: "verified"},
		"that is met":          {review: "test $A = 2 || exec " + objects + sayDone, reviews: "1 2", list: "verified"},
		"that always objects":  {review: objects, reviews: "1 2 3", list: "claimed", why: "the reviewer objects: flaw 3"},
		"with no verdict":      {review: "echo Looks fine", reviews: "1", list: "claimed", why: "it was not reviewed"},
		"with no reason":       {review: "echo 'RESULT: failed'", reviews: "1", list: "claimed", why: "it was not reviewed"},
		"that times out":       {review: "sleep 600", reviews: "1", list: "claimed", why: "the reviewer timed out"},
		"that crashes":         {review: "exit 9", reviews: "1", list: "unfinished", exit: 3},
		"that meets its limit": {review: "test -f ~/waited || { touch ~/waited; exit 75; }" + sayDone, reviews: "1 1", list: "verified"},
	} {
		t.Run(name, func(t *testing.T) {
			u := withStandIn(t, oneStep, `if [ $PLANWATCHD_ROLE = review ]; then
echo $A >> ~/reviews; cp ~/prompt-$S-$A ~/asked; echo reviewer | tee made kept > stray
`+c.review+`
else cp ~/prompt-$S-$A ~/told; ls >> ~/saw; echo worker-$A >> made`+sayDone+"\nfi")
			settings := "attempts: 5"
			if name == "that times out" {
				settings += "\nagent_timeout: 3s"
			}
			u.configure(strings.Replace(u.read("../pw/config.yaml"), "attempts: 2", settings, 1))
			got := u.outcomes(u.unattended(c.exit, "--review", "fake", "--json"))["1.1"]
			reviews := strings.Join(strings.Fields(u.read("../reviews")), " ")
			if got.list != c.list || !strings.Contains(got.Why, c.why) || reviews != c.reviews {
				t.Errorf("after the reviews %q it is %+v", reviews, got)
			}
			u.contains(u.read("../asked"), "Make it", "+worker-1", "sh check.sh", "Ask for nothing that the step does not ask for")
			if got.Attempts > 1 {
				u.contains(u.read("../told"), "the reviewer objects: flaw 1")
				u.contains(u.read("../asked"), "Earlier objections", "flaw 1")
			}
			u.lacks(u.read("made")+u.read("kept")+u.sh("ls")+u.read("../saw"), "reviewer", "stray")
			if hasLanded := u.read("made") != ""; hasLanded != (c.exit == 0) {
				t.Errorf("landed: %t", hasLanded)
			}
		})
	}
}

func TestACleanReviewVerifiesNothing(t *testing.T) {
	u := withStandIn(t, treeHeader+"- AND: Goal\n  - ACTION: Make it\n", "touch made"+sayDone)
	u.contains(u.unattended(0, "--review", "fake"), "1 only claimed")
	u.wantCalls("1.1-1 1.1-1")
}

func TestACommandThatPassesOnlyWithAnAgentsCheckFilesIsClaimed(t *testing.T) {
	const gut = "echo true > check.sh"
	for name, c := range map[string]struct{ command, work, want string }{
		"by its Verify":           {"`true`\n    - Verify: `sh check.sh`", gut, "claimed"},
		"as a step's check is":    {"`sh check.sh`\n  - ACTION: Again\n    - Verify: `sh check.sh`", gut, "claimed"},
		"but not after true work": {"`true`\n    - Verify: `sh check.sh`", "touch made; echo true >> check.sh", "verified"},
	} {
		t.Run(name, func(t *testing.T) {
			u := withStandIn(t, treeHeader+"- AND: Goal\n  - ACTION: Make it\n  - ACTION: "+c.command+"\n", c.work+sayDone)
			got := u.outcomes(u.unattended(0, "--json"))["1.2"]
			if got.list != c.want || c.want == "claimed" && !strings.Contains(got.Why, "changed check files") {
				t.Errorf("it is %+v", got)
			}
		})
	}
}

func TestAPlanThatAPersonFinishesHasItsFinalChecksOrOnlyClaims(t *testing.T) {
	const plan = treeHeader + "- AND: Goal\n  - ACTION: First\n    - Verify: `test -f a`\n" +
		"  - ACTION: Sign\n    - Agent: none\n"
	waiting := func(t *testing.T) *user {
		u := withStandIn(t, plan, "touch a"+sayDone)
		u.unattended(3)
		u.sh("rm a")
		return u
	}
	t.Run("a mark leaves them to a run", func(t *testing.T) {
		u := waiting(t)
		next, warnings := u.feed(nil, 0, "mark", "1.2", "done")
		u.contains(warnings, "final files: 1.1")
		u.contains(next, "`planwatchd run --agent fake` checks them")
		u.lacks(u.read(planFile), "Status: completed")
		u.contains(u.unattended(0), "1 verified")
		u.sh("test -f a")
	})
	t.Run("which verifies what still passes", func(t *testing.T) {
		u := waiting(t)
		u.sh("touch a")
		u.exits(0, "mark", "1.2", "done")
		u.contains(u.unattended(0), "1 verified")
		u.wantCalls("1.1-1")
	})
	t.Run("archive goes without", func(t *testing.T) {
		u := waiting(t)
		u.write(planFile, strings.Replace(u.read(planFile), "Sign [PENDING]", "Sign [SUCCESS]", 1))
		u.lacks(u.exits(0, "status"), "verified", "plan is complete")
		due := u.exits(0, "report")
		u.contains(due, "the final files are not checked", "`planwatchd run --agent fake` checks them")
		u.lacks(due, "erified", "Complete")
		u.exits(0, "archive")
		report := u.exits(0, "report")
		u.contains(report, "check has not run on the plan")
		u.lacks(report, "Verified.")
	})
}

func TestRunningACheckAgainProvesNoMoreOfAnAgentsWork(t *testing.T) {
	const plan = treeHeader + "- AND: Goal\n  - ACTION: First\n    - Verify: `true`\n" +
		"  - ACTION: Sign\n    - Agent: none\n"
	u := withStandIn(t, plan, "true"+sayDone)
	u.contains(u.unattended(3), "it changed no file")
	u.exits(0, "verify")
	u.contains(u.exits(0, "mark", "1.1", "done"), "(claimed)")
	u.lacks(u.exits(0, "status"), "verified")
}

func TestWhatAnAgentWritesOutsideTheProjectProvesNothing(t *testing.T) {
	const step = treeHeader + "- AND: Goal\n  - ACTION: First\n    - Verify: "
	for _, script := range []string{"../check.sh", "~/check.sh", `"$HOME/check.sh"`} {
		t.Run(script, func(t *testing.T) {
			u := withStandIn(t, step+"`sh "+script+"`\n", "touch a; echo true >"+script+sayDone)
			u.sh("echo false >" + script)
			u.contains(u.unattended(0), "1 only claimed", "a script outside the project")
		})
	}
	u := withStandIn(t, step+"`test -f ../new`\n", "touch a ../new"+sayDone)
	u.contains(u.unattended(1), "Verify failed")
}
