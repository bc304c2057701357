package format

import (
	"bytes"
	"path"
	"slices"

	"planwatchd/internal/plan"
)

// rewriteMarkers is Rewrite for another tool's plan. What the file cannot say goes into the result's Overlay.
func (d *Document) rewriteMarkers(changes plan.Changes) (*Document, error) {
	want := d.Plan.With(changes)
	before := d.source().Plan()
	var markers plan.Changes
	for _, change := range changes.Nodes {
		if n := before.Nodes[change.Index]; change.From.State != change.To.State && n.Kind == plan.Action {
			markers.Nodes = append(markers.Nodes, n.Change(func(c *plan.Condition) { c.State = change.To.State }).Nodes...)
		}
	}
	data := d.Data
	if !markers.IsEmpty() {
		data = d.encoding.Encode(d.source().Splice(markers, plan.Stages{}))
	}
	after := ParseAt(want.Format.Name, data, d.location)
	if line, differs := differsBeyondMarkers(before, after.Plan, markers); differs {
		return nil, unsafeRewrite(line, "it would read differently")
	}
	overlay := overlayFor(after.Plan, want)
	if bytes.Equal(data, d.Data) && (changes.IsEmpty() || overlay.Equal(d.overlay)) {
		return d, nil
	}
	after.Plan.TakeKeys(want)
	return after.WithOverlay(overlay), nil
}

// differsBeyondMarkers reports the first line at which a splice has done more than was asked, or has not ticked a step.
func differsBeyondMarkers(before, after *plan.Plan, markers plan.Changes) (line int, differs bool) {
	if !after.Valid() || after.ID != before.ID || len(after.Nodes) != len(before.Nodes) {
		return 1, true
	}
	asked := before.With(markers)
	for n := range before.Actions {
		want := asked.Nodes[n.Index].State
		got := after.Nodes[n.Index]
		mustShow := want == n.State || want == plan.Success
		if got.ID != n.ID || got.Text != n.Text || mustShow && got.State != want {
			return n.Line, true
		}
	}
	return 0, false
}

// SealOf returns the path in the root of the file in which a plan's tool would keep a hash of it, or "".
func SealOf(kind plan.Format, file string) string {
	switch folder := path.Dir(file); {
	case kind.Name != "planning-with-files":
		return ""
	case slices.Contains([]string{path.Base(folder), path.Base(path.Dir(folder))}, ".planning"):
		return path.Join(folder, ".attestation")
	default:
		return path.Join(folder, ".plan-attestation")
	}
}
