package attempt

import (
	"strings"
	"testing"
)

const sample = `# AND/OR Plan: Ship it

Status: in_progress

Keep the API stable.

## Tree

- AND: Build [PENDING]
  - ACTION: Write the parser [PENDING]
    - Verify: ` + "`test`" + `
    - Files: parser.go
    - Notes: start small
  - OR: Print [PENDING]
    - ACTION: By hand (score: 0.9) [PENDING]
    - ACTION: With a library (score: 0.5) [PENDING]
  - ACTION: Compile everything [PENDING]
    - Run: ` + "`make`" + `
  - ACTION: Sign the contract [PENDING]
    - Agent: none
`

func TestAnApprovalCoversEveryWordThatAnAgentGets(t *testing.T) {
	for events, want := range map[string]string{
		"": "covered",
		"edit parser [PENDING] => parser [SUCCESS]": "covered",
		"edit the API => the   API":                 "covered",
		"edit Sign the contract => Pay":             "covered",
		"edit Compile everything => Compile":        "covered",
		"use-caps":                                  "covered",
		"edit start small => start big":             "note withheld",
		"edit Ship it => Sink it":                   "void",
		"edit stable => fluid":                      "void",
		"edit the parser => the lexer":              "void",
		"edit OR: Print => OR: Show":                "void",
		"edit `test` => `true`":                     "void",
		"edit parser.go => lexer.go":                "void",
		"edit 0.5 => 0.95":                          "void",
		"edit `make` => `make all`":                 "void",
		"edit Agent: none => Notes: anyone":         "void",
		"edit Notes: start small => Rollback: none": "void",
		"use-guard lint":                            "void",
		"use-command mine --fast":                   "void",
	} {
		if got := approve(t, "").do(events).printApproval(); got != want {
			t.Errorf("%q: got %s, want %s", events, got, want)
		}
	}
}

func TestOnlyApprovedNotesReachTheAgent(t *testing.T) {
	f := approve(t, "").do("edit Notes: start small => Notes: start small\n    - Notes: added later")
	if prompt := f.promptWithApprovedNotes(); !strings.Contains(prompt, "Notes: start small") || strings.Contains(prompt, "added later") {
		t.Errorf("got:\n%s", prompt)
	}
}
