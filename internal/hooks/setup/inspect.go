package setup

import (
	"slices"

	"planwatchd/internal/agent"
	"planwatchd/internal/base/safefile"
)

// Hooks is the state of one agent's hooks. The lists name hooks as `planwatchd hook` does.
type Hooks struct {
	// Present reports whether the agent's settings folder exists.
	Present bool
	// Installed reports whether there are the hooks that every version has installed:
	// those for the start of a session, the end of a turn and the end of a session.
	Installed bool
	Missing   []string
	// Outdated lists the hooks that an earlier version wrote in another way.
	Outdated []string
	// Untrusted lists the hooks that the agent skips: its records do not show them as trusted and turned on.
	Untrusted []string
	// Executable is what the hooks call. If they disagree, it is one that is
	// not Options.Executable.
	Executable string
	// Fallback is the planwatchd on the PATH, if Executable is gone. Outdated hooks may not use it.
	Fallback string
	// HasPlugin says that Claude Code's plugin is turned on, which supplies any hook that is Missing.
	HasPlugin bool
	// HasSkill says that the skill is in the place where Install puts it.
	HasSkill bool
}

// Inspect reads an agent's settings and changes nothing.
func Inspect(name agent.Name, o Options) (Hooks, error) {
	j, err := newJob(name, o)
	if err != nil {
		return Hooks{}, err
	}
	inspect := j.inspectHookFile
	if j.settings.PluginFile != "" {
		inspect = j.inspectPlugin
	}
	hooks, err := inspect()
	hooks.Present = safefile.Exists(j.dir)
	hooks.HasSkill = safefile.Exists(j.skillPath())
	if err != nil {
		return hooks, err
	}
	lacks := func(hook agent.Hook) bool { return slices.Contains(hooks.Missing, string(hook)) }
	hooks.Installed = !lacks(agent.SessionStart) && !lacks(agent.Stop) && !lacks(agent.SessionEnd)
	if hooks.Executable != "" {
		hooks.Fallback = j.fallback(hooks.Executable)
	}
	return hooks, nil
}

func (j *job) inspectHookFile() (Hooks, error) {
	var hooks Hooks
	_, doc, err := readSettings(j.path(j.settings.HookFile))
	if err != nil {
		return hooks, err
	}
	hooks.HasPlugin = hasEnabledPlugin(doc)
	trust, err := j.readTrust()
	if err != nil {
		return hooks, err
	}
	for _, entry := range j.hooks {
		name := string(entry.Hook)
		handlers := slices.Collect(j.ownHandlers(doc.root(), entry))
		isOutdated := func(h handler) bool { return !h.usesLauncher || h.hasFormerMatcher(entry) }
		isTrusted := func(h handler) bool { return trust.allows(h, entry) }
		if len(handlers) == 0 {
			hooks.Missing = append(hooks.Missing, name)
			continue
		}
		if slices.ContainsFunc(handlers, isOutdated) {
			hooks.Outdated = append(hooks.Outdated, name)
		}
		if j.settings.TrustFile != "" && !slices.ContainsFunc(handlers, isTrusted) {
			hooks.Untrusted = append(hooks.Untrusted, name)
		}
		for _, h := range handlers {
			if hooks.Executable == "" || hooks.Executable == j.options.Executable {
				hooks.Executable = h.program
			}
		}
	}
	return hooks, nil
}

func (j *job) inspectPlugin() (Hooks, error) {
	p, err := j.readPlugin()
	hooks := Hooks{Executable: p.program}
	for _, hook := range agent.Hooks() {
		switch {
		case p.program == "":
			hooks.Missing = append(hooks.Missing, string(hook))
		case !p.current && !p.edited:
			hooks.Outdated = append(hooks.Outdated, string(hook))
		}
	}
	return hooks, err
}
