package view

import (
	"cmp"
	"slices"
	"strings"

	"planwatchd/internal/base/hint"
	"planwatchd/internal/base/text"
	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
)

func shortLabel(n *plan.Node) string { return text.Line(n.Text, 120) }

func failureLine(f engine.Failure) string {
	reason := text.Line(cmp.Or(f.Reason, engine.NoReason), 300)
	if f.Within != nil {
		return shortLabel(f.Within) + ": " + reason
	}
	return reason
}

// WhyFailed returns, on one line, the reason for which a node failed.
func WhyFailed(failed *plan.Node) string { return failureLine(engine.FailureOf(failed)) }

// Announcements words what the engine has announced.
func Announcements(announcements []engine.Announcement) (lines []string) {
	for _, a := range announcements {
		lines = append(lines, announcement(a))
	}
	return lines
}

func announcement(a engine.Announcement) string {
	name := shortLabel(a.Alternative)
	if a.Kind == engine.RollbackHalted {
		return "⚠ Rollback failed for " + name + ": " + failureLine(a.Failure) + ". Cannot safely attempt next branch."
	}
	line := "⟳ Approach failed: " + name + " — " + failureLine(a.Failure)
	if a.Fallback != nil {
		line += "\n  Trying next: " + shortLabel(a.Fallback) + " (score: " + plan.FormatScore(a.Fallback.Score) + ")"
	}
	return line
}

// Resuming returns the line with which work on a plan is resumed.
func Resuming(format plan.Format, from string) string {
	return "Found in-progress " + format.Title + " plan — resuming from " + from
}

// blockedOn says in one line where a failed plan stopped, and why.
func blockedOn(p *plan.Plan) string {
	blocked := engine.BlockedOn(p)
	return strings.TrimSpace(blocked.ID+" "+shortLabel(blocked)) + " — " + WhyFailed(blocked)
}

// FailureSummary says what a failed plan tried and how to resume it.
func FailureSummary(p *plan.Plan, file string) hint.Hint {
	var b strings.Builder
	if p.Format.Shape == plan.Tree {
		b.WriteString("✗ " + p.Format.Title + " plan failed.\n\n")
	} else {
		b.WriteString("✗ Plan failed.\n\n")
	}
	if tried := engine.FailedApproaches(p); len(tried) > 0 {
		b.WriteString("Tried:\n")
		for _, n := range tried {
			b.WriteString("- " + shortLabel(n) + ": " + WhyFailed(n) + "\n")
		}
		b.WriteString("\n")
	}
	b.WriteString("Blocked on: " + blockedOn(p) + "\n")
	return hint.New("%s%sTo resume after editing: change `Status: failed` to `Status: in_progress` in %s, or run %s",
		b.String(), leftInPlace(p), text.Escape(file), hint.Retry)
}

// leftInPlace has a line for each step of a failed alternative whose work was not taken out, the latest first.
// No run does that unasked where the failure was typed into the plan.
func leftInPlace(p *plan.Plan) (lines hint.Hint) {
	for _, n := range slices.Backward(p.Nodes) {
		if n.Landed && engine.IsInFailedAlternative(n) && !n.NeedsNoRollback() {
			undo := hint.Diff.With(n.ID)
			undo.PipeTo = "git apply -R"
			lines = hint.New("%sStill in your files: the work of %s %s; %s takes it out\n",
				lines, n.ID, shortLabel(n), undo)
		}
	}
	return lines
}
