// Package config reads the user's settings and says where planwatchd keeps its files.
package config

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/docker/go-units"
	"gopkg.in/yaml.v3"

	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/safefile"
	"planwatchd/internal/base/text"
	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format/markdown"
)

// Config is config.yaml with the defaults filled in.
type Config struct {
	Roots      []string
	PlanDirs   []string
	Quiet      time.Duration
	Settle     time.Duration
	StaleAfter time.Duration
	Timeout    time.Duration
	Normalize  bool
	Archive    bool
	Notify     bool
	Gate       bool
	OtherPlans bool
	Parallel   int
	// Agents are those that the file defines or adjusts. Agent also knows the presets.
	Agents       map[string]AgentSettings
	Attempts     int
	Jobs         int
	AgentTimeout time.Duration
	// CopyLimit bounds the bytes of ignored and untracked files in an agent's copy.
	CopyLimit int64
	// Confine puts checks in our sandbox, and the agents that have none of their own. Writable adds paths to all.
	Confine  bool
	Writable []string
	// MaxCost is in dollars, with 0 for no cap. It is nil if the file does not say.
	MaxCost *float64
	// OnNotice is a program and its arguments, or empty.
	OnNotice []string
}

// Default returns the settings of a user with no config file.
func Default() Config {
	return Config{
		PlanDirs:     []string{"plans", "docs/plans"},
		Quiet:        time.Second,
		Settle:       10 * time.Second,
		StaleAfter:   30 * time.Minute,
		Timeout:      10 * time.Minute,
		Normalize:    true,
		Archive:      true,
		Notify:       true,
		OtherPlans:   true,
		Parallel:     2,
		Attempts:     3,
		Jobs:         3,
		AgentTimeout: 30 * time.Minute,
		CopyLimit:    2 << 30,
		Confine:      true,
	}
}

const maxBytes = 256 << 10

// Load reads the file at path. A missing file gives the defaults, and so does an error.
func Load(path string) (Config, error) {
	var data []byte
	target, err := filepath.EvalSymlinks(path)
	if err == nil {
		data, _, err = safefile.Read(target, maxBytes)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR):
		return Default(), nil
	case errors.Is(err, fs.ErrPermission):
		return Default(), fault.New(fault.Sandboxed, "cannot read the config: %v", err).
			WithHint("the defaults apply until it is readable")
	case err != nil:
		return Default(), badConfig("cannot read the config: %v", err).
			WithHint("it must be a YAML file of at most 256 KiB")
	}
	c := Default()
	if line, problem := c.parse(data); problem != nil {
		message := fmt.Sprintf("%s:%d: %s", path, line, problem.Message)
		return Default(), &fault.Error{Code: fault.BadConfig, Message: message, Hint: problem.Hint}
	}
	return c, nil
}

func badConfig(format string, args ...any) *fault.Error {
	return fault.New(fault.BadConfig, format, args...)
}

// setter reads one key's value, or says what it should have been.
type setter func(*yaml.Node) (want string)

func (c *Config) setters() map[string]setter {
	const (
		wantRoots    = "absolute folders or globs, such as [~/code/*]"
		wantPlanDirs = "folders inside a project, such as [plans, docs/plans]"
	)
	return map[string]setter{
		"roots":         listSetter(&c.Roots, wantRoots, isRoot),
		"plan_dirs":     listSetter(&c.PlanDirs, wantPlanDirs, filepath.IsLocal),
		"quiet":         durationSetter(&c.Quiet, 0),
		"settle":        durationSetter(&c.Settle, 0),
		"stale_after":   durationSetter(&c.StaleAfter, 0),
		"timeout":       durationSetter(&c.Timeout, time.Millisecond),
		"normalize":     boolSetter(&c.Normalize),
		"archive":       boolSetter(&c.Archive),
		"notify":        boolSetter(&c.Notify),
		"gate":          boolSetter(&c.Gate),
		"other_plans":   boolSetter(&c.OtherPlans),
		"parallel":      countSetter(&c.Parallel),
		"agents":        c.setAgents,
		"attempts":      countSetter(&c.Attempts),
		"jobs":          countSetter(&c.Jobs),
		"agent_timeout": durationSetter(&c.AgentTimeout, time.Millisecond),
		"copy_limit":    sizeSetter(&c.CopyLimit),
		"confine":       boolSetter(&c.Confine),
		"writable":      listSetter(&c.Writable, "absolute folders, such as [~/.local/share/my-tool]", isAbsolute),
		"max_cost":      c.setMaxCost,
		"on_notice":     commandSetter(&c.OnNotice),
	}
}

// parse sets the keys that data names. It stops at the first problem.
func (c *Config) parse(data []byte) (line int, problem *fault.Error) {
	src, _, err := text.Decode(data)
	if err != nil {
		return 1, badConfig("the file is %v", err).WithHint("save it as UTF-8")
	}
	mapping, err := plan.ReadYAML(src)
	if err != nil {
		line, message := plan.ExplainYAML(err)
		return line, badConfig("not valid YAML: %s", message).
			WithHint("write one `key: value` on each line, indented with spaces")
	}
	setters := c.setters()
	seen := map[string]bool{}
	for pair := range slices.Chunk(mapping.Content, 2) {
		name := pair[0]
		value := pair[1]
		set, known := setters[name.Value]
		switch {
		case !known:
			nearest, _ := text.Nearest(strings.ToLower(name.Value), slices.Sorted(maps.Keys(setters)))
			return name.Line, badConfig("unknown key %s", text.Quote(name.Value, 40)).
				WithHint("did you mean %s?", nearest)
		case seen[name.Value]:
			return name.Line, badConfig("%s is set twice", name.Value).WithHint("keep one")
		case value.Tag != "!!null":
			if want := set(value); want != "" {
				return name.Line, badConfig("cannot read the value of %s", name.Value).WithHint("it must be %s", want)
			}
		}
		seen[name.Value] = true
	}
	return 0, nil
}

func isRoot(path string) bool {
	_, err := filepath.Match(path, "")
	return err == nil && isAbsolute(path)
}

func isAbsolute(path string) bool { return filepath.IsAbs(expandHome(path, "/")) }

func listSetter(to *[]string, what string, valid func(string) bool) setter {
	return func(n *yaml.Node) string {
		items := n.Content
		if n.Kind != yaml.SequenceNode {
			items = []*yaml.Node{n}
		}
		*to = nil
		for _, item := range items {
			path := markdown.Trim(item.Value)
			if item.Kind != yaml.ScalarNode || !valid(path) || strings.Contains(path, ", ") {
				return "a list of " + what
			}
			*to = append(*to, filepath.Clean(path))
		}
		return ""
	}
}

func durationSetter(to *time.Duration, least time.Duration) setter {
	return func(n *yaml.Node) string {
		var ok bool
		*to, ok = plan.ReadDuration(n.Value)
		if !ok || *to < least {
			return "a positive time with its unit, such as 500ms, 10s or 30m"
		}
		return ""
	}
}

// sizeSetter insists on a unit, since 2 is more likely to mean 2GiB than 2 bytes.
func sizeSetter(to *int64) setter {
	return func(n *yaml.Node) string {
		const most = 1 << 60 // an overflow gives a value outside the bounds on every processor
		value := markdown.Trim(n.Value)
		size, err := units.RAMInBytes(value)
		if err != nil || size < 1 || size > most || strings.TrimRight(value, "0123456789.") != value {
			return "a positive size with its unit, such as 500MiB or 2GiB"
		}
		*to = size
		return ""
	}
}

func countSetter(to *int) setter {
	return func(n *yaml.Node) string {
		*to, _ = strconv.Atoi(strings.TrimSuffix(markdown.Trim(n.Value), ".0"))
		if *to < 1 {
			return "a whole number from 1 up"
		}
		return ""
	}
}

func boolSetter(to *bool) setter {
	return func(n *yaml.Node) string {
		switch strings.ToLower(markdown.Trim(n.Value)) {
		case "true", "yes", "on", "y", "1":
			*to = true
		case "false", "no", "off", "n", "0":
			*to = false
		default:
			return "true or false"
		}
		return ""
	}
}

func expandHome(path, home string) string {
	for _, prefix := range []string{"~", "$HOME", "${HOME}"} {
		if rest, ok := strings.CutPrefix(path, prefix); ok && (rest == "" || rest[0] == '/') {
			return filepath.Join(home, rest)
		}
	}
	return path
}

// ExpandRoots returns the configured roots, and the folders in which a glob may
// find more. A plain root is returned even while it is missing.
func (c Config) ExpandRoots(home string) (roots, parents []string) {
	for _, pattern := range c.Roots {
		pattern = expandHome(pattern, home)
		matches := []string{pattern}
		if _, err := os.Stat(pattern); err != nil && strings.ContainsAny(pattern, globCharacters) {
			matches = globFolders(pattern)
			parents = append(parents, globParent(pattern))
		}
		for _, root := range matches {
			if resolved, err := filepath.EvalSymlinks(root); err == nil {
				root = resolved
			}
			roots = append(roots, root)
		}
	}
	return roots, parents
}

const globCharacters = "*?["

// globFolders returns the folders that match pattern, except hidden ones.
func globFolders(pattern string) []string {
	matches, _ := filepath.Glob(pattern) // Load has checked the pattern
	return slices.DeleteFunc(matches, func(match string) bool {
		info, err := os.Stat(match)
		return err != nil || !info.IsDir() || strings.HasPrefix(filepath.Base(match), ".")
	})
}

// globParent returns the deepest folder of pattern that has no wildcard in its path.
func globParent(pattern string) string {
	literal := pattern[:strings.IndexAny(pattern, globCharacters)]
	return filepath.Dir(literal + "x") // "x" stands for the wildcard
}
