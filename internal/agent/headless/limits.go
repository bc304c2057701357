package headless

import (
	"regexp"
	"slices"

	"planwatchd/internal/agent"
)

// Sandbox returns which sandbox a program needs to be Wide. It is NoSandbox if the user's arguments leave no room
// for the program's own.
func (p Program) Sandbox() agent.Sandbox {
	sandbox := p.preset().Sandbox
	isTaken := sandbox == agent.Bubblewrap && p.hasOwnFlag(claudeSettingsFlag)
	if sandbox != agent.OurSandbox && p.hasOwnMode() || isTaken {
		return agent.NoSandbox
	}
	return sandbox
}

// IsInOurSandbox reports whether the whole program must be confined when it may edit.
func (p Program) IsInOurSandbox() bool { return p.Wide && p.Sandbox() == agent.OurSandbox }

// IsNarrow reports whether the preset allows no command but, at most, the checks.
func (p Program) IsNarrow() bool {
	return p.Preset != "" && !p.Wide && !p.hasOwnMode() && p.Sandbox() != agent.BuiltIn
}

// Unrunnable returns those of some checks that the program is not allowed to run itself.
func (p Program) Unrunnable(checks []string) []string {
	return slices.DeleteFunc(slices.Clone(checks), func(check string) bool {
		return !p.IsNarrow() || p.Preset != agent.Copilot && allowable([]string{check}) != nil
	})
}

const writesOnly = "only in the copy, temporary folders, and build and package caches"

// Limits tells a person, in short sentences, what the agent can and cannot do when it may edit.
func (p Program) Limits(network bool) []string {
	const ownSettings = "Its own settings may allow more."
	switch {
	case p.Preset == "":
		return []string{"planwatchd does not confine it: it can change any file, run any command and use the network."}
	case p.IsInOurSandbox():
		return []string{
			"It may run any command in planwatchd's sandbox, which writes " + writesOnly + ", and its own records.",
			"It can use the network, which that sandbox cannot close.",
		}
	case p.hasOwnMode():
		return []string{"Your config chooses its permissions, so it may be able to run any command and use the network."}
	case p.IsNarrow():
		return []string{p.preset().NarrowLimits, ownSettings}
	case network:
		return []string{
			"It may run any command in its sandbox, which writes " + writesOnly + ".", "It can use the network. " + ownSettings,
		}
	}
	return []string{
		"It may run any command in its sandbox, which writes " + writesOnly + ".",
		"Its commands cannot use the network, which --network would open. " + ownSettings,
	}
}

// Rules tells the agent itself the same, in sentences for its prompt.
func (p Program) Rules(network bool) []string {
	switch {
	case p.Preset == "" || p.hasOwnMode():
		return nil
	case p.IsNarrow() && p.Preset == agent.Copilot:
		return []string{"You may edit files. Expect any command to be denied, and do the step without it."}
	case p.IsNarrow():
		return []string{"You may edit files, and run the checks exactly as they are written above. " +
			"Expect any other command to be denied, and do the step without it."}
	}
	rules := []string{"You may run any command. It can write " + writesOnly + "."}
	switch {
	case network || p.IsInOurSandbox():
	case p.Preset == agent.Codex:
		rules = append(rules, "Your commands have no network, and cannot listen on a port. The checks have both.")
	default:
		rules = append(rules, "Your commands have no network, but for servers that the same command starts.")
	}
	if p.Preset == agent.Claude {
		rules = append(rules, "Your sandbox shows placeholders such as .bashrc, which the checks will not see. "+
			"If a tool such as pytest stops at one, give it the paths to work on.")
	}
	return rules
}

// ReadOnlyLimits is Limits for a Request that is ReadOnly.
func (p Program) ReadOnlyLimits() []string {
	if p.Preset == "" {
		return p.Limits(false)
	}
	return []string{"It is started read-only: it cannot change files, unless its own settings allow that."}
}

// allowFix says how to let a denied call through.
func (p Program) allowFix() string {
	const folder = "add the folder that it needs to `writable` in the config"
	switch rule := p.preset().Allow; {
	case p.IsInOurSandbox():
		return folder + ", or allow the call in its own settings"
	case p.Sandbox() == agent.BuiltIn || p.Wide:
		return folder + ", open the network with --network, or " + rule
	default:
		return rule
	}
}

// KeyIn returns the name of the variable, if any, from which the program would take an API key.
func (p Program) KeyIn(getenv func(string) string) string {
	for _, name := range p.preset().KeyVariables {
		if getenv(name) != "" {
			return name
		}
	}
	return ""
}

// AsText returns a prompt in which the program finds no @PATH, for which it would send that file to the model.
func (p Program) AsText(prompt string) string {
	mention := p.preset().Mention
	if mention == "" {
		return prompt
	}
	escaped := regexp.MustCompile(mention).ReplaceAllString(prompt, `${1}\@`)
	if escaped == prompt {
		return prompt
	}
	return "A backslash has been put before at signs below. Read the text without it.\n\n" + escaped
}
