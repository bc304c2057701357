package approval

import (
	"slices"

	"planwatchd/internal/plan"
	"planwatchd/internal/shell/script"
)

// Role says what an item is for. The values are stored, and those of commands and paths are public.
type Role string

// The roles.
const (
	Run      Role = "run"
	Verify   Role = "verify"
	Rollback Role = "rollback"
	Restore  Role = "restore"
	// Identity is the plan's id, and Group is an AND or an OR above other items.
	Identity Role = "plan"
	Group    Role = "group"
	// Word and Note are text for an agent. Marks rewrite notes, so a new note voids nothing, and is only withheld.
	Word Role = "words"
	Note Role = "note"
	// Agent is a headless agent at work on an action, Review is one that reads that work, and Replan one that proposes
	// another way. PlanCheck is --check. None is in the plan.
	Agent     Role = "agent"
	Review    Role = "review"
	Replan    Role = "replan"
	PlanCheck Role = "check"
)

// IsAgent reports whether the role is that of an agent, and not of a command.
func (r Role) IsAgent() bool { return r == Agent || r == Review || r == Replan }

var commandRoles = [...]Role{Run, Verify, Rollback}

// Item is one thing that is approved: a command, a path, or some words.
type Item struct {
	Node string `json:"node"` // its id at the time
	Role Role   `json:"role"`
	Text string `json:"text"` // of words, only a hash
	// Inferred marks a bare label that is only proposed as a command.
	Inferred bool `json:"inferred,omitempty"`
	// Shell, Timeout and Retries say how a command is run. A restore path has none of them.
	Shell   script.Shell `json:"shell,omitempty"`
	Timeout string       `json:"timeout,omitempty"`
	Retries int          `json:"retries,omitempty"`

	// Bare marks a command without backticks, and Declined one of those that is to be taken for prose.
	Bare     bool  `json:"bare,omitempty"`
	Declined bool  `json:"declined,omitempty"`
	Place    Place `json:"place,omitzero"`
	// Unseen marks words that were left out of what the person was shown. They are covered only while they are idle.
	Unseen bool `json:"unseen,omitempty"`
}

// Place is the node that an item belongs to, and what decides when that node's turn comes.
type Place struct {
	Key   plan.NodeKey `json:"key"`
	Depth int          `json:"depth,omitempty"`
	Kind  plan.Kind    `json:"kind"`
	Score string       `json:"score,omitempty"` // of an alternative
	// Parallel says that the children of a group may be worked on at once.
	Parallel bool `json:"parallel,omitempty"`
	// NoRollback says that the action claims to leave nothing behind, so its work is not undone.
	NoRollback bool `json:"no_rollback,omitempty"`
	HandedOver bool `json:"handed_over,omitempty"`
}

func placeOf(n *plan.Node) Place {
	place := Place{Key: n.Key, Depth: n.Depth, Kind: n.Kind}
	if n.IsAlternative() {
		place.Score = plan.FormatScore(n.Score)
	}
	return place
}

func (item Item) isForAgent() bool { return item.Role == Word || item.Role == Note }

// isBindingCommand reports whether the plan's commands are approved only while it has this item.
// A declined label is prose, which may be reworded.
func (item Item) isBindingCommand() bool {
	return !item.isForAgent() && (!item.Declined || !item.Inferred)
}

// isWork reports whether the item is a command or a path that a run may act on.
func (item Item) isWork() bool {
	return !item.Declined && (item.Role == Restore || slices.Contains(commandRoles[:], item.Role))
}

// shown returns the item as a person or a program is shown it.
func (item Item) shown() Item {
	item.Bare = false
	item.Place = Place{}
	return item
}

// sameItems reports whether two lists say the same, in the same tree. Ids and keys may differ.
func sameItems(a, b []Item) bool {
	if len(a) != len(b) {
		return false
	}
	for i, item := range a {
		item.Node = b[i].Node
		item.Place.Key = b[i].Place.Key
		item.Unseen = b[i].Unseen
		if item != b[i] || continuesNode(a, i) != continuesNode(b, i) {
			return false
		}
	}
	return true
}

func continuesNode(items []Item, i int) bool {
	return i > 0 && items[i].Place.Key == items[i-1].Place.Key
}

// acceptance decides whether some text without backticks is a command.
type acceptance func(plan.Command, Role) bool

// commandItems lists a valid plan's id, then its commands and paths with the groups above them.
// Statuses and prose are no part of that.
func commandItems(p *plan.Plan, accepts acceptance) []Item {
	items := make([]Item, 0, 1+len(p.Nodes))
	items = append(items, Item{Role: Identity, Text: p.ID})
	listed := make([]bool, len(p.Nodes))
	for n := range p.Actions {
		first := len(items)
		items = appendItemsOf(items, n, accepts)
		for group := n.Parent; len(items) > first && group != nil && !listed[group.Index]; group = group.Parent {
			listed[group.Index] = true
			items = slices.Insert(items, first, Item{Node: group.ID, Role: Group, Place: placeOf(group)})
		}
	}
	return items
}

func appendItemsOf(items []Item, action *plan.Node, accepts acceptance) []Item {
	place := placeOf(action)
	place.NoRollback = action.NeedsNoRollback()
	anyProgram := func(string) bool { return true }
	for _, role := range commandRoles {
		item := commandItem(action, role)
		item.Place = place
		switch c := CommandOf(action, role); {
		case c.Form == plan.Explicit, isBare(c) && accepts(c, role):
		case c.Form == plan.Bare && script.IsCommand(c, anyProgram):
			item.Declined = true // as prose, a Verify that is added later would be passed over, and nobody asked
		default:
			continue
		}
		items = append(items, item)
	}
	for _, path := range action.Restore {
		items = append(items, Item{Node: action.ID, Role: Restore, Text: path, Place: place})
	}
	return items
}

func commandItem(n *plan.Node, role Role) Item {
	c := CommandOf(n, role)
	item := Item{Node: n.ID, Role: role, Text: c.Text, Inferred: c.Form == plan.Label, Bare: isBare(c)}
	item.Shell = script.ShellFor(c)
	if n.Timeout > 0 {
		item.Timeout = n.Timeout.String()
	}
	if role != Rollback {
		item.Retries = n.Retries
	}
	return item
}

func isBare(c plan.Command) bool { return c.Form == plan.Bare || c.Form == plan.Label }

// CommandOf returns the text that a node has for a role.
func CommandOf(n *plan.Node, role Role) plan.Command {
	switch role {
	case Run:
		return n.Run
	case Verify:
		return n.Verify
	case Rollback:
		return n.Rollback
	default:
		return plan.Command{}
	}
}
