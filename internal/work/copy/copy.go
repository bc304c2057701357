// Package workcopy keeps the copy of a checkout in which an agent works, and finds what has changed there.
//
// Sync makes the copy, and records each path in a manifest. Capture compares the copy with the manifest, and
// stores what may land as a delta. Nothing here writes to the checkout or to its repository.
//
// The agent may do anything to the copy. So no path in it is trusted: folders are opened one name at a time without
// following links, files are replaced and never written in place, and git never runs on the copy's .git.
// The caller must have ended the agent's processes before a call, and must make one call at a time.
package workcopy

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"sync"

	"golang.org/x/sys/unix"

	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/text"
	"planwatchd/internal/work/git"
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
	// Origin is the State of the plan's first copy, if this is another. That one knows what was the user's own.
	Origin string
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

// ErrNoCopy says that there is no completely synced copy. One from before the last boot does not count:
// its files are never flushed, so after a power cut they could read as the agent's changes.
var ErrNoCopy = errors.New("there is no copy of the project")

// Copy is the copy of one checkout.
type Copy struct {
	options Options
	paths   Paths // zero until first needed

	cached      *manifest
	cachedStamp stamp // of the file that cached was read from
	prints      fingerprints

	// These spare a later call some work.
	learned *learned
	names   sync.Map // the folderNames of each of the copy's folders, by its path
}

// learned is what git has said of a checkout. It is checked before it is used again.
type learned struct {
	repos   map[string]git.Description // as in scan
	answers answers
}

// Open does no I/O.
func Open(o Options) *Copy { return &Copy{options: o, learned: &learned{answers: answers{}}} }

// ShareWith lets c use what another copy of the same checkout learns. Calls on the two must then be made one at a time.
func (c *Copy) ShareWith(other *Copy) { c.learned = other.learned }

func (c *Copy) layout() Paths {
	if c.paths.Top == "" {
		// The answer is kept, so a caller's cancelled context must not change it. Git has its own time limit.
		c.paths = Layout(context.Background(), c.options)
	}
	return c.paths
}

// Dir returns the copy's own folder.
func (c *Copy) Dir() string { return c.options.Dir }

// Top returns the top of the checkout.
func (c *Copy) Top() string { return c.layout().Top }

// CopyTop returns the top of the copy.
func (c *Copy) CopyTop() string { return c.layout().CopyTop }

// WorkDir returns Root's place in the copy.
func (c *Copy) WorkDir() string { return c.layout().WorkDir }

// The names in State.
const (
	manifestFile = "manifest"
	carriedFile  = "carried" // the manifest of CarryOver
	originFile   = "origin"
	pendingFile  = "pending"
	resumeDir    = "resume"
	storeDir     = "store"
)

func (c *Copy) state(name string) string { return filepath.Join(c.options.State, name) }

// Remove deletes Dir, and all of State that a later Sync does not need.
func (c *Copy) Remove() error {
	if err := c.checkOptions(); err != nil {
		return err
	}
	// The manifest goes first, so that a half-removed copy is no copy.
	for _, name := range []string{manifestFile, carriedFile, pendingFile, resumeDir, storeDir} {
		if err := os.RemoveAll(c.state(name)); err != nil {
			return err
		}
	}
	parent, err := openFolder(filepath.Dir(c.options.Dir))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer parent.close()
	return parent.remove(filepath.Base(c.options.Dir))
}

// checkOptions refuses a Dir whose removal would take anything but the copy.
func (c *Copy) checkOptions() error {
	o := c.options
	for _, path := range []string{o.Root, o.Dir, o.State} {
		if !filepath.IsAbs(path) || path != filepath.Clean(path) {
			return fault.New(fault.Failed, "cannot copy the project: %q is not a clean, absolute path", path)
		}
	}
	if within(o.Dir, o.Root) || within(o.Dir, o.State) {
		return fault.New(fault.Failed, "cannot copy the project to %s, which holds other files", text.Escape(o.Dir))
	}
	return nil
}

// explain gives the failures that a person can mend their fix.
func (c *Copy) explain(err error) error {
	switch {
	case errors.Is(err, unix.ENOSPC), errors.Is(err, unix.EDQUOT):
		return fault.New(fault.Failed, "the disk is too full for the copy of the project: %v", err).
			WithHint("free some space on the disk of %s, or lower copy_limit in the config", text.Escape(c.options.Dir))
	case errors.Is(err, exec.ErrNotFound):
		return fault.New(fault.Unsupported, "copying the project needs git, which is not installed").
			WithHint("install git; the project needs no repository")
	}
	return err
}
