package headless

import (
	"cmp"
	"encoding/json"
	"strings"
	"time"

	"planwatchd/internal/base/lazyregexp"
)

// opencodeEvents reads the output of `opencode run --format json`, and the retries that only its log reports.
type opencodeEvents struct {
	failures int // of requests in a row
	// wasRejected says that a call of this step would have asked, which ends the turn.
	wasRejected bool
}

type opencodeEvent struct {
	Type string
	Part struct {
		Text, Tool, Reason string

		Cost   float64
		Tokens struct {
			Input, Output, Reasoning int64
			Cache                    struct{ Read, Write int64 }
		}
		State struct {
			Status, Output, Error string
			Input                 toolInput
			Metadata              struct{ Exit int }
		}
	}
	Error struct {
		Name string
		Data struct {
			Message    string
			StatusCode int
		}
	}
}

func (o *opencodeEvents) readEvent(r *Reader, line []byte, now time.Time) {
	var e opencodeEvent
	if !wasDecoded(json.Unmarshal(line, &e)) {
		return
	}
	switch part := e.Part; e.Type {
	case "step_start":
		*o = opencodeEvents{}
		r.noteProgress()
	case "text":
		r.noteMessage(part.Text)
	case "tool_use":
		state := part.State
		call := state.Input.describe(part.Tool)
		r.show("%s", call)
		isRejected := strings.Contains(state.Error, "rejected permission")
		o.wasRejected = o.wasRejected || isRejected
		if isRejected || strings.Contains(state.Error, "specified a rule") {
			r.noteDenied(call)
		} else {
			r.noteCommand(call, state.Output+state.Error, state.Status == "error" || state.Metadata.Exit != 0)
		}
	case "step_finish":
		used := part.Tokens
		tokens := used.Input + used.Output + used.Reasoning + used.Cache.Read + used.Cache.Write
		r.spend = r.spend.Plus(Spend{USD: part.Cost, Tokens: tokens})
		switch {
		case part.Reason != "tool-calls" || o.wasRejected:
			r.noteAnswered()
		case r.budget > 0 && r.spend.USD >= r.budget: // it has no cap of its own
			r.abort(Turn{Ending: OverBudget, Problem: r.program.Name + " was stopped at the cap on cost"})
		}
	case "error":
		message := cmp.Or(e.Error.Data.Message, e.Error.Name)
		r.noteFailure(r.explain(causeOf(e.Error.Data.StatusCode, message), message, now))
	}
}

var opencodeRetry = lazyregexp.New(`stream error.* small=false .*error(?:\.error)?="?([^"]*)`)

func (o *opencodeEvents) readStderr(r *Reader, line string, now time.Time) {
	if found := opencodeRetry.FindStringSubmatch(line); found != nil && !r.finished {
		o.failures++
		r.noteRetry(causeOf(0, found[1]), found[1], o.failures >= maxRetries, now)
	}
}
