package headless

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"planwatchd/internal/agent"
)

// Presets names the agents whose flags and events we know.
func Presets() (names []agent.Name) {
	for _, profile := range agent.Profiles() {
		if profile.Headless.Command != "" {
			names = append(names, profile.Name)
		}
	}
	return names
}

// FromPreset returns a built-in agent with the user's arguments. command, if any, replaces the program's name.
func FromPreset(name agent.Name, command, args []string) Program {
	p := Program{Name: string(name), Preset: name}
	if len(command) == 0 {
		command = []string{p.preset().Command}
	}
	p.Command = slices.Concat(command, p.preset().Args, args)
	return p
}

// preset is empty for any other program.
func (p Program) preset() agent.Headless {
	profile, _ := agent.Find(p.Preset)
	return profile.Headless
}

// CommandLine returns the program and all its arguments for one turn.
func (p Program) CommandLine(r Request) []string {
	preset := p.preset()
	line := slices.Clone(p.Command)
	if preset.Command == "" {
		return line
	}
	switch {
	case r.ReadOnly:
		line = slices.Concat(p.withoutMode(), []string{preset.ModeFlags[0], preset.ReadOnlyMode}, preset.ReadOnlyArgs)
	case !p.hasOwnMode():
		line = append(line, preset.ModeFlags[0], preset.EditMode)
	}
	if !r.ReadOnly {
		line = append(line, preset.WorkArgs...)
	}
	line = append(line, p.trustArgs(r.Trust)...)
	if preset.PolicyFlag != "" && r.PolicyFile != "" {
		line = append(line, preset.PolicyFlag+"="+r.PolicyFile)
	}
	if preset.AllowFlag != "" && !r.ReadOnly {
		for _, command := range allowable(r.Checks) {
			line = append(line, preset.AllowFlag+"="+fmt.Sprintf(preset.AllowRule, command))
		}
	}
	if preset.BudgetFlag != "" && r.BudgetUSD > 0 {
		const least = 0.0001 // less would be printed as zero
		line = append(line, preset.BudgetFlag, strconv.FormatFloat(max(r.BudgetUSD, least), 'f', 4, 64))
	}
	return line
}

// Policy returns the text that every turn needs in its Request's PolicyFile, or "".
func (p Program) Policy() string { return p.preset().Policy }

// hasOwnMode reports whether the user's arguments choose the agent's permissions.
func (p Program) hasOwnMode() bool { return len(p.withoutMode()) < len(p.Command) }

// withoutMode returns the command less the user's choice of permissions. A wrapper's own flags stay.
func (p Program) withoutMode() []string {
	preset := p.preset()
	start := 0
	for i := range p.Command {
		if slices.Equal(p.Command[i:min(i+len(preset.Args), len(p.Command))], preset.Args) {
			start = i
			break
		}
	}
	kept := slices.Clone(p.Command[:start])
	for i := start; i < len(p.Command); i++ {
		flag, _, hasValue := strings.Cut(p.Command[i], "=")
		isMode := slices.Contains(preset.ModeFlags, flag)
		switch {
		case isMode && !hasValue:
			i++
		case !isMode && !slices.Contains(preset.BypassFlags, flag):
			kept = append(kept, p.Command[i])
		}
	}
	return kept
}

// ReportsCost reports whether a Turn's Spend has dollars in it, and so whether a cap on cost can hold.
func (p Program) ReportsCost() bool { return p.preset().BudgetFlag != "" }

// Limits tells a person, in short sentences, what the agent can and cannot do when it may edit.
func (p Program) Limits() []string {
	switch {
	case p.preset().Command == "":
		return []string{"planwatchd does not confine it: it can change any file, run any command and use the network."}
	case p.hasOwnMode():
		return []string{"Your config chooses its permissions, so it may be able to run any command and use the network."}
	}
	return p.preset().Limits
}

// ReadOnlyLimits is Limits for a Request that is ReadOnly.
func (p Program) ReadOnlyLimits() []string {
	if p.preset().Command == "" {
		return p.Limits()
	}
	return []string{"It is started read-only: it cannot change files, unless its own settings allow that."}
}

// ProjectSettings lists, relative to the root, where a project may have settings that the agent will load.
// The caller looks which of them exist.
func (p Program) ProjectSettings() []string { return p.preset().ProjectSettings }

// Environment returns env for a turn: less what ties a program to a parent agent's session,
// less the relative folders of PATH, and with our own variables.
func Environment(env []string, role Role, step string, attempt int) []string {
	dropped := []string{"PLANWATCHD_ROLE", "PLANWATCHD_STEP", "PLANWATCHD_ATTEMPT", "PLANWATCHD_OFF", "PLANWATCHD_TURN"}
	for _, profile := range agent.Profiles() {
		v := profile.Variables
		dropped = append(dropped, v.SessionID, v.ThreadID, v.PID, v.ServerProjectDir, v.HookProjectDir, v.NetworkDisabled)
		dropped = append(dropped, profile.Headless.ParentVariables...)
	}
	var kept []string
	for _, variable := range env {
		name, value, _ := strings.Cut(variable, "=")
		if name == "PATH" {
			variable = "PATH=" + absoluteFolders(value)
		}
		if !slices.Contains(dropped, name) {
			kept = append(kept, variable)
		}
	}
	return append(kept,
		"PLANWATCHD_ROLE="+string(role), "PLANWATCHD_STEP="+step, "PLANWATCHD_ATTEMPT="+strconv.Itoa(attempt), "PLANWATCHD_OFF=1")
}

// absoluteFolders drops the relative folders of PATH, so that a project cannot supply the agent's binary or the
// interpreter that its #! line looks up.
func absoluteFolders(path string) string {
	folders := slices.DeleteFunc(strings.Split(path, ":"), func(dir string) bool { return !strings.HasPrefix(dir, "/") })
	if len(folders) == 0 {
		return "/usr/bin:/bin" // an empty PATH means the current folder
	}
	return strings.Join(folders, ":")
}
