// Package git asks a repository about its files, its branch and its commits. It
// changes nothing there, and runs no program that the repository configures.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"planwatchd/internal/safefile"
	"planwatchd/internal/text"
)

// timeout bounds one call of git, unless the caller's context ends sooner.
const timeout = 10 * time.Second

// Repo is the repository, if there is one, whose work tree holds a folder.
type Repo struct {
	Dir string // absolute, with symlinks resolved
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// locate returns the folder with the HEAD of the work tree that holds the
// folder, and the top of that work tree. Both are "" outside one.
func (r Repo) locate() (dir, top string) {
	for top = r.Dir; ; top = filepath.Dir(top) {
		dir = filepath.Join(top, ".git")
		if pointer, _, err := safefile.ReadHead(dir, 4096); err == nil {
			dir = strings.TrimSpace(strings.TrimPrefix(string(pointer), "gitdir:"))
			if !filepath.IsAbs(dir) {
				dir = filepath.Join(top, dir)
			}
		}
		if exists(filepath.Join(dir, "HEAD")) {
			return dir, top
		}
		if top == filepath.Dir(top) {
			return "", ""
		}
	}
}

// Exists reports whether the folder is in a git work tree.
func (r Repo) Exists() bool {
	dir, _ := r.locate()
	return dir != ""
}

// Branch returns the checked-out branch, or "" if there is none.
func (r Repo) Branch() string {
	dir, _ := r.locate()
	if dir == "" {
		return ""
	}
	head, _, _ := safefile.ReadHead(filepath.Join(dir, "HEAD"), 512)
	if branch, ok := strings.CutPrefix(strings.TrimSpace(string(head)), "ref: refs/heads/"); ok && branch != ".invalid" {
		return branch
	}
	return ""
}

// Merging reports whether a merge, a rebase or the like is under way.
func (r Repo) Merging() bool {
	dir, _ := r.locate()
	markers := []string{"MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply"}
	return dir != "" && slices.ContainsFunc(markers, func(name string) bool { return exists(filepath.Join(dir, name)) })
}

// AtWork reports whether git is merging, or holds the index or HEAD. In the
// middle of a checkout, it would call the files that it has written uncommitted.
func (r Repo) AtWork() bool {
	const abandoned = 10 * time.Minute // a git that crashed leaves its lock
	dir, _ := r.locate()
	return r.Merging() || dir != "" && slices.ContainsFunc([]string{"index.lock", "HEAD.lock"}, func(name string) bool {
		info, err := os.Lstat(filepath.Join(dir, name))
		return err == nil && time.Since(info.ModTime()) < abandoned
	})
}

// command prepares git to run in the folder without optional locks, and without
// the programs that a repository can configure. It also empties the settings named in disabled.
func (r Repo) command(ctx context.Context, disabled []string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", append([]string{
		"--no-pager", "--no-optional-locks", "--literal-pathspecs",
		"-c", "core.fsmonitor=false",
		"-c", "core.hooksPath=/dev/null",
		"-c", "log.showSignature=false",
		"-c", "protocol.allow=never",
	}, args...)...)
	cmd.Dir = r.Dir
	cmd.WaitDelay = 100 * time.Millisecond
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool {
		kept := strings.HasPrefix(v, "GIT_CONFIG_GLOBAL=") || strings.HasPrefix(v, "GIT_CONFIG_NOSYSTEM=")
		return strings.HasPrefix(v, "GIT_") && !kept
	})
	cmd.Env = append(cmd.Env, "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=", "GIT_TERMINAL_PROMPT=0")
	cmd.Env = append(cmd.Env, fmt.Sprint("GIT_CONFIG_COUNT=", len(disabled)))
	for i, name := range disabled {
		cmd.Env = append(cmd.Env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, name), fmt.Sprintf("GIT_CONFIG_VALUE_%d=", i))
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return cmd
}

// run runs a command with a deadline, and returns its output.
func (r Repo) run(ctx context.Context, disabled []string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	out, err := r.command(ctx, disabled, args...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		first, _, _ := bytes.Cut(exit.Stderr, []byte("\n"))
		err = fmt.Errorf("%s (%w)", text.Line(string(first), 200), err)
	}
	return string(out), err
}

// status runs git status. Comparing a file runs its clean filter, and no option
// turns filters off, so each one that is configured is emptied by name.
func (r Repo) status(ctx context.Context, args ...string) ([]string, error) {
	filters, err := r.run(ctx, nil, "config", "-z", "--name-only", "--get-regexp", `^filter\.`)
	if exit, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || exit.ExitCode() != 1) { // 1 means none
		return nil, err
	}
	command := []string{"status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=all"}
	out, err := r.run(ctx, splitAtNUL(filters), append(command, args...)...)
	return splitAtNUL(out), err
}

func splitAtNUL(out string) []string {
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 })
}

// Tracking is what git knows about a file.
type Tracking uint8

// The kinds of tracking.
const (
	Untracked Tracking = iota
	Modified           // tracked, with uncommitted changes
	Committed          // tracked, and as it was committed
)

// Tracking asks git about the file at an absolute path.
func (r Repo) Tracking(ctx context.Context, file string) (Tracking, error) {
	if dir, _ := r.locate(); dir == "" || !exists(filepath.Join(dir, "index")) {
		return Untracked, nil
	}
	lines, err := r.status(ctx, "--ignored", "--untracked-files=all", "--", file)
	switch {
	case err != nil:
		return Untracked, err
	case len(lines) == 0:
		return Committed, nil
	case slices.ContainsFunc(lines, func(line string) bool { return line[0] == '?' || line[0] == '!' }):
		return Untracked, nil
	}
	return Modified, nil
}

// Changes returns the lines of `git status --short`, with paths relative to the folder.
func (r Repo) Changes(ctx context.Context) ([]string, error) {
	_, top := r.locate()
	lines, err := r.status(ctx, "--untracked-files=all", "--", ".")
	prefix := strings.TrimPrefix(r.Dir+"/", strings.TrimSuffix(top, "/")+"/")
	const codes = len("XY ")
	for i, line := range lines {
		if len(line) > codes {
			lines[i] = line[:codes] + strings.TrimPrefix(line[codes:], prefix)
		}
	}
	return lines, err
}

// Commits returns the last five commits, one line each. A repository may have none yet.
func (r Repo) Commits(ctx context.Context) []string {
	out, _ := r.run(ctx, nil, "log", "-5", "-z", "--no-color", "--format=%h %s")
	return splitAtNUL(out)
}

// Ignores reports whether git ignores a path in the folder.
func (r Repo) Ignores(ctx context.Context, path string) bool {
	_, err := r.run(ctx, nil, "--no-literal-pathspecs", "check-ignore", "-q", "--no-index", path)
	return err == nil
}
