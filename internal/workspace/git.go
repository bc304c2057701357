package workspace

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

// gitTimeout bounds one call of git, unless the caller's context ends sooner.
const gitTimeout = 10 * time.Second

// gitDir returns the folder with the HEAD of the work tree that holds the
// root, and the top of that work tree. Both are "" outside one.
func (p Project) gitDir() (dir, top string) {
	for top = p.Root; ; top = filepath.Dir(top) {
		dir = filepath.Join(top, ".git")
		if pointer, _, err := safefile.ReadHead(dir, 4096); err == nil {
			if dir = strings.TrimSpace(strings.TrimPrefix(string(pointer), "gitdir:")); !filepath.IsAbs(dir) {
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

// InGit reports whether the project is in a git work tree.
func (p Project) InGit() bool {
	dir, _ := p.gitDir()
	return dir != ""
}

// Branch returns the checked-out branch, or "" if there is none.
func (p Project) Branch() string {
	dir, _ := p.gitDir()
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
func (p Project) Merging() bool {
	dir, _ := p.gitDir()
	return dir != "" && slices.ContainsFunc([]string{"MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply"},
		func(name string) bool { return exists(filepath.Join(dir, name)) })
}

// GitAtWork reports whether git is merging, or holds the index or HEAD. In the
// middle of a checkout, it would call the files that it has written uncommitted.
func (p Project) GitAtWork() bool {
	const abandoned = 10 * time.Minute // a git that crashed leaves its lock
	dir, _ := p.gitDir()
	return p.Merging() || dir != "" && slices.ContainsFunc([]string{"index.lock", "HEAD.lock"}, func(name string) bool {
		info, err := os.Lstat(filepath.Join(dir, name))
		return err == nil && time.Since(info.ModTime()) < abandoned
	})
}

// git runs git in the root with a deadline, without optional locks, and without
// the programs that a repository can configure. off names more settings to empty.
func (p Project) git(ctx context.Context, off []string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, gitTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, "git", append([]string{
		"--no-pager", "--no-optional-locks", "--literal-pathspecs", "-c", "core.fsmonitor=false", "-c", "core.hooksPath=/dev/null",
		"-c", "log.showSignature=false", "-c", "protocol.allow=never",
	}, args...)...)
	cmd.Dir, cmd.WaitDelay = p.Root, 100*time.Millisecond
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool {
		return strings.HasPrefix(v, "GIT_") && !strings.HasPrefix(v, "GIT_CONFIG_GLOBAL=") && !strings.HasPrefix(v, "GIT_CONFIG_NOSYSTEM=")
	})
	cmd.Env = append(cmd.Env, "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=", "GIT_TERMINAL_PROMPT=0", fmt.Sprint("GIT_CONFIG_COUNT=", len(off)))
	for i, name := range off {
		cmd.Env = append(cmd.Env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, name), fmt.Sprintf("GIT_CONFIG_VALUE_%d=", i))
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		first, _, _ := bytes.Cut(exit.Stderr, []byte("\n"))
		err = fmt.Errorf("%s (%w)", text.Line(string(first), 200), err)
	}
	return string(out), err
}

// status runs git status. Comparing a file runs its clean filter, and no option
// turns filters off, so each one that is configured is emptied by name.
func (p Project) status(ctx context.Context, args ...string) ([]string, error) {
	filters, err := p.git(ctx, nil, "config", "-z", "--name-only", "--get-regexp", `^filter\.`)
	if exit, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || exit.ExitCode() != 1) { // 1 means none
		return nil, err
	}
	out, err := p.git(ctx, records(filters), append([]string{"status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=all"}, args...)...)
	return records(out), err
}

func records(out string) []string {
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

// Tracking asks git about a plan.
func (p Project) Tracking(ctx context.Context, f *File) (Tracking, error) {
	if dir, _ := p.gitDir(); dir == "" || !exists(filepath.Join(dir, "index")) {
		return Untracked, nil
	}
	lines, err := p.status(ctx, "--ignored", "--untracked-files=all", "--", f.target)
	switch {
	case err != nil:
		return Untracked, fmt.Errorf("asking git about %s: %w", f.Path, err)
	case len(lines) == 0:
		return Committed, nil
	case slices.ContainsFunc(lines, func(line string) bool { return line[0] == '?' || line[0] == '!' }):
		return Untracked, nil
	}
	return Modified, nil
}

// Changes returns the lines of `git status --short`, with paths relative to the root.
func (p Project) Changes(ctx context.Context) ([]string, error) {
	_, top := p.gitDir()
	lines, err := p.status(ctx, "--untracked-files=all", "--", ".")
	prefix := strings.TrimPrefix(p.Root+"/", strings.TrimSuffix(top, "/")+"/")
	const codes = len("XY ")
	for i, line := range lines {
		if len(line) > codes {
			lines[i] = line[:codes] + strings.TrimPrefix(line[codes:], prefix)
		}
	}
	return lines, err
}

// Commits returns the last five commits, one line each. A repository may have none yet.
func (p Project) Commits(ctx context.Context) []string {
	out, _ := p.git(ctx, nil, "log", "-5", "-z", "--no-color", "--format=%h %s")
	return records(out)
}

// Ignores reports whether git ignores a path in the root.
func (p Project) Ignores(ctx context.Context, path string) bool {
	_, err := p.git(ctx, nil, "--no-literal-pathspecs", "check-ignore", "-q", "--no-index", path)
	return err == nil
}
