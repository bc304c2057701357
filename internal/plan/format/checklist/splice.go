package checklist

import (
	"planwatchd/internal/base/text"
	"planwatchd/internal/plan"
)

// Rewrite is Splice, since another tool's file is never tidied.
func (d *Doc) Rewrite(changes plan.Changes, stages plan.Stages) string {
	return d.Splice(changes, stages)
}

// Splice returns the text with the markers of the changed steps, and of the parents and phases that they complete or
// reopen. A state that a marker cannot say leaves it open. Reasons and the header are not written.
func (d *Doc) Splice(changes plan.Changes, _ plan.Stages) string {
	splicer := text.NewSplicer(d.src)
	written := map[*item]plan.State{}
	for _, change := range changes.Nodes {
		if change.Index > 0 && change.From.State != change.To.State {
			step := d.steps[change.Index-1]
			written[step] = d.write(splicer, step, change.To.State)
		}
	}
	d.reopenCommitted(splicer, written)
	tallies := d.tally(written)
	for _, it := range d.marked {
		switch t := tallies[it]; {
		case t.closed && !t.open && t.done:
			d.write(splicer, it, plan.Success)
		case t.reopened && it.marker.state.Finished() && it.marker.isWord && t.done:
			d.write(splicer, it, plan.InProgress)
		case t.reopened && it.marker.state.Finished():
			d.write(splicer, it, plan.Pending)
		}
	}
	return splicer.String()
}

// reopenCommitted opens each committed task in which a step was changed, and ticks the other boxes that it stood for.
func (d *Doc) reopenCommitted(splicer *text.Splicer, written map[*item]plan.State) {
	reopened := map[*item]bool{}
	for step, state := range written {
		if task := step.nearest((*item).isCommitted); task != nil && !state.Finished() {
			reopened[task] = true
		}
	}
	for _, it := range d.marked {
		_, changed := written[it]
		switch {
		case reopened[it]:
			d.write(splicer, it, plan.Pending)
		case !changed && !it.isParent && reopened[it.nearest((*item).isCommitted)]:
			d.write(splicer, it, d.stateOf(it, it.marker.state))
		}
	}
}

// write gives an item a state, in its heading and on its Status line if it has both. It returns what the marker says.
func (d *Doc) write(splicer *text.Splicer, it *item, state plan.State) plan.State {
	if it.status != nil && it.status != it.marker {
		d.writeMarker(splicer, it.status, state)
	}
	return d.writeMarker(splicer, it.marker, state)
}

// writeMarker writes the state, or Pending if the dialect cannot express it. It returns the state written.
func (d *Doc) writeMarker(splicer *text.Splicer, m *marker, state plan.State) plan.State {
	spelled := d.dialect.boxes
	if m.isWord {
		spelled = d.dialect.words
	}
	if spelled == nil {
		spelled = statusWords
	}
	if spelled[state] == "" {
		state = plan.Pending
	}
	switch {
	case state == m.state:
	case m.missing != "":
		splicer.InsertLine(m.End, m.missing+spelled[state])
	default:
		splicer.Replace(m.Span, spelled[state])
	}
	return state
}

// tally summarizes the steps under an item, after the changes.
type tally struct {
	open, done       bool // at least one step is in that state
	closed, reopened bool // by the changes
}

func (d *Doc) tally(written map[*item]plan.State) map[*item]tally {
	tallies := map[*item]tally{}
	for _, step := range d.steps {
		before := d.stateOf(step, step.marker.state)
		after := before
		if state, changed := written[step]; changed {
			after = d.stateOf(step, state)
		}
		for above := step.parent; above != nil; above = above.parent {
			if above.marker == nil || !above.isParent {
				continue
			}
			t := tallies[above]
			t.open = t.open || !after.Finished()
			t.done = t.done || after == plan.Success
			t.closed = t.closed || !before.Finished() && after.Finished()
			t.reopened = t.reopened || before.Finished() && !after.Finished()
			tallies[above] = t
		}
	}
	return tallies
}
