package setup

import (
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

const serverName = "planwatchd"

// serverVariables names the variables that move our config and state. Some
// agents start an MCP server with almost no environment.
func serverVariables() []string {
	return []string{"PLANWATCHD_HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME"}
}

func (j *job) addServer(root node) error {
	servers, err := root.ensure("mcpServers", &hujson.Object{})
	if err != nil {
		return err
	}
	server := servers.member(serverName)
	switch {
	case !server.present():
		server = servers.add(serverName, &hujson.Object{})
		if j.settings.TypedServers {
			server.setString("type", "stdio")
		}
		server.setString("command", j.options.Executable)
		server.add("args", &hujson.Array{Elements: []hujson.Value{{Value: hujson.String("mcp")}}})
	case j.isOurs(server.member("command").text()):
		server.setString("command", j.options.Executable)
	default:
		j.notef("Kept the MCP server named %s in %s, which runs another program.", serverName, j.path(j.settings.MCPFile))
		return nil
	}

	for _, name := range serverVariables() {
		value := j.options.Getenv(name)
		if value == "" {
			server.prune("env", func(env node) bool { return env.remove(name) })
			continue
		}
		env, err := server.ensure("env", &hujson.Object{})
		if err != nil {
			return err
		}
		env.setString(name, value)
	}
	return nil
}

// removeServer reports whether there was one.
func (j *job) removeServer(root node) (found bool) {
	root.prune("mcpServers", func(servers node) bool {
		found = j.isOurs(servers.member(serverName).member("command").text()) && servers.remove(serverName)
		return found
	})
	return found
}

func (j *job) mcpAddCommand() string {
	words := j.mcpCommand("add")
	for _, name := range serverVariables() {
		if value := j.options.Getenv(name); value != "" {
			words = append(words, "--env", name+"="+shellQuote(value))
		}
	}
	return strings.Join(append(words, "--", shellQuote(j.options.Executable), "mcp"), " ")
}

func (j *job) mcpRemoveCommand() string { return strings.Join(j.mcpCommand("remove"), " ") }

func (j *job) mcpCommand(verb string) []string {
	return slices.Concat([]string{string(j.agent), "mcp", verb}, j.settings.MCPFlags, []string{serverName})
}
