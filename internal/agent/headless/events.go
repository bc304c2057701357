package headless

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"planwatchd/internal/agent"
)

// maxRetries is how many requests may fail in a row before we stop waiting for the program's own retries.
const maxRetries = 3

func newDialect(name agent.Dialect) dialect {
	switch name {
	case agent.ClaudeEvents:
		return &claudeEvents{}
	case agent.CodexEvents:
		return &codexEvents{}
	case agent.GeminiEvents:
		return &geminiEvents{}
	case agent.CopilotEvents:
		return &copilotEvents{}
	case agent.OpenCodeEvents:
		return &opencodeEvents{}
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
	CamelPath   string `json:"filePath"`
	Path        string `json:"path"`
	Pattern     string `json:"pattern"`
	URL         string `json:"url"`
	Query       string `json:"query"`
	Description string `json:"description"`
}

func (in toolInput) describe(tool string) string {
	file := cmp.Or(in.FilePath, in.CamelPath)
	return joined(tool, cmp.Or(in.Command, file, in.Pattern, in.Path, in.URL, in.Query, in.Description))
}

// noteProgress records that the model has responded, which clears any earlier failed request.
func (r *Reader) noteProgress() {
	r.state = state{}
	r.hasResponded = true
}

// noteRetry records a failed request that the program will repeat.
func (r *Reader) noteRetry(why cause, message string, isHopeless bool, now time.Time) {
	turn := r.explain(cmp.Or(why, outage), message, now)
	r.state = state{failure: &turn, hopeless: isHopeless}
	r.show("retrying: %s", message)
}

// noteFailure records that the turn has ended without an answer.
func (r *Reader) noteFailure(turn Turn) { r.state = state{finished: true, failure: &turn} }

// abort notes that the program must be ended at once.
func (r *Reader) abort(turn Turn) { r.aborted = &turn }

// noteAnswered records that the turn has ended normally.
func (r *Reader) noteAnswered() { r.state = state{finished: true} }

// beginMessage makes some words the answer so far.
func (r *Reader) beginMessage(words string) {
	if last := r.answer.text(r.redact); strings.Contains(last, "RESULT") && last != words {
		r.earlier = last
	}
	r.answer.set(words)
}

func (r *Reader) noteMessage(words string) {
	r.beginMessage(words)
	r.show("%s", words)
}

func (r *Reader) noteDenied(call string) {
	call = r.line(call, maxLineLength)
	if len(r.denied) < maxDenied && !slices.Contains(r.denied, call) {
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
