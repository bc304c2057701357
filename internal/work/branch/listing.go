package branch

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"planwatchd/internal/work/git"
)

// A listing has the mode and object of each path in a commit or an index, as "100644 HASH".
type listing map[string]string

func listCommit(ctx context.Context, repo git.Committer, commit string) (listing, error) {
	out, err := repo.Run(ctx, "", "ls-tree", "-r", "-z", commit)
	return parseListing(out, 2), err // mode, type, object
}

func listIndex(ctx context.Context, repo git.Committer) (listing, error) {
	out, err := repo.Run(ctx, "", "ls-files", "--stage", "-z")
	return parseListing(out, 1), err // mode, object, stage
}

func parseListing(out string, objectField int) listing {
	entries := listing{}
	for line := range strings.SplitSeq(out, "\x00") {
		if info, path, ok := strings.Cut(line, "\t"); ok {
			fields := strings.Fields(info)
			entries[path] = fields[0] + " " + fields[objectField]
		}
	}
	return entries
}

// differences returns the paths that two listings disagree on, sorted.
func (l listing) differences(other listing) (paths []string) {
	for path, entry := range l {
		if other[path] != entry {
			paths = append(paths, path)
		}
	}
	for path := range other {
		if l[path] == "" {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return paths
}

// setInIndex makes an index agree with the listing on some paths. It reads no file.
func (l listing) setInIndex(ctx context.Context, repo git.Committer, paths []string) error {
	var gone []string
	var entries strings.Builder
	for _, path := range paths {
		if l[path] == "" {
			gone = append(gone, path)
		} else {
			fmt.Fprintf(&entries, "%s\t%s\x00", l[path], path)
		}
	}
	if err := updateIndex(ctx, repo, gone, "--force-remove"); err != nil || entries.Len() == 0 {
		return err
	}
	_, err := repo.Run(ctx, entries.String(), "update-index", "-z", "--index-info")
	return err
}

func updateIndex(ctx context.Context, repo git.Committer, paths []string, options ...string) error {
	if len(paths) == 0 {
		return nil
	}
	args := slices.Concat([]string{"update-index"}, options, []string{"-z", "--stdin"})
	_, err := repo.Run(ctx, strings.Join(paths, "\x00")+"\x00", args...)
	return err
}
