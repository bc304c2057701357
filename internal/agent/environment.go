package agent

import (
	"cmp"
	"strconv"
)

// Host is the agent session that started a process, as far as its environment says.
type Host struct {
	Agent     Name
	SessionID string
	// PID is the agent's own process, or 0 if the environment does not name it.
	PID int
}

// FromEnvironment returns each agent whose session id is set. An agent that another has started inherits its variables.
func FromEnvironment(getenv func(string) string) (hosts []Host) {
	for _, profile := range Profiles() {
		if id := cmp.Or(lookUp(getenv, profile.Variables.SessionID), lookUp(getenv, profile.Variables.ThreadID)); id != "" {
			pid, _ := profile.PID(getenv)
			hosts = append(hosts, Host{Agent: profile.Name, SessionID: id, PID: pid})
		}
	}
	return hosts
}

// PID returns the id of the agent's own process, if the environment names it.
func (p Profile) PID(getenv func(string) string) (int, bool) {
	pid, err := strconv.Atoi(lookUp(getenv, p.Variables.PID))
	if err != nil {
		return 0, false
	}
	return pid, true
}

// ServerProjectDir returns the project folder that an agent has named to its MCP server, or "".
func ServerProjectDir(getenv func(string) string) string {
	return firstValue(getenv, func(v Variables) string { return v.ServerProjectDir })
}

// HookProjectDir returns the project folder that an agent has named in a hook's environment, or "".
func HookProjectDir(getenv func(string) string) string {
	return firstValue(getenv, func(v Variables) string { return v.HookProjectDir })
}

// NetworkDisabled reports whether an agent says that its sandbox refuses connections.
func NetworkDisabled(getenv func(string) string) bool {
	return firstValue(getenv, func(v Variables) string { return v.NetworkDisabled }) != ""
}

// firstValue picks one variable of each agent, and returns the first value that is set.
func firstValue(getenv func(string) string, pick func(Variables) string) string {
	for _, profile := range Profiles() {
		if value := lookUp(getenv, pick(profile.Variables)); value != "" {
			return value
		}
	}
	return ""
}

// lookUp returns "" for a variable that the agent does not have.
func lookUp(getenv func(string) string, variable string) string {
	if variable == "" {
		return ""
	}
	return getenv(variable)
}
