package hooks

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"time"

	"planwatchd/internal/agent"
	"planwatchd/internal/base/text"
)

const (
	// maxInput is well above a Write of the largest plan, with its response.
	maxInput = 32 << 20
	// inputTimeout ends a hook whose agent never sends anything.
	inputTimeout = 2 * time.Second
	maxSessionID = 200
)

// payload is what we use of a hook's input, whichever agent sent it.
type payload struct {
	sessionID string
	cwd       string
	roots     []string // the folders that the agent has open
	source    string   // why the session started
	reason    string   // why it ended
	trigger   string   // what set off a compaction
	agentID   string   // set in a subagent, whose sessionID is its parent's
	toolName  string
	toolInput object
	filePath  string // the file that the tool was given
	command   string // the shell command or the patch that it was given
	cutShort  bool   // the turn was aborted, or failed
	signedBy  agent.Name
}

// readPayload fails unless a JSON object arrives in time, with the types that we expect.
func readPayload(stdin io.Reader) (payload, bool) {
	decoded := make(chan object, 1)
	go func() { // the process exits without it if the input never comes
		var input object
		if json.NewDecoder(io.LimitReader(stdin, maxInput)).Decode(&input) != nil {
			input = nil
			_, _ = io.Copy(io.Discard, stdin) // spare the agent a broken pipe
		}
		decoded <- input
	}()
	select {
	case input := <-decoded:
		p, err := parsePayload(input)
		return p, input != nil && err == nil
	case <-time.After(inputTimeout):
		return payload{}, false
	}
}

// parsePayload looks for the fields of every agent, not only of the one on the
// command line, because an agent may run another's hooks.
func parsePayload(input object) (payload, error) {
	var p payload
	err := errors.Join(
		input.decode("session_id", &p.sessionID),
		input.decode("cwd", &p.cwd),
		input.decode("source", &p.source),
		input.decode("reason", &p.reason),
		input.decode("trigger", &p.trigger),
		input.decode("agent_id", &p.agentID),
		input.decode("tool_name", &p.toolName),
	)
	p.addToolInput(input)
	for _, profile := range agent.Profiles() {
		err = errors.Join(err, p.addFieldsOf(profile, input))
	}
	p.sessionID = text.Clip(p.sessionID, maxSessionID)
	return p, err
}

// addToolInput reads what a tool was given. Any tool may be the one, so a field of another type is no error.
func (p *payload) addToolInput(input object) {
	var tool struct {
		FilePath string `json:"file_path"`
		Path     string `json:"path"`
		Command  string `json:"command"`
	}
	_ = input.decode("tool_input", &p.toolInput)
	_ = input.decode("tool_input", &tool)
	_ = input.decode("tool_input", &tool.Command) // a patch may be the whole input
	p.filePath = cmp.Or(tool.FilePath, tool.Path)
	p.command = tool.Command
}

// addFieldsOf reads the fields that are peculiar to one agent.
func (p *payload) addFieldsOf(profile agent.Profile, input object) error {
	fields := profile.Payload
	var sessionID, parentID, status, signature string
	err := errors.Join(
		input.decode(fields.SessionField, &sessionID),
		input.decode(fields.ParentField, &parentID),
		input.decode(fields.RootsField, &p.roots),
		input.decode(fields.StatusField, &status),
		input.decode(fields.SignatureField, &signature),
	)
	p.sessionID = cmp.Or(parentID, sessionID, p.sessionID)
	if status != "" && status != fields.FinishedStatus {
		p.cutShort = true
	}
	if signature != "" {
		p.signedBy = profile.Name
	}
	return err
}

// object is a JSON object whose fields are decoded on demand.
type object map[string]json.RawMessage

// decode leaves value alone if the field is absent, or the agent has none and its name is "".
func (o object) decode(name string, value any) error {
	raw, present := o[name]
	if name == "" || !present {
		return nil
	}
	return json.Unmarshal(raw, value)
}
