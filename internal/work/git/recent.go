package git

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"
)

// LastChanges says when some files in the folder last changed, given when each was saved. For one that is
// as committed, its last commit says, since a clone or a checkout saves every file anew. Files that
// have not changed since a time are left out, and so are all if git does not answer in time.
func (r Repo) LastChanges(ctx context.Context, saved map[string]time.Time, since time.Time) map[string]time.Time {
	changes := map[string]time.Time{}
	var paths []string
	for path := range saved {
		paths = append(paths, path)
	}
	uncommitted, err := r.uncommitted(ctx, paths)
	if err != nil {
		return nil
	}
	if len(uncommitted) < len(paths) {
		changes = r.lastCommits(ctx, paths, since)
	}
	for _, path := range uncommitted {
		changes[path] = saved[path]
	}
	for path, at := range changes {
		if at.Before(since) {
			delete(changes, path)
		}
	}
	return changes
}

// uncommitted returns those of the paths that are changed, untracked or ignored. Without git or a repository, all are.
func (r Repo) uncommitted(ctx context.Context, paths []string) ([]string, error) {
	_, top := r.locate()
	if top == "" || len(paths) == 0 {
		return paths, nil
	}
	lines, err := r.status(ctx, append([]string{"--ignored", "--untracked-files=all", "--"}, paths...)...)
	if err != nil && !isCutOff(err) {
		return paths, nil
	}
	prefix := strings.TrimPrefix(r.Dir+"/", strings.TrimSuffix(top, "/")+"/")
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		return !slices.ContainsFunc(lines, func(line string) bool { return line[codes:] == prefix+path })
	}), err
}

// lastCommits returns when each of the paths that has a commit since a time was last written in one.
func (r Repo) lastCommits(ctx context.Context, paths []string, since time.Time) map[string]time.Time {
	log := []string{
		"log", "-z", "--name-only", "--relative", "--no-renames", "--no-follow", "--no-color",
		"--format=/%at %P", "--since=" + since.Format(time.RFC3339), "--",
	}
	out, _ := r.run(ctx, nil, append(log, paths...)...) // a repository may have no commit yet
	commits := map[string]time.Time{}
	var at time.Time
	for _, field := range splitAtNUL(out) {
		if header, isHeader := strings.CutPrefix(field, "/"); isHeader {
			at = r.commitTime(ctx, header)
		} else if path := strings.TrimPrefix(field, "\n"); at.After(commits[path]) {
			commits[path] = at
		}
	}
	return commits
}

// commitTime reads a commit's time and parents. The first commit of a
// shallow clone seems to add every file, so it has no time for any.
func (r Repo) commitTime(ctx context.Context, header string) time.Time {
	stamp, parents, _ := strings.Cut(header, " ")
	if parents == "" {
		if shallow, _ := r.run(ctx, nil, "rev-parse", "--is-shallow-repository"); strings.TrimSpace(shallow) == "true" {
			return time.Time{}
		}
	}
	seconds, _ := strconv.ParseInt(stamp, 10, 64) // otherwise it is long ago
	return time.Unix(seconds, 0)
}
