package attempt

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"planwatchd/internal/base/lazyregexp"
	"planwatchd/internal/base/text"
	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
	"planwatchd/internal/rules/approval"
)

// Place is where a plan is, from the folder in which an agent starts.
type Place struct {
	Path string
	// Beside has the documents in its folder, where that folder is the plan's own.
	Beside []string
}

// workflowBanner is the line in which a superpowers plan tells its reader to carry out all of it.
var workflowBanner = lazyregexp.New(`(?m)^> \*\*For [^*\n]*:\*\*.*superpowers:.*$`)

// prose returns the plan's general words, and those of the sections that the action is in and others are not.
// The latter come first in line for the room, and then the essential ones. Other steps' sections are left out.
func (b PromptInput) prose() (general, own []string) {
	const ownRank, essentialRank, backgroundRank, leftOut = 0, 1, 2, 3
	actions := slices.Collect(b.Words.Plan.Actions)
	ranks := make([]int, len(b.Words.Prose))
	for i, passage := range b.Words.Prose {
		holdsAll := passage.Section.Holds(actions[0]) && passage.Section.Holds(actions[len(actions)-1])
		switch {
		case passage.Task != "": // it is in that task's body
			ranks[i] = leftOut
		case passage.Section.Holds(b.Action) && !holdsAll:
			ranks[i] = ownRank
		case !holdsAll && slices.ContainsFunc(actions, passage.Section.Holds):
			ranks[i] = leftOut
		case passage.Weight == plan.Essential:
			ranks[i] = essentialRank
		default:
			ranks[i] = backgroundRank
		}
	}
	kept := make([]string, len(ranks))
	for rank, room := ownRank, maxSection; rank < leftOut; rank++ {
		for i, passage := range b.Words.Prose {
			if ranks[i] == rank && room > 0 {
				passage.Text = strings.TrimSpace(workflowBanner.ReplaceAllString(passage.Text, ""))
				kept[i] = text.Clip(approval.PassageText(passage), max(room, maxLine))
				room -= len(kept[i])
			}
		}
		if rank == ownRank {
			room = maxProse
		}
	}
	for i, passage := range kept {
		if passage != "" && ranks[i] == ownRank {
			own = append(own, passage)
		} else if passage != "" {
			general = append(general, passage)
		}
	}
	return general, own
}

// task returns the action's words. Of one that is not handed over, only the command has been approved.
func (b PromptInput) task() string {
	if !b.Action.HandedOver {
		return b.Words.Label(b.Action)
	}
	return approval.TaskText(b.Action)
}

// standsIn returns the words of the action that an agent's subtree replaces, if they are more than its label.
func (b PromptInput) standsIn() string {
	original := b.History.Authority(b.Action)
	words := approval.TaskProse(original)
	if original == b.Action || !original.HandedOver || words == original.Text {
		return ""
	}
	return indent(text.Clip(words, maxProse))
}

func (b PromptInput) within() string {
	var labels []string
	for group := b.Action.Parent; group != nil; group = group.Parent {
		if label := b.Words.Label(group); label != "" && label != b.Words.Plan.Title {
			labels = append(labels, text.Line(label, maxLine))
		}
	}
	slices.Reverse(labels)
	return text.Clip(strings.Join(labels, " > "), maxOutput)
}

var numberLikeID = lazyregexp.New(`^T?\d[\d.-]*[a-zA-Z]?[\d.-]*$`)

// idOf returns what a prompt calls a node. No approval covers ids, so one in words gives way to its position.
func idOf(n *plan.Node) string {
	if n.Task != nil {
		return n.Task.ID
	}
	if numberLikeID.MatchString(n.ID) {
		return n.ID
	}
	return strconv.Itoa(n.Number)
}

func (b PromptInput) name(n *plan.Node) string {
	return idOf(n) + " " + text.Line(cmp.Or(b.Words.Label(n), "(a step for a person)"), maxLine)
}

// finished is a step that is done, as a prompt tells of it.
type finished struct{ Name, Files, Closing string }

// done returns the latest finished steps. The last of them get the room for closing notes.
func (b PromptInput) done() (steps []finished) {
	room := maxNotes
	extra := 0
	for _, n := range slices.Backward(slices.Collect(b.Words.Plan.Units)) {
		if n.State != plan.Success || engine.IsDiscarded(n) {
			continue
		}
		if len(steps) == maxItems || b.Words.IsUnseen(n) {
			extra++
			continue
		}
		told := finished{Name: b.name(n)}
		if step := b.History.Of(n); step != nil {
			told.Files = text.Line(strings.Join(step.Files, ", "), maxLine)
			room -= len(step.Closing)
			if room >= 0 {
				told.Closing = indent(step.Closing)
			}
		}
		steps = append(steps, told)
	}
	if extra > 0 {
		steps = append(steps, finished{Name: "(" + text.Count(extra, "earlier step") + ", not shown)"})
	}
	slices.Reverse(steps)
	return steps
}

// toCome returns the first of the other steps that are still to be done, less the alternatives to those.
func (b PromptInput) toCome() (items []string) {
	for n := range b.Words.Plan.Units {
		isChosen := true
		for above := n; above != nil; above = above.Parent {
			if above.IsAlternative() && !b.Action.IsWithin(above) {
				isChosen = isChosen && above.Parent.Chosen() == above && !b.Action.IsWithin(above.Parent)
			}
		}
		if n != b.Action && n.State.Open() && isChosen {
			items = append(items, b.name(n))
		}
	}
	if extra := len(items) - maxItems; extra > 0 {
		items = append(items[:maxItems], "(and "+strconv.Itoa(extra)+" more)")
	}
	return items
}

// reply is a Reply, as a prompt tells of it.
type reply struct{ Step, Question, Answer string }

func (b PromptInput) replies() (replies []reply) {
	for _, r := range b.History.Replies[max(0, len(b.History.Replies)-maxItems):] {
		step := "an earlier step"
		if n := b.Words.Plan.Node(r.Action); n != nil {
			step = "step " + idOf(n)
		}
		replies = append(replies, reply{Step: step, Question: block(r.Question), Answer: indent(r.Answer)})
	}
	return replies
}

func (b PromptInput) failures() (items []string) {
	for n := range b.Words.Plan.Actions {
		step := b.History.Of(n)
		if n == b.Action { // its own attempts have their section
			continue
		}
		why := "no run of this plan saw why"
		if step != nil && step.Failed {
			why = text.Line(step.Why, 2*maxLine)
		} else if n.State != plan.Failed {
			continue
		}
		line := b.name(n)
		if approach := engine.Alternative(n); approach != n && approach.IsAlternative() {
			line += ", in the approach " + b.name(approach) + ","
		}
		line += " failed: " + why
		if n.RollbackState == plan.RollbackDone || step != nil && step.Undone {
			line += " (its changes have been undone)"
		}
		items = append(items, line)
	}
	return latest(items)
}

func latest(items []string) []string {
	extra := len(items) - maxItems
	if extra <= 0 {
		return items
	}
	return append([]string{"(" + strconv.Itoa(extra) + " earlier ones are left out)"}, items[extra:]...)
}
