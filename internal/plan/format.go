package plan

import "slices"

// AndOrFile is where a project keeps its AND/OR plan. It also marks a folder as a root.
const AndOrFile = ".and-or-plan.md"

// AndOrSuffix ends the names of a project's further AND/OR plans.
const AndOrSuffix = ".and-or.md"

// FormatName names a kind of plan file. The values are public.
type FormatName string

// Shape is how a plan's actions are arranged.
type Shape uint8

// The shapes.
const (
	// Tree has AND and OR groups. A failure fails the groups above it, and an alternative is rolled back.
	Tree Shape = iota
	// List is a sequence of steps. A failure blocks its step, and nothing is rolled back.
	List
)

// Format holds the traits of a kind of plan file. Package format has the one
// table of them. Other code asks for a trait, and never which format it has.
type Format struct {
	Name FormatName
	// Title is the name in a sentence.
	Title string
	Shape Shape
	// States are those that an action can have.
	States []State
	// FixedPath is the usual place in a root for such a plan. It is "" for plans that go in the plan folders.
	FixedPath string
	// Suffix ends the name of any other file of this format. It is "" where only the content tells.
	Suffix string
	// MarkersOnly says that we write nothing to the file but its actions' markers. Our state holds the rest.
	MarkersOnly bool
	// Spelled are those of the States that a MarkersOnly file can say.
	Spelled []State
	// NeverArchived says that a finished plan stays in place, for its own tool to archive or delete.
	NeverArchived bool
	// NeedsAdoption says that a plan is followed only once someone names it, or a session or a run adopts it.
	// Any other open plan comes before it.
	NeedsAdoption bool
	// IDIsPath says that the file states no id. A similar file at another path is another plan.
	IDIsPath bool
	// MayNormalize says that the spelling is ours to normalize.
	MayNormalize bool
	// StaysIfTracked says that archiving only copies a plan that git tracks.
	StaysIfTracked bool
	// CountsRecoveries says that the file has a recovery-count and a last-modified.
	CountsRecoveries bool
}

// Holds reports whether an action can be in this state.
func (f Format) Holds(state State) bool { return slices.Contains(f.States, state) }
