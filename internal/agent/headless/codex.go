package headless

import (
	"encoding/json"
	"strings"
	"time"
)

// codexEvents reads the output of `codex exec --json`.
type codexEvents struct {
	offline int // retries in a row for want of a network
}

type codexEvent struct {
	Type, Message string
	Item          codexItem
	Error         struct{ Message string }
	Usage         struct {
		Input  int64 `json:"input_tokens"`
		Output int64 `json:"output_tokens"`
	}
}

type codexItem struct {
	Type, Status, Text, Command, Server, Tool, Query string

	Output   string `json:"aggregated_output"`
	ExitCode *int   `json:"exit_code"`
	Changes  []struct{ Path, Kind string }
}

// wasRefused reports whether a command asked to leave the sandbox, and so never ran.
func (item *codexItem) wasRefused() bool {
	return item.Status == "declined" || item.Status == "failed" && item.ExitCode == nil && item.Output == ""
}

func (c *codexEvents) readEvent(r *Reader, line []byte, now time.Time) {
	var e codexEvent
	if !wasDecoded(json.Unmarshal(line, &e)) {
		return
	}
	switch e.Type {
	case "item.started", "item.completed":
		if e.Item.Type == "error" { // a warning
			return
		}
		c.offline = 0
		r.noteProgress()
		e.Item.read(r, e.Type == "item.completed")
	case "error":
		if strings.Contains(e.Message, "waiting for network") { // its other retries end within seconds
			c.offline++
		}
		r.noteRetry(causeOf(0, e.Message), e.Message, c.offline >= maxRetries, now)
	case "turn.failed":
		r.noteFailure(r.explain(causeOf(0, e.Error.Message), e.Error.Message, now))
	case "turn.completed":
		r.spend.Tokens += e.Usage.Input + e.Usage.Output
		r.noteAnswered()
	}
}

func (item *codexItem) read(r *Reader, isComplete bool) {
	switch {
	case item.Type == "agent_message" && isComplete:
		r.noteMessage(item.Text)
	case item.Type == "command_execution" && !isComplete:
		r.show("run: %s", item.Command)
	case item.Type == "command_execution" && item.wasRefused():
		r.noteDenied(item.Command)
	case item.Type == "command_execution":
		r.noteCommand(item.Command, item.Output, item.Status == "failed")
	case item.Type == "file_change" && isComplete && item.Status == "completed":
		for _, change := range item.Changes {
			r.show("%s: %s", change.Kind, change.Path)
		}
	case item.Type == "mcp_tool_call" && !isComplete:
		r.show("%s: %s", item.Server, item.Tool)
	case item.Type == "web_search" && isComplete:
		r.show("search: %s", item.Query)
	}
}

func (*codexEvents) readStderr(*Reader, string, time.Time) {}
