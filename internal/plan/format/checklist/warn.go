package checklist

import (
	"fmt"

	"planwatchd/internal/base/hint"
	"planwatchd/internal/plan"
)

// warn adds warnings for lines that may have been misread.
func (d *Doc) warn(found outline) {
	ds := &d.plan.Diagnostics
	ids := map[string]bool{}
	for _, it := range d.marked {
		ids[it.id] = it.id != ""
		if m := it.marker; m.unknown {
			ds.WarnWithHint(m.line, plan.UnknownStatus, "the unknown marker "+plan.Excerpt(m.written)+" is read as open",
				hint.New("write one that %s knows, or use %s", d.dialect.title, hint.Mark))
		}
	}
	for _, box := range found.uncounted {
		if !ids[box.id] { // otherwise it only quotes a step
			ds.Warn(box.line.Number, plan.ReadAsNote, "this open box is not counted as a step",
				"if it is work, write it as `- [ ] …` outside examples, tables and code")
		}
	}
	for _, it := range found.unmarked {
		if !ids[it.id] {
			ds.Warn(it.line.Number, plan.MissingMarker, "this item has no checkbox, so it is not counted as a step",
				"if it is work, begin it with `[ ]`")
		}
	}
	for _, phase := range found.phases {
		if !phase.isParent && phase.marker == nil && phase.aside == noAside && !d.completed[phase.group] {
			ds.Warn(phase.line.Number, plan.MissingMarker,
				plan.Excerpt(phase.words)+" has no checkbox or status, so it is not counted", "add a box under it")
		}
	}
	d.warnOfOpenParents()
	for i, step := range d.steps {
		d.warnOfStep(step, d.plan.Nodes[i+1])
	}
	if d.dialect.ledger && d.plan.Progress().Done == 0 {
		ds.Warn(1, plan.MissingStatus,
			"nothing is ticked, but "+d.dialect.title+" keeps progress outside the plan, so it is unknown",
			"if work on it has begun, mark the steps that are done")
	}
}

// warnOfOpenParents reports a parent or phase that is open above finished steps, as it may hold work of its own.
func (d *Doc) warnOfOpenParents() {
	tallies := d.tally(nil)
	for _, it := range d.marked {
		if t := tallies[it]; t.done && !t.open && !d.stateOf(it, it.marker.state).Finished() {
			d.plan.Diagnostics.Warn(it.marker.line, plan.StatusDrift, "this is open, though no step under it is",
				"only the steps count; add one for what is left, or close this too")
		}
	}
}

func (d *Doc) warnOfStep(step *item, n *plan.Node) {
	ds := &d.plan.Diagnostics
	if step.isUnder(func(it *item) bool { return it.skipped }) && !step.optional && step.marker.state == plan.Pending {
		ds.Warn(n.Line, plan.StatusDrift, "the box is open, but its words say that it is skipped, so it is never next",
			"if it is still to be done, take those words out")
	}
	for above := step.parent; above != nil && !n.State.Finished(); above = above.parent {
		if above.marker != nil && above.marker.state.Finished() {
			message := fmt.Sprintf("this step is open, though line %d says that its parent or phase is over", above.marker.line)
			ds.Warn(n.Line, plan.StatusDrift, message, "the step counts; mark it done or skipped if nothing is left of it")
			return
		}
	}
}
