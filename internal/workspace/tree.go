package workspace

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"planwatchd/internal/safefile"
)

// listFiles returns the project's files that git does not ignore. Outside a
// repository, git still reads .gitignore for us through an empty one.
func (p Project) listFiles(ctx context.Context) ([]string, error) {
	list := []string{"ls-files", "-z", "--cached", "--others", "--exclude-standard"}
	if _, err := exec.LookPath("git"); err != nil {
		return p.walkFiles(ctx)
	}
	if _, top := p.gitDir(); top != p.Root && (top == "" || p.Ignores(ctx, ".")) {
		if !p.Exists(".gitignore") {
			return p.walkFiles(ctx)
		}
		empty, err := emptyRepository()
		if err != nil {
			return nil, err
		}
		defer os.RemoveAll(empty)
		list = append([]string{"--git-dir", empty, "--work-tree", p.Root}, list...)
	}
	out, err := p.git(ctx, nil, list...)
	return records(out), err
}

func emptyRepository() (string, error) {
	dir, err := os.MkdirTemp("", "planwatchd-git-")
	if err != nil {
		return "", err
	}
	return dir, errors.Join(os.Mkdir(filepath.Join(dir, "objects"), 0o700), os.Mkdir(filepath.Join(dir, "refs"), 0o700),
		os.WriteFile(filepath.Join(dir, "HEAD"), []byte("ref: refs/heads/main\n"), 0o600))
}

func (p Project) walkFiles(ctx context.Context) (paths []string, err error) {
	err = filepath.WalkDir(p.Root, func(path string, e fs.DirEntry, err error) error {
		rel := strings.TrimPrefix(path, strings.TrimSuffix(p.Root, "/")+"/")
		switch {
		case err != nil || path == p.Root: // an unreadable folder hides its files from commands too
		case !e.IsDir():
			paths = append(paths, rel)
		case e.Name() == ".git":
			return fs.SkipDir
		case exists(filepath.Join(path, ".git")):
			paths = append(paths, rel+"/") // as git lists a repository inside another
			return fs.SkipDir
		}
		return ctx.Err()
	})
	return paths, err
}

// Tree maps each file of a work tree to a fingerprint of its mode and content.
type Tree map[string]string

// Tree notes the work tree, less ignored files, the history, and the absolute paths in skip.
func (p Project) Tree(ctx context.Context, skip ...string) (Tree, error) {
	paths, err := p.listFiles(ctx)
	if err != nil {
		return nil, fmt.Errorf("listing the work tree: %w", err)
	}
	skip = append(skip, p.Abs(HistoryDir))
	tree := make(Tree, len(paths))
	for _, path := range paths {
		abs := p.Abs(path)
		if info, err := os.Lstat(abs); err == nil && !slices.ContainsFunc(skip, func(dir string) bool { return Within(dir, abs) }) {
			tree[strings.ToValidUTF8(path, "?")] = fingerprint(abs, info)
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}
	return tree, nil
}

// fingerprint hashes a file, so that putting its content back counts as no
// change. Size and time stand in for a large one.
func fingerprint(path string, info fs.FileInfo) string {
	const largest = 16 << 20
	if info.IsDir() {
		return "folder"
	}
	if link, err := os.Readlink(path); err == nil {
		return "link " + link
	}
	data, _, err := safefile.Read(path, largest)
	if err != nil {
		return fmt.Sprint(info.Mode(), info.Size(), info.ModTime().UnixNano())
	}
	sum := sha256.Sum256(data)
	return info.Mode().String() + hex.EncodeToString(sum[:12])
}

// Differences lists the files that were added, changed or removed since t, in order.
func (t Tree) Differences(now Tree) []string {
	var paths []string
	for path, print := range now {
		if t[path] != print {
			paths = append(paths, path)
		}
	}
	for path := range t {
		if _, kept := now[path]; !kept {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return paths
}

// Save durably writes the tree to a file outside the project.
func (t Tree) Save(file string) error {
	data, err := json.Marshal(t)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	return safefile.Write(file, data, 0o600)
}

// LoadTree reads what Save wrote.
func LoadTree(file string) (t Tree, err error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal(data, &t)
	return t, err
}

// Probe looks at a path or pattern that a plan names. inside is false for one
// about which nothing can be said, such as one outside the root.
func (p Project) Probe(pattern string) (exists bool, modified time.Time, inside bool) {
	if !filepath.IsLocal(pattern) {
		return false, modified, false
	}
	path := pattern
	if !p.Exists(path) && strings.Contains(pattern, "*") {
		matches, _ := fs.Glob(os.DirFS(p.Root), pattern)
		if len(matches) == 0 {
			return false, modified, !strings.Contains(pattern, "**")
		}
		path = matches[0]
	}
	target, err := p.resolve(path)
	var info fs.FileInfo
	if err == nil {
		info, err = os.Stat(target)
	}
	if err != nil {
		return false, modified, errors.Is(err, fs.ErrNotExist)
	}
	return true, info.ModTime(), true
}
