// Package workcopy keeps the copy of a checkout in which an agent works, and finds what has changed there.
package workcopy

import (
	"context"
	"errors"
	"path/filepath"
)

// Options says what is copied, and where to.
type Options struct {
	// Root is the folder where work happens: absolute, without links.
	// What is copied is the work tree that governs it, or else Root itself.
	Root string
	// Dir is the copy's own, disposable folder. It holds the mirrored parent folders and the tree.
	Dir string
	// State is a private folder for the manifest and git objects, which the agent is not given.
	State string
	// Limit bounds the bytes on disk of ignored and untracked files. Zero means no limit.
	Limit int64
	// Skip lists absolute paths that are neither copied, compared nor landed.
	Skip []string
	// IsPlan is asked about changed *.md files, in the copy or the checkout. It may be nil.
	IsPlan func(abs string) bool
}

// LeftBehind is a file or folder of the checkout that the copy lacks.
type LeftBehind struct {
	Path  string // from the top
	Bytes int64  // on disk
	Why   Cause
}

// Cause says why something stayed behind. The values are stored.
type Cause string

// The causes.
const (
	OverLimit  Cause = "over_limit"
	Unreadable Cause = "unreadable"
)

// ErrNoCopy says that there is no completely synced copy.
var ErrNoCopy = errors.New("there is no copy of the project")

// Paths says where a checkout and its copy lie.
type Paths struct {
	Top     string // of the checkout
	CopyTop string // of the copy, inside Options.Dir
	WorkDir string // the place of Options.Root in the copy
}

// Layout says where the copy is, or would be. It makes nothing.
func Layout(_ context.Context, o Options) Paths {
	top := filepath.Join(o.Dir, filepath.Base(o.Root))
	return Paths{o.Root, top, top}
}

// CarryOver makes the git worktree at Layout's CopyTop hold the checkout's files, by the same rules as Sync.
// It leaves the worktree's .git alone. After a kill it can be called again.
func CarryOver(context.Context, Options) ([]LeftBehind, error) { return nil, errors.ErrUnsupported }

// ChangedSinceCarryOver returns the files and links of the worktree that are new, changed or gone, sorted.
// It leaves out plans, skipped paths, build output and dependencies that git does not track.
// It fails with ErrNoCopy if no CarryOver has finished.
func ChangedSinceCarryOver(context.Context, Options) ([]string, error) {
	return nil, errors.ErrUnsupported
}

// Place returns a folder for a copy: short, without spaces and outside the project.
func Place(stateDir, _, id string) (string, error) { return filepath.Join(stateDir, "copies", id), nil }

// Copy is the copy of one checkout.
type Copy struct{ options Options }

// Open does no I/O.
func Open(o Options) *Copy { return &Copy{o} }

// Remove deletes Dir, and all of State that a later Sync does not need.
func (c *Copy) Remove() error { return errors.ErrUnsupported }
