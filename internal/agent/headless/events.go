package headless

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"planwatchd/internal/agent"
)

// patientRetries is how many requests may fail in a row before we stop waiting for the program's own retries.
const patientRetries = 3

func newDialect(name agent.Dialect) dialect {
	switch name {
	case agent.ClaudeEvents:
		return &claudeEvents{}
	case agent.CodexEvents:
		return &codexEvents{}
	case agent.GeminiEvents:
		return &geminiEvents{}
	}
	return nil
}

// wasDecoded accepts an event in which a field has an unexpected type, since the others are still filled in.
func wasDecoded(err error) bool {
	_, isMismatch := errors.AsType[*json.UnmarshalTypeError](err)
	return err == nil || isMismatch
}

// toolInput holds the arguments that say most about a call, under the names that agents give them.
type toolInput struct {
	Command     string `json:"command"`
	FilePath    string `json:"file_path"`
	Pattern     string `json:"pattern"`
	URL         string `json:"url"`
	Query       string `json:"query"`
	Description string `json:"description"`
}

func (in toolInput) describe(tool string) string {
	return joined(tool, cmp.Or(in.Command, in.FilePath, in.Pattern, in.URL, in.Query, in.Description))
}

// progressed notes that the model has answered, so any retries before have passed.
func (r *Reader) progressed() { r.state = state{} }

// retrying notes a failed request that the program will repeat.
func (r *Reader) retrying(why cause, message string, isHopeless bool, now time.Time) {
	turn := r.explain(cmp.Or(why, outage), message, now)
	r.state = state{setback: &turn, hopeless: isHopeless}
	r.show("retrying: %s", message)
}

// failed notes that the turn has ended without an answer.
func (r *Reader) failed(turn Turn) { r.state = state{finished: true, setback: &turn} }

// abort notes that the program must be ended at once.
func (r *Reader) abort(turn Turn) { r.aborted = &turn }

// answered notes that the turn has ended as it should.
func (r *Reader) answered() { r.state = state{finished: true} }

func (r *Reader) said(words string) {
	r.answer.set(words)
	r.show("%s", words)
}

func (r *Reader) deny(call string) {
	call = r.line(call, longestLine)
	if len(r.denied) < mostDenied && !slices.Contains(r.denied, call) {
		r.denied = append(r.denied, call)
		r.show("denied: %s", call)
	}
}

// recentCalls remembers the last few calls, since a refusal names one only by its id.
type recentCalls []struct{ id, call string }

func (c *recentCalls) add(id, call string) {
	const most = 64
	*c = append((*c)[max(0, len(*c)-most):], struct{ id, call string }{id, call})
}

func (c *recentCalls) find(id string) string {
	for _, known := range *c {
		if known.id == id {
			return known.call
		}
	}
	return "a tool call"
}
