package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"planwatchd/internal/base/text"
	"planwatchd/internal/view"
	"planwatchd/internal/work/change"
)

// The words here may have code spans between backticks, as a plan's labels do. No other markup counts in them.

// Title names the stage.
func (s Stage) Title() string {
	return map[Stage]string{
		Stuck: "Held up", Working: "In progress", Finished: "Complete", Idle: "Not finished", Abandoned: "Given up",
	}[s]
}

// Title names the outcome.
func (o Outcome) Title() string {
	return map[Outcome]string{
		Verified: "Verified", Claimed: "Only claimed", Undone: "Undone", Failed: "Failed", Rejected: "Rejected",
		Blocked: "Needs an answer", Running: "Running", Unfinished: "Unfinished", Pending: "Not started", Skipped: "Skipped",
	}[o]
}

// HasChangedTests reports whether the step is done only because it changed what its checks expect.
func (s Step) HasChangedTests() bool { return s.Outcome == Claimed && s.ChangedTests != "" }

// Title names the step's outcome.
func (s Step) Title() string {
	if s.HasChangedTests() {
		return ChangedTests.Title()
	}
	return s.Outcome.Title()
}

// evidence says what stands behind the outcome, and no more than was seen.
func (s Step) evidence() string {
	proof := s.Proof
	check := "The plan's check"
	if proof.Check != "" {
		check = code(proof.Check)
	}
	var words string
	switch {
	case s.Outcome == Rejected:
		if s.IsInPlace {
			return "The reason: " + period(s.Why) + " Its work is still in the project, for the next attempt to take out."
		}
		return "The reason: " + period(s.Why)
	case s.HasChangedTests():
		return "Its checks pass only because it changed " + cmp.Or(paths(s.CheckFiles), "a test") +
			". The agent's reason: " + period(s.ChangedTests)
	case s.Outcome != Verified:
		return sentence(s.Why)
	case proof.Passed > 0 && proof.OnOldWork.Failed():
		words = check + " fails with the new tests and the old code, and passes with this work."
	case proof.Passed > 0 && proof.Before.Failed():
		words = check + " failed before this work, and passes with it."
	case s.Verify != "":
		return code(s.Verify) + " was seen to pass."
	case s.Attempts > 0:
		return "Its checks were seen to pass."
	default:
		return "Its command was seen to succeed."
	}
	if proof.Passed > 1 {
		words += " " + text.Count(proof.Passed-1, "other check") + " passed too."
	}
	return words
}

// Cost words a step's attempts, time and spend.
func (s Step) Cost() string {
	var attempts string
	if s.Attempts > 0 {
		attempts = text.Count(s.Attempts, "attempt")
	}
	return joinKnown(attempts, Duration(s.Millis), view.Spend(s.Spend))
}

// Counts words how many actions have each outcome: "2 verified, 1 undone".
func (r Report) Counts() string {
	var counts []string
	for _, outcome := range []Outcome{Verified, Claimed, Failed, Rejected, Undone} {
		if n := len(r.Actions(outcome)); n > 0 {
			counts = append(counts, fmt.Sprint(n, " ", strings.ToLower(outcome.Title())))
		}
	}
	return strings.Join(counts, ", ")
}

// Duration words a time in milliseconds, or returns "" for none.
func Duration(millis int64) string {
	switch d := time.Duration(millis) * time.Millisecond; {
	case d <= 0:
		return ""
	case d < 10*time.Second:
		return fmt.Sprintf("%.1fs", max(d.Seconds(), 0.1))
	case d < time.Hour:
		return d.Round(time.Second).String()
	default:
		return strings.TrimSuffix(d.Round(time.Minute).String(), "0s")
	}
}

func lineCounts(added, removed int) string { return fmt.Sprintf("+%d −%d", added, removed) }

func diffstat(s change.Stat) string {
	if len(s.Files) == 0 {
		return ""
	}
	return text.Count(len(s.Files), "file") + ", " + lineCounts(s.Added, s.Removed)
}

func joinKnown(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " · ")
}

// sentence makes one of a reason. A first word that may be a name or a command keeps its case.
func sentence(s string) string {
	first, _, _ := strings.Cut(s, " ")
	if r, size := utf8.DecodeRuneInString(s); s != "" && !strings.ContainsAny(first, "./_-:") {
		s = string(unicode.ToUpper(r)) + s[size:]
	}
	return period(s)
}

func period(s string) string {
	s = strings.TrimSpace(s)
	if s == "" || strings.ContainsAny(s[len(s)-1:], ".?!") {
		return s
	}
	return s + "."
}

// code makes a code span of any text.
func code(s string) string {
	s = text.Line(s, 300)
	fence := "`"
	for strings.Contains(s, fence) {
		fence += "`"
	}
	if len(fence) > 1 {
		s = " " + s + " "
	}
	return fence + s + fence
}

func paths(all []string) string {
	const most = 10
	var named []string
	for _, path := range all[:min(len(all), most)] {
		named = append(named, code(path))
	}
	if len(all) > most {
		named = append(named, fmt.Sprintf("and %d more", len(all)-most))
	}
	return strings.Join(named, ", ")
}

// Span is a piece of some words.
type Span struct {
	Text   string
	IsCode bool
}

// Spans splits words at their code spans. A backtick that closes nothing is text.
func Spans(words string) (spans []Span) {
	for words != "" {
		start := strings.IndexByte(words, '`')
		if start < 0 {
			return append(spans, Span{Text: words})
		}
		rest := strings.TrimLeft(words[start:], "`")
		fence := words[start : len(words)-len(rest)]
		inner, after, isClosed := strings.Cut(rest, fence)
		if !isClosed || strings.TrimSpace(inner) == "" || strings.Contains(inner, "\n") {
			spans = append(spans, Span{Text: words[:start] + fence})
			words = rest
			continue
		}
		spans = append(spans, Span{Text: words[:start]}, Span{strings.TrimSpace(inner), true})
		words = after
	}
	return spans
}
