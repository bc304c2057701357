package attempt

import (
	"slices"
	"strings"

	"planwatchd/internal/agent/headless"
	"planwatchd/internal/base/lazyregexp"
	"planwatchd/internal/base/text"
)

// Outcome is the word after RESULT: in an answer. The values are stored.
type Outcome string

// The outcomes.
const (
	NoOutcome    Outcome = ""
	Done         Outcome = "done"
	Failed       Outcome = "failed"
	Blocked      Outcome = "blocked"
	Red          Outcome = "red"           // it is done, and the step asked for a test that fails
	ChangedTests Outcome = "changed-tests" // it is done, and had to change existing tests
	Replan       Outcome = "replan"        // the step should be split, or done in another way
)

// Answer is what we keep of the end of an agent's turn.
type Answer struct {
	Outcome Outcome `json:"claim,omitempty"`
	// Why is what follows the outcome, to the end of its message. Without one, it is the last line.
	Why string `json:"why,omitempty"`
	// Closing is the end of what the agent said before that.
	Closing string `json:"closing,omitempty"`
	// TimedOut says that we ended the turn, and Mishap is what else cut it short.
	TimedOut bool   `json:"timed_out,omitempty"`
	Mishap   string `json:"mishap,omitempty"`
	// Denied and Allow are as in headless.Turn.
	Denied []string `json:"denied,omitempty"`
	Allow  string   `json:"allow,omitempty"`
}

// The bounds on an answer, in characters.
const (
	maxWhy      = 500
	maxQuestion = 4_000
	maxClosing  = 1_200
)

// endOfPrompt is the last line of each prompt that asks for a RESULT line. All before it in an answer is an echo.
const endOfPrompt = "planwatchd reads the last such line."

var (
	resultLine = lazyregexp.New("(?i)^(?:[\\s*_`>#+•-]|\\d+[.)])*(RESULT)[*_`]*:[\\s*_`]*" +
		"(done|failed|blocked|red|changed[- ]tests|re-?plan)((?:[\\s*_`:.,;!(—–]|$).*)$")
	// quotedRule matches what follows the outcome in our own list of answers.
	quotedRule = lazyregexp.New("^(?:: WHY\\b|`, if )")
)

// AnswerOf reads a turn that counts. The last RESULT line decides, in any of its messages.
func AnswerOf(turn headless.Turn) Answer {
	answer := ReadAnswer(turn.Answer)
	if earlier := ReadAnswer(turn.Earlier); answer.Outcome == NoOutcome && earlier.Outcome != NoOutcome {
		answer = earlier
	}
	answer.TimedOut = turn.Ending == headless.TimedOut
	if turn.Ending == headless.Mishap {
		answer.Mishap = turn.Problem
	}
	return answer
}

// ReadAnswer reads one message. "Result:" in lower case is ordinary prose, except in the last line.
func ReadAnswer(said string) Answer {
	const decoration = " \t\r\n*_`>#"
	if at := strings.LastIndex(said, endOfPrompt); at >= 0 {
		said = said[at+len(endOfPrompt):]
	}
	lines := strings.Split(strings.ReplaceAll(strings.TrimRight(said, decoration), "\r\n", "\n"), "\n")
	last := len(lines) - 1
	for i, line := range slices.Backward(lines) {
		found := resultLine.FindStringSubmatch(line)
		if found == nil || found[1] != "RESULT" && i != last || quotedRule.MatchString(found[3]) {
			continue
		}
		outcome := strings.NewReplacer(" ", "-", "re-", "re").Replace(strings.ToLower(found[2]))
		why := strings.TrimRight(found[3], decoration) + "\n" + strings.Join(lines[i+1:], "\n")
		why = strings.TrimRight(strings.TrimLeft(why, " \t\n*_:.,;!—–-"), decoration[:5])
		answer := Answer{Outcome: Outcome(outcome), Why: text.Line(why, maxWhy), Closing: ending(lines[:i])}
		switch answer.Outcome {
		case Blocked, Replan:
			answer.Why = text.Clip(why, maxQuestion)
		case Done:
			answer.Closing = ending(append(slices.Clip(lines[:i]), why))
			answer.Why = ""
		default:
		}
		return answer
	}
	return Answer{Why: text.Line(strings.Trim(lines[last], decoration), maxWhy), Closing: ending(lines)}
}

// ending returns the last lines that fit a closing note.
func ending(lines []string) string {
	room := maxClosing
	from := len(lines)
	for from > 0 && (room == maxClosing || room >= len(lines[from-1])) {
		from--
		room -= len(lines[from])
	}
	return text.Clip(strings.TrimSpace(strings.Join(lines[from:], "\n")), maxClosing)
}

// GivesUp reports whether the agent says that the step cannot be done as it stands.
func (a Answer) GivesUp() bool { return a.Outcome == Failed || a.Outcome == Replan }
