package snapshot

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"planwatchd/internal/base/safefile"
	"planwatchd/internal/work/change"
	"planwatchd/internal/work/git"
)

// largestRead is the size of the largest file whose content Changes gives.
const largestRead = 16 << 20

var errTooLarge = fmt.Errorf("it is over %d MiB", largestRead>>20)

// Changes is what the spans of an Undo did to the files. Content can be read until Close.
type Changes struct {
	change.Set
	vault      *Vault
	comparison *comparison
	source     source
}

// Changes finds what the spans changed, leaving out what was done between them.
func (v *Vault) Changes(ctx context.Context, u Undo) (*Changes, error) {
	p, err := v.openPacks()
	if err != nil {
		return nil, err
	}
	pool := v.newMatcherPool(ctx)
	compared, err := v.newComparison(pool, u)
	if err != nil {
		pool.close()
		return nil, err
	}
	c := &Changes{vault: v, comparison: compared, source: source{p, git.Blobs{Repo: git.Repo{Dir: v.root}}}}
	for _, path := range compared.touchedBySpans() {
		was, is, shared := compared.netChange(path)
		if is.Kind == folder && is.Unread && !was.Unread {
			c.Unseen = append(c.Unseen, path)
		}
		if gitKind(was) == gitKind(is) && (gitKind(was) == change.Absent || was.sameContent(is)) {
			continue
		}
		c.Files = append(c.Files, change.File{
			Path: path, Before: c.version(ctx, was), After: c.version(ctx, is),
			SameContent: was.sameContent(is), Shared: shared,
		})
	}
	if pool.err != nil {
		c.Close()
		return nil, pool.err
	}
	return c, nil
}

// Close ends the reading.
func (c *Changes) Close() {
	c.source.blobs.Close()
	c.comparison.pool.close()
}

// Forget deletes a snapshot that nothing refers to. The next Prune frees its content.
func (v *Vault) Forget(id ID) {
	_ = os.Remove(v.manifestFile(id)) // Prune tries again
}

// touchedBySpans returns the paths in scope that any span changed, sorted.
func (c *comparison) touchedBySpans() []string {
	touched := map[string]bool{}
	for span := range c.until {
		before := c.snapshots[2*span]
		after := c.snapshots[2*span+1]
		for _, m := range []*manifest{before, after} {
			for _, e := range m.entries {
				was := before.at(e.Path)
				is := after.at(e.Path)
				if !was.matches(is) && !before.hides(e.Path) && !after.hides(e.Path) && c.counts(was, is) {
					touched[e.Path] = true
				}
			}
		}
	}
	return slices.Sorted(maps.Keys(touched))
}

// netChange returns a path as the spans found it and as they left it. Work that they undid again does not count.
func (c *comparison) netChange(path string) (was, is entry, shared bool) {
	for span, until := range c.until {
		before := c.snapshots[2*span].at(path)
		after := c.snapshots[2*span+1].at(path)
		switch {
		case before.matches(after):
			continue
		case was.matches(is):
			was = before
			shared = false
		case !is.matches(before):
			shared = true
		}
		is = after
		shared = shared || !until.IsZero() && after.Stamp.CTime > until.UnixNano()
	}
	return was, is, shared
}

func gitKind(e entry) change.Kind {
	switch {
	case e.Kind == link:
		return change.Link
	case e.Kind != file:
		return change.Absent
	case e.Mode&0o100 != 0:
		return change.Executable
	}
	return change.Regular
}

func (c *Changes) version(ctx context.Context, e entry) change.Version {
	return change.Version{Kind: gitKind(e), Read: func() (string, error) { return c.content(ctx, e) }}
}

// content takes a file from the project if it is still as it was, and otherwise from the vault.
func (c *Changes) content(ctx context.Context, e entry) (string, error) {
	switch {
	case e.Kind != file:
		return e.Link, nil
	case e.Stamp.Size > largestRead:
		return "", errTooLarge
	}
	if c.comparison.now().at(e.Path).Sum == e.Sum {
		data, _, err := safefile.Read(filepath.Join(c.vault.root, e.Path), largestRead)
		if sum := sha256.Sum256(data); err == nil && string(sum[:]) == e.Sum {
			return string(data), nil
		}
	}
	if e.Blob == "" && !e.Unread && !c.source.packs.has(e.Sum) {
		return "", errNotSaved
	}
	var content strings.Builder
	err := c.source.copy(ctx, &content, e)
	return content.String(), err
}

// ChangedOutOfSight reports whether a file that the snapshots leave out, being ignored or outside the root,
// has been made or changed since the first of them. Only its ctime tells, so nobody knows by whom.
func (c *Changes) ChangedOutOfSight(path string) bool {
	start := c.comparison.start()
	if filepath.IsLocal(path) && c.comparison.scope.includes(path, false) && !start.hides(path) {
		return false
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(c.vault.root, path)
	}
	var st unix.Stat_t
	if unix.Lstat(path, &st) != nil {
		return false
	}
	e := newEntry(path, &st)
	return gitKind(e) != change.Absent && e.Stamp.CTime > start.Taken.UnixNano()
}
