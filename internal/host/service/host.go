package service

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"planwatchd/internal/base/safefile"
	"planwatchd/internal/base/text"
)

const (
	queryTimeout = 10 * time.Second
	// changeTimeout outlasts the 20 seconds that the daemon is given to stop.
	changeTimeout = 30 * time.Second
)

// change has a service manager's tool start, stop or register the service.
func change(ctx context.Context, tool string, args ...string) error {
	_, err := runWithin(ctx, changeTimeout, tool, args...)
	return err
}

// runTool returns what a service manager's tool prints. It keeps the tool's own words in the error.
func runTool(ctx context.Context, tool string, args ...string) (string, error) {
	return runWithin(ctx, queryTimeout, tool, args...)
}

func runWithin(ctx context.Context, timeout time.Duration, tool string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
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

// replaceFile writes a service file, and has activate tell the manager. If that fails, path is put back as it was.
func replaceFile(path, content string, activate func() error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	previous, readErr := os.ReadFile(path)
	if err := safefile.Write(path, []byte(content), 0o644); err != nil {
		return err
	}
	err := activate()
	switch { // err says more than a second failure would
	case err != nil && readErr == nil:
		_ = safefile.Write(path, previous, 0o644)
	case err != nil:
		_ = os.Remove(path)
	}
	return err
}
