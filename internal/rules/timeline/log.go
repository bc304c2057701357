package timeline

import (
	"bytes"
	"encoding/json"
	"fmt"
	"time"

	"planwatchd/internal/base/text"
	"planwatchd/internal/plan"
)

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
	Status  plan.Status              `json:"status"`
	Nodes   map[plan.NodeKey]tracked `json:"nodes"`
	Dropped int                      `json:"dropped,omitempty"`
}

type tracked struct {
	condition
	// Since is when the work that is under way began, if that was logged.
	Since time.Time `json:"since,omitzero"`
}

// line is a stored line after the first. It has an entry, or else news for the baseline.
type line struct {
	Entry *Entry       `json:"entry,omitempty"`
	Node  plan.NodeKey `json:"node,omitempty"` // the entry's, if its duration may depend on the baseline

	Status     plan.Status                `json:"status,omitempty"`
	Conditions map[plan.NodeKey]condition `json:"conditions,omitempty"`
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
	b := baseline{Status: p.Status, Nodes: make(map[plan.NodeKey]tracked, len(p.Nodes))}
	for _, n := range p.Nodes {
		b.Nodes[n.Key] = tracked{condition: conditionOf(n)}
	}
	return b
}

// Parse reads a stored log, less the lines that are damaged. It returns nil if the first is.
func Parse(stored []byte) *Log {
	first, rest, _ := bytes.Cut(stored, []byte("\n"))
	l := &Log{}
	if json.Unmarshal(first, &l.base) != nil || l.base.Nodes == nil {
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
	if next.Entry != nil {
		if node, known := l.base.Nodes[next.Node]; known {
			node.measure(next.Entry)
			l.base.Nodes[next.Node] = node
		}
		l.add(*next.Entry)
	}
	if next.Status != "" {
		l.base.Status = next.Status
	}
	for key, now := range next.Conditions {
		l.base.Nodes[key] = tracked{now, l.base.Nodes[key].Since}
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
