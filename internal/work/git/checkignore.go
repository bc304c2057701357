package git

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"planwatchd/internal/base/text"
)

// probe is how we ask about a folder that is not on disk. Every ignore file that we write ends by including
// this name, so FOLDER/probe is ignored only if FOLDER is. Asking about "FOLDER/" would match "FOLDER/*" too.
const probe = ".git"

// IgnoreChecker applies saved ignore files, whatever the project holds now. It writes them to a temporary
// repository, and asks one `git check-ignore` process there. Close ends the process and removes the repository.
type IgnoreChecker struct {
	repo     Scratch
	prefix   string // leads from the top of repo to the folder that paths start from
	foldCase bool

	cmd    *exec.Cmd // nil until the first question
	in     io.Writer
	out    *bufio.Reader
	stderr strings.Builder
}

// NewIgnoreChecker starts from the rules that reach a folder from outside. It takes over repo, even if it fails.
func NewIgnoreChecker(repo Scratch, outside Excludes) (*IgnoreChecker, error) {
	c := &IgnoreChecker{repo: repo, foldCase: outside.FoldCase}
	for _, f := range outside.Files {
		if len(f.Prefix) > len(c.prefix) {
			c.prefix = f.Prefix
		}
	}
	for _, f := range outside.Files {
		if err := c.appendRules(strings.TrimSuffix(c.prefix, f.Prefix), f.Text); err != nil {
			c.Close()
			return nil, err
		}
	}
	return c, nil
}

// AddFile adds the text of a folder's .gitignore. It must come before any question about what that folder holds.
func (c *IgnoreChecker) AddFile(ctx context.Context, dir, rules string) error {
	err := c.appendRules(c.prefix+dir, rules)
	if err == nil && c.cmd != nil {
		// Git caches the rules of the folder that it was last asked about, until it is asked about another.
		_, err = c.Ignored(ctx, []string{"./"})
	}
	return err
}

func (c *IgnoreChecker) appendRules(dir, rules string) error {
	dir = filepath.Join(c.repo.dir, dir)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	f, err := os.OpenFile(filepath.Join(dir, ".gitignore"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(f, "%s\n!%s\n", strings.TrimPrefix(rules, "\ufeff"), probe)
	return errors.Join(err, f.Close())
}

func (c *IgnoreChecker) start(ctx context.Context) error {
	cmd := c.repo.command(ctx, "-c", fmt.Sprint("core.ignoreCase=", c.foldCase), "--no-literal-pathspecs",
		"check-ignore", "--no-index", "--stdin", "-z", "--verbose", "--non-matching")
	cmd.Stderr = &c.stderr
	var err error
	c.in, c.out, err = startWithPipes(cmd)
	if err == nil {
		c.cmd = cmd
	}
	return err
}

// Ignored reports for each path whether the rules exclude it or a folder above it. A folder's path ends in a slash.
func (c *IgnoreChecker) Ignored(ctx context.Context, paths []string) ([]bool, error) {
	if c.cmd == nil {
		if err := c.start(ctx); err != nil {
			return nil, err
		}
	}
	var questions []byte
	for _, path := range paths {
		if strings.HasSuffix(path, "/") {
			path += probe
		}
		questions = append(questions, "./"+c.prefix+path+"\x00"...) // "./" keeps a leading colon from being magic
	}
	cmd := c.cmd
	deadline := time.AfterFunc(timeout+time.Duration(len(paths))*time.Millisecond, func() { _ = cmd.Cancel() })
	defer deadline.Stop()
	var writer sync.WaitGroup // git answers as it reads, so writing first could fill both pipes
	defer writer.Wait()
	writer.Go(func() { _, _ = c.in.Write(questions) }) // a failure shows as a missing answer
	ignored := make([]bool, len(paths))
	for i := range ignored {
		var answer [4]string // source, line, pattern and path, each with its NUL
		for field := range answer {
			var err error
			answer[field], err = c.out.ReadString(0)
			if err != nil {
				c.stop()
				return nil, fmt.Errorf("git check-ignore did not answer: %s", text.Line(c.stderr.String(), 200))
			}
		}
		ignored[i] = answer[0] != "\x00" && answer[2][0] != '!'
	}
	return ignored, nil
}

func (c *IgnoreChecker) stop() {
	if c.cmd != nil {
		kill(c.cmd)
		c.cmd = nil
	}
}

// Close ends the process, and removes the repository.
func (c *IgnoreChecker) Close() {
	c.stop()
	c.repo.Remove()
}
