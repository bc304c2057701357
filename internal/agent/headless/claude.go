package headless

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"
)

// claudeEvents reads Claude Code's stream-json.
type claudeEvents struct {
	calls       recentCalls
	lastMessage string    // each block of a message repeats its usage
	resetAt     time.Time // of a limit that has rejected a request
}

type claudeEvent struct {
	Type, Subtype string
	Message       claudeMessage
	// Error names the cause of a retry, and marks a message that Claude Code wrote in the model's place.
	Error     string
	Parent    string `json:"parent_tool_use_id"`
	ToolUseID string `json:"tool_use_id"`

	Attempt      int
	RetryDelayMS float64 `json:"retry_delay_ms"`
	ErrorStatus  int     `json:"error_status"`
	RateLimit    struct {
		Status   string
		ResetsAt int64
	} `json:"rate_limit_info"`

	Result         string
	Errors         []string
	StartupFailure string  `json:"startup_failure_reason"`
	IsError        bool    `json:"is_error"`
	APIErrorStatus int     `json:"api_error_status"`
	Cost           float64 `json:"total_cost_usd"`
	ModelUsage     map[string]struct {
		InputTokens, OutputTokens, CacheReadInputTokens, CacheCreationInputTokens int64
	}
	Denials []struct {
		Tool  string    `json:"tool_name"`
		Input toolInput `json:"tool_input"`
	} `json:"permission_denials"`
}

type claudeMessage struct {
	ID      string
	Content []struct {
		Type, Text, ID, Name string
		Input                toolInput
		// These are a tool's result.
		Content   string
		ToolUseID string `json:"tool_use_id"`
		IsError   bool   `json:"is_error"`
	}
	Usage struct {
		Input        int64 `json:"input_tokens"`
		Output       int64 `json:"output_tokens"`
		CacheRead    int64 `json:"cache_read_input_tokens"`
		CacheWritten int64 `json:"cache_creation_input_tokens"`
	}
}

func (c *claudeEvents) readEvent(r *Reader, line []byte, now time.Time) {
	var e claudeEvent
	if !wasDecoded(json.Unmarshal(line, &e)) {
		return
	}
	switch {
	case e.Type == "assistant" && e.Error == "":
		c.readMessage(r, &e)
	case e.Type == "user":
		c.readToolResults(r, &e)
	case e.Type == "result" && strings.HasPrefix(e.StartupFailure, "sandbox"):
		r.abort(r.sandboxFailure(cmp.Or(e.Result, strings.Join(e.Errors, "; "))))
	case e.Type == "result":
		c.readResult(r, &e, now)
	case e.Type == "rate_limit_event" && e.RateLimit.Status == "rejected" && e.RateLimit.ResetsAt > 0:
		c.resetAt = time.Unix(e.RateLimit.ResetsAt, 0)
	case e.Subtype == "permission_denied":
		r.noteDenied(c.calls.find(e.ToolUseID))
	case e.Subtype == "api_retry":
		c.readRetry(r, &e, now)
	}
}

func (c *claudeEvents) readMessage(r *Reader, e *claudeEvent) {
	r.noteProgress()
	c.resetAt = time.Time{}
	if usage := e.Message.Usage; e.Message.ID != c.lastMessage {
		tokens := usage.Input + usage.Output + usage.CacheRead + usage.CacheWritten
		r.spend = r.spend.Plus(Spend{Tokens: tokens, Unpriced: tokens})
	}
	c.lastMessage = e.Message.ID
	for _, block := range e.Message.Content {
		switch {
		case block.Type == "tool_use":
			call := r.line(block.Input.describe(block.Name), maxLineLength)
			c.calls.add(block.ID, call)
			r.show("%s", call)
		case block.Type == "text" && e.Parent == "":
			r.noteMessage(block.Text)
		}
	}
}

func (c *claudeEvents) readToolResults(r *Reader, e *claudeEvent) {
	for _, block := range e.Message.Content {
		if call := c.calls.find(block.ToolUseID); strings.HasPrefix(call, "Bash") {
			r.noteCommand(call, block.Content, block.IsError)
		}
	}
}

func (c *claudeEvents) readRetry(r *Reader, e *claudeEvent, now time.Time) {
	const quickRetries = 5 // they take some 8 seconds in all
	message := "no connection"
	if e.ErrorStatus != 0 {
		message = fmt.Sprintf("HTTP %d (%s)", e.ErrorStatus, e.Error)
	}
	why := causeOf(e.ErrorStatus, e.Error)
	delay := time.Duration(e.RetryDelayMS) * time.Millisecond
	isLong := delay > time.Minute
	needsPerson := why == badLogin || why == noCredit
	r.noteRetry(why, message, isLong || e.Attempt >= quickRetries || needsPerson && e.Attempt >= maxRetries, now)
	if isLong && c.resetAt.IsZero() {
		c.resetAt = now.Add(delay)
	}
	c.addResetTime(r.failure)
}

func (c *claudeEvents) readResult(r *Reader, e *claudeEvent, now time.Time) {
	var tokens int64
	for _, used := range e.ModelUsage {
		tokens += used.InputTokens + used.OutputTokens + used.CacheReadInputTokens + used.CacheCreationInputTokens
	}
	r.spend = Spend{USD: max(r.spend.USD, e.Cost), Tokens: max(r.spend.Tokens, tokens)}
	for _, denial := range e.Denials {
		r.noteDenied(denial.Input.describe(denial.Tool))
	}
	switch {
	case e.Subtype == "error_max_budget_usd":
		r.noteFailure(Turn{Ending: OverBudget, Problem: r.program.Name + " stopped at the cap on cost"})
	case e.Subtype == "error_max_turns": // the user's own cap, after which the work is judged as it is
		r.noteAnswered()
	case e.IsError || e.Subtype != "success":
		message := cmp.Or(e.Result, strings.Join(e.Errors, "; "), e.Subtype)
		why := causeOf(e.APIErrorStatus, message)
		if why == unknownCause && !c.resetAt.IsZero() {
			why = usageLimit
		}
		r.noteFailure(r.explain(why, message, now))
		c.addResetTime(r.failure)
	default:
		r.beginMessage(e.Result)
		r.noteAnswered()
	}
}

func (c *claudeEvents) addResetTime(turn *Turn) {
	if turn.Ending == Limited && !c.resetAt.IsZero() {
		turn.ResetAt = c.resetAt
	}
}

func (*claudeEvents) readStderr(*Reader, string, time.Time) {}
