package format

import (
	"slices"

	"planwatchd/internal/plan"
)

// Overlay is what has been recorded of another tool's plan that its file cannot say. Our state keeps it.
type Overlay struct {
	Steps []OverlayStep `json:"steps,omitempty"`
	// Unfinished says that a run has yet to complete the plan, although its steps are done.
	Unfinished bool `json:"unfinished,omitempty"`
}

// OverlayStep counts only while its marker still means InFile, so an edit of the file always wins.
type OverlayStep struct {
	Node   plan.NodeKey `json:"node"`
	InFile plan.State   `json:"in_file"`
	State  plan.State   `json:"state"`
	Reason string       `json:"reason,omitempty"`
}

// Equal reports whether two overlays say the same.
func (o Overlay) Equal(other Overlay) bool {
	return o.Unfinished == other.Unfinished && slices.Equal(o.Steps, other.Steps)
}

// Overlay returns the one that the document is read with.
func (d *Document) Overlay() Overlay { return d.overlay }

// WithOverlay returns a valid document, whose nodes have their keys, as it reads with an overlay.
// That is d itself if it has this one already.
func (d *Document) WithOverlay(o Overlay) *Document {
	if o.Equal(d.overlay) {
		return d
	}
	p := d.source().Plan().Clone()
	p.TakeKeys(d.Plan)
	for _, step := range o.Steps {
		if n := p.Node(step.Node); n != nil && n.State == step.InFile {
			n.State = step.State
			n.Reason = plan.ParseReason(step.Reason)
		}
	}
	p.Status = plan.StatusInProgress
	if p.Current() == nil && !o.Unfinished {
		p.Status = plan.StatusCompleted
	}
	overlaid := *d
	overlaid.Plan = p
	overlaid.overlay = o
	return &overlaid
}

// overlayFor returns what must be stored for a file's plan to read as want.
func overlayFor(inFile, want *plan.Plan) Overlay {
	o := Overlay{Unfinished: want.Current() == nil && want.Status.Open()}
	for n := range inFile.Actions {
		if wanted := want.Nodes[n.Index]; wanted.State != n.State || wanted.Reason != n.Reason {
			o.Steps = append(o.Steps, OverlayStep{wanted.Key, n.State, wanted.State, wanted.Reason.String()})
		}
	}
	return o
}
