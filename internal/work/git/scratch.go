package git

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Scratch is an empty, temporary repository. Git runs there without the user's settings. Remove deletes it.
type Scratch struct {
	dir string
}

// NewScratch makes one in the folder parent, or in the system's temporary folder if that is "".
// Its name starts with prefix.
func NewScratch(parent, prefix string, sha256 bool) (Scratch, error) {
	dir, err := os.MkdirTemp(parent, prefix)
	if err != nil {
		return Scratch{}, err
	}
	s := Scratch{dir}
	config := ""
	if sha256 {
		config = "[core]\nrepositoryFormatVersion = 1\n[extensions]\nobjectFormat = sha256\n"
	}
	err = errors.Join(
		os.MkdirAll(filepath.Join(s.gitDir(), "objects"), 0o700),
		os.Mkdir(filepath.Join(s.gitDir(), "refs"), 0o700),
		os.WriteFile(filepath.Join(s.gitDir(), "HEAD"), []byte("ref: refs/heads/main\n"), 0o600),
		os.WriteFile(filepath.Join(s.gitDir(), "config"), []byte(config), 0o600))
	if err != nil {
		s.Remove()
	}
	return s, err
}

func (s Scratch) gitDir() string { return filepath.Join(s.dir, ".git") }

// Remove deletes the repository. A failure only leaves temporary files behind.
func (s Scratch) Remove() { _ = os.RemoveAll(s.dir) }

func (s Scratch) command(ctx context.Context, args ...string) *exec.Cmd {
	options := []string{
		"--git-dir", ".git", "--work-tree", ".",
		"-c", "core.excludesFile=/dev/null", "-c", "core.attributesFile=/dev/null", "-c", "core.fsync=none",
	}
	cmd := Repo{Dir: s.dir}.command(ctx, nil, append(options, args...)...)
	ignoreUserConfig(cmd)
	return cmd
}

// ignoreUserConfig keeps a command from reading settings. Git before 2.32 still reads ~/.gitconfig.
func ignoreUserConfig(cmd *exec.Cmd) {
	cmd.Env = slices.DeleteFunc(cmd.Env, func(v string) bool { return strings.HasPrefix(v, "GIT_CONFIG_") })
	cmd.Env = append(cmd.Env, "GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1", "GIT_ATTR_NOSYSTEM=1")
}

// Run runs git in the repository, and returns its output. Input may be nil.
func (s Scratch) Run(ctx context.Context, input io.Reader, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute) // it may have many megabytes to compare
	defer cancel()
	cmd := s.command(ctx, args...)
	cmd.Stdin = input
	return output(ctx, cmd)
}

// Installed reports whether there is a git that can run. The stub that macOS ships cannot.
// A git that does not answer in time counts as installed.
func Installed(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	cmd := Repo{Dir: "/"}.command(ctx, nil, "version")
	ignoreUserConfig(cmd)
	_, err := output(ctx, cmd)
	return err == nil || isCutOff(err)
}
