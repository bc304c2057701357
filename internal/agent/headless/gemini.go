package headless

import (
	"cmp"
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"planwatchd/internal/base/lazyregexp"
)

// geminiEvents reads Gemini CLI's stream-json, and the retries that it reports only on standard error.
type geminiEvents struct {
	calls     recentCalls
	inMessage bool // the last event was a chunk of a message
	// planCall is the id of the latest call to a tool of plan mode.
	planCall string
	// lastError stands in for the reason of a result that gives none.
	lastError string
}

type geminiEvent struct {
	Type, Role, Content, Status, Message, Output string

	ToolName   string `json:"tool_name"`
	ToolID     string `json:"tool_id"`
	Parameters toolInput
	Error      struct{ Type, Message string }
	Stats      struct {
		Tokens int64 `json:"total_tokens"`
	}
}

func (g *geminiEvents) readEvent(r *Reader, line []byte, now time.Time) {
	var e geminiEvent
	if !wasDecoded(json.Unmarshal(line, &e)) {
		return
	}
	if e.Type == "message" && e.Role == "assistant" {
		if !g.inMessage {
			r.beginMessage("")
		}
		g.inMessage = true
		r.noteProgress()
		r.answer.add([]byte(e.Content))
		return
	}
	if g.inMessage && (e.Type == "tool_use" || e.Type == "result") {
		g.inMessage = false
		r.show("%s", r.answer.text(r.redact))
	}
	switch e.Type {
	case "tool_use":
		r.noteProgress()
		call := r.line(e.Parameters.describe(e.ToolName), maxLineLength)
		g.calls.add(e.ToolID, call)
		if e.ToolName == "enter_plan_mode" || e.ToolName == "exit_plan_mode" {
			g.planCall = e.ToolID
		}
		r.show("%s", call)
	case "tool_result":
		if e.Error.Type == "policy_violation" || e.Error.Type == "tool_not_registered" { // a denied tool is not offered
			r.noteDenied(g.calls.find(e.ToolID))
		}
		if call := g.calls.find(e.ToolID); strings.HasPrefix(call, "run_shell_command") {
			r.noteCommand(call, e.Output, true) // no field says whether it failed
		}
		if g.planCall != "" && e.ToolID == g.planCall && e.Status == "success" {
			r.abort(planModeUsed(r.program.Name))
		}
	case "error":
		g.lastError = e.Message
		r.show("warning: %s", e.Message)
	case "result":
		r.spend.Tokens = e.Stats.Tokens
		if e.Status == "success" || e.Error.Type == "FatalTurnLimitedError" {
			r.noteAnswered()
			return
		}
		message := cmp.Or(e.Error.Message, g.lastError)
		r.noteFailure(r.explain(causeOf(0, e.Error.Type+" "+message), message, now))
	}
}

// planModeUsed is the ending of a turn whose policy did not hold. Gemini CLI ignores it if there are system policies.
func planModeUsed(name string) Turn {
	return Turn{
		Ending: Trouble, Problem: name + " was stopped for using plan mode, which would lift its limits",
		Fix: "deny enter_plan_mode and exit_plan_mode in Gemini CLI's system policies, or in ~/.gemini/policies",
	}
}

var geminiRetry = lazyregexp.New(`^Attempt (\d+) failed`)

func (*geminiEvents) readStderr(r *Reader, line string, now time.Time) {
	if found := geminiRetry.FindStringSubmatch(line); found != nil && !r.finished {
		attempt, _ := strconv.Atoi(found[1])
		r.noteRetry(causeOf(0, line), line, attempt >= maxRetries, now)
	}
}
