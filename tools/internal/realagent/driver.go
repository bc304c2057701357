// Package realagent runs real coding agents against a mock model. It installs
// copies of its own, and starts them only with a dummy key, a temporary home
// and an environment of its making, where there is no network but loopback.
package realagent

import (
	"encoding/json"

	"planwatchd/internal/agent"
	"planwatchd/tools/internal/mockmodel"
)

const dummyKey = "dummy-key-for-the-local-mock"

// Driver is everything that differs between the agents' programs.
type Driver struct {
	Name    agent.Name
	Package string // on npm
	Version string
	// program is a pattern for the executable, below node_modules.
	program string

	// env and files point the agent at the mock, and spare it the dialogs of a first start. Paths are
	// relative to the home folder. In both, $URL, $KEY, $PROJECT and $TMP stand for the machine's own.
	env   []string
	files map[string]string
	// flags are always passed. headless follows them, and takes the prompt as its last word.
	flags    []string
	headless []string
	// afterSetup does what `planwatchd setup` leaves to the user, besides the commands that it prints.
	afterSetup func(*Machine) error

	// ready is on the screen once the agent takes a prompt.
	ready string
	// Clear and Compact are the agent's commands for those.
	Clear   string
	Compact string

	// OtherTool is a settings file with some other tool's hook, which creates $HOME/other-hook-ran.
	OtherTool File

	Tools Tools
}

// File is a file below the home folder.
type File struct{ Path, Content string }

// Tools makes the calls with which a model uses the agent's own tools.
type Tools struct {
	Shell func(command string) mockmodel.Call
	// Edit replaces whole lines.
	Edit func(path, before, after string) mockmodel.Call
	// Read is nil unless the agent insists on it before an edit.
	Read     func(path string) mockmodel.Call
	MCP      func(tool string, arguments Arguments) mockmodel.Call
	Subagent func(prompt string) mockmodel.Call
}

// Arguments are those of a tool.
type Arguments map[string]string

func (a Arguments) json() json.RawMessage {
	data, _ := json.Marshal(a) // strings always encode
	return data
}

func call(name string, arguments Arguments) mockmodel.Call {
	return mockmodel.Call{Name: name, Arguments: arguments.json()}
}

// shellTool is the shell of most agents, which differ only in its name.
func shellTool(name string) func(string) mockmodel.Call {
	return func(command string) mockmodel.Call {
		return call(name, Arguments{"command": command, "description": "Run a command"})
	}
}

func mcpTools(prefix string) func(string, Arguments) mockmodel.Call {
	return func(tool string, arguments Arguments) mockmodel.Call { return call(prefix+tool, arguments) }
}

// otherToolsHooks is a settings file's member that holds a hook, in the shape that most agents share.
const otherToolsHooks = `"hooks": {
      "SessionStart": [ {"hooks": [{"type": "command", "command": "touch ~/other-hook-ran"}]} ]
  }`

// Drivers lists the agents that can be installed from npm.
func Drivers() []Driver { return []Driver{claude(), codex(), gemini(), copilot(), opencode()} }
