package handover

import (
	"strings"
	"testing"
)

func TestReadAnswer(t *testing.T) {
	for said, want := range map[string]string{
		"RESULT: done":                          "done|",
		"All good.\r\n\r\n**RESULT: done**\r\n": "done|",
		"`RESULT: failed: no such API`":         "failed|no such API",
		"```\nResult: Blocked — a key\n```":     "blocked|a key",
		"**RESULT:** red: as asked":             "red|as asked",
		"RESULT: done.":                         "done|",
		"RESULT: done\nShall I go on?":          "|Shall I go on?",
		"I will end with RESULT: done":          "|I will end with RESULT: done",
		"RESULT: redone":                        "|RESULT: redone",
		"RESULT: doneish":                       "|RESULT: doneish",
		"":                                      "|",
	} {
		answer := ReadAnswer(said)
		if got := string(answer.Claim) + "|" + answer.Why; got != want {
			t.Errorf("%q reads as %q, want %q", said, got, want)
		}
	}
}

func TestJudge(t *testing.T) {
	checks := map[byte]Check{'-': {}, 'p': {Ran: true}, 'f': {Ran: true, Failure: "exit 1"}}
	for _, c := range []struct {
		claim        Claim
		check, guard string // before and after: p passes, f fails, - is not run
		also         string
		want         Ruling
	}{
		{Blocked, "fp", "--", "", NeedsPerson},
		{Failed, "fp", "--", "", Fails},
		{Done, "ff", "--", "", Again},
		{Done, "pf", "--", "", Again},
		{Done, "ff", "--", "last attempt", Fails},
		{Done, "fp", "--", "", Verified},
		{NoClaim, "fp", "--", "", Verified},
		{Done, "pp", "--", "", Claimed},
		{Done, "--", "--", "", Claimed},
		{NoClaim, "pp", "--", "", Again},
		{NoClaim, "--", "--", "last attempt", Fails},
		{Done, "fp", "--", "weakened", Claimed},
		{Done, "--", "pp", "", Claimed},
		{Done, "--", "pf", "", Again},
		{Red, "--", "pf", "", Claimed},
		{Red, "--", "pf", "last action", Again},
		{Red, "--", "pp", "", Again},
		{Red, "ff", "--", "", Again},
		{Done, "--", "ff", "", Claimed},
		{Done, "--", "ff", "last action", Again},
		{Done, "fp", "ff", "last action", Again},
		{Done, "ff", "--", "denied", Again},
		{Done, "ff", "--", "denied, last attempt", WasDenied},
		{Failed, "--", "--", "denied", WasDenied},
		{Done, "fp", "--", "denied", Verified},
	} {
		a := Attempt{
			Answer: Answer{Claim: c.claim}, Before: checks[c.check[0]], After: checks[c.check[1]],
			GuardBefore: checks[c.guard[0]], GuardAfter: checks[c.guard[1]],
			IsLastAttempt: strings.Contains(c.also, "last attempt"), IsLastAction: strings.Contains(c.also, "last action"),
		}
		if strings.Contains(c.also, "denied") {
			a.Answer.Denied = []string{"Bash"}
		}
		if c.also == "weakened" {
			a.Weakened = "it changed Makefile"
		}
		if got := Judge(a); got.Ruling != c.want || got.Why == "" != (c.want == Verified) {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}
