package format

import (
	"bytes"
	"encoding/json"
	"path"
	"slices"

	"planwatchd/internal/plan"
)

// held is what has been recorded of another tool's plan that its file cannot say. Our state keeps it.
type held struct {
	Version int          `json:"version"`
	PlanID  string       `json:"plan_id"`
	Outline plan.Outline `json:"outline"`
	Steps   []heldStep   `json:"steps,omitempty"`
	// Unfinished says that a run has yet to complete the plan, although its steps are done.
	Unfinished bool `json:"unfinished,omitempty"`
}

// heldStep counts only while its marker still means InFile, so an edit of the file always wins.
type heldStep struct {
	Index  int        `json:"index"`
	InFile plan.State `json:"in_file"`
	State  plan.State `json:"state"`
	Reason string     `json:"reason,omitempty"`
}

const heldVersion = 2

// Place returns what the document was read with.
func (d *Document) Place() Place { return d.place }

// withHeld returns the plan of a valid file with what our state holds of it. What cannot be read counts for nothing.
func withHeld(inFile *plan.Plan, stored []byte) *plan.Plan {
	var h held
	if json.Unmarshal(stored, &h) != nil || h.Version > heldVersion || h.PlanID != inFile.ID {
		return inFile
	}
	p := inFile.Clone()
	now := p.Follow(h.Outline)
	for _, step := range h.Steps {
		if step.Index < 0 || step.Index >= len(now) {
			continue
		}
		if n := now[step.Index]; n != nil && n.State == step.InFile {
			n.State = step.State
			n.Reason = plan.ParseReason(step.Reason)
		}
	}
	p.Status = plan.StatusInProgress
	if p.Current() == nil && !h.Unfinished {
		p.Status = plan.StatusCompleted
	}
	return p
}

// rewriteMarkers is Rewrite for another tool's plan. What the file cannot say goes into the result's Place.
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
	place := Place{Path: d.place.Path, Companion: d.place.Companion}
	after := ParseAt(want.Format.Name, data, place).Plan
	if line, differs := differsBeyondMarkers(before, after, markers); differs {
		return nil, unsafeRewrite(line, "it would read differently")
	}
	place.Held = heldBeside(after, want)
	if bytes.Equal(data, d.Data) && (changes.IsEmpty() || bytes.Equal(place.Held, d.place.Held)) {
		return d, nil
	}
	return ParseAt(want.Format.Name, data, place), nil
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

// heldBeside returns what must be stored for a file's plan to read as want. It is nil if the file says it all.
func heldBeside(inFile, want *plan.Plan) []byte {
	h := held{Version: heldVersion, PlanID: inFile.ID, Unfinished: want.Current() == nil && want.Status.Open()}
	for n := range inFile.Actions {
		if wanted := want.Nodes[n.Index]; wanted.State != n.State || wanted.Reason != n.Reason {
			h.Steps = append(h.Steps, heldStep{n.Index, n.State, wanted.State, wanted.Reason.String()})
		}
	}
	if len(h.Steps) == 0 && !h.Unfinished {
		return nil
	}
	h.Outline = inFile.Outline()
	data, _ := json.Marshal(h) // strings and numbers always encode
	return data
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
