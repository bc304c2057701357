// Package confine holds the writes of a command, and of all that it starts, to some folders: with Landlock on Linux,
// and with sandbox-exec on macOS. Reading and the network stay open. The process that asks is never confined itself.
package confine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Rules say what a confined command may do.
type Rules struct {
	// Writable has folders and files, by their real paths.
	Writable []string
	// Socket is the daemon's, which must do nothing for the command.
	Socket string
}

// HelperFlag must make our program call Helper with the arguments after it.
const HelperFlag = "--confined"

const probeWord = "probe"

// Helper is the part of this package that runs in a process of its own. It returns an exit code.
func Helper(args []string) int {
	var err error
	if len(args) == 2 && args[0] == probeWord {
		err = tryLimits(args[1])
	} else {
		err = enter(args)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return 0
}

// Probe confines a process, and has it try what must work and what must not. An error says why commands cannot be
// confined here.
func Probe(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	dir, err := os.MkdirTemp("/tmp", "planwatchd-probe-") // a socket's path must be short
	if err != nil {
		dir, err = os.MkdirTemp("", "planwatchd-probe-")
	}
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	dir = Resolve(dir)
	self, err := selfPath()
	if err := errors.Join(err, os.MkdirAll(dir+"/in/sub", 0o700)); err != nil {
		return err
	}
	launcher := Rules{Writable: []string{dir + "/in"}, Socket: dir + "/in/socket"}.Launcher()
	probe := exec.CommandContext(ctx, launcher.Path)
	probe.Args = slices.Concat(launcher.Args, []string{self, HelperFlag, probeWord, dir})
	out, err := probe.CombinedOutput()
	if line, _, _ := strings.Cut(string(out), "\n"); err != nil && line != "" {
		return errors.New(line)
	}
	return err
}

func tryLimits(dir string) error {
	err := errors.Join(os.WriteFile(dir+"/in/file", nil, 0o600), os.Rename(dir+"/in/file", dir+"/in/sub/file"),
		os.WriteFile(os.DevNull, nil, 0o600))
	switch {
	case err != nil:
		return fmt.Errorf("the sandbox refuses what it should allow: %w", err)
	case os.WriteFile(dir+"/out", nil, 0o600) == nil:
		return errors.New("the sandbox lets a command write outside it")
	case reachesDaemon(dir + "/in/socket"):
		return errors.New("the sandbox lets a command use planwatchd's socket")
	}
	return nil
}

// Resolve resolves the links in as much of an absolute path as exists.
func Resolve(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(Resolve(parent), filepath.Base(path))
	}
	return path
}

// Allows reports whether an absolute path may be written.
func (r Rules) Allows(path string) bool {
	path = Resolve(path) + "/"
	for _, dir := range r.Writable {
		if strings.HasPrefix(path, strings.TrimSuffix(dir, "/")+"/") {
			return true
		}
	}
	return false
}
