package handover

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"planwatchd/internal/agent/headless"
	"planwatchd/internal/approval"
	"planwatchd/internal/plan"
)

// DefaultMaxTime is how long a run with an agent may take, waits included, unless --max-time says otherwise.
const DefaultMaxTime = 8 * time.Hour

// Terms say who does a plan's prose actions, and within what bounds.
type Terms struct {
	Program headless.Program `json:"program"`
	// Guard is --check, or "".
	Guard string `json:"check,omitempty"`
	Caps
}

// Caps bound a run. Zero means the default, which for cost is none.
type Caps struct {
	MaxTime time.Duration `json:"max_time,omitempty"`
	MaxCost float64       `json:"max_cost,omitempty"`
}

// Approval is a person's leave to give the words of one plan to an agent. No standing approval replaces it.
type Approval struct {
	Terms
	// Digest covers the words, the program and the guard.
	Digest string `json:"digest"`
	// Pieces has the hash of each piece of the words, and of each note. Marks rewrite
	// notes, so the digest leaves them out, and one that is not here is withheld.
	Pieces []string `json:"pieces,omitempty"`
	// CapsStand says that `approve` set the caps, which then hold for a run that names none.
	CapsStand bool `json:"caps_stand,omitempty"`
}

// Marked returns a copy of a plan in which the actions that go to an agent are HandedOver.
func Marked(p *plan.Plan, g approval.Grant) *plan.Plan {
	marked := p.Clone()
	for n := range marked.Actions {
		_, isCommand := g.Command(n, approval.Run)
		n.HandedOver = !isCommand && !n.ForPerson
	}
	return marked
}

// Words is all the text of a plan that may reach an agent. Prompts are built from nothing else in it.
type Words struct {
	Plan  *plan.Plan // as Marked returns it
	Prose []plan.Passage
	Grant approval.Grant
}

// WordsOf returns the words of a valid plan that a grant covers.
func WordsOf(p *plan.Plan, prose []plan.Passage, g approval.Grant) Words {
	return Words{Plan: Marked(p, g), Prose: prose, Grant: g}
}

// Piece is one part of the words, as a person is shown it.
type Piece struct {
	// Node is nil for the title and the prose.
	Node *plan.Node
	Text string
	// IsNote marks a piece that the digest leaves out.
	IsNote bool
}

// Pieces returns the words in file order. An action that is kept for a person has none.
func (w Words) Pieces() []Piece {
	pieces := []Piece{{Text: w.Plan.Title}}
	for _, passage := range w.Prose {
		pieces = append(pieces, Piece{Text: passageText(passage)})
	}
	for _, n := range w.Plan.Nodes {
		label := w.label(n)
		if label == "" {
			continue
		}
		if !n.HandedOver {
			pieces = append(pieces, Piece{Node: n, Text: label})
			continue
		}
		body, notes := splitNotes(n)
		pieces = append(pieces, Piece{Node: n, Text: joinLines(label, body, detailsOf(n))})
		for _, note := range notes {
			pieces = append(pieces, Piece{Node: n, Text: note, IsNote: true})
		}
	}
	return pieces
}

// label is what a prompt calls a node. A command stands for its action, whose label nobody has approved.
func (w Words) label(n *plan.Node) string {
	command, isCommand := w.Grant.Command(n, approval.Run)
	switch {
	case n.Kind == plan.Action && isCommand:
		return "`" + command + "`"
	case n.Kind == plan.Action && !n.HandedOver, n.ID == "":
		return ""
	}
	return n.Text
}

func passageText(passage plan.Passage) string {
	if passage.Heading == "" {
		return passage.Text
	}
	return passage.Heading + ":\n" + passage.Text
}

func detailsOf(n *plan.Node) string {
	var files, check string
	if len(n.Files) > 0 {
		files = "Files: " + strings.Join(n.Files, ", ")
	}
	if n.Verify.Declared() {
		check = "Verify: " + n.Verify.Text
	}
	return joinLines(files, check)
}

// splitNotes separates an action's body from the notes that its author has left on it.
func splitNotes(n *plan.Node) (body string, notes []string) {
	noteLine := regexp.MustCompile(`(?i)^[\s>*+_-]*(?:notes|reason)[*_]*:[*_]*\s*(.*)`)
	var kept []string
	for line := range strings.SplitSeq(n.Body, "\n") {
		if match := noteLine.FindStringSubmatch(line); match != nil {
			notes = append(notes, match[1])
		} else {
			kept = append(kept, line)
		}
	}
	if n.State.Open() && n.Reason.Label == "" {
		notes = append(notes, n.Reason.Text)
	}
	notes = slices.DeleteFunc(append(notes, n.Note), func(note string) bool { return note == "" })
	return strings.TrimSpace(strings.Join(kept, "\n")), notes
}

func joinLines(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n")
}

// sum names a piece. Ticking a box in it, or indenting it, changes nothing that an agent is asked to do.
func (p Piece) sum() string {
	unticked := strings.NewReplacer("[x]", "[ ]", "[X]", "[ ]").Replace(p.Text)
	return hash(strings.Join(strings.Fields(unticked), " "))[:32]
}

func hash(s string) string {
	sum := sha256.Sum256([]byte(s))
	return hex.EncodeToString(sum[:])
}

// Approve returns the approval of the words on some terms.
func (w Words) Approve(terms Terms) Approval {
	a := Approval{Terms: terms, Digest: w.digest(terms)}
	for _, piece := range w.Pieces() {
		a.Pieces = append(a.Pieces, piece.sum())
	}
	slices.Sort(a.Pieces)
	a.Pieces = slices.Compact(a.Pieces)
	return a
}

func (w Words) digest(terms Terms) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%q %q %q %q\n", w.Plan.ID, terms.Program.Preset, terms.Program.Command, terms.Guard)
	for _, piece := range w.Pieces() {
		if piece.IsNote {
			continue
		}
		b.WriteString(piece.sum())
		if n := piece.Node; n != nil {
			fmt.Fprint(&b, " ", n.Depth, " ", n.Kind, " ", n.Score, " ", n.HandedOver, " ", n.Rollback.Form == plan.Nothing)
		}
		b.WriteString("\n")
	}
	return hash(b.String())
}

// Covers reports whether the words are still those that were approved.
func (a *Approval) Covers(w Words) bool { return a != nil && a.Digest == w.digest(a.Terms) }

// Has reports whether a person has seen a piece.
func (a *Approval) Has(piece Piece) bool {
	_, found := slices.BinarySearch(a.Pieces, piece.sum())
	return found
}

// CoversWhole reports whether the approval is on these terms, caps aside, and withholds no note of an open action.
func (a *Approval) CoversWhole(w Words, terms Terms) bool {
	isWithheld := func(piece Piece) bool { return piece.IsNote && piece.Node.State.Open() && !a.Has(piece) }
	return a != nil && a.Digest == w.digest(terms) && !slices.ContainsFunc(w.Pieces(), isWithheld)
}

// NotesOf returns the approved notes of a handed-over action.
func (a *Approval) NotesOf(n *plan.Node) string {
	_, notes := splitNotes(n)
	return joinLines(slices.DeleteFunc(notes, func(note string) bool { return !a.Has(Piece{Text: note}) })...)
}
