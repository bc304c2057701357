package headless

import (
	"cmp"
	"path"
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

// Launch is how a program is started for one turn.
type Launch struct {
	// Line is the program and all its arguments, and Variables go in its environment.
	Line, Variables []string
	// Files has, by path, what the caller must write before the turn and remove after it.
	Files map[string]string
	// Mirrors has, by path, the folders that the caller must fill with links to all that is in another.
	Mirrors map[string]string
}

func (l *Launch) add(args ...string) { l.Line = append(l.Line, args...) }

// Launch returns how to start the program for one turn.
func (p Program) Launch(r Request) Launch {
	preset := p.preset()
	l := Launch{Line: slices.Clone(p.Command), Files: map[string]string{}}
	mode := preset.EditMode
	args := preset.WorkArgs
	if r.ReadOnly {
		l.Line = p.withoutMode()
		mode = preset.ReadOnlyMode
		args = preset.ReadOnlyArgs
	}
	if mode != "" && (r.ReadOnly || !p.hasOwnMode()) {
		l.add(preset.ModeFlags[0], mode)
	}
	l.add(args...)
	p.permit(&l, r)
	if preset.WritesSettingsDir && p.IsInOurSandbox() && !r.ReadOnly && r.Scratch != "" {
		p.mirrorSettings(&l, r)
	}
	if preset.BudgetFlag != "" && r.BudgetUSD > 0 {
		const least = 0.0001 // less would be printed as zero
		l.add(preset.BudgetFlag, strconv.FormatFloat(max(r.BudgetUSD, least), 'f', 4, 64))
	}
	return l
}

// mirrorSettings lets a program write beside its settings, and not to them: they can start programs as the user.
func (p Program) mirrorSettings(l *Launch, r Request) {
	profile, _ := agent.Find(p.Preset)
	parent := r.Scratch + "/home"
	dir := path.Join(parent, path.Base(r.SettingsDir))
	l.Mirrors = map[string]string{dir: r.SettingsDir}
	if variable := profile.Settings.ParentVariable; variable != "" {
		l.Mirrors[parent] = path.Dir(r.SettingsDir)
		l.Variables = append(l.Variables, variable+"="+parent)
	} else {
		l.Variables = append(l.Variables, profile.Settings.DirVariable+"="+dir)
	}
}

// CommandLine returns the program and all its arguments for one turn.
func (p Program) CommandLine(r Request) []string { return p.Launch(r).Line }

// SettingsDir returns the folder of the agent's own settings.
func (p Program) SettingsDir(getenv func(string) string) string {
	profile, _ := agent.Find(p.Preset)
	settings := profile.Settings
	if parent := getenv(settings.ParentVariable); parent != "" {
		return path.Join(parent, path.Base(settings.Dir))
	}
	return cmp.Or(getenv(settings.DirVariable), path.Join(getenv("HOME"), settings.Dir))
}

// Records returns the paths that the program must write in our sandbox. One without an extension is a folder.
func (p Program) Records(getenv func(string) string) (paths []string) {
	inHome := map[string]string{"$XDG_DATA_HOME": "/.local/share", "$XDG_STATE_HOME": "/.local/state"}
	for _, record := range p.preset().Records {
		if variable, rest, _ := strings.Cut(record, "/"); inHome[variable] != "" {
			paths = append(paths, path.Join(cmp.Or(getenv(variable[1:]), getenv("HOME")+inHome[variable]), rest))
		} else {
			paths = append(paths, path.Join(p.SettingsDir(getenv), record))
		}
	}
	return paths
}

// hasOwnFlag reports whether the user's arguments have a flag that takes a value.
func (p Program) hasOwnFlag(flag string) bool {
	return slices.ContainsFunc(p.Command[p.argsStart():], func(arg string) bool {
		return arg == flag || strings.HasPrefix(arg, flag+"=")
	})
}

// argsStart returns where the agent's arguments begin, after any wrapper's.
func (p Program) argsStart() int {
	args := p.preset().Args
	for i := range p.Command {
		if slices.Equal(p.Command[i:min(i+len(args), len(p.Command))], args) {
			return i
		}
	}
	return 0
}

// hasOwnMode reports whether the user's arguments choose the agent's permissions.
func (p Program) hasOwnMode() bool { return len(p.withoutMode()) < len(p.Command) }

// withoutMode returns the command less the user's choice of permissions. A wrapper's own flags stay.
func (p Program) withoutMode() []string {
	preset := p.preset()
	start := p.argsStart()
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
func (p Program) ReportsCost() bool { return p.preset().ReportsCost }

// ProjectSettings lists, relative to the root, where a project may have settings that the agent will load.
// The caller looks which of them exist.
func (p Program) ProjectSettings() []string { return p.preset().ProjectSettings }

// Environment returns env for a turn: less what ties a program to a parent agent's session,
// less the relative folders of PATH, and with our own variables.
func Environment(env []string, role Role, step string, attempt int) []string {
	dropped := []string{"PLANWATCHD_ROLE", "PLANWATCHD_STEP", "PLANWATCHD_ATTEMPT", "PLANWATCHD_OFF"}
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
		"PLANWATCHD_ROLE="+string(role), "PLANWATCHD_STEP="+step,
		"PLANWATCHD_ATTEMPT="+strconv.Itoa(attempt), "PLANWATCHD_OFF=1")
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
