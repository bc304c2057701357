package git

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"planwatchd/internal/base/text"
)

// timeout bounds one call of git, unless the caller's context ends sooner.
const timeout = 10 * time.Second

// command prepares git to run in the folder without optional locks, and without
// the programs that a repository can configure. It also empties the settings named in disabled.
func (r Repo) command(ctx context.Context, disabled []string, args ...string) *exec.Cmd {
	options := []string{
		"--no-pager", "--no-optional-locks", "--literal-pathspecs",
		"-c", "core.fsmonitor=false",
		"-c", "core.hooksPath=/dev/null",
		"-c", "log.showSignature=false",
		"-c", "protocol.allow=never",
	}
	for _, name := range disabled {
		if fitsOption(name) {
			options = append(options, "-c", name+"=")
		}
	}
	cmd := exec.CommandContext(ctx, "git", append(options, args...)...)
	cmd.Dir = r.Dir
	cmd.WaitDelay = 100 * time.Millisecond
	cmd.Env = environment(disabled)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return cmd
}

// fitsOption reports whether -c can name a setting. The environment can name any, but only since git 2.31.
func fitsOption(name string) bool { return !strings.Contains(name, "=") }

// environment keeps the user's settings, such as safe.directory, and adds an empty one for each name
// in disabled. It drops git's other variables, which could point it at another repository.
func environment(disabled []string) []string {
	env := slices.DeleteFunc(os.Environ(), func(v string) bool {
		return strings.HasPrefix(v, "GIT_") && !strings.HasPrefix(v, "GIT_CONFIG_")
	})
	count, _ := strconv.Atoi(os.Getenv("GIT_CONFIG_COUNT")) // otherwise the user has none
	for _, name := range disabled {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", count, name), fmt.Sprintf("GIT_CONFIG_VALUE_%d=", count))
		count++
	}
	return append(env, fmt.Sprint("GIT_CONFIG_COUNT=", count),
		"GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=", "GIT_TERMINAL_PROMPT=0")
}

// run runs a command with a deadline, and returns its output.
func (r Repo) run(ctx context.Context, disabled []string, args ...string) (string, error) {
	return r.runWithInput(ctx, "", disabled, args...)
}

func (r Repo) runWithInput(ctx context.Context, input string, disabled []string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	cmd := r.command(ctx, disabled, args...)
	if input != "" {
		cmd.Stdin = strings.NewReader(input)
	}
	return output(ctx, cmd)
}

// output runs a command that was made with ctx. Its error has the first line of git's complaint.
func output(ctx context.Context, cmd *exec.Cmd) (string, error) {
	out, err := cmd.Output()
	if err != nil && ctx.Err() != nil {
		return string(out), fmt.Errorf("git did not answer: %w", ctx.Err())
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		first, _, _ := bytes.Cut(exit.Stderr, []byte("\n"))
		err = fmt.Errorf("%s (%w)", text.Line(string(first), 200), err)
	}
	return string(out), err
}

// startWithPipes starts a command that answers questions until it is killed.
func startWithPipes(cmd *exec.Cmd) (io.Writer, *bufio.Reader, error) {
	in, err := cmd.StdinPipe()
	if err != nil {
		return nil, nil, err
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return nil, nil, err
	}
	return in, bufio.NewReader(out), cmd.Start()
}

// kill ends a command that only reads, so that how it ends does not matter.
func kill(cmd *exec.Cmd) {
	_ = cmd.Cancel()
	_ = cmd.Wait()
}

// isCutOff reports whether git timed out or was cancelled, as opposed to being missing or refusing.
func isCutOff(err error) bool {
	return errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled) ||
		errors.Is(err, exec.ErrWaitDelay)
}

func splitAtNUL(out string) []string {
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 })
}
