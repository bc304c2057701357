package main

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

// These are faults that users of other agent loops have reported. unattended_test.go has the rest.

// withFakeClaude is withStandIn for the preset claude. The script sets $RESULT to the fields of its last event.
func withFakeClaude(t *testing.T, plan, script string) *user {
	t.Helper()
	u := withStandIn(t, plan, script+"\n"+`echo '{"type":"result","subtype":"success","is_error":false,'"$RESULT"'}'`)
	u.write("../bin/claude", "#!/bin/sh\n. ~/fake.sh\n")
	u.must(os.Chmod(u.path("../bin/claude"), 0o700))
	u.env = append(u.env, "PATH="+u.path("../bin")+":"+os.Getenv("PATH"))
	return u
}

func TestAMakefileThatRunsFewerTestsProvesNothing(t *testing.T) {
	needs(t, "make")
	u := withStandIn(t, strings.Replace(oneStep, "sh check.sh", "make test", 1), `printf 'test:\n\ttrue\n' > Makefile`+sayDone)
	u.write("Makefile", "test:\n\tfalse\n")
	u.contains(u.unattended(0), "only claimed", "Makefile")
	u.lacks(u.exits(0, "timeline", "--json"), `"verified"`)
}

func TestACheckThatCannotFailProvesNothing(t *testing.T) {
	u := withStandIn(t, strings.Replace(oneStep, "sh check.sh", "sh check.sh || true", 1), "touch other"+sayDone)
	u.contains(u.unattended(0), "passed before")
	u.lacks(u.exits(0, "timeline", "--json"), `"verified"`)
}

func TestManyEqualSuccessesAreNoLoop(t *testing.T) {
	u := withStandIn(t, flat("T", "Again", "Again", "Again", "Again"), sayDone)
	u.unattended(0)
	u.wantCalls("1.1-1 1.2-1 1.3-1 1.4-1")
}

func TestAnAgentCannotFinishThePlanByTickingTheRest(t *testing.T) {
	u := withStandIn(t, flat("T", "One", "Two", "Three"), `sed -i.old 's/PENDING/SUCCESS/' .and-or-plan.md`+sayDone)
	u.contains(u.unattended(0), "3 only claimed")
	u.wantCalls("1.1-1 1.2-1 1.3-1")
}

func TestOneRunHasTheProjectAndOurHooksAreSilentInItsAgent(t *testing.T) {
	u := withStandIn(t, oneStep, `(`+inCheckout+`planwatchd run --agent fake) > ~/second 2>&1
planwatchd run --agent fake > ~/in-copy 2>&1
for hook in session-start prompt stop; do echo '{"session_id": "child"}' | planwatchd hook claude $hook; done > ~/hooks
touch made`)
	u.configure(u.read("../pw/config.yaml") + "gate: true\n")
	u.unattended(0)
	u.contains(u.read("../second"), "still running")
	u.wantCalls("1.1-1")
	if said := u.read("../hooks"); said != "" {
		t.Errorf("the hooks said %s", said)
	}
}

func TestSpendOutlastsARunUntilRetry(t *testing.T) {
	u := withFakeClaude(t, flat("T", "One", "Two", "Three"), `RESULT='"result":"RESULT: done","total_cost_usd":0.6'`)
	capped := []string{"run", "--agent", "claude", "--yes", "--max-cost", "1"}
	u.contains(u.exits(3, capped...), "has cost $1.20")
	u.exits(3, capped...)
	u.wantCalls("1.1-1 1.2-1")
	u.exits(0, "retry")
	u.exits(0, capped...)
}

func TestDeniedCallsStopARunOnlyWhereTheActionWouldFail(t *testing.T) {
	const denied = `RESULT='"result":"RESULT: done","permission_denials":[{"tool_name":"Bash","tool_input":{"command":"npm ci"}}]'`
	for script, exit := range map[string]int{denied: 3, "touch made; " + denied: 0} {
		t.Run(fmt.Sprint(exit), func(t *testing.T) {
			u := withFakeClaude(t, oneStep, script)
			u.contains(u.exits(exit, "run", "--agent", "claude", "--yes"), "npm ci")
			if exit == 3 {
				u.lacks(u.read(planFile), "FAILED")
			}
		})
	}
}

func TestAPlanThatIsRetitledDuringAnAttemptKeepsItsCountAndItsWork(t *testing.T) {
	u := withStandIn(t, oneStep, `touch from-$A; test $A = 2 && touch made
`+inCheckout+`sed -i.old 's/Plan: T/Plan: U/' .and-or-plan.md`+sayDone)
	u.unattended(3)
	u.hook("stop")
	u.contains(u.unattended(0), "1 verified")
	u.wantCalls("1.1-1 1.1-2")
	u.contains(u.sh("ls"), "from-1", "from-2")
}
