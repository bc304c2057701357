package config

import (
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"planwatchd/internal/agent"
	"planwatchd/internal/agent/headless"
	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/text"
)

// AgentSettings is one entry under `agents`.
type AgentSettings struct {
	// Command is the program with its first arguments. For a preset, it replaces only the program's name.
	Command []string
	Args    []string
}

// Agent returns the program that --agent NAME means.
func (c Config) Agent(name string) (headless.Program, error) {
	settings, isDefined := c.Agents[name]
	if isPreset(name) {
		return headless.FromPreset(agent.Name(name), settings.Command, settings.Args), nil
	}
	if isDefined {
		return headless.Program{Name: name, Command: slices.Concat(settings.Command, settings.Args)}, nil
	}
	return headless.Program{}, fault.New(fault.Usage, "there is no agent named %s", text.Quote(name, 40)).
		WithHint("choose one of %s, or define it in the config as `agents: {NAME: {command: [PROGRAM, ARGUMENT]}}`",
			strings.Join(c.AgentNames(), ", "))
}

// AgentNames lists the presets and the agents that the file defines.
func (c Config) AgentNames() []string {
	names := slices.Collect(maps.Keys(c.Agents))
	for _, name := range headless.Presets() {
		names = append(names, string(name))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func isPreset(name string) bool { return slices.Contains(headless.Presets(), agent.Name(name)) }

func (c *Config) setAgents(n *yaml.Node) (want string) {
	if n.Kind != yaml.MappingNode {
		return "agents by name, such as {claude: {args: [--model, opus]}, mine: {command: [my-agent]}}"
	}
	validName := regexp.MustCompile(`^\w[\w.-]{0,39}$`)
	c.Agents = map[string]AgentSettings{}
	for pair := range slices.Chunk(n.Content, 2) {
		name := pair[0].Value
		if !validName.MatchString(name) {
			return "agents named with up to 40 letters, digits and hyphens, unlike " + text.Quote(name, 40)
		}
		if _, seen := c.Agents[name]; seen {
			return "one entry for each agent, but " + name + " has two"
		}
		var settings AgentSettings
		if want := settings.set(name, pair[1]); want != "" {
			return want
		}
		if len(settings.Command) == 0 && !isPreset(name) {
			return fmt.Sprintf("{command: [PROGRAM, ARGUMENT]} for %s, since only %s are built in",
				name, agent.Join(headless.Presets()))
		}
		c.Agents[name] = settings
	}
	return ""
}

func (s *AgentSettings) set(name string, n *yaml.Node) (want string) {
	if n.Kind != yaml.MappingNode && n.Tag != "!!null" {
		return "{command: [PROGRAM, ARGUMENT]} or {args: [ARGUMENT]} for " + name
	}
	setters := map[string]setter{"command": commandSetter(&s.Command), "args": wordsSetter(&s.Args)}
	for pair := range slices.Chunk(n.Content, 2) {
		key := pair[0].Value
		set, expected := setters[key]
		if !expected {
			return fmt.Sprintf("command or args, once each, under %s, which has %s", name, text.Quote(key, 40))
		}
		delete(setters, key)
		if want := set(pair[1]); want != "" {
			return fmt.Sprintf("%s, in %s.%s", want, name, key)
		}
	}
	return ""
}

// wordsSetter reads arguments. No shell splits them, so a lone value must be one word.
func wordsSetter(to *[]string) setter {
	const want = "a list with one item for each word, such as [my-program, --quiet]"
	return func(n *yaml.Node) string {
		items := n.Content
		switch {
		case n.Tag == "!!null":
			return ""
		case n.Kind == yaml.ScalarNode && len(strings.Fields(n.Value)) == 1:
			items = []*yaml.Node{n}
		case n.Kind != yaml.SequenceNode:
			return want
		}
		for _, item := range items {
			if item.Kind != yaml.ScalarNode || strings.ContainsRune(item.Value, 0) {
				return want
			}
			*to = append(*to, item.Value)
		}
		return ""
	}
}

// commandSetter reads a program and its arguments. It refuses a relative path, which would be the project's file.
func commandSetter(to *[]string) setter {
	return func(n *yaml.Node) string {
		if want := wordsSetter(to)(n); want != "" || len(*to) == 0 {
			return want
		}
		program := (*to)[0]
		if home, err := os.UserHomeDir(); err == nil {
			program = expandHome(program, home)
		}
		if !filepath.IsAbs(program) && (program == "" || strings.ContainsAny(program, "/ ")) {
			return "a list that starts with a program's name on PATH or its absolute path, unlike " + text.Quote(program, 60)
		}
		(*to)[0] = program
		return ""
	}
}

func (c *Config) setMaxCost(n *yaml.Node) (want string) {
	dollars, err := strconv.ParseFloat(strings.TrimPrefix(n.Value, "$"), 64)
	isAmount := err == nil && dollars > 0 && !math.IsInf(dollars, 1)
	if !isAmount && !strings.EqualFold(n.Value, "none") {
		return "dollars above zero, such as 25, or none"
	}
	c.MaxCost = &dollars
	return ""
}

// WritablePaths returns Writable as absolute paths.
func (c Config) WritablePaths(home string) (paths []string) {
	for _, path := range c.Writable {
		paths = append(paths, expandHome(path, home))
	}
	return paths
}
