package attempt

import "testing"

func TestReadAnswer(t *testing.T) {
	for said, want := range map[string]string{
		"RESULT: done":                                             "done|",
		"All good.\r\n\r\n**RESULT: done**\r\n":                    "done|",
		"`RESULT: failed: no such API`":                            "failed|no such API",
		"```\nResult: Blocked — a key\n```":                        "blocked|a key",
		"**RESULT:** red: as asked":                                "red|as asked",
		"RESULT: done.":                                            "done|",
		"RESULT: done\nShall I go on?":                             "done|",
		"- RESULT: failed: a stub.\nNo API.\n":                     "failed|a stub. No API.",
		"RESULT: failed: no\nOn second thoughts:\n1. RESULT: done": "done|",
		"RESULT: blocked: which?\n- a\n- b":                        "blocked|which?\n- a\n- b",
		"RESULT: changed tests: a rename":                          "changed-tests|a rename",
		"RESULT: re-plan: split it":                                "replan|split it",
		"Result: failed tests now pass.\nBye":                      "|Bye",
		"As told:\n- `RESULT: done`, if the step is done\n- `RESULT: failed: WHY`\nBye": "|Bye",
		"I will end with RESULT: done": "|I will end with RESULT: done",
		"RESULT: redone":               "|RESULT: redone",
		"RESULT: doneish":              "|RESULT: doneish",
		"":                             "|",
	} {
		answer := ReadAnswer(said)
		if got := string(answer.Outcome) + "|" + answer.Why; got != want {
			t.Errorf("%q reads as %q, want %q", said, got, want)
		}
	}
}

func TestJudge(t *testing.T) {
	const done, red, changed = "RESULT: done", "RESULT: red: as asked", "RESULT: changed-tests: a rename"
	for _, c := range []struct{ said, check, guard, also, want string }{ // LOG is the failed check's output
		{"RESULT: blocked: a key", "fp", "--", "", "waits a key"},
		{"RESULT: blocked", "ff", "--", "denied, last attempt", "waits it gave no reason"},
		{"RESULT: failed: no API", "fp", "--", "", "fails the agent gave up: no API"},
		{done, "ff", "--", "", "again Verify failed: exit 1 LOG"},
		{done, "pf", "--", "", "again Verify failed: exit 1 LOG"},
		{done, "ff", "--", "last attempt", "fails Verify failed: exit 1 LOG"},
		{done, "fp", "--", "", "verified"},
		{"", "fp", "--", "", "verified"},
		{done, "fp", "--", "last attempt", "verified"},
		{done, "pp", "--", "", "claimed its check passed before the work too"},
		{done, "--", "--", "", "claimed it has no check of its own"},
		{"Shall I?", "pp", "--", "", "again the agent ended without a RESULT line, on: Shall I?"},
		{"", "--", "--", "last attempt", "fails the agent said nothing"},
		{"", "--", "--", "timed out", "again the agent timed out"},
		{"", "ff", "--", "timed out", "again the agent timed out, and Verify failed: exit 1 LOG"},
		{"", "fp", "--", "timed out", "verified"},
		{done, "fp", "--", "rewrote", "again the check of 1.1 passes only because it changed F LOG"},
		{done, "fp", "--", "rewrote, last attempt", "fails the check of 1.1 passes only because it changed F LOG"},
		{changed, "fp", "--", "rewrote", "weakened the check of 1.1 passes only because it changed F, and it says why: a rename"},
		{changed, "fp", "--", "", "verified"},
		{done, "fp", "--", "either", "weakened the check of 1.1 passes only because it changed F, which may be both work and check; " +
			"a test that calls it could prove the step"},
		{done, "fp", "--", "earlier", "weakened the check of 1.1 passes only because an earlier step changed F"},
		{done, "fp", "--", "only tests", "claimed it changed nothing but tests and other check files"},
		{done, "fp", "--", "old work p", "claimed its new tests pass without its other changes, so they prove nothing"},
		{done, "pp", "--", "old work f", "verified"},
		{done, "--", "pp", "old work f", "verified"},
		{done, "fp", "--", "no change", "claimed it changed no file"},
		{"Which?", "fp", "--", "no change", "again the agent ended without a RESULT line, on: Which?"},
		{done, "f0", "--", "", "again Verify ran no test"},
		{done, "mm", "--", "", "trouble its Verify needs jest, which is not installed or cannot start"},
		{"RESULT: failed: no jest", "mm", "--", "", "trouble its Verify needs jest, which is not installed or cannot start"},
		{done, "fm", "--", "", "again Verify failed: exit 127"},
		{done, "fp", "pf", "", "again --check failed: exit 1 LOG"},
		{done, "fp", "ff", "last action, last attempt", "verified"},
		{done, "fp", "--", "breaks", "again it breaks the check of 1.1: exit 1 LOG"},
		{done, "fp", "--", "breaks, last attempt", "stops it breaks the check of 1.1: exit 1 LOG"},
		{red, "fp", "--", "breaks", "claimed it leaves a test failing on purpose: as asked"},
		{done, "--", "pp", "", "claimed it has no check of its own"},
		{done, "--", "fp", "", "claimed it has no check of its own"},
		{done, "--", "pf", "", "again --check failed: exit 1 LOG"},
		{red, "--", "pf", "", "claimed it leaves a test failing on purpose: as asked"},
		{red, "--", "pf", "last action", "again --check failed: exit 1 LOG"},
		{red, "--", "pp", "", "again the agent ended with RESULT: red, but no check fails, or no step is left to mend it"},
		{red, "ff", "--", "", "again Verify failed: exit 1 LOG"},
		{done, "--", "ff", "", "claimed it has no check of its own"},
		{done, "--", "ff", "last action", "again --check failed: exit 1 LOG"},
		{done, "fp", "ff", "last action", "again --check failed: exit 1 LOG"},
		{done, "ff", "--", "denied", "again Verify failed: exit 1 LOG"},
		{done, "ff", "--", "denied, last attempt", "denied Verify failed: exit 1 LOG"},
		{"RESULT: failed: no npm", "--", "--", "denied", "denied the agent gave up: no npm"},
		{done, "fp", "--", "denied", "verified"},
		{done, "ff", "--", "denied, alternative, last attempt", `fails it was denied "Bash", and Verify failed: exit 1 LOG`},
		{"RESULT: blocked: no npm", "--", "--", "denied, alternative", `fails it was denied "Bash", and the agent was blocked: no npm`},
		{done, "ff", "--", "refused, last attempt", "refused /home/x"},
		{done, "fp", "--", "held", "verified"},
		{done, "ff", "--", "held", "again Verify failed: exit 1 LOG"},
		{done, "ff", "--", "held, last attempt", "held Verify failed: exit 1 LOG"},
		{"RESULT: failed: no API", "--", "--", "held", "fails the agent gave up: no API"},
		{"RESULT: failed: no key", "--", "--", "held, told", "held the agent gave up: no key"},
		{done, "f-", "--", "conflict", "again its work conflicts with what has changed in the project meanwhile: a.go"},
		{done, "f-", "--", "conflict, last attempt", "conflicts its work conflicts with what has changed in the project meanwhile: a.go"},
		{done, "f-", "--", "lost", "again its copy of the project was lost, with that attempt's work"},
	} {
		if got := printVerdict(c.said, c.check, c.guard, c.also); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestAnEchoOfThePromptIsNoAnswer(t *testing.T) {
	prompt := approve(t, "lint").do("edit parser [PENDING] => parser [SUCCESS]; closed 1.1 RESULT: done").prompt()
	if answer := ReadAnswer(prompt); answer.Outcome != NoOutcome {
		t.Errorf("got %+v", answer)
	}
	if answer := ReadAnswer(prompt + "Careful: I used v2.\nRESULT: done\nBye"); answer.Outcome != Done || answer.Closing != "Careful: I used v2.\nBye" {
		t.Errorf("got %+v", answer)
	}
}
