package setup

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"planwatchd/internal/base/text"
)

const serverName = "planwatchd"

// serverVariables names the variables that move our config and state. Some
// agents start an MCP server with almost no environment.
func serverVariables() []string {
	return []string{"PLANWATCHD_HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME"}
}

// serverFile picks among the agent's MCP files: one that lists our server, or else the first that exists.
func (j *job) serverFile() (string, error) {
	var present []string
	for _, name := range j.settings.MCPFiles {
		f, doc, err := readSettings(j.path(name))
		if err != nil {
			return "", err
		}
		if doc.root().member(j.serversKey()).member(serverName).present() {
			return name, nil
		}
		if f.exists {
			present = append(present, name)
		}
	}
	return cmp.Or(append(present, j.settings.MCPFiles...)...), nil
}

func (j *job) addServer(doc *document) error {
	shape := j.settings.Server
	if shape.Schema != "" && isBlank(doc.source) { // or the agent would add it, and the file would outlast a removal
		doc.root().setString("$schema", shape.Schema)
	}
	servers, err := doc.root().ensure(j.serversKey(), &hujson.Object{})
	if err != nil {
		return err
	}
	server := servers.member(serverName)
	switch program, args := j.commandOf(server); {
	case !server.present():
		server = servers.add(serverName, &hujson.Object{})
		if shape.Type != "" {
			server.setString("type", shape.Type)
		}
		j.setCommand(server, []string{"mcp"})
		if shape.ListsTools {
			server.setStrings("tools", []string{"*"})
		}
	case j.isOurs(program):
		j.setCommand(server, args)
	default:
		j.notef("Kept the MCP server named %s in %s, which runs another program.", serverName, doc.path)
		return nil
	}
	return j.setEnvironment(server)
}

func (j *job) serversKey() string { return cmp.Or(j.settings.Server.ListKey, "mcpServers") }

// commandOf returns the program that a server's entry starts in the end, and its arguments.
func (j *job) commandOf(server node) (program string, args []string) {
	if j.settings.Server.CommandIsList {
		return splitServerCommand(server.member("command").texts())
	}
	return splitServerCommand(append([]string{server.member("command").text()}, server.member("args").texts()...))
}

func (j *job) setCommand(server node, args []string) {
	words := serverCommand(j.options.Executable, args...)
	if j.settings.Server.CommandIsList {
		server.setStrings("command", words)
		return
	}
	server.setString("command", words[0])
	server.setStrings("args", words[1:])
}

func (j *job) setEnvironment(server node) error {
	key := cmp.Or(j.settings.Server.EnvKey, "env")
	for _, name := range serverVariables() {
		value := j.options.Getenv(name)
		if value == "" {
			server.prune(key, func(env node) bool { return env.remove(name) })
			continue
		}
		env, err := server.ensure(key, &hujson.Object{})
		if err != nil {
			return err
		}
		env.setString(name, value)
	}
	return nil
}

// removeServer reports whether there was one.
func (j *job) removeServer(root node) (found bool) {
	root.prune(j.serversKey(), func(servers node) bool {
		program, _ := j.commandOf(servers.member(serverName))
		found = j.isOurs(program) && servers.remove(serverName)
		return found
	})
	return found
}

func (j *job) mcpAddCommand() string {
	words := j.mcpCommand("add")
	for _, name := range serverVariables() {
		if value := j.options.Getenv(name); value != "" {
			words = append(words, "--env", name+"="+text.ShellQuote(value))
		}
	}
	words = append(words, "--")
	for _, word := range serverCommand(j.options.Executable, "mcp") {
		words = append(words, text.ShellQuote(word))
	}
	return strings.Join(words, " ")
}

func (j *job) mcpRemoveCommand() string { return strings.Join(j.mcpCommand("remove"), " ") }

func (j *job) mcpCommand(verb string) []string {
	return slices.Concat([]string{string(j.agent), "mcp", verb}, j.settings.MCPFlags, []string{serverName})
}
