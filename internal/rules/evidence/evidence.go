// Package evidence is the rules for what planwatchd itself has seen of a plan's
// finished actions. It is kept in our state, where no edit of the plan can add
// to it. The package does no I/O.
//
// The stored form is one line of JSON for each fact, so that a run need only append.
package evidence

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"

	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
	"planwatchd/internal/rules/ledger"
)

// Kind is what we know of an action's success. The values are stored.
type Kind string

// The kinds.
const (
	// None is only someone's word.
	None Kind = ""
	// Seen says that its check passed before our eyes, or its command if it has no check.
	Seen Kind = "seen"
	// Waived says that whoever marked it chose to skip its check.
	Waived Kind = "waived"
	// Unproven says that a run has judged an agent's work done, with no check that could prove it.
	Unproven Kind = "unproven"
	// Untested says that its check passed, or its command if it has no check, but was a test run in which no test ran.
	Untested Kind = "untested"
	// Weakened says that the work has changed its own check, which then proves nothing, however often it passes.
	Weakened Kind = "weakened"
	// Earlier says that it was finished before a run was submitted, which therefore takes it on trust.
	Earlier Kind = "earlier"
	// Offered says that someone holds an open action to be done. A run that gets to it makes only its check.
	Offered Kind = "offered"
)

// OfPass returns what is known of an action once its check has passed, or its command if it has no check.
func OfPass(noTests bool) Kind {
	if noTests {
		return Untested
	}
	return Seen
}

// CheckRanNoTest is why an Untested action with a check is only claimed.
const CheckRanNoTest = "its check ran no test"

// WhyUntested says why an Untested action is only claimed.
func WhyUntested(action *plan.Node) string {
	if action.Verify.Declared() {
		return CheckRanNoTest
	}
	return "its command ran no test"
}

func (k Kind) holdsIn(state plan.State) bool {
	if k == Offered {
		return state.Open()
	}
	return k != None && state == plan.Success
}

// Facts holds what is known of the actions of one version of a plan, by their index.
type Facts map[int]Kind

type line struct {
	Action plan.NodeKey `json:"action"`
	Kind   Kind         `json:"kind,omitempty"`
	Of     string       `json:"of,omitempty"` // a hash of what it is about
}

func (l line) appendTo(lines []byte) []byte {
	data, _ := json.Marshal(l) // strings and numbers always encode
	return append(append(lines, data...), '\n')
}

// subjectOf names what a fact is about: the commands, and for a success that we saw, the
// words of an action that has no command, since they are all that says what its work is.
func subjectOf(n *plan.Node, kind Kind) string {
	work := n.Run.Text
	switch hasCommand := n.Run.Declared() && n.Run.Form != plan.Label; {
	case hasCommand:
	case kind == Seen:
		work = n.Text
	default:
		work = ""
	}
	return ledger.Sum([]byte(work + "\x00" + n.Verify.Text))
}

// Read returns the stored facts that hold for a valid plan as it is now. One ends
// when its action is reopened or its commands are edited. What cannot be read counts for nothing.
func Read(stored []byte, p *plan.Plan) Facts {
	facts, _ := read(stored, p)
	return facts
}

// HasLapsed reports whether a stored success no longer holds for a valid plan.
func HasLapsed(stored []byte, p *plan.Plan) bool {
	_, lapsed := read(stored, p)
	return lapsed
}

// Prune returns the stored lines less those that no longer hold for a valid plan. A removed action
// stays Weakened, or cutting it and pasting it back would have its check count again.
func Prune(stored []byte, p *plan.Plan) []byte {
	kept := Read(stored, p).Lines(p)
	latest := latestLines(stored)
	for _, key := range slices.Sorted(maps.Keys(latest)) {
		if l := latest[key]; l.Kind == Weakened && p.Node(key) == nil {
			kept = l.appendTo(kept)
		}
	}
	return kept
}

func latestLines(stored []byte) map[plan.NodeKey]line {
	latest := map[plan.NodeKey]line{}
	for text := range bytes.Lines(stored) {
		var l line
		if json.Unmarshal(text, &l) == nil {
			latest[l.Action] = l
		}
	}
	return latest
}

func read(stored []byte, p *plan.Plan) (facts Facts, lapsed bool) {
	facts = Facts{}
	for key, l := range latestLines(stored) {
		if n := p.Node(key); n != nil && l.Kind.holdsIn(n.State) && subjectOf(n, l.Kind) == l.Of {
			facts[n.Index] = l.Kind
		} else if l.Kind == Seen {
			lapsed = true
		}
	}
	return facts, lapsed
}

// Lines returns the facts as lines to append to the stored ones. None takes a fact back.
func (f Facts) Lines(p *plan.Plan) (lines []byte) {
	for _, index := range slices.Sorted(maps.Keys(f)) {
		n := p.Nodes[index]
		lines = line{n.Key, f[index], subjectOf(n, f[index])}.appendTo(lines)
	}
	return lines
}

// After returns what to store along with changes: the news, and None for each action that they reopen.
func After(changes plan.Changes, news Facts) Facts {
	facts := Facts{}
	for _, change := range changes.Nodes {
		from := change.From.State
		if to := change.To.State; from != to && (from == plan.Success || to == plan.Pending) {
			facts[change.Index] = None
		}
	}
	return facts.With(news)
}

// Split separates the facts about the actions that changes make successes. Those hold only
// once the changes are made, so they can be stored first.
func (f Facts) Split(changes plan.Changes) (ahead, rest Facts) {
	ahead = Facts{}
	rest = f.With(nil)
	for _, change := range changes.Nodes {
		if kind := f[change.Index]; kind != None && change.From.State != plan.Success && change.To.State == plan.Success {
			ahead[change.Index] = kind
			delete(rest, change.Index)
		}
	}
	return ahead, rest
}

// OfMark returns the news that someone's mark of an action brings. known is what we know
// of the action by then, and skipped says that they chose to go without its check.
func OfMark(action *plan.Node, outcome engine.Outcome, known Kind, skipped bool) Facts {
	switch {
	case outcome == engine.Done && known == Weakened:
		return nil
	case outcome == engine.Done && (known == Seen || known == Untested):
		return Facts{action.Index: known}
	case outcome == engine.Done && skipped:
		return Facts{action.Index: Waived}
	case known == Offered:
		return Facts{action.Index: None}
	}
	return nil
}

// With returns a copy of f, in which the news replace what it had.
func (f Facts) With(news Facts) Facts {
	both := maps.Clone(f)
	if both == nil {
		both = Facts{}
	}
	maps.Copy(both, news)
	return both
}

// Trust returns the news that a run starts with: what is finished and has a check is not for it to check.
func (f Facts) Trust(p *plan.Plan) Facts {
	news := Facts{}
	for n := range p.Actions {
		if n.State == plan.Success && n.Verify.Declared() && f[n.Index] == None {
			news[n.Index] = Earlier
		}
	}
	return news
}

// Show sets the Evidence of each node that has succeeded. A group is verified if all that it needed is.
func (f Facts) Show(p *plan.Plan) {
	for _, n := range slices.Backward(p.Nodes) {
		isClaim := func(child *plan.Node) bool { return child.Evidence == plan.Claimed }
		switch {
		case n.State != plan.Success:
		case n.Kind == plan.Action && f[n.Index] == Seen:
			n.Evidence = plan.Verified
		case n.Kind != plan.Action && n.Achieved() && !slices.ContainsFunc(n.Children, isClaim):
			n.Evidence = plan.Verified
		default:
			n.Evidence = plan.Claimed
		}
	}
}
