package git

import (
	"context"
	"io/fs"
	"path/filepath"
	"strings"

	"planwatchd/internal/base/safefile"
)

// ListFiles returns the folder's files that git does not ignore. Outside a
// repository, git still reads .gitignore for us through an empty one.
// Where git is missing or refuses, it returns all files.
func (r Repo) ListFiles(ctx context.Context) ([]string, error) {
	governed := r.Governs(ctx)
	if !governed && !safefile.Exists(filepath.Join(r.Dir, ".gitignore")) {
		return r.walkFiles(ctx)
	}
	paths, err := r.lsFiles(ctx, governed, "--cached", "--others")
	if err != nil && !isCutOff(err) {
		return r.walkFiles(ctx)
	}
	return paths, err
}

// ListUntracked returns the untracked files that git does not ignore.
func (r Repo) ListUntracked(ctx context.Context, governed bool) ([]string, error) {
	return r.lsFiles(ctx, governed, "--others")
}

// ListTrackedIgnored returns the tracked files that an ignore rule matches.
func (r Repo) ListTrackedIgnored(ctx context.Context) ([]string, error) {
	return r.lsFiles(ctx, true, "--cached", "--ignored")
}

func (r Repo) lsFiles(ctx context.Context, governed bool, options ...string) ([]string, error) {
	args := append([]string{"ls-files", "-z", "--exclude-standard"}, options...)
	if !governed {
		empty, err := NewScratch("", "planwatchd-git-", false)
		if err != nil {
			return nil, err
		}
		defer empty.Remove()
		args = append([]string{"--git-dir", empty.gitDir(), "--work-tree", r.Dir}, args...)
	}
	out, err := r.run(ctx, nil, args...)
	return splitAtNUL(out), err
}

func (r Repo) walkFiles(ctx context.Context) (paths []string, err error) {
	err = filepath.WalkDir(r.Dir, func(path string, e fs.DirEntry, err error) error {
		rel := strings.TrimPrefix(path, strings.TrimSuffix(r.Dir, "/")+"/")
		switch {
		case err != nil || path == r.Dir: // an unreadable folder hides its files from commands too
		case !e.IsDir():
			paths = append(paths, rel)
		case e.Name() == ".git":
			return fs.SkipDir
		case safefile.Exists(filepath.Join(path, ".git")):
			paths = append(paths, rel+"/") // as git lists a repository inside another
			return fs.SkipDir
		}
		return ctx.Err()
	})
	return paths, err
}
