package view

import (
	"strconv"
	"strings"

	"planwatchd/internal/base/hint"
	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
)

// RetryAtLines words what `retry` has done for an id.
func RetryAtLines(id string, change engine.RetryAtResult, address hint.Address) []string {
	name := func(n *plan.Node) string { return n.ID + " " + shortLabel(n) }
	var lines []string
	switch reopened := change.Reopened; {
	case reopened == nil:
		lines = append(lines, id+" is open already.")
	case reopened.ID != id:
		lines = append(lines, "Reopened "+name(reopened)+", the failed alternative that "+id+" is in, from its start.")
	default:
		lines = append(lines, "Reopened "+name(reopened)+".")
	}
	for _, n := range change.AlsoReopened {
		lines = append(lines, "Also reopened "+name(n)+", which had failed the plan.")
	}
	for _, n := range change.SetAside {
		lines = append(lines, "Set aside "+name(n)+". It comes back if "+change.Reopened.ID+" fails.")
	}
	if kept := change.Kept; len(kept) > 0 {
		advice := address.Sprintf("If it depends on this, %s reopens it too.", hint.Retry.With(kept[0].ID))
		lines = append(lines, "Later work stays finished: "+someIDs(kept)+". "+advice)
	}
	return lines
}

func someIDs(nodes []*plan.Node) string {
	const most = 10
	var ids []string
	for _, n := range nodes[:min(len(nodes), most)] {
		ids = append(ids, n.ID)
	}
	if len(nodes) > most {
		ids = append(ids, "and "+strconv.Itoa(len(nodes)-most)+" more")
	}
	return strings.Join(ids, ", ")
}
