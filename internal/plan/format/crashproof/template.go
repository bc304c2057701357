package crashproof

import (
	"time"

	"planwatchd/internal/base/text"
)

// NewID returns the id of a plan with this title made at this time.
func NewID(title string, now time.Time) string {
	return "PLAN-" + now.Format(time.DateOnly) + "-" + text.Slug(title)
}

// New returns the text of a plan for its author to fill in.
func New(id, title string, now time.Time) string {
	stamp := now.UTC().Format(time.RFC3339)
	return "---\nplan-id: " + id + "\ncreated: " + stamp + `
status: in-progress
checkpoint: none
total-steps: 2
recovery-count: 0
last-modified: ` + stamp + `
depends-on: []
---

# ` + title + `

## Steps

[ ] Step 1: Describe the first step

[ ] Step 2: Describe the second step

## Checkpoint

Current: step-1
Completed steps: none
In-progress: none
Blocked: none
Next action: Start step 1
`
}
