package run

import (
	"planwatchd/internal/agent/headless"
	"planwatchd/internal/rules/attempt"
	"planwatchd/internal/rules/landing"
	"planwatchd/internal/rules/proof"
)

// Summary is where a run with an agent left its plan. It covers the plan's earlier
// runs too. Its JSON is public, and its texts are not safe for a terminal.
type Summary struct {
	Verified []Tally `json:"verified"`
	Claimed  []Tally `json:"claimed"`
	// Undone is the actions whose work never landed or was put back, and Failed the others that failed.
	Undone []Tally `json:"undone"`
	Failed []Tally `json:"failed"`
	// Unfinished is the actions that were begun and have no outcome.
	Unfinished []Tally `json:"unfinished"`
	// Removed has the ids by which `diff` knows the deleted actions whose work never landed.
	Removed []string `json:"removed,omitempty"`
	// NotReached counts the actions that the plan still needs, and that nobody has begun.
	NotReached int `json:"not_reached"`
	// Check is the last result of --check, or nil if it never ran.
	Check *LastCheck `json:"check,omitempty"`
	// Millis is the time since the run was submitted.
	Millis int64          `json:"duration_ms"`
	Spend  headless.Spend `json:"spend,omitzero"`
	// PlanUnread says that the plan could not be read, which is why the lists are empty.
	PlanUnread bool `json:"plan_unread,omitempty"`
}

// Tally is one action in a Summary.
type Tally struct {
	Node  string `json:"node"`
	Label string `json:"label"`
	// Attempts is 0 for an action that no agent was handed.
	Attempts int            `json:"attempts,omitempty"`
	Why      string         `json:"why,omitempty"`
	Spend    headless.Spend `json:"spend,omitzero"`
	// Agent made its last attempt.
	Agent string `json:"agent,omitempty"`
	// CheckFiles has the tests, settings and scripts of checks that were there before, and that its work changed.
	// ChangedTests is the agent's reason, where its checks pass only because of that.
	CheckFiles   []string `json:"check_files,omitempty"`
	ChangedTests string   `json:"changed_tests,omitempty"`
	// Conflicts has the files in which finished work was redone after a conflict with other edits.
	Conflicts []string `json:"conflicts,omitempty"`
	// Held is what the agent changed that did not land.
	Held []landing.Held `json:"held,omitempty"`
	// Deleted has the files that its work removed, and whose content no commit had. The zip file Kept has that.
	Deleted []string `json:"deleted,omitempty"`
	Kept    string   `json:"kept,omitempty"`
}

// LastCheck is a result of --check.
type LastCheck struct {
	Passed  bool   `json:"passed"`
	Failure string `json:"failure,omitempty"`
}

// WithoutUnusedCheck returns an attempt history, which may be nil, less the result of a
// --check that this run does not have.
func (r *Record) WithoutUnusedCheck(attempts *attempt.History) *attempt.History {
	if attempts == nil || r.planCheck() != "" {
		return attempts
	}
	trimmed := *attempts
	trimmed.PlanCheck = proof.Result{}
	return &trimmed
}
