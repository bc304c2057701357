package view

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"planwatchd/internal/agent/headless"
	"planwatchd/internal/base/text"
	"planwatchd/internal/rules/approval"
	"planwatchd/internal/rules/proof"
	"planwatchd/internal/rules/run"
)

// Spend words what an agent reports to have used, or returns "" if it reports nothing.
func Spend(s headless.Spend) string {
	var money, tokens string
	switch {
	case s.USD >= 0.005:
		money = fmt.Sprintf("$%.2f", s.USD)
	case s.USD > 0:
		money = "under $0.01"
	}
	switch {
	case s.Tokens >= 999_500:
		tokens = fmt.Sprintf("%.1fM tokens", float64(s.Tokens)/1e6)
	case s.Tokens >= 10_000:
		tokens = fmt.Sprintf("%.0fk tokens", float64(s.Tokens)/1e3)
	case s.Tokens > 0:
		tokens = text.Count(int(s.Tokens), "token")
	}
	return joinKnown(", ", money, tokens)
}

// Used words the attempts and the spend of an action, or returns "" if it has neither.
func Used(attempts int, s headless.Spend) string {
	if attempts == 0 {
		return Spend(s)
	}
	return joinKnown(", ", text.Count(attempts, "attempt"), Spend(s))
}

// SpentSoFar is Spend for work that is still going on.
func SpentSoFar(s headless.Spend) string {
	if spend := Spend(s); spend != "" {
		return spend + " so far"
	}
	return ""
}

// joinKnown joins the parts that are not empty.
func joinKnown(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}

// JobRole names the part that a job plays: "verify", or "claude, attempt 2 of 3".
func JobRole(a run.Activity) string {
	role := string(a.Role)
	switch a.Role {
	case approval.Agent:
		return fmt.Sprintf("%s, attempt %d of %d", text.Line(a.Agent, 40), a.Attempt, a.Attempts)
	case approval.Replan:
		return fmt.Sprintf("new plan by %s, round %d of %d", text.Line(a.Agent, 40), a.Attempt, a.Attempts)
	case approval.Review:
		return "review by " + text.Line(a.Agent, 40)
	case approval.PlanCheck:
		role = "--check"
	default:
	}
	if a.Of != "" {
		role += " of " + text.Escape(a.Of)
	}
	return role + map[proof.Purpose]string{
		proof.BeforeWork: " before the work", proof.SecondTry: ", second try", proof.InCheckout: " in the checkout",
		proof.OldChecks: " with the old check files", proof.OriginalChecks: " with the plan's first check files",
		proof.OldWork: " with the new tests and the old work",
	}[a.Purpose]
}

// ExperimentFails words the failure of a check that was not run on the work as it was left.
func ExperimentFails(purpose proof.Purpose) string {
	switch purpose {
	case proof.BeforeWork:
		return "does not pass yet"
	case proof.OldWork:
		return "fails, as it should"
	default:
		return "fails"
	}
}

// TrialNotes names the steps whose checks pass already, or cannot start.
func TrialNotes(tried []proof.Outcome) (notes []string) {
	var passing []string
	for _, o := range tried {
		switch {
		case o.Result.Missing != "":
			notes = append(notes, "warning: the check of "+text.Escape(o.Check.Step)+" needs "+text.Line(o.Result.Missing, 100)+
				", which is not installed or cannot start. The run will stop there, unless a step installs it")
		case o.Result.Refused != "":
			notes = append(notes, "warning: the check of "+text.Escape(o.Check.Step)+" is confined, and was refused "+
				text.Line(o.Result.Refused, 300)+". The run may stop there, unless `writable` in the config has that folder")
		case o.Result.Passed() && !o.Result.NoTests:
			passing = append(passing, o.Check.Step)
		}
	}
	if len(passing) > 0 {
		notes = append(notes,
			"note: these steps' checks pass already, so only a new test can verify them: "+PathList(passing))
	}
	return notes
}

// ActivityLine says in one line what a run is doing, for how long, and what its plan has cost.
func ActivityLine(a run.Activity, now time.Time) string {
	if !a.WaitsUntil.IsZero() {
		left := max(0, a.WaitsUntil.Sub(now)).Round(time.Second)
		waiting := fmt.Sprintf("waiting until %s (%s more)", a.WaitsUntil.Local().Format(time.TimeOnly), left)
		return joinKnown(" │ ", joinKnown(" · ", waiting, SpentSoFar(a.Spent)), text.Line(a.WaitsFor, 300))
	}
	elapsed := max(0, now.Sub(a.Since)).Round(time.Second).String()
	return joinKnown(" │ ", joinKnown(" · ", JobRole(a), elapsed, SpentSoFar(a.Spent)), text.Line(a.Doing, 300))
}
