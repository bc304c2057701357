package landing

import (
	"path"
	"strings"
)

// Step is the step whose work is to land.
type Step struct {
	// Text is its label, its prose, and a line "Files: a, b". It never has the step's commands.
	Text string
	// Changed has the paths that this plan's earlier work has changed.
	Changed map[string]bool
}

// Held is a change that does not land, and is named to the agent and the user. A folder stands for what it holds.
type Held struct {
	Path string `json:"path"`
	Why  Reason `json:"why"`
}

// Reason says why a change is held back. The values are stored.
type Reason string

// The reasons.
const (
	OldIgnored        Reason = "old_ignored"
	Settings          Reason = "agent_settings"
	DiscardsEdits     Reason = "discards_edits"
	DependencyRemoval Reason = "dependency_removal"
	NotCopied         Reason = "not_copied"
	Unreadable        Reason = "unreadable"
)

// Sentence explains the reason to a person or an agent.
func (r Reason) Sentence() string {
	switch r {
	case OldIgnored:
		return "Git ignores it, and it was there before the plan's first run."
	case Settings:
		return "An agent loads hooks, MCP servers or permissions from it."
	case DiscardsEdits:
		return "Putting it back to its committed content would discard uncommitted edits."
	case DependencyRemoval:
		return "The change removes a whole folder of dependencies."
	case NotCopied:
		return "The change would replace something in the project that is not in the copy."
	case Unreadable:
		return "It cannot be read in the copy."
	}
	return string(r)
}

// Change is what is known of one changed path.
type Change struct {
	File
	Plan bool
	// Old says that it was there at the plan's first run, and ignored.
	Old bool
	// Reverted says that it had uncommitted edits as the step began, and now has its committed content.
	Reverted bool
	// EditedBeforePlan says that it had uncommitted edits at the plan's first run.
	EditedBeforePlan bool
	// RootRemoved says that the folder which Classify gives as its root is gone.
	RootRemoved bool
	// EmptyRemoved says that it was a folder without files and is gone, while its parent is not.
	EmptyRemoved bool
	// Replaces names the path that was not copied, if the change would replace that or a part of it.
	Replaces string
}

// Action is what becomes of a change.
type Action uint8

// The actions.
const (
	// Land makes the change in the checkout.
	Land Action = iota
	// Stay leaves it in the copy alone.
	Stay
	// PutBack undoes it in the copy.
	PutBack
)

// Verdict is the decision about a change.
type Verdict struct {
	Action Action
	Why    Reason // set if the change is reported as held back
}

// Decider decides the changes of one step.
type Decider struct {
	step     Step
	workDir  string
	settings []string
}

// NewDecider prepares for a step that starts in workDir, a path from the top of the work tree, or "".
func NewDecider(step Step, workDir string) Decider { return Decider{step, workDir, AgentSettings()} }

// Decide says what becomes of a change.
func (d Decider) Decide(c Change) Verdict {
	if c.Plan {
		return Verdict{Action: PutBack}
	}
	class, root := Classify(c.File)
	unlessNamed := func(root string, v Verdict) Verdict {
		if d.names(c.Path, root) {
			return Verdict{Action: Land}
		}
		return v
	}
	// Packages ship their authors' settings, which no agent loads from there.
	if settings := d.settingsRoot(c.File); settings != "" && (class == Work || class == Ignored) {
		return unlessNamed(settings, Verdict{PutBack, Settings})
	}
	switch {
	case class == BuildOutput:
		return unlessNamed(root, Verdict{Action: Stay})
	case c.Replaces != "":
		return unlessNamed(c.Replaces, Verdict{PutBack, NotCopied})
	case class == Dependency && c.RootRemoved:
		return unlessNamed(root, Verdict{PutBack, DependencyRemoval})
	case class == Ignored && c.Old:
		return unlessNamed(root, Verdict{PutBack, OldIgnored})
	case c.Reverted && (c.EditedBeforePlan || !d.step.Changed[c.Path]):
		return unlessNamed(c.Path, Verdict{PutBack, DiscardsEdits})
	case class == Work && c.EmptyRemoved: // `git clean -fd` removes these, and no commit can prevent that
		return unlessNamed(c.Path, Verdict{Action: PutBack})
	}
	return Verdict{Action: Land}
}

// settingsRoot returns the agent's file or folder of settings that f is part of, or "".
// It ignores case, as some file systems do.
func (d Decider) settingsRoot(f File) string {
	for end := len(f.Path); end > 0; end = strings.LastIndexByte(f.Path[:end], '/') {
		for _, settings := range d.settings {
			if endsWith(f.Path[:end], settings) {
				return f.Path[:end]
			}
		}
	}
	for _, settings := range d.settings {
		// A link in place of .claude would bring in settings from anywhere.
		if !f.Folder && strings.Contains(settings, "/") && endsWith(f.Path, path.Dir(settings)) {
			return f.Path
		}
	}
	return ""
}

func endsWith(file, tail string) bool {
	start := len(file) - len(tail)
	return start >= 0 && (start == 0 || file[start-1] == '/') && strings.EqualFold(file[start:], tail)
}
