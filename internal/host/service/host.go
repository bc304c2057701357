package service

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	kardianos "github.com/kardianos/service"

	"planwatchd/internal/base/safefile"
	"planwatchd/internal/base/text"
)

const commandTimeout = 10 * time.Second

// library is the part of kardianos.Service that we rely on.
type library interface {
	Install() error
	Uninstall() error
	Start() error
	Stop() error
	Restart() error
}

// newLibrary returns a user service of the named system, whose file is content.
// The system is chosen by name because the library's own detection looks at
// pid 1, which says nothing about the user's service manager.
//
// The library reads content as a template, in which "{{" cannot be escaped.
func newLibrary(system, fileOption, content, executable string) (library, error) {
	for _, s := range kardianos.AvailableSystems() {
		if s.String() == system {
			return s.New(nil, &kardianos.Config{
				Name:       "planwatchd",
				Executable: executable,
				Option:     kardianos.KeyValue{"UserService": true, fileOption: content},
			})
		}
	}
	return nil, noManager(system + " is not available")
}

// runTool returns what a service manager's tool prints. Unlike the library it has
// a deadline, and keeps the tool's own words in the error.
func runTool(ctx context.Context, tool string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(ctx, tool, args...)
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	cmd.WaitDelay = time.Second
	err := cmd.Run()
	switch {
	case err != nil && ctx.Err() != nil:
		err = fmt.Errorf("%s did not answer: %w", tool, ctx.Err())
	case err != nil && stderr.Len() > 0:
		err = fmt.Errorf("%s: %s", tool, text.Line(stderr.String(), 300))
	}
	return strings.TrimSpace(stdout.String()), err
}

// replaceFile makes room for write, which refuses to overwrite. If write fails,
// path is put back as it was.
func replaceFile(path string, write func() error) error {
	previous := path + ".previous"
	upgrade := safefile.Exists(path)
	if upgrade {
		if err := os.Rename(path, previous); err != nil {
			return err
		}
	}
	err := write()
	switch {
	case err == nil && upgrade:
		return os.Remove(previous)
	case err != nil && upgrade:
		_ = os.Rename(previous, path) // err says more than a second failure would
	case err != nil:
		_ = os.Remove(path) // it may never have been made
	}
	return err
}
