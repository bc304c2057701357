package engine

import (
	"cmp"
	"strings"

	"planwatchd/internal/plan"
	"planwatchd/internal/text"
)

const noReason = "no reason recorded"

func name(n *plan.Node) string { return text.Line(n.Text, 120) }

// Cause returns the action that made a failed node fail, or the node itself
// if it was marked failed as a whole. A failed rollback comes first.
func Cause(failed *plan.Node) *plan.Node {
	for n := range failed.Walk {
		if n.Cleanup == plan.CleanupFailed {
			return n
		}
	}
	for {
		deeper := failed
		for _, c := range failed.Ranked() {
			if c.State == plan.Failed || c.State == plan.Blocked {
				deeper = c
			}
		}
		if deeper == failed {
			return failed
		}
		failed = deeper
	}
}

// Why returns, on one line, the reason for which a node failed.
func Why(failed *plan.Node) string {
	cause := Cause(failed)
	reason := text.Line(cmp.Or(cause.Why(), failed.Why(), noReason), 300)
	if cause != failed {
		return name(cause) + ": " + reason
	}
	return reason
}

func approachFailed(alt *plan.Node) string {
	line := "⟳ Approach failed: " + name(alt) + " — " + Why(alt)
	if next := alt.Parent.Chosen(); next != nil {
		line += "\n  Trying next: " + name(next) + " (score: " + plan.FormatScore(next.Score) + ")"
	}
	return line
}

func rollbackHalted(action *plan.Node, reason string) string {
	return "⚠ Rollback failed for " + name(Alternative(action)) + ": " + reason + ". Cannot safely attempt next branch."
}

// Resuming returns the line with which work on a plan is taken up again.
func Resuming(format plan.Format, from string) string {
	if format == plan.CrashProof {
		return "Found in-progress crash-proof plan — resuming from " + from
	}
	return "Found in-progress AND/OR plan — resuming from " + from
}

// Tried returns the approaches that have failed, in the order of execution:
// each failed alternative, and each failed action that is in none.
func Tried(p *plan.Plan) []*plan.Node {
	var tried []*plan.Node
	for n := range p.Root().Walk {
		if n.State == plan.Failed && (n.IsAlternative() || n.Kind == plan.Action && failedAlternative(n) == nil) {
			tried = append(tried, n)
		}
	}
	return tried
}

// BlockedOn returns the node at which a failed plan stopped: an exhausted OR,
// or else the action that failed.
func BlockedOn(p *plan.Plan) *plan.Node {
	cause := Cause(p.Root())
	if alt := failedAlternative(cause); alt != nil && cause.Cleanup != plan.CleanupFailed {
		return alt.Parent
	}
	return cause
}

// FailureSummary says what a failed plan tried and how to resume it.
func FailureSummary(p *plan.Plan, file string) string {
	var b strings.Builder
	if p.Format == plan.CrashProof {
		b.WriteString("✗ Plan failed.\n\n")
	} else {
		b.WriteString("✗ AND/OR plan failed.\n\n")
	}
	if tried := Tried(p); len(tried) > 0 {
		b.WriteString("Tried:\n")
		for _, n := range tried {
			b.WriteString("- " + name(n) + ": " + Why(n) + "\n")
		}
		b.WriteString("\n")
	}
	blocked := BlockedOn(p)
	b.WriteString("Blocked on: " + strings.TrimSpace(blocked.ID+" "+name(blocked)) + " — " + Why(blocked) + "\n")
	b.WriteString("To resume after editing: change `Status: failed` to `Status: in_progress` in " + text.Escape(file) + ", or run `planwatchd retry`")
	return b.String()
}
