package setup

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Settings call planwatchd through a script for sh, which gets the binary's path as $0. An upgrade may
// take that path away, so the script falls back on the PATH. Naming sh suits an agent that uses another shell.
//
// Changing hookScript makes every Codex user trust the hooks again, and the old text must still be recognised.
const (
	programName = "planwatchd"
	shell       = "/bin/sh"

	// Without a binary, or with only a version manager's dead shim, a hook takes its input and
	// succeeds in silence: an agent may take a failure for a refusal.
	hookScript   = `[ -x "$0" ] && exec "$0" "$@"; exec 2>/dev/null; planwatchd "$@" || cat >/dev/null; exit 0`
	hookLauncher = shell + " -c '" + hookScript + "' "

	serverScript = `[ -x "$0" ] && exec "$0" "$@"; exec planwatchd "$@"`
)

// serverCommand returns the words that start the MCP server.
func serverCommand(program string, args ...string) []string {
	return append([]string{shell, "-c", serverScript, program}, args...)
}

// splitServerCommand undoes serverCommand. It also reads a command that names its program directly.
func splitServerCommand(words []string) (program string, args []string) {
	launcher := []string{shell, "-c", serverScript}
	if len(words) > len(launcher) && slices.Equal(words[:len(launcher)], launcher) {
		words = words[len(launcher):]
	}
	if len(words) == 0 {
		return "", nil
	}
	return words[0], words[1:]
}

// isOurs reports whether a program named in the settings is some planwatchd.
func (j *job) isOurs(program string) bool {
	return strings.HasPrefix(filepath.Base(program), programName) ||
		program != "" && (program == j.options.Executable || program == j.receipt.Executable)
}

// fallback returns what a launcher runs in place of a program that is gone, or "".
func (j *job) fallback(program string) string {
	if isRunnable(program) {
		return ""
	}
	for _, dir := range filepath.SplitList(j.options.Getenv("PATH")) {
		if path := filepath.Join(dir, programName); filepath.IsAbs(path) && isRunnable(path) {
			return path
		}
	}
	return ""
}

func isRunnable(path string) bool {
	_, err := exec.LookPath(path)
	return err == nil
}
