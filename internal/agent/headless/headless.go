// Package headless is the contract with an agent that works without a person: the command
// line that starts it, and what its output says. It does no I/O; package runner starts it.
package headless

import (
	"slices"
	"time"

	"planwatchd/internal/agent"
)

// Program is an agent as the user's config defines it. A person approves it, and a run is pinned to it.
type Program struct {
	// Name is what --agent was given.
	Name string `json:"name"`
	// Preset is the agent whose flags and events we know. It is "" for any other program.
	Preset agent.Name `json:"preset,omitempty"`
	// Command is the program with its arguments, less those that a Request adds.
	Command []string `json:"command"`
	// Wide lets it run any command, in a sandbox that the machine was found to have. It does not start without that.
	Wide bool `json:"wide,omitempty"`
	// APIKey names the variable in which it finds a key that is billed, or is "".
	APIKey string `json:"api_key_variable,omitempty"`
}

// RunsAs reports whether two programs are started in the same way, whatever their names.
func (p Program) RunsAs(other Program) bool {
	return p.Preset == other.Preset && slices.Equal(p.Command, other.Command) &&
		p.Wide == other.Wide && p.APIKey == other.APIKey
}

// Role is what a turn is for. The values are public.
type Role string

// The roles.
const (
	Work   Role = "work"
	Plan   Role = "plan"
	Replan Role = "replan"
	Review Role = "review"
)

// Request is what one turn of a program may do.
type Request struct {
	// ReadOnly withholds edits.
	ReadOnly bool
	// Checks are the approved commands that it may run itself.
	Checks []string
	// BudgetUSD is what is left to spend, or 0 without a cap.
	BudgetUSD float64
	// Network opens it to the program's commands. They may write the folders in Writable and Temporary.
	Network             bool
	Writable, Temporary []string
	// Scratch is an empty folder with a name of its own, and SettingsDir is the program's. Without them, a
	// Launch has no files, and is only for show.
	Scratch, SettingsDir string
	Trust                Trust
}

// Ending is how a turn ended.
type Ending uint8

// The endings. After any but the first three, the attempt does not count.
const (
	Answered   Ending = iota // the program ended its turn; the work may still have failed
	TimedOut                 // we ended it
	Mishap                   // a full context, a malformed reply, a late error or a signal
	Limited                  // a usage limit or an outage, which waiting may cure
	Trouble                  // a bad login, a missing program or one that cannot begin, which needs a person
	OverBudget               // it stopped at Request.BudgetUSD
	CutOff                   // its context ended
)

// Counts reports whether the agent has had its chance.
func (e Ending) Counts() bool { return e <= Mishap }

// Turn is the result of giving a program one prompt.
type Turn struct {
	Ending Ending
	// Answer is the end of what the agent said last.
	Answer string
	// Earlier is its last message before that one to speak of a result, as before a Stop hook has it say more.
	Earlier string
	// Problem says what is wrong, and Fix what to do, after a Mishap, Limited or Trouble.
	Problem, Fix string
	// ResetAt is when a limit ends, if the agent said.
	ResetAt time.Time
	// Denied names the calls that its permissions refused, and Allow the setting that would let them through.
	Denied []string
	Allow  string
	Spend  Spend
}

// Spend is what an agent reports to have used.
type Spend struct {
	USD    float64 `json:"usd,omitempty"`
	Tokens int64   `json:"tokens,omitempty"`
	// Unpriced is those of Tokens whose cost the agent would have reported, had its turn not been killed.
	Unpriced int64 `json:"unpriced_tokens,omitempty"`
}

// Plus returns the sum of both.
func (s Spend) Plus(more Spend) Spend {
	return Spend{USD: s.USD + more.USD, Tokens: s.Tokens + more.Tokens, Unpriced: s.Unpriced + more.Unpriced}
}

// PricedAt returns the spend with its unpriced tokens counted at a price, unless that is 0.
func (s Spend) PricedAt(usdPerToken float64) Spend {
	if usdPerToken == 0 {
		return s
	}
	return Spend{USD: s.USD + float64(s.Unpriced)*usdPerToken, Tokens: s.Tokens}
}
