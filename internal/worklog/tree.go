package worklog

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"planwatchd/internal/safefile"
	"planwatchd/internal/workspace"
)

// Tree maps each file of a work tree to a fingerprint of its mode and content.
type Tree map[string]string

// readTree notes the work tree, less ignored files, the history, and the absolute paths in skip.
func (s Notes) readTree(ctx context.Context, skip ...string) (Tree, error) {
	paths, err := s.workspace.Git().ListFiles(ctx)
	if err != nil {
		return nil, fmt.Errorf("listing the work tree: %w", err)
	}
	skip = append(skip, s.workspace.Abs(workspace.HistoryDir))
	tree := make(Tree, len(paths))
	for _, path := range paths {
		abs := s.workspace.Abs(path)
		holdsPath := func(dir string) bool { return workspace.Within(dir, abs) }
		if info, err := os.Lstat(abs); err == nil && !slices.ContainsFunc(skip, holdsPath) {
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
