package view

import (
	"fmt"
	"strings"

	"planwatchd/internal/base/text"
	"planwatchd/internal/plan"
)

// Mermaid returns the plan as a Mermaid flowchart: a tree, or a chain of steps.
func (v Plan) Mermaid() string {
	var b strings.Builder
	b.WriteString("flowchart TD\n")
	name := func(id string) string { return "n" + strings.ReplaceAll(id, ".", "_") }
	previous := ""
	for _, n := range v.Rows() {
		label := n.Text
		shape := `["%s"]`
		if n.Type != plan.Action {
			label = string(n.Type) + ": " + label
			shape = `(["%s"])`
		}
		if n.Type == plan.Or {
			shape = `{{"%s"}}`
		}
		fmt.Fprintf(&b, "  %s"+shape+":::%s\n", name(n.ID), mermaidText(n.ID+" "+label), strings.ToLower(string(n.Status)))
		if dot := strings.LastIndexByte(n.ID, '.'); dot >= 0 {
			previous = n.ID[:dot]
		}
		switch {
		case previous == "":
		case n.Score != nil:
			fmt.Fprintf(&b, "  %s -. %s .-> %s\n", name(previous), plan.FormatScore(*n.Score), name(n.ID))
		default:
			fmt.Fprintf(&b, "  %s --> %s\n", name(previous), name(n.ID))
		}
		previous = n.ID
	}
	b.WriteString(`  classDef pending fill:#fff,stroke:#888,color:#000
  classDef in_progress fill:#fff3bf,stroke:#b58900,color:#000
  classDef success fill:#d3f9d8,stroke:#2b8a3e,color:#000
  classDef failed,blocked fill:#ffe3e3,stroke:#c92a2a,color:#000
  classDef pruned,skipped fill:#f1f3f5,stroke:#adb5bd,color:#868e96
`)
	return b.String()
}

// mermaidText writes as entities the characters that Mermaid would read as syntax or HTML.
func mermaidText(s string) string {
	var b strings.Builder
	for _, r := range text.Line(s, 80) {
		if strings.ContainsRune("\"#&<>`%\\", r) {
			fmt.Fprintf(&b, "#%d;", r)
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}
