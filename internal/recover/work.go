package recovery

import (
	"cmp"
	"slices"
	"strings"

	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
	"planwatchd/internal/view"
)

// Item is a node in one of a report's lists.
type Item struct {
	ID       string        `json:"id"`
	Text     string        `json:"text"`
	Status   plan.State    `json:"status"`
	Evidence plan.Evidence `json:"evidence,omitempty"`
	Notes    string        `json:"notes,omitempty"`
	// Fallback says that it is done only if a better alternative fails.
	Fallback bool `json:"fallback,omitempty"`
}

func itemOf(n *plan.Node) Item {
	return Item{ID: n.ID, Text: n.Text, Status: n.State, Evidence: n.Evidence, Notes: n.Notes()}
}

// addWork puts each node that is worth a mention in one of the report's lists. The current one is in Next.
// written is the plan as its file has it, which still shows what failed before a reopening by hand.
func (r *Report) addWork(position engine.Position, written *plan.Plan) {
	told := r.addFailures(written)
	r.addGroups(position, told)
	fallbacks := map[*plan.Node]bool{}
	for n := range position.Plan.Root().Walk {
		if n.Kind == plan.Or {
			chosen := n.Chosen()
			for _, alternative := range n.Children {
				fallbacks[alternative] = alternative != chosen
			}
		}
		fallbacks[n] = fallbacks[n] || fallbacks[n.Parent]
		item := itemOf(n)
		counts := n.Kind == plan.Action && !isGivenUp(n)
		switch {
		case n == position.Node && n.Kind == plan.Action && position.Need != engine.RollBack:
		case counts && n.State.Open():
			item.Fallback = fallbacks[n]
			r.Remaining = append(r.Remaining, item)
		case told[n.Index]:
		case counts && n.State.Finished():
			r.Finished = append(r.Finished, item)
		case item.Notes != "":
			r.Notes = append(r.Notes, item)
		}
	}
}

// addFailures lists what has failed or is blocked, and returns by index the nodes whose reasons that gives.
func (r *Report) addFailures(p *plan.Plan) (told map[int]bool) {
	told = map[int]bool{}
	for _, n := range engine.FailedApproaches(p) {
		task := view.TaskOf(n)
		task.Reason = view.WhyFailed(n)
		failure := engine.FailureOf(n)
		cause := cmp.Or(failure.Within, n)
		if notes := cause.Notes(); notes != "" && notes != failure.Reason {
			task.Reason = notes // the reason is among them
			if cause != n {
				task.Reason = cause.Text + ": " + notes
			}
		}
		r.Failed = append(r.Failed, task)
		told[n.Index] = strings.Contains(task.Reason, n.Notes())
		told[cause.Index] = true
	}
	for n := range p.Actions {
		if n.State == plan.Blocked {
			task := view.TaskOf(n)
			task.Reason = cmp.Or(n.Notes(), n.Body)
			r.Blocked = append(r.Blocked, task)
			told[n.Index] = true
		}
	}
	return told
}

// addGroups adds the root's goal and the groups above the current action to the report's context.
func (r *Report) addGroups(position engine.Position, told map[int]bool) {
	root := position.Plan.Root()
	var above []plan.Passage
	from := root
	if position.Node != nil {
		from = position.Node.Parent
	}
	for n := from; n != nil; n = n.Parent {
		passage := plan.Passage{Heading: "Within " + n.ID, Text: n.Text, Line: n.Line, Weight: plan.Essential}
		if n == root {
			passage.Heading = "Goal"
		}
		if n.Text == position.Plan.Title {
			passage.Text = ""
		}
		passage.Text = strings.TrimSpace(passage.Text + "\n" + n.Body)
		if !strings.Contains(passage.Text, n.Why()) {
			passage.Text = strings.TrimSpace(passage.Text + "\n" + n.Why())
		}
		if passage.Text != "" {
			above = append(above, passage)
		}
		told[n.Index] = true
	}
	slices.Reverse(above)
	r.Context = append(r.Context, above...)
}

// isGivenUp reports whether n is in an alternative that has failed or is not needed.
func isGivenUp(n *plan.Node) bool {
	for ; n != nil; n = n.Parent {
		if n.IsAlternative() && (n.State == plan.Failed || n.State == plan.Pruned) {
			return true
		}
	}
	return false
}
