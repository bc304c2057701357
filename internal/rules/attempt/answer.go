package attempt

import (
	"strings"

	"planwatchd/internal/base/text"
)

// Outcome is the word after RESULT: at the end of an answer. The values are stored.
type Outcome string

// The claims.
const (
	NoOutcome Outcome = ""
	Done      Outcome = "done"
	Failed    Outcome = "failed"
	Blocked   Outcome = "blocked"
	Red       Outcome = "red" // it is done, and the step asked for a test that fails
	// ChangedTests says that it is done, and had to change existing tests.
	ChangedTests Outcome = "changed-tests"
)

// Answer is what we keep of the end of an agent's turn.
type Answer struct {
	Outcome Outcome `json:"claim,omitempty"`
	// Why is what follows the claim or, without one, the last line.
	Why string `json:"why,omitempty"`
	// TimedOut says that we ended the turn.
	TimedOut bool `json:"timed_out,omitempty"`
	// Denied and Allow are as in headless.Turn.
	Denied []string `json:"denied,omitempty"`
	Allow  string   `json:"allow,omitempty"`
}

// ReadAnswer reads the last line of what an agent said. A RESULT line anywhere else may be a quotation of our rules.
func ReadAnswer(said string) Answer {
	const (
		decoration = " \t\r*_`>#"
		longestWhy = 500
	)
	said = strings.TrimRight(said, decoration+"\n")
	last := strings.Trim(said[strings.LastIndexByte(said, '\n')+1:], decoration)
	key, rest, _ := strings.Cut(last, ":")
	rest = strings.TrimLeft(rest, decoration)
	for _, claim := range []Outcome{Done, Failed, Blocked, Red, ChangedTests} {
		word := rest[:min(len(rest), len(claim))]
		why := rest[len(word):]
		endsWord := why == "" || strings.ContainsAny(why[:1], decoration+":.,;!(") || strings.HasPrefix(why, "—")
		if strings.EqualFold(strings.Trim(key, decoration), "RESULT") && strings.EqualFold(word, string(claim)) && endsWord {
			return Answer{Outcome: claim, Why: text.Line(strings.TrimLeft(why, decoration+":.,;!—–-"), longestWhy)}
		}
	}
	return Answer{Why: text.Line(last, longestWhy)}
}
