package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"planwatchd/internal/base/text"
)

// commitTimeout bounds one call of a Committer. A filter may have gigabytes to read.
const commitTimeout = 10 * time.Minute

// Committer runs git's plumbing as the user: with their identity and their filters. It is the one part of this package
// that changes a repository. It runs no hooks, and has no terminal on which a filter could prompt.
type Committer struct {
	// Dir is a folder in a work tree.
	Dir string
	// GitDir, if set, makes Dir the top of a work tree of that repository.
	GitDir string
	// Index, if set, is a private index file.
	Index string
}

// Run returns git's output, without its last newline.
func (c Committer) Run(ctx context.Context, input string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, commitTimeout)
	defer cancel()
	cmd := Repo{Dir: c.Dir}.command(ctx, nil, append(c.options(), args...)...)
	for _, name := range []string{"GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL"} {
		if value, ok := os.LookupEnv(name); ok {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	if c.Index != "" {
		cmd.Env = append(cmd.Env, "GIT_INDEX_FILE="+c.Index)
	}
	cmd.Stdin = strings.NewReader(input)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) } // git then removes its locks
	cmd.WaitDelay = time.Second
	out, err := cmd.Output()
	if err != nil && ctx.Err() != nil {
		return "", fmt.Errorf("git %s did not finish: %w", args[0], ctx.Err())
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return "", fmt.Errorf("git %s: %s (%w)", args[0], text.Line(string(exit.Stderr), 400), err)
	}
	if errors.Is(err, exec.ErrWaitDelay) { // git has succeeded, and a filter has left an agent running
		err = nil
	}
	return strings.TrimSuffix(string(out), "\n"), err
}

func (c Committer) options() []string {
	options := []string{
		"--no-replace-objects", "-c", "i18n.commitEncoding=UTF-8",
		"-c", "core.fsync=objects,reference", "-c", "core.fsyncMethod=batch",
	}
	if c.GitDir != "" {
		options = append(options, "--git-dir", c.GitDir, "--work-tree", c.Dir)
	}
	if c.Index != "" {
		options = append(options, "-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false")
	}
	return options
}

// LookUp runs a command whose exit status 1 means no, or that there is no answer.
func (c Committer) LookUp(ctx context.Context, args ...string) (answer string, found bool, err error) {
	answer, err = c.Run(ctx, "", args...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 {
		return "", false, nil
	}
	return answer, err == nil, err
}
