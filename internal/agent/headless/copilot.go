package headless

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"planwatchd/internal/base/lazyregexp"
)

// copilotEvents reads the JSON lines of Copilot CLI, which give neither tokens nor money.
type copilotEvents struct {
	calls    recentCalls
	failures int // of requests in a row
}

type copilotEvent struct {
	Type     string
	ExitCode int
	Data     struct {
		Content, Message, ErrorMessage, ToolCallID, ToolName, ParentToolCallID string

		StatusCode int
		Arguments  toolInput
		Success    bool
		Result     struct{ Content string }
		Error      struct{ Code, Message string }
	}
}

// copilotFailure ends the output of a command that has failed. Its call still counts as a success.
var copilotFailure = lazyregexp.New(`exit code [1-9]\d*>\s*$`)

func (c *copilotEvents) readEvent(r *Reader, line []byte, now time.Time) {
	var e copilotEvent
	if !wasDecoded(json.Unmarshal(line, &e)) {
		return
	}
	switch data := e.Data; e.Type {
	case "assistant.message":
		c.failures = 0
		r.noteProgress()
		if data.Content != "" && data.ParentToolCallID == "" {
			r.noteMessage(data.Content)
		}
	case "tool.execution_start":
		call := r.line(data.Arguments.describe(data.ToolName), maxLineLength)
		c.calls.add(data.ToolCallID, call)
		r.show("%s", call)
	case "tool.execution_complete":
		call := c.calls.find(data.ToolCallID)
		if strings.HasPrefix(data.Error.Code, "denied") {
			r.noteDenied(call)
		} else {
			r.noteCommand(call, data.Result.Content+data.Error.Message,
				!data.Success || copilotFailure.MatchString(data.Result.Content))
		}
	case "model.call_failure":
		c.failures++
		message := joined(fmt.Sprint("HTTP ", data.StatusCode), data.ErrorMessage)
		if data.StatusCode == 0 {
			message = joined("no connection", data.ErrorMessage)
		}
		r.noteRetry(causeOf(data.StatusCode, data.ErrorMessage), message, c.failures >= maxRetries, now)
	case "session.error":
		r.noteFailure(r.explain(causeOf(data.StatusCode, data.Message), data.Message, now))
	case "result":
		if e.ExitCode == 0 && !r.finished {
			r.noteAnswered()
		}
	}
}

func (*copilotEvents) readStderr(*Reader, string, time.Time) {}
