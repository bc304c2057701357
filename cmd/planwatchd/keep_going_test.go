package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// standInForClaude has the stand-in's output read as a preset's stream, which can tell of a cost or a full context.
func (u *user) standInForClaude(settings string) {
	u.configure(quickConfig + settings + "agents: {claude: {command: [sh, " + u.path("../fake.sh") + "]}}\n")
}

func TestAPlanOfThirtyStepsOutlastsRandomMishaps(t *testing.T) {
	const steps = 30
	plan := treeHeader + "- AND: Goal\n"
	for i := 1; i <= steps; i++ {
		plan += fmt.Sprintf("  - ACTION: Part %d\n    - Verify: `test -f part-1.%d`\n    - Recheck: no\n", i, i)
	}
	u := withStandIn(t, plan, `result() { printf '{"type":"result","subtype":"success","is_error":%s,"result":"%s"}\n' "$1" "$2"; }
echo '{"type":"system","subtype":"init"}'
case $(sed -n "$(wc -l < ~/calls)p" ~/luck) in
crash) kill -KILL $$;;
full) result true 'Prompt is too long'; exit 1;;
limit) result true 'API Error: 429 rate_limit_error'; exit 1;;
chatty) touch part-$PLANWATCHD_STEP; result false '**RESULT: done**\nAnything else?';;
*) touch part-$PLANWATCHD_STEP; result false 'RESULT: done';;
esac
`)
	u.standInForClaude("attempts: 6\n")
	random := rand.New(rand.NewPCG(24, 1))
	var luck []string
	for done := 0; done < steps; {
		turn := "fine"
		if random.IntN(3) == 0 {
			turn = []string{"crash", "full", "limit", "chatty"}[random.IntN(4)]
		}
		if turn == "fine" || turn == "chatty" {
			done++
		}
		luck = append(luck, turn)
	}
	u.contains(strings.Join(luck, " "), "crash", "full", "limit", "chatty")
	u.write("../luck", strings.Join(luck, "\n")+"\n")
	u.contains(u.exits(0, "run", "--agent", "claude", "--yes"), "30 verified", "no attempt used")
	if calls := len(strings.Fields(u.read("../calls"))); calls != len(luck) {
		t.Errorf("there were %d sessions, want %d", calls, len(luck))
	}
}

func TestAQueuedRunAsksAndAnAnswerWakesIt(t *testing.T) {
	question := "Which colour?\n" + strings.Repeat("Red is loud. ", 40) + "Or green?"
	u := withStandIn(t, oneStep+"  - ACTION: Describe it\n", `case $(grep -c '^The answer:' ~/prompt-$S-$A) in
0) printf 'RESULT: blocked: `+question+`\n'; exit;;
1) echo 'RESULT: blocked: Which shade?'; exit;;
esac
touch made`+sayDone)
	u.configure(u.read("../pw/config.yaml") + "on_notice: [sh, -c, 'cat >> " + u.path("../notices") + "']\n")
	u.serve()
	u.exits(0, "enqueue", "--agent", "fake", "--yes")
	u.await("the notice", func() bool { return strings.HasSuffix(u.read("../notices"), "\n") })
	_, end, _ := strings.Cut(question, "\n")
	for _, told := range []string{u.read("../notices"), u.exits(0, "status"), u.exits(0, "recover"), u.exits(0, "next")} {
		u.contains(told, "Which colour?", end, "planwatchd answer 1.1 TEXT")
	}
	u.contains(u.exits(0, "next", "--json"), `"question":"Which colour?`, `"question_at":"1.1"`)
	top := u.terminal("top")
	top.answer("Or green?", "")
	top.answer("answer 1.1 TEXT", "q")
	top.ends(0)

	if status, _ := u.post("answer", u.request(`, "id": "1.1", "text": "Pink"`)); status < 400 {
		t.Errorf("the socket took an answer, with status %d", status)
	}
	_, refusal := u.feed(nil, 1, "answer", "1.2", "Pink")
	u.contains(refusal, "planwatchd answer 1.1 TEXT")
	u.exits(0, "answer", "1.1", "Blue, $(please)")
	u.await("the second notice", func() bool { return strings.Contains(u.read("../notices"), "Which shade?") })
	u.exits(0, "answer", "1.1", "Navy")
	u.await("the end", func() bool { return strings.Contains(u.read("../notices"), "run.completed") })
	u.wantCalls("1.1-1 1.1-1 1.1-1 1.2-1")
	u.contains(u.read("../prompt-1.2-1"), "The agent at step 1.1 asked", end, "    Blue, $(please)", "    Navy")
	u.contains(u.exits(0, "timeline"), "answered")
}

const (
	bigStep = treeHeader + "- AND: Goal\n  - ACTION: Small one\n    - Verify: `test -f done-1.1`\n" +
		"  - ACTION: Big one\n    It must scale.\n    - Verify: `sh check.sh`\n"
	inHalves = "- AND: In two\n  - ACTION: First half\n  - ACTION: Second half\n    - Verify: `true`\n"
	// splitter proposes ~/proposal, gives up on a step that is big, and passes the check with a second half.
	splitter = `if [ $PLANWATCHD_ROLE = replan ]; then
	cp ~/prompt-$S-$A ~/replan-prompt; echo '~~~'; sed "s/STEP/$S/" ~/proposal; echo '~~~'; exit
fi
case $(grep "^Step $S:" ~/prompt-$S-$A) in
*Big*) touch litter; echo 'RESULT: replan: do it in halves'; exit;;
*Second*) touch made;;
esac
touch done-$S` + sayDone
)

func withSplitter(t *testing.T, plan, proposal string) *user {
	u := withStandIn(t, plan, splitter)
	u.write("../proposal", proposal)
	return u
}

func TestAStepThatIsTooBigIsSplitUnattended(t *testing.T) {
	u := withSplitter(t, bigStep, inHalves)
	u.contains(u.unattended(0, "--replans", "1"), "2 verified", "1 undone")
	u.wantCalls("1.1-1 1.2-1 1.2-1 1.2.2.1-1 1.2.2.2-1")
	u.contains(u.read("../replan-prompt"), "do it in halves", "- 1.1 Small one", "    sh check.sh")
	u.contains(u.read("../prompt-1.2.2.2-1"), "It must scale.", "must pass:\n\n    sh check.sh")
	u.lacks(u.sh("ls"), "litter")
}

func TestReplanningIsCapped(t *testing.T) {
	u := withSplitter(t, bigStep, "- ACTION: Big again, for STEP\n")
	u.unattended(1, "--replans", "2")
	u.wantCalls("1.1-1 1.2-1 1.2-1 1.2.2-1 1.2.2-1 1.2.2.2-1")
}

func TestAnUnattendedProposalBringsNoCommand(t *testing.T) {
	u := withSplitter(t, bigStep, "- AND: In two\n  - ACTION: `touch ~/ran`\n  - ACTION: Second half\n")
	u.configure(u.read("../pw/config.yaml") + "on_notice: [sh, -c, 'cat >> " + u.path("../notices") + "']\n")
	u.contains(u.unattended(1, "--replans", "1"), "nobody has approved this", "planwatchd replan")
	u.wantCalls("1.1-1 1.2-1 1.2-1 1.2-2 1.2-3")
	u.contains(u.read("../replan-prompt"), "could not be used", "nobody has approved this")
	u.lacks(u.read(planFile)+u.sh("ls ~"), "In two", "ran\n")
	u.contains(u.read("../notices"), "planwatchd replan")
	u.contains(u.exits(0, "status"), "planwatchd replan")
}

func TestReplanByHandAsksFirstAndCanBeRepeated(t *testing.T) {
	u := withSplitter(t, bigStep, "- ACTION: Big again\n")
	u.unattended(1)
	failed := u.read(planFile)
	_, refusal := u.feed(nil, 3, "replan")
	u.contains(refusal, "no terminal")
	u.wantCalls("1.1-1 1.2-1")
	term := u.terminal("replan")
	u.contains(term.answer("Add this to the plan?", "n\n"), "+    - ACTION: Big again")
	term.ends(3)
	if got := u.read(planFile); got != failed {
		t.Errorf("a refused proposal has changed the plan:\n%s", got)
	}
	term = u.terminal("replan")
	term.answer("Add this to the plan?", "y\n")
	term.ends(0)
	_, refusal = u.feed(nil, 1, "replan", "--yes")
	u.contains(refusal, "has not failed")
	u.exits(1, "run", "--agent", "fake")

	u.write("../proposal", inHalves)
	u.contains(u.exits(0, "replan", "--yes"), "Next: 1.2.2.2.1 First half")
	u.contains(u.exits(0, "run", "--agent", "fake"), "2 verified", "2 undone")
	u.wantCalls("1.1-1 1.2-1 1.2-1 1.2-1 1.2.2-1 1.2.2-1 1.2.2.2.1-1 1.2.2.2.2-1")
}

func TestReplanOfTheLastAlternativeKeepsTheOthersFailed(t *testing.T) {
	u := withSplitter(t, treeHeader+`- AND: Goal
  - ACTION: Small one
  - OR: Ways
    - AND: One way (score: 0.9)
      - ACTION: Prepare
      - ACTION: Big one
    - AND: Another (score: 0.5)
      - ACTION: Prepare too
      - ACTION: Big too
        - Verify: `+"`sh check.sh`\n", inHalves)
	u.unattended(1)
	u.exits(0, "replan", "--yes")
	u.contains(u.read("../replan-prompt"), "in the approach 1.2.1 One way", "Step 1.2.2.2: Big too")
	u.exits(0, "run", "--agent", "fake") // the last alternative was rolled back whole, so 1.2.2.1 is owed again
	u.wantCalls("1.1-1 1.2.1.1-1 1.2.1.2-1 1.2.2.1-1 1.2.2.2-1 1.2.2.2-1 1.2.2.1-1 1.2.2.2.2.1-1 1.2.2.2.2.2-1")
	u.contains(u.sh("ls"), "done-1.1", "done-1.2.2.1", "made")
	u.lacks(u.sh("ls"), "done-1.2.1.1", "litter")
}

func TestReplanOfACommandAsksAboutItsNewOnes(t *testing.T) {
	u := withSplitter(t, treeHeader+"- AND: Goal\n  - ACTION: Build\n    - Run: `echo no compiler; false`\n    - Verify: `sh check.sh`\n",
		"- ACTION: Build otherwise\n  - Run: `touch made`\n")
	u.unattended(1)
	u.write(planFile, strings.Replace(u.read(planFile), "ACTION: Build", "ACTION: Build UNAPPROVED", 1))
	shown := u.exits(0, "replan", "--yes")
	u.contains(shown, "It has new commands", "touch made")
	u.contains(u.read("../replan-prompt"), "Step 1.1: `echo no compiler; false`", "may still be in the files")
	u.lacks(u.read("../replan-prompt"), "UNAPPROVED")
	u.exits(0, "mark", "1.1.1", "rolled-back")
	u.exits(3, "run", "--agent", "fake")
	u.lacks(u.sh("ls"), "made")
	u.contains(u.unattended(0), "1 verified")
}

func TestReplanGivesAnAgentNoWordsThatWereKeptFromIt(t *testing.T) {
	u := withSplitter(t, oneStep+"  - ACTION: Sign it\n    - Agent: none\n", inHalves)
	u.exits(0, "approve", "--yes", "--agent", "fake")
	u.exits(1, "mark", "1.1", "failed", "--reason", "UNAPPROVED")
	u.exits(0, "replan", "--yes")
	u.lacks(u.read("../replan-prompt"), "UNAPPROVED", "Sign it")
	u.exits(3, "run", "--agent", "fake")
	u.lacks(u.read("../prompt-1.1.2.1-1"), "UNAPPROVED", "Sign it")
	u.exits(1, "mark", "1.2", "failed")
	_, refusal := u.feed(nil, 1, "replan", "--yes")
	u.contains(refusal, "kept for a person")
}

func TestReplanByHandFallsBackToTheNextAgent(t *testing.T) {
	u := withSplitter(t, bigStep, inHalves)
	u.configure(strings.Replace(u.read("../pw/config.yaml"), "agents: {", "agents: {out: {command: [sh, -c, 'exit 75']}, ", 1))
	u.exits(1, "run", "--agent", "out,fake", "--yes")
	u.contains(u.exits(0, "replan", "--yes"), "Next: 1.2.2.1 First half", "planwatchd run --agent out,fake")
}

func TestReplanByHandKeepsToTheApprovedCost(t *testing.T) {
	u := withStandIn(t, oneStep, `echo '{"type":"result","subtype":"success","result":"RESULT: failed: no","total_cost_usd":1}'`)
	u.standInForClaude("")
	u.exits(0, "approve", "--agent", "claude", "--max-cost", "1.5", "--yes")
	u.exits(1, "run", "--agent", "claude")
	_, refusal := u.feed(nil, 1, "replan", "--yes")
	u.contains(refusal, "cap on cost")
	u.wantCalls("1.1-1 1.1-1")
}
