package agent

import (
	"bytes"
	"cmp"
	"encoding/json"
	"path/filepath"

	"planwatchd/internal/agent/setup"
	"planwatchd/internal/text"
)

func (c *call) sessionID() string { return text.Clip(cmp.Or(c.ConversationID, c.SessionID), 200) }

// folder is where the agent is working. It comes from the input, which unlike
// CLAUDE_PROJECT_DIR follows the agent into a worktree. Cursor sends no cwd.
func (c *call) folder() string {
	if len(c.WorkspaceRoots) > 0 && c.Cwd == "" {
		return c.WorkspaceRoots[0]
	}
	return cmp.Or(c.Cwd, c.getenv("CURSOR_PROJECT_DIR"), ".")
}

func (c *call) editedFile() string {
	if filepath.IsAbs(c.ToolInput.FilePath) {
		return c.ToolInput.FilePath
	}
	path, _ := filepath.Abs(filepath.Join(c.folder(), c.ToolInput.FilePath))
	return path
}

// root is the project that the event is about: for an edit, the one that holds the file.
func (c *call) root() (string, error) {
	if c.event == PostTool {
		if root, found, err := c.ops.FindRoot(filepath.Dir(c.editedFile())); found || err != nil {
			return root, err
		}
	}
	root, _, err := c.ops.FindRoot(c.folder())
	return root, err
}

// output is the fields that we print, of every agent. None of them grants a permission.
type output struct {
	Specific *specific `json:"hookSpecificOutput,omitempty"`
	Decision string    `json:"decision,omitempty"`
	Reason   string    `json:"reason,omitempty"`
	Context  string    `json:"additional_context,omitempty"`
	FollowUp string    `json:"followup_message,omitempty"`
}

type specific struct {
	Event   string `json:"hookEventName"`
	Context string `json:"additionalContext"`
}

// wrap puts a message into the JSON that the agent reads for this event.
func wrap(agent setup.Agent, event Event, message string) []byte {
	var out output
	switch {
	case agent == setup.Cursor && event == Stop:
		out.FollowUp = message
	case agent == setup.Cursor:
		out.Context = message
	case agent == setup.Gemini && event == Stop:
		out.Decision, out.Reason = "deny", message
	case event == Stop:
		out.Decision, out.Reason = "block", message
	default:
		names := map[Event]string{SessionStart: "SessionStart", Prompt: "UserPromptSubmit", PostTool: "PostToolUse"}
		out.Specific = &specific{names[event], message}
	}
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(out) // strings always encode
	return b.Bytes()
}
