package runner

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"planwatchd/internal/agent/headless"
	"planwatchd/internal/app/sandbox"
)

// writeFiles writes a program's settings for one turn, so that no turn can change those of the next.
func writeFiles(c Conversation, env []string) (launch headless.Launch, remove func(), err error) {
	remove = func() {
		for path := range launch.Files {
			os.Remove(path)
		}
		os.RemoveAll(c.Request.Scratch)
	}
	if c.Program.Preset != "" {
		dir := os.TempDir()
		if !filepath.IsAbs(dir) || strings.Contains(dir, ",") {
			dir = "/tmp" // Gemini CLI splits the path at commas, and silently skips a file that it cannot find
		}
		c.Request.SettingsDir = c.Program.SettingsDir(sandbox.Getenv(env))
		c.Request.Scratch, err = os.MkdirTemp(dir, "planwatchd-turn-")
	}
	launch = c.Program.Launch(c.Request)
	for path, content := range launch.Files {
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600))
	}
	for _, dir := range slices.Backward(slices.Sorted(maps.Keys(launch.Mirrors))) { // an inner one first
		err = errors.Join(err, mirror(dir, launch.Mirrors[dir]))
	}
	return launch, remove, err
}

// mirror gives dir a link to each entry of original that it does not have yet.
func mirror(dir, original string) error {
	err := os.MkdirAll(dir, 0o700)
	entries, _ := os.ReadDir(original) // the program will say what it misses
	for _, e := range entries {
		failed := os.Symlink(filepath.Join(original, e.Name()), filepath.Join(dir, e.Name()))
		if !errors.Is(failed, fs.ErrExist) {
			err = errors.Join(err, failed)
		}
	}
	return err
}

// withVariables returns an environment in which some variables replace any of their names.
func withVariables(env, variables []string) []string {
	for _, variable := range variables {
		name, _, _ := strings.Cut(variable, "=")
		env = append(slices.DeleteFunc(env, func(v string) bool { return strings.HasPrefix(v, name+"=") }), variable)
	}
	return env
}
