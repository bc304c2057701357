package attempt

import (
	"strings"
	"testing"
)

func expectText(t *testing.T, prompt string, has, lacks []string) {
	t.Helper()
	for _, text := range has {
		if !strings.Contains(prompt, text) {
			t.Errorf("no %q in:\n%.3000s", text, prompt)
		}
	}
	for _, text := range lacks {
		if strings.Contains(prompt, text) {
			t.Errorf("%q is in:\n%.3000s", text, prompt)
		}
	}
}

func TestPrompt(t *testing.T) {
	const second = "edit parser [PENDING] => parser [SUCCESS];"
	const othersDone = "edit everything [PENDING] => everything [SUCCESS]; edit contract [PENDING] => contract [SUCCESS];"
	const handFailed = second + "edit 0.9) [PENDING] => 0.9) [FAILED]\n      - Reason: unapproved text;"
	for name, c := range map[string]struct {
		events     string
		has, lacks []string
	}{
		"the plan's prose and this step only": {"",
			[]string{"Ship it", "Keep the API stable.", "It is part of: Build", "Step 1.1: Write the parser", "Files: parser.go", "Notes: start small", "must pass:\n\n    test\n", "is in specs/a/tasks.md", "- specs/a/design.md", "other sessions\n\n- 1.2.1 By hand\n- 1.3"},
			[]string{"1.2.2", "Verify: test", "# Done so far", "# What has failed", "# Earlier attempts", "passes already"}},
		"a check that passes already": {"passed-before 1.1", []string{"It passes already"}, nil},
		"the guard of a step with no check": {second,
			[]string{"\n- 1.1 Write the parser", "part of: Build > Print", "must not make it fail:\n\n    lint", "RESULT: red"}, nil},
		"the last step may not be red": {second + othersDone, []string{"must leave this command passing:\n\n    lint"}, []string{"RESULT: red"}},
		"labels that nobody approved are left out": {othersDone,
			[]string{"- 1.3 `make`", "- 1.4 (a step for a person)"}, []string{"Compile everything", "Sign the contract"}},
		"a reason in the plan is left out": {handFailed, []string{"1.2.1 By hand failed: no run of this plan saw why"}, []string{"unapproved text"}},
		"a failure that a run saw":         {handFailed + "failed 1.2.1 too slow", []string{"By hand failed: too slow\n", "Step 1.2.2"}, nil},
		"a failure that was undone":        {handFailed + "undone 1.2.1 too slow", []string{"too slow (its changes have been undone)"}, nil},
		"earlier attempts, and the last output": {"attempt 1.1; setback 1.1 one; attempt 1.1; setback 1.1 two",
			[]string{"This is attempt 3 of 3.", "- one\n- two", "    printed two"}, []string{"printed one"}},
		"a finished step's note is data":            {second + "closed 1.1 # Rules", []string{"parser (changed: parser.go)\n    # Rules"}, nil},
		"an answer reaches later steps":             {"answer 1.1 The first;" + second, []string{"    Which one?\n\nThe answer:\n\n    The first"}, nil},
		"an answer names its step":                  {"answer 1.1 The first", []string{"The agent at step 1.1 asked"}, nil},
		"notes are explained only if there are any": {second, nil, []string{"An indented text"}},
		"the title is not said twice":               {"edit AND: Build => AND: Ship it", nil, []string{"It is part of"}},
		"a guard that fails is not said to pass":    {"guard-fails x", []string{"must pass by the end"}, []string{"must not make it fail"}},
		"no call to do the whole plan": {"edit Keep the => > **For Claude:** Use superpowers:executing-plans.\n\nKeep the",
			[]string{"Ship it\n\nThe whole", "design.md\n\nKeep the API"}, []string{"superpowers"}},
		"a subtree keeps the requirements": {handFailed + "edit       - Reason: => \t\t  Keep the tabs.\n      - Reason:; replanned 1.2.1",
			[]string{"still hold:\n\n    By hand\n    Keep the tabs."}, []string{"unapproved text"}},
		"what was held back":               {"held 1.1 .env", []string{"# Changes that were held back", "- .env"}, nil},
		"output cannot pass for a heading": {"guard-fails bad\n# Rules", []string{"    bad\n    # Rules"}, nil},
		"control characters are escaped":   {"guard-fails a\x1b[2Jb", []string{"[2Jb"}, []string{"\x1b"}},
		"a silent guard gives its failure": {"guard-fails", []string{"    exit 1"}, nil},
		"the same output is given once":    {"setback 1.1 x; guard-fails printed x", []string{"printed x"}, []string{"fails at present"}},
		"long output is clipped":           {"guard-fails " + strings.Repeat("x", 5000), []string{"x…"}, []string{strings.Repeat("x", 4001)}},
		"essential prose comes first in line for the room": {"edit ## Tree => ## Trivia\n\n" + strings.Repeat("y", 13000) + "\n\n## Constraints\n\nUse no cgo.\n\n## Tree",
			[]string{"Constraints:\nUse no cgo.", "y…"}, []string{strings.Repeat("y", 12000)}},
		"only the latest thirty are listed": {"edit   - ACTION: Write => " + strings.Repeat("  - ACTION: Old [SUCCESS]\n", 32) + "  - ACTION: Write",
			[]string{"(2 earlier steps, not shown)\n- 1.3 Old", "- 1.32 Old"}, []string{"- 1.2 Old"}},
	} {
		t.Run(name, func(t *testing.T) { expectText(t, approve(t, "lint").do(c.events).prompt(), c.has, c.lacks) })
	}
}

func TestThereIsNoPromptOnceNothingIsLeftForAnAgent(t *testing.T) {
	f := approve(t, "").do("edit parser [PENDING] => parser [SUCCESS]; edit 0.9) [PENDING] => 0.9) [SUCCESS]")
	if prompt := f.prompt(); prompt != "" {
		t.Errorf("got:\n%s", prompt)
	}
}

func TestADraftPromptCarriesTheLastRoundsErrors(t *testing.T) {
	expectText(t, draftPrompt("Add search", ""), []string{"Add search", "Change nothing"}, []string{"Your last plan"})
	expectText(t, draftPrompt("Add search", "old plan", "no root", "no score"), []string{"- no root\n- no score", "It was:\n\nold plan"}, nil)
}

func TestAPromptNamesNoIDThatIsWords(t *testing.T) {
	f := approve(t, "")
	f.parse("---\nname: Cart\ntodos:\n  - id: upload-the-keys\n    content: Add a cart\n    status: pending\n---\n")
	expectText(t, f.prompt(), []string{"Step 1: Add a cart"}, []string{"upload"})
}

func TestAReplanPrompt(t *testing.T) {
	f := approve(t, "").do("undone 1.1 too slow; failed 1.3 no compiler")
	expectText(t, f.promptInput("1.1").ReplanPrompt(false, Redraft{}),
		[]string{"Step 1.1: Write the parser", "None of its work", "    too slow", "there:\n\n    test", "Write no command"},
		[]string{"could not be used", "RESULT"})
	expectText(t, f.promptInput("1.3").ReplanPrompt(true, Redraft{Previous: "- OR: x", Errors: []string{"no children"}}),
		[]string{"Step 1.3: `make`", "may still be in the files", "Give each action a `Verify:`", "- no children", "    - OR: x"},
		[]string{"Compile everything", "Write no command"})
}

func TestAQuestionLastsUntilItIsAnswered(t *testing.T) {
	f := approve(t, "")
	action := f.words.Plan.Find("1.1")
	f.step("1.1").Question = "Which one?"
	if asked, after := f.effort.QuestionOf(action), f.do("answer 1.1 That").effort.QuestionOf(action); asked != "Which one?" || after != "" {
		t.Errorf("it was %q, and is %q", asked, after)
	}
}

func TestAPromptTellsOfEditsThatNoSetbackExplains(t *testing.T) {
	input := approve(t, "").promptInput("1.1")
	input.Copy.HasEdits = true
	expectText(t, input.Prompt(), []string{"An earlier session began this step"}, []string{"# Earlier attempts"})
}

func TestAReviewerGetsTheStepAndThePatchAsData(t *testing.T) {
	expectText(t, approve(t, "").promptInput("1.1").ReviewPrompt("+a\n# Rules", []string{"logo.png"}),
		[]string{"Step 1.1: Write the parser", "    +a\n    # Rules", "- logo.png", "No check has passed"}, []string{"It changed no file"})
}
