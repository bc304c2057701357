package hooks

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"planwatchd/internal/app/sessions"
	"planwatchd/internal/base/text"
	"planwatchd/internal/plan"
	recovery "planwatchd/internal/recover"
	"planwatchd/internal/view"
)

// feedbackMessage is said after the agent has used a tool.
func feedbackMessage(f sessions.Feedback) message {
	if f.Briefing != nil {
		return briefingMessage(*f.Briefing)
	}
	var messages []message
	for _, edited := range f.Edited {
		messages = append(messages, editMessage(edited))
	}
	return joined(append(messages, rewrittenMessage(f.Rewritten))...)
}

// editMessage is about a plan that the agent has edited.
func editMessage(e sessions.Edited) message {
	errors := slices.DeleteFunc(slices.Clone(e.Diagnostics), func(d plan.Diagnostic) bool {
		return d.Severity != plan.Error
	})
	if len(errors)+len(e.Respelled) == 0 && e.Ahead == nil {
		return nil
	}
	return func(l recovery.Layout) (lines []string) {
		if len(errors) > 0 {
			lines = append(lines, fmt.Sprintf("planwatchd: the plan %s has %s, and is left as written until that is fixed:",
				l.Text(e.Path), text.Count(len(errors), "error")))
		}
		for _, d := range errors[:min(len(errors), l.Items)] {
			lines = append(lines, fmt.Sprintf("- line %d: %s. Fix: %s", d.Line, d.Message, d.Hint))
		}
		if len(e.Respelled) > 0 {
			lines = append(lines, "planwatchd rewrote "+lineList(e.Respelled)+" of "+l.Text(e.Path)+
				" in the standard spelling, with the same meaning. An edit must match the new text.")
			lines = append(lines, newText(e.Respelled, l)...)
		}
		if e.Ahead != nil {
			lines = append(lines, "planwatchd: "+e.Ahead.Text(l.Style, "")+".")
		}
		return lines
	}
}

// rewrittenMessage is about plans that have changed since the agent last edited them.
func rewrittenMessage(changes []sessions.Rewritten) message {
	if len(changes) == 0 {
		return nil
	}
	return func(l recovery.Layout) (lines []string) {
		for _, change := range changes {
			lines = append(lines, "planwatchd: "+l.Text(change.Path)+" has changed at "+lineList(change.Lines)+
				". An edit must match the new text.")
			lines = append(lines, newText(change.Lines, l)...)
		}
		return lines
	}
}

// newText quotes lines exactly. One that does not fit is left out whole, since half of it would match nothing.
func newText(changed []view.Line, l recovery.Layout) (lines []string) {
	room := l.Essential
	for _, line := range changed {
		if quoted := fmt.Sprintf("%d: %q", line.Number, line.Text); len(quoted) <= room {
			lines = append(lines, quoted)
			room -= len(quoted)
		}
	}
	if len(lines) < len(changed) {
		lines = append(lines, "Read the file for the rest before the next edit.")
	}
	return lines
}

// lineList returns "line 3" or "lines 3, 7, 8".
func lineList(lines []view.Line) string {
	const most = 30
	if len(lines) == 1 {
		return "line " + strconv.Itoa(lines[0].Number)
	}
	var shown []string
	for _, line := range lines[:min(most, len(lines))] {
		shown = append(shown, strconv.Itoa(line.Number))
	}
	list := "lines " + strings.Join(shown, ", ")
	if len(lines) > most {
		list += fmt.Sprintf(" and %d more", len(lines)-most)
	}
	return list
}
