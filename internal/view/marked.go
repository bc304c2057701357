package view

import (
	"strings"

	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/hint"
	"planwatchd/internal/base/text"
	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
	"planwatchd/internal/rules/evidence"
)

// Unchecked says why a mark has not run the action's Verify. The values are public.
type Unchecked string

// The reasons.
const (
	CheckNotApproved Unchecked = "not_approved"
	CheckIsProse     Unchecked = "not_a_command"
	CheckSkipped     Unchecked = "skipped"   // by --no-verify
	CheckNotAsked    Unchecked = "not_asked" // by a request that runs nothing
)

// Marked is what a mark has recorded.
type Marked struct {
	ID        string         `json:"id"`
	Text      string         `json:"text"`
	Outcome   engine.Outcome `json:"outcome"`
	Evidence  plan.Evidence  `json:"evidence,omitempty"`
	Verify    string         `json:"verify,omitempty"`
	Unchecked Unchecked      `json:"unchecked,omitempty"`
	// OnlyClaimed says why a check that passed proves nothing.
	OnlyClaimed string `json:"only_claimed,omitempty"`
	// MissingFiles are those of a finished action's Files that do not exist.
	MissingFiles []string `json:"missing_files,omitempty"`
}

// MarkedOf describes a mark of a node.
func MarkedOf(n *plan.Node, outcome engine.Outcome) Marked {
	return Marked{ID: n.ID, Text: n.Text, Outcome: outcome}
}

// MarkedDone describes an action that has been marked done with this evidence. approved is about its check.
func MarkedDone(n *plan.Node, known evidence.Kind, approved bool, missingFiles []string) Marked {
	m := MarkedOf(n, engine.Done)
	m.Verify = n.Verify.Text
	m.MissingFiles = missingFiles
	m.Evidence = plan.Claimed
	switch {
	case known == evidence.Seen:
		m.Evidence = plan.Verified
	case known == evidence.Untested:
		m.OnlyClaimed = evidence.WhyUntested(n)
	case known.OutlastsChecks() && n.Verify.Declared():
		m.OnlyClaimed = "its check does not prove the agent's work"
	case !n.Verify.Declared():
	case known == evidence.Waived:
		m.Unchecked = CheckSkipped
	case approved:
		m.Unchecked = CheckNotAsked
	case n.Verify.Form == plan.Explicit:
		m.Unchecked = CheckNotApproved
	default:
		m.Unchecked = CheckIsProse
	}
	return m
}

// Lines names what was marked, what was not checked, and what is missing.
func (m Marked) Lines() []string {
	marked := "Marked " + m.ID + " " + Plain.Text(m.Text) + ": " + string(m.Outcome)
	if m.Evidence != "" {
		marked += " (" + string(m.Evidence) + ")"
	}
	lines := []string{marked}
	if m.Unchecked != "" {
		why := map[Unchecked]string{
			CheckNotApproved: "since it is not approved",
			CheckIsProse:     "since it is not a command in backticks",
			CheckSkipped:     "because of --no-verify",
			CheckNotAsked:    "since this request runs nothing",
		}[m.Unchecked]
		lines = append(lines, "Not checked, "+why+": "+Plain.Text(m.Verify))
	}
	if m.OnlyClaimed != "" {
		lines = append(lines, m.ID+" is only claimed: "+m.OnlyClaimed)
	}
	if len(m.MissingFiles) > 0 {
		lines = append(lines, "Missing, though its Files: name them: "+PathList(m.MissingFiles))
	}
	return lines
}

// MovedError refuses a mark whose id stood for another action when the session last heard of it.
func MovedError(named, meant *plan.Node, outcome engine.Outcome) error {
	return fault.New(fault.Conflict, "nothing was marked: %s is now %s, and %s, which had that id, is now %s",
		named.ID, text.Quote(named.Text, 120), text.Quote(meant.Text, 120), meant.ID).
		WithHint("%s marks the one that you were told of; repeat the command to mark the other",
			hint.Mark.With(meant.ID, string(outcome)))
}

// TakenError refuses to start an action that a run has taken.
func TakenError(id string, run int) error {
	return fault.New(fault.Conflict, "%s is for run %d to do, so do not do it as well", id, run).
		WithHint("`planwatchd wait %d` returns when the run ends or needs someone; `planwatchd cancel %d` stops it", run, run)
}

// UncheckedError refuses to put a plan away while a run has a check to make.
func UncheckedError(run int) error {
	return fault.New(fault.Busy, "run %d has yet to check what the plan says is done", run).
		WithHint("%s and `planwatchd wait %d` see that through; `planwatchd cancel %d` leaves it a claim",
			hint.Enqueue, run, run)
}

// SwitchedError refuses a command that would fall to another session's plan, now that the caller's own is archived.
func SwitchedError(path, title string) error {
	return fault.New(fault.Conflict, "nothing was changed: your plan has been archived, and %s (%s) is another session's",
		text.Escape(path), text.Quote(title, 80)).WithHint("if you do mean that plan, repeat the command")
}

// CheckError says that an action was not marked done, since its check failed or was cut off.
// offered says that a run that gets to the action will make the check.
func CheckError(n *plan.Node, failure string, output []string, offered bool) error {
	message := "the check of " + nodeName(n) + " did not pass, so it stays open: " + text.Escape(failure)
	var alternative hint.Hint
	switch {
	case n.State == plan.Success:
		message = nodeName(n) + " is ticked in the plan, but its check did not pass: " + text.Escape(failure)
		alternative = hint.New("%s reopens it", hint.Retry.With(n.ID))
	case offered:
		alternative = hint.New("if the check is too slow here, or a sandbox is in its way, %s has a run make it",
			hint.Enqueue)
	default:
		alternative = hint.Text("if a sandbox is in its way, " +
			"use the MCP tool finish, or have someone outside it mark the action")
	}
	if len(output) > 0 {
		message += "\n  │ " + strings.Join(output, "\n  │ ")
	}
	return fault.New(fault.CheckFailed, "%s", message).
		WithHint("mend the cause, and %s checks again; %s", hint.Mark.With(n.ID, "done"), alternative)
}

// NotApplicableError refuses a command that a trait of the plan's format rules out.
func NotApplicableError(command, path string, format plan.Format) error {
	return fault.New(fault.Conflict, "%s does not apply to %s, which is another tool's plan (%s)",
		command, path, format.Name).
		WithHint("nothing was changed; planwatchd reads such a file and writes its markers, and leaves the rest to its tool")
}
