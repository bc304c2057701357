package view

import (
	"fmt"
	"strings"

	"planwatchd/internal/base/text"
	"planwatchd/internal/rules/evidence"
)

// Verification is the result of `verify`.
type Verification struct {
	Path   string        `json:"path"`
	Passed bool          `json:"passed"`
	Checks []CheckResult `json:"checks"`
}

// CheckResult is how the check of one finished action went.
type CheckResult struct {
	ID      string   `json:"id"`
	Text    string   `json:"text"`
	Verify  string   `json:"verify"`
	Passed  bool     `json:"passed"`
	Failure string   `json:"failure,omitempty"`
	Output  []string `json:"output,omitempty"`
	// NoTests says that it passed without running a test, so the action is only claimed.
	NoTests bool `json:"no_tests,omitempty"`
}

// Summary says in one line how the checks went.
func (v Verification) Summary() string {
	var failed []string
	var claims strings.Builder
	for _, check := range v.Checks {
		if !check.Passed {
			failed = append(failed, check.ID)
		} else if check.NoTests {
			fmt.Fprintf(&claims, " %s is only claimed: %s.", check.ID, evidence.CheckRanNoTest)
		}
	}
	switch {
	case len(v.Checks) == 0:
		return "No finished action has a Verify: command, so nothing was checked."
	case len(failed) == 0:
		return text.Count(len(v.Checks), "check") + " passed." + claims.String()
	}
	return fmt.Sprintf("%d of %s failed. Only claimed now: %s. No status was changed.",
		len(failed), text.Count(len(v.Checks), "check"), PathList(failed)) + claims.String()
}
