package run

import (
	"time"

	"planwatchd/internal/agent/headless"
	"planwatchd/internal/rules/approval"
	"planwatchd/internal/rules/proof"
)

// Activity is one thing that a run with an agent is doing at this moment. Its JSON is public.
// Its texts are not safe for a terminal.
type Activity struct {
	Node  string        `json:"node"`
	Label string        `json:"label"`
	Role  approval.Role `json:"role"`
	// Lane numbers an agent's turn that goes on beside other work, from 1.
	Lane int `json:"lane,omitempty"`
	// Agent is set in the job of an agent, as are Attempt and Attempts.
	Agent string `json:"agent,omitempty"`
	// IsBaseline marks a check that is run before the work.
	IsBaseline bool `json:"baseline,omitempty"`
	// Purpose says why a check is run, and Of names the other step that it belongs to, if any.
	Purpose  proof.Purpose `json:"purpose,omitempty"`
	Of       string        `json:"of,omitempty"`
	Attempt  int           `json:"attempt,omitempty"`
	Attempts int           `json:"attempts,omitempty"`
	Since    time.Time     `json:"since"`
	// Doing is the latest line of output.
	Doing string `json:"doing,omitempty"`
	// Spent is what the plan had cost when this began.
	Spent headless.Spend `json:"spend,omitzero"`
	// WaitsUntil and WaitsFor are set while the run waits out a limit.
	WaitsUntil time.Time `json:"waits_until,omitzero"`
	WaitsFor   string    `json:"waits_for,omitempty"`
}
