package headless

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"planwatchd/internal/base/lazyregexp"
)

// cause is why a request to the model failed.
type cause uint8

const (
	unknownCause cause = iota
	badLogin
	noCredit
	usageLimit
	outage
	badTurn
)

var (
	statusInText = lazyregexp.New(`(?i)(?:status|code|error|http)\W{0,4}([45]\d\d)\b`)
	creditWords  = lazyregexp.New(`(?i)out of credits|spend cap|credit balance|credits_required|billing_error|` +
		`insufficient_quota|spend(?:ing)? limit|^\s*quota exceeded\. check your plan`)
	badTurnWords = lazyregexp.New(`(?i)context.{0,12}(?:window|length|limit)|(?:prompt|input) is too long|token count|` +
		`malformed|invalid (?:stream|chunk)|empty response|output token max`)
	loginWords = lazyregexp.New(`(?i)unauthori[sz]ed|unauthenticated|authentication_failed|not logged in|` +
		`api[ _]key|token has expired|auth method|sign in again`)
	limitWords = lazyregexp.New(`(?i)hit your [\w .-]{0,30}limit|usage limit|rate[ _]limit|too many requests|` +
		`quota|resource_exhausted`)
	outageWords = lazyregexp.New(`(?i)overloaded|high demand|at capacity|server_error|stream disconnected|` +
		`fetch failed|error sending request|unable to connect|connection (?:error|refused|failed)|timed out|` +
		`waiting for network`)
)

// causeOf classifies an error message of the agent program. It must not be given the model's output. status is the
// HTTP status, or 0 if there is none.
func causeOf(status int, message string) cause {
	if found := statusInText.FindStringSubmatch(message); status == 0 && found != nil {
		status, _ = strconv.Atoi(found[1])
	}
	switch {
	case status == 402 || creditWords.MatchString(message):
		return noCredit
	case status != 429 && badTurnWords.MatchString(message):
		return badTurn
	case status == 401 || status == 403:
		return badLogin
	case status == 429 || limitWords.MatchString(message):
		return usageLimit
	case status >= 500 || status == 408:
		return outage
	case loginWords.MatchString(message):
		return badLogin
	case outageWords.MatchString(message):
		return outage
	}
	return unknownCause
}

// explain returns the ending of a turn that a failed request has stopped.
func (r *Reader) explain(why cause, message string, now time.Time) Turn {
	name := r.program.Name
	switch why {
	case badLogin:
		return Turn{Ending: Trouble, Problem: joined(name+" could not sign in", message), Fix: r.program.preset().Login}
	case noCredit:
		return Turn{
			Ending: Trouble, Problem: joined(name+" is out of credit", message),
			Fix: "add credit to its account, or raise the account's spending cap",
		}
	case usageLimit:
		return r.limited(message, resetTime(message, now))
	case outage:
		return Turn{
			Ending: Limited, Problem: joined(name+" cannot reach its model", message),
			Fix: "wait for the service to come back, and check the network",
		}
	case unknownCause, badTurn:
	}
	return r.crashed(joined(name+" failed", message), r.hasResponded || why == badTurn)
}

func (r *Reader) limited(message string, resetAt time.Time) Turn {
	return Turn{
		Ending: Limited, Problem: joined(r.program.Name+" has met a usage limit", message), ResetAt: resetAt,
		Fix: "wait for the limit to end, or choose another agent with --agent",
	}
}

// crashed is a mishap if the program had got going. One that never did would do no better the next time.
func (r *Reader) crashed(problem string, hadBegun bool) Turn {
	fix := "try the program by hand in the project, and check agents." + r.program.Name + " in the config"
	if hadBegun {
		return Turn{Ending: Mishap, Problem: problem, Fix: fix}
	}
	return Turn{Ending: Trouble, Problem: problem, Fix: fix}
}

// StartFailure returns the Turn of a program that could not be started.
func (p Program) StartFailure(why string) Turn {
	return Turn{
		Ending: Trouble, Problem: p.Name + " could not be started: " + why,
		Fix: "install it, or give its absolute path as agents." + p.Name + ".command in the config",
	}
}

var (
	resetAfter = lazyregexp.New(`(?i)(?:retry|try again|resets?) (?:in|after) ((?:[\d.]+(?:ms|h|m|s))+)`)
	resetClock = lazyregexp.New(`(?i)(?:try again at|resets(?: at)?) ` +
		`(?:([a-z]{3} \d{1,2})(?:st|nd|rd|th)?,? (?:\d{4},? |at )?)?(\d{1,2})(:\d\d)? ?([ap]m)`)
)

// resetTime returns when a message says that a limit ends, or the zero time. A clock time is in now's zone.
func resetTime(message string, now time.Time) time.Time {
	if found := resetAfter.FindStringSubmatch(message); found != nil {
		if wait, err := time.ParseDuration(found[1]); err == nil {
			return now.Add(wait)
		}
	}
	found := resetClock.FindStringSubmatch(message)
	if found == nil {
		return time.Time{}
	}
	date := cmp.Or(found[1], now.Format("Jan 2"))
	clock := found[2] + cmp.Or(found[3], ":00") + strings.ToUpper(found[4])
	at, err := time.ParseInLocation("2006 Jan 2 3:04PM", now.Format("2006 ")+date+" "+clock, now.Location())
	switch {
	case err != nil:
		return time.Time{}
	case now.Sub(at) < time.Hour: // a time that has only just passed is not tomorrow's
		return at
	case found[1] == "":
		return at.AddDate(0, 0, 1)
	}
	return at.AddDate(1, 0, 0)
}
