// Package git asks a repository about its files, its branch and its commits. A Repo changes nothing there,
// and runs no program that the repository configures. Only a Committer does, for a run on a branch.
package git

import (
	"context"
	"path/filepath"
	"strings"

	"planwatchd/internal/base/safefile"
)

// Repo is the repository, if there is one, whose work tree holds a folder.
type Repo struct {
	Dir string // absolute, with symlinks resolved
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
		if safefile.Exists(filepath.Join(dir, "HEAD")) {
			return dir, top
		}
		if top == filepath.Dir(top) {
			return "", ""
		}
	}
}

// Locate returns the git folder and the top of the work tree that holds the folder. Both are "" outside one.
func (r Repo) Locate() (gitDir, top string) { return r.locate() }

// Exists reports whether the folder is in a git work tree.
func (r Repo) Exists() bool {
	dir, _ := r.locate()
	return dir != ""
}

func (r Repo) hasIndex() bool {
	dir, _ := r.locate()
	return dir != "" && safefile.Exists(filepath.Join(dir, "index"))
}

// Check returns git's version, or why it is of no use in the folder.
func (r Repo) Check(ctx context.Context) (version string, err error) {
	version, err = r.run(ctx, nil, "version")
	if err == nil && r.Exists() {
		_, err = r.status(ctx, "--untracked-files=no", "--", ".gitignore") // any one path keeps it quick
	}
	if err == nil {
		_, err = r.Excludes(ctx, false)
	}
	return strings.TrimSpace(version), err
}

// Commits returns the last five commits, one line each. A repository may have none yet.
func (r Repo) Commits(ctx context.Context) []string {
	out, _ := r.run(ctx, nil, "log", "-5", "-z", "--no-color", "--format=%h %s")
	return splitAtNUL(out)
}

// WouldAdd reports whether git says that it does not ignore a path in the folder.
func (r Repo) WouldAdd(ctx context.Context, path string) bool {
	if !r.Exists() || r.Ignores(ctx, path) {
		return false
	}
	_, err := r.run(ctx, nil, "rev-parse", "--git-dir") // a git that refuses ignores nothing either
	return err == nil
}

// Ignores reports whether git ignores a path in the folder.
func (r Repo) Ignores(ctx context.Context, path string) bool {
	_, err := r.run(ctx, nil, "--no-literal-pathspecs", "check-ignore", "-q", "--no-index", path)
	return err == nil
}
