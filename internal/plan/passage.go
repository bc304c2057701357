package plan

// Passage is text of a plan that belongs to no node: a section, a header line or a key of the frontmatter.
type Passage struct {
	Heading string `json:"heading,omitempty"`
	Text    string `json:"text"`
	Line    int    `json:"line"`
	Weight  Weight `json:"weight"`
	// Task is the id of the task whose body has it, or "". Of a task in several parts, it is the last.
	Task string `json:"-"`
	// Section is the lines of the section that it is in, with its subsections. It is zero above the first.
	Section Lines `json:"-"`
}

// Lines is a range of lines, without To.
type Lines struct{ From, To int }

// Holds reports whether a node is in the range.
func (l Lines) Holds(n *Node) bool { return l.From <= n.Line && n.Line < l.To }

// Weight says how much a passage matters to whoever resumes the plan. The values are public.
type Weight string

// The weights.
const (
	Essential  Weight = "essential"  // a goal, a constraint or a decision
	Background Weight = "background" // anything else that the author wrote
)
