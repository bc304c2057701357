package headless

import (
	"encoding/json"
	"strings"
	"time"

	"planwatchd/internal/base/lazyregexp"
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

	Output  string `json:"aggregated_output"`
	Changes []struct{ Path, Kind string }
}

// sandboxRefusal is what a command prints when Codex's sandbox stops it. No event says so.
var sandboxRefusal = lazyregexp.New(`(?i)read-only file system|operation not permitted|network is unreachable|` +
	`could not resolve host|temporary failure in name resolution|EAI_AGAIN`)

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
	case item.Type == "command_execution":
		if item.Status == "declined" || item.Status == "failed" && sandboxRefusal.MatchString(item.Output) {
			r.noteDenied(item.Command)
		}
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
