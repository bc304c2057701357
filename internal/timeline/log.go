package timeline

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"planwatchd/internal/plan"
	"planwatchd/internal/text"
)

const formatVersion = 2

// Log is the timeline of one plan.
//
// Its stored form is lines of JSON. The first is the baseline, and each later one is an
// entry or brings the baseline up to date, so that our own changes need only be appended.
type Log struct {
	// Entries are the newest MaxEntries, oldest first.
	Entries []Entry
	base    baseline
}

// baseline is the plan as the entries leave it. Whatever differs from it has not been logged yet.
type baseline struct {
	Version int          `json:"version"`
	PlanID  string       `json:"plan_id"`
	Status  plan.Status  `json:"status"`
	Outline plan.Outline `json:"outline"`
	Nodes   []tracked    `json:"nodes"` // one for each entry of Outline
	Dropped int          `json:"dropped,omitempty"`
}

type tracked struct {
	condition
	// Since is when the work that is under way began, if that was logged.
	Since time.Time `json:"since,omitzero"`
}

// line is a stored line after the first. It has an entry, or else news for the baseline.
type line struct {
	Entry *Entry `json:"entry,omitempty"`
	Index *int   `json:"index,omitempty"` // of the entry's node in the baseline, if its duration may depend on that

	Status     plan.Status       `json:"status,omitempty"`
	Conditions map[int]condition `json:"conditions,omitempty"`
}

// encodeLines begins with a line end, so that a line which a crash has torn does not spoil the next.
func encodeLines(lines []line) []byte {
	var data []byte
	for _, l := range lines {
		if encoded, err := json.Marshal(l); err == nil { // only a time after the year 9999 fails
			data = append(append(data, '\n'), encoded...)
		}
	}
	return data
}

// Begin starts the log of a valid plan, with Created or FirstSeen.
func Begin(p *plan.Plan, what What, c Cause) *Log {
	l := &Log{base: baselineOf(p)}
	var reason string
	if outcomes := p.Outcomes(); outcomes > 0 {
		reason = fmt.Sprintf("%s already had an outcome", text.Count(outcomes, "action"))
	}
	l.Note(what, reason, c)
	return l
}

func baselineOf(p *plan.Plan) baseline {
	b := baseline{Version: formatVersion, PlanID: p.ID, Status: p.Status, Outline: p.Outline()}
	for _, n := range p.Nodes {
		b.Nodes = append(b.Nodes, tracked{condition: conditionOf(n)})
	}
	return b
}

// Parse reads a stored log, less the lines that are damaged. It returns nil
// if that is not a log of the plan with this id, in a format that we know.
func Parse(stored []byte, planID string) *Log {
	first, rest, _ := bytes.Cut(stored, []byte("\n"))
	l := &Log{}
	if json.Unmarshal(first, &l.base) != nil || l.base.PlanID != planID || !l.base.usable() {
		return nil
	}
	for encoded := range bytes.Lines(rest) {
		var next line
		if json.Unmarshal(encoded, &next) == nil {
			l.apply(next)
		}
	}
	return l
}

// PlanID returns the id of the plan that a stored log is about, or "".
func PlanID(stored []byte) string {
	first, _, _ := bytes.Cut(stored, []byte("\n"))
	var b struct {
		PlanID string `json:"plan_id"`
	}
	_ = json.Unmarshal(first, &b) // a damaged log is about no plan
	return b.PlanID
}

func (b *baseline) usable() bool {
	isAstray := func(e plan.Entry) bool { return e.Parent < 0 || e.Parent >= len(b.Outline) }
	return b.Version == formatVersion && len(b.Nodes) == len(b.Outline) && !slices.ContainsFunc(b.Outline, isAstray)
}

// Encode returns the stored form, to which Changed and Event can be appended.
func (l *Log) Encode() []byte {
	first, _ := json.Marshal(l.base) // what was parsed, or came from a plan and a clock, encodes
	lines := make([]line, len(l.Entries))
	for i := range lines {
		lines[i].Entry = &l.Entries[i]
	}
	return append(first, encodeLines(lines)...)
}

// Dropped returns how many of the oldest entries the cap has pushed out.
func (l *Log) Dropped() int { return l.base.Dropped }

// Note adds an entry about the whole plan.
func (l *Log) Note(what What, reason string, c Cause) { l.add(c.entry(nil, what, reason)) }

func (l *Log) add(e Entry) {
	l.Entries = append(l.Entries, e)
	if len(l.Entries) > MaxEntries {
		l.Entries = l.Entries[1:]
		l.base.Dropped++
	}
}

func (l *Log) apply(next line) {
	isKnown := func(index int) bool { return index >= 0 && index < len(l.base.Nodes) }
	if next.Entry != nil {
		if next.Index != nil && isKnown(*next.Index) {
			l.base.Nodes[*next.Index].measure(next.Entry)
		}
		l.add(*next.Entry)
	}
	if next.Status != "" {
		l.base.Status = next.Status
	}
	for index, now := range next.Conditions {
		if isKnown(index) {
			l.base.Nodes[index].condition = now
			l.base.Outline[index].Begun = now.State != plan.Pending && now.State != plan.Pruned
		}
	}
}

// measure notes when work on the node begins, and gives its outcome a duration if that has none.
func (t *tracked) measure(e *Entry) {
	switch {
	case e.What.beginsWork():
		t.Since = e.Time
	case e.What == Noted || e.What == CheckFailed: // the work goes on
	default:
		if e.What.endsWork() && e.Millis == 0 && !t.Since.IsZero() {
			e.Millis = millis(e.Time.Sub(t.Since))
		}
		t.Since = time.Time{}
	}
}
