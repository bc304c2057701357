package setup

import (
	"path/filepath"

	"planwatchd/internal/agent"
)

// settingsDir returns the absolute path of the folder that holds an agent's settings.
func settingsDir(settings agent.Settings, o Options) (string, error) {
	if settings.DirVariable != "" {
		if moved := o.Getenv(settings.DirVariable); moved != "" {
			return filepath.Abs(moved)
		}
	}
	if settings.ParentVariable != "" {
		if parent := o.Getenv(settings.ParentVariable); parent != "" {
			return filepath.Abs(filepath.Join(parent, filepath.Base(settings.Dir)))
		}
	}
	return filepath.Abs(filepath.Join(o.Home, settings.Dir))
}

// path returns the path of a file in the settings folder.
func (j *job) path(name string) string { return filepath.Join(j.dir, name) }

func (j *job) skillPath() string {
	skills := j.path("skills")
	if j.settings.SkillDir != "" {
		skills = filepath.Join(j.options.Home, j.settings.SkillDir)
	}
	return filepath.Join(skills, "planwatchd", "SKILL.md")
}
