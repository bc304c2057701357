package doctor

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"planwatchd/internal/agent"
	"planwatchd/internal/hooks/setup"
)

func (c *checker) checkHooks() {
	found := false
	for _, profile := range agent.Profiles() {
		hooks, err := setup.Inspect(profile.Name, c.Setup)
		found = found || hooks.Present
		if err != nil {
			c.addError("hooks", Problem, err, setupCommand(profile.Name))
		} else if hooks.Present {
			c.judgeHooks(profile, hooks)
		}
	}
	if !found {
		names := agent.Names()
		fix := fmt.Sprintf("%s (or %s)", setupCommand(names[0]), agent.Join(names[1:]))
		c.add("hooks", Advice, fix, "no agent's settings were found")
	}
}

func (c *checker) judgeHooks(profile agent.Profile, hooks setup.Hooks) {
	name := profile.Name
	fix := setupCommand(name)
	_, statErr := os.Stat(hooks.Executable)
	gone := filepath.IsAbs(hooks.Executable) && statErr != nil
	outdated := len(hooks.Outdated) > 0
	switch {
	case gone && (hooks.Fallback == "" || outdated):
		c.add("hooks", Problem, fix, "%s's hooks call %s, which is gone", name, hooks.Executable)
	case outdated:
		c.add("hooks", Advice, "run "+fix+" again", "%s's hooks are outdated: %s", name, list(hooks.Outdated))
	case len(hooks.Missing) > 0 && hooks.HasPlugin:
		c.add("hooks", OK, "", "%s has the plugin", name)
	case len(hooks.Missing) > 0:
		c.add("hooks", Advice, fix, "%s has no hook for %s", name, list(hooks.Missing))
	case len(hooks.Untrusted) == 0:
		c.add("hooks", OK, "", "%s calls %s", name, cmp.Or(hooks.Fallback, hooks.Executable))
	}
	if hooks.HasPlugin && hooks.HasSkill {
		c.add("hooks", Advice, "run "+fix+" again", "%s has the skill twice, from setup and from the plugin", name)
	}
	if len(hooks.Untrusted) > 0 {
		c.add("hooks", Problem, profile.Settings.TrustAdvice,
			"%s skips hooks that are untrusted or turned off: %s", name, list(hooks.Untrusted))
	}
}

func setupCommand(name agent.Name) string { return "`planwatchd setup " + string(name) + "`" }

func list(hooks []string) string { return strings.Join(hooks, ", ") }
