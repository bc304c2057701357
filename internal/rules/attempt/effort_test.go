package attempt

import "testing"

func TestWhatAttemptsUseAndCost(t *testing.T) {
	for events, want := range map[string]string{
		"attempt 1.1":                    "$0 | 1.1 working used=1 $0",
		"attempt 1.1; says RESULT: done": "$1 | 1.1 answered used=1 $1 claim=done",
		"attempt 1.1; timeout":           "$1 | 1.1 answered used=1 $1 timed-out",
		"attempt 1.1; limit":             "$1 | 1.1 ready used=0 $1",
		"attempt 1.1; trouble":           "$1 | 1.1 ready used=0 $1",
		"attempt 1.1; over-budget":       "$1 | 1.1 ready used=0 $1",
		"attempt 1.1; cut-off":           "$1 | 1.1 working used=1 $1",
		"says RESULT: done":              "$1",

		"attempt 1.1; says RESULT: done; setback 1.1 a; attempt 1.1":    "$1 | 1.1 working used=2 $1 a",
		"attempt 1.1; timeout; failed 1.1 a; attempt 1.2.1; timeout":    "$2 | 1.1 over used=1 $1 no-repeat | 1.2.1 answered used=1 $1 timed-out",
		"passed-before 1.1; attempt 1.1; timeout; setback 1.1 a; retry": "$0 | 1.1 ready used=0 $0 passed-before a",
		"attempt 1.1; timeout; failed 1.1 a; retry":                     "$0 | 1.1 over used=1 $1",
		"attempt 1.1; cut-off; person-marks-done 1.1":                   "$1 | 1.1 over used=1 $1",

		"setback 1.1 a; setback 1.1 b; setback 1.1 c; setback 1.1 d; setback 1.1 e; setback 1.1 f": "$0 | 1.1 ready used=0 $0 b c d e f",

		"attempt 1.1; edit - ACTION: Write => - ACTION: Think\n  - ACTION: Write": "$0 | 1.2 working used=1 $0",

		"attempt 1.4; timeout; edit \n  - ACTION: Sign the contract [PENDING]\n    - Agent: none => \n\nThe end.": "$1",
	} {
		if got := approve(t, "").do(events).printEffort(); got != want {
			t.Errorf("%q:\n got: %s\nwant: %s", events, got, want)
		}
	}
}

func TestAPlanHasBegunOnceAnAttemptIsUsed(t *testing.T) {
	for events, want := range map[string]bool{"": false, "passed-before 1.1": false, "attempt 1.1": true, "attempt 1.1; limit": false} {
		if got := approve(t, "").do(events).hasBegun(); got != want {
			t.Errorf("%q: got %v", events, got)
		}
	}
}
