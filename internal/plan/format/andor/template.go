package andor

import "time"

// Header returns the first lines of a new plan.
func Header(title string, now time.Time) string {
	return "# AND/OR Plan: " + title + "\n" +
		"Generated: " + now.UTC().Format(time.RFC3339) + "\n" +
		"Status: in_progress\n\n"
}

// New returns the text of a plan for its author to fill in.
func New(title string, now time.Time) string {
	return Header(title, now) + `## Tree

- AND: ` + title + ` [PENDING]
  - OR: Choose an approach [PENDING]
    - ACTION: Describe the likeliest approach (score: 0.8) [PENDING]
    - ACTION: Describe a fallback (score: 0.5) [PENDING]
  - ACTION: Describe what must happen next [PENDING]

<!-- Under an action you may add Run:, Verify: and Rollback: lines, each with a
command in backticks, and Restore:, Files:, Timeout: and Retries: lines. -->
`
}
