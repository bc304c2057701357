// Package approval decides which text of a plan may reach a shell or an agent. An approval lists
// what a person saw, so an edit voids it with no bookkeeping. The package does no I/O.
package approval

import (
	"encoding/json"
	"iter"
	"slices"

	"planwatchd/internal/plan"
)

// Approval is what may be done for one plan in one folder.
type Approval struct {
	Folder Folder `json:"folder,omitzero"`
	// Standing says that its commands come from `approve --always`, so nobody has seen them.
	Standing bool `json:"standing,omitempty"`
	// NoRetries says that no command is repeated, whatever a Retries line says.
	NoRetries bool `json:"no_retries,omitempty"`
	// Items are the plan's commands and paths in file order and then, if there is an Agent, its words.
	Items []Item `json:"items,omitempty"`
	// Agent is the program that gets those words, or nil.
	Agent *AgentTerms `json:"agent,omitempty"`

	accepted map[bareText]bool // an index of Items
}

// Folder tells a folder from any other that is at its path before or after it.
// It has no device number, since that may change from one boot to the next.
type Folder struct {
	Inode uint64 `json:"inode"`
	// Born is its birth time in nanoseconds, which tells it from a later folder that is given the same inode.
	Born int64 `json:"born,omitempty"`
	// Handle does that on a file system without birth times, if it has file handles.
	Handle string `json:"handle,omitempty"`
}

// bareText is text without backticks. Whether that looks like a command depends on PATH, so it is decided once,
// when the person can see the answer. Accepting a Run line accepts no label with the same words.
type bareText struct {
	role    Role
	isLabel bool
	text    string
}

func approvalOf(items []Item) Approval {
	a := Approval{Items: items}
	a.indexItems()
	return a
}

func (a *Approval) indexItems() {
	a.accepted = map[bareText]bool{}
	for _, item := range a.Items {
		if item.Bare && !item.Declined {
			a.accepted[bareText{item.Role, item.Inferred, item.Text}] = true
		}
	}
}

// UnmarshalJSON reads a stored approval.
func (a *Approval) UnmarshalJSON(data []byte) error {
	type fields Approval
	err := json.Unmarshal(data, (*fields)(a))
	a.indexItems()
	return err
}

// Command returns the text that may be run for a node of a plan that a covers. It reports false for prose.
func (a Approval) Command(n *plan.Node, role Role) (string, bool) {
	c := CommandOf(n, role)
	return c.Text, c.Form == plan.Explicit || isBare(c) && a.accepts(c, role)
}

func (a Approval) accepts(c plan.Command, role Role) bool {
	return a.accepted[bareText{role, c.Form == plan.Label, c.Text}]
}

// Retries returns how many more times a failed action of a plan that a covers may be run.
func (a Approval) Retries(n *plan.Node) int {
	if a.NoRetries {
		return 0
	}
	return n.Retries
}

// CoversCommands reports whether a valid plan has the approved id, commands and paths, in the approved places.
func (a Approval) CoversCommands(p *plan.Plan) bool {
	return sameItems(a.filter(Item.isBindingCommand), commandItems(p, a.accepts))
}

// Covers is CoversCommands and, if a has an agent, the same for the words.
func (a Approval) Covers(p *plan.Plan, prose []plan.Passage) bool {
	return a.CoversCommands(p) && (a.Agent == nil || a.CoversWords(a.WordsOf(p, prose)))
}

// IncludesCommands reports whether a lets all run that other does, in a plan that both cover.
func (a Approval) IncludesCommands(other Approval) bool {
	for text := range other.accepted {
		if !a.accepted[text] {
			return false
		}
	}
	return other.NoRetries || !a.NoRetries
}

// CommandsAhead yields the commands that a allows in a plan that it covers, less those that will not run again.
func (a Approval) CommandsAhead(p *plan.Plan) iter.Seq[plan.Command] {
	return func(yield func(plan.Command) bool) {
		for n := range p.Actions {
			for _, role := range commandRoles {
				_, allowed := a.Command(n, role)
				if allowed && (role == Rollback || !n.State.Finished()) && !yield(CommandOf(n, role)) {
					return
				}
			}
		}
	}
}

// Trimmed returns the approval with only the items that Command needs. It covers no plan.
func (a Approval) Trimmed() Approval {
	a.Items = a.filter(func(item Item) bool { return item.Bare && !item.Declined })
	return a
}

func (a Approval) filter(keep func(Item) bool) []Item {
	return slices.DeleteFunc(slices.Clone(a.Items), func(item Item) bool { return !keep(item) })
}
