package snapshot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"planwatchd/internal/work/git"
)

// repository is the state of a repository, which we compare and never put back.
type repository struct {
	Head   git.Head
	Index  string // the sum of what is staged, which is in a pack
	Unread bool   // git is missing, or failed
}

type inspection struct {
	hasGit      bool
	head        git.Head
	index       git.Index
	excludes    git.Excludes
	excludesErr error
	err         error // of any of the three
	// included lists files that today's rules do not exclude. It only saves asking about each, so it may be empty.
	included []string
}

// inspect asks git about a repository, with all calls at once. List says whether to fill in included.
func inspect(ctx context.Context, repo git.Repo, governed, list bool) inspection {
	var found inspection
	var untracked, ignored []string
	var headErr, indexErr, untrackedErr, ignoredErr error
	var calls sync.WaitGroup
	calls.Go(func() { found.hasGit = git.Installed(ctx) }) // a stub's exit status can look like "not set"
	if list {
		calls.Go(func() { untracked, untrackedErr = repo.ListUntracked(ctx, governed) })
	}
	if list && governed {
		calls.Go(func() { ignored, ignoredErr = repo.ListTrackedIgnored(ctx) })
	}
	if governed {
		calls.Go(func() { found.index, indexErr = repo.Index(ctx) })
		calls.Go(func() { found.head, headErr = repo.Head(ctx) })
	}
	found.excludes, found.excludesErr = repo.Excludes(ctx, governed)
	calls.Wait()
	found.err = errors.Join(found.excludesErr, headErr, indexErr)
	if list && cmp.Or(found.err, untrackedErr, ignoredErr) == nil {
		found.included = untracked
		for path := range found.index.All {
			if _, isIgnored := slices.BinarySearch(ignored, path); !isIgnored {
				found.included = append(found.included, path)
			}
		}
	}
	return found
}

// compareRepositories fills in what the spans did to each HEAD and index.
func (v *Vault) compareRepositories(ctx context.Context, c *comparison, d *Difference) error {
	if len(c.scope.wholes) == 0 {
		return nil
	}
	dirs := map[string]repository{}
	maps.Copy(dirs, c.start().Repositories)
	maps.Copy(dirs, c.now().Repositories)
	for _, dir := range slices.Sorted(maps.Keys(dirs)) {
		states := c.repositoryStates(dir)
		if states == nil {
			continue
		}
		first := states[0]
		last := states[len(states)-1]
		moved := func(i, j int) bool { return !samePosition(states[i], states[j]) }
		if !samePosition(first, last) && c.inAnySpan(moved) {
			for _, line := range describeMove(ctx, git.Repo{Dir: filepath.Join(v.root, dir)}, first, last) {
				d.Commits = append(d.Commits, strings.TrimPrefix(dir+": ", ".: ")+line)
			}
		} else if first.Index != last.Index {
			staged, err := v.compareIndexes(c, dir, states)
			if err != nil {
				return fmt.Errorf("comparing what is staged: %w", err)
			}
			d.Staged = append(d.Staged, staged...)
		}
	}
	slices.Sort(d.Staged)
	return ctx.Err()
}

// repositoryStates returns a repository's state in each snapshot, or nil if it is not to be compared.
func (c *comparison) repositoryStates(dir string) []repository {
	inside := join(dir, ".git")
	if !c.scope.inWhole(dir, true) || c.leftAlone(dir) || c.start().Repositories[dir].Unread ||
		c.start().hides(inside) || c.now().hides(inside) {
		return nil
	}
	states := make([]repository, len(c.snapshots))
	for i, m := range slices.Backward(c.snapshots) {
		states[i] = m.Repositories[dir]
		if m.hides(inside) {
			states[i] = states[i+1]
		}
	}
	return states
}

// samePosition takes a new repository without commits for none.
func samePosition(a, b repository) bool {
	return a.Unread == b.Unread && (a.Head == b.Head || a == repository{} && b.Head.Commit == "")
}

func describeMove(ctx context.Context, repo git.Repo, from, to repository) []string {
	switch {
	case to.Unread:
		return []string{"git can no longer read the repository"}
	case to == repository{}:
		return []string{"the repository is gone"}
	}
	var lines []string
	if from != (repository{}) && from.Head.Branch != to.Head.Branch {
		const detached = "a detached HEAD"
		lines = append(lines, "from "+cmp.Or(from.Head.Branch, detached)+" to "+cmp.Or(to.Head.Branch, detached))
	}
	if from.Head.Commit == to.Head.Commit {
		return lines
	}
	if to.Head.Commit != "" {
		if commits := repo.CommitsBetween(ctx, from.Head.Commit, to.Head.Commit); len(commits) > 0 {
			return append(lines, commits...)
		}
	}
	return append(lines, fmt.Sprintf("%.7s..%.7s", cmp.Or(from.Head.Commit, "nothing"), cmp.Or(to.Head.Commit, "nothing")))
}

func (v *Vault) compareIndexes(c *comparison, dir string, states []repository) ([]string, error) {
	p, err := v.openPacks()
	if err != nil {
		return nil, err
	}
	bySum := map[string]map[string]string{"": nil}
	for _, state := range states {
		if _, ok := bySum[state.Index]; ok {
			continue
		}
		staged := map[string]string{}
		bySum[state.Index] = staged
		err := p.read(p.places[state.Index], func(content io.Reader) error {
			index, err := io.ReadAll(content)
			for path, object := range git.Index(index).All {
				staged[path] += object
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	last := len(states) - 1
	all := map[string]string{}
	maps.Copy(all, bySum[states[0].Index])
	maps.Copy(all, bySum[states[last].Index])
	var paths []string
	for path := range all {
		differs := func(i, j int) bool { return bySum[states[i].Index][path] != bySum[states[j].Index][path] }
		if differs(0, last) && c.inAnySpan(differs) && !c.leftAlone(join(dir, path)) {
			paths = append(paths, join(dir, path))
		}
	}
	return paths, nil
}
