// Package snapshot saves the state of a project's files, says what has changed since, and puts it back.
//
// A snapshot is a manifest in a vault outside the project. Content is kept once, in the vault's packs, unless the
// root's repository has it committed. Paths are relative to the root, which is ".".
package snapshot

import (
	"errors"
	"path"
	"path/filepath"
	"time"
)

// ErrMissing means that a snapshot's manifest is gone.
var ErrMissing = errors.New("the snapshot is gone")

// ID names a snapshot in its vault.
type ID string

// Options says where a vault is, and what it is for.
type Options struct {
	Root string // absolute, with no symlinks
	Dir  string // the vault, outside the project; made when first needed
	// Skip is the paths that are never saved, compared or touched, with all under them. So is every .git.
	Skip []string
	// IsPlan picks out plans, which are left alone too. It is asked about *.md files that are new or changed.
	IsPlan func(path string) bool
}

// Vault holds the snapshots of one root. One process uses it at a time.
type Vault struct {
	root, dir string
	skip      []string
	isPlan    func(path string) bool
}

// Open returns a vault. It does no I/O.
func Open(o Options) *Vault {
	v := &Vault{root: o.Root, dir: o.Dir, isPlan: o.IsPlan}
	for _, name := range append([]string{o.Dir}, o.Skip...) {
		if name := v.relative(name); name != "." && filepath.IsLocal(name) {
			v.skip = append(v.skip, name)
		}
	}
	return v
}

// relative cleans a path, and makes an absolute one relative to the root.
func (v *Vault) relative(name string) string {
	if rel, err := filepath.Rel(v.root, name); err == nil {
		return rel
	}
	return path.Clean(name)
}

// Scope is a part of the project.
type Scope struct {
	// Whole is the work tree, with submodules and nested repositories but no other worktree, less what git ignores.
	Whole bool
	// Paths are files or folders, existing or not, ignored or not. A link stands for its target too.
	Paths []string
}

// Request says what a snapshot is to cover.
type Request struct {
	Scope
	CompareOnly bool // copy no content for the Whole part
	// Since is the snapshots that this one will be compared with. It also covers all that they would,
	// under the ignore rules and link targets of their time, but copies no content for that.
	Since []ID
}

// Span is a time in which the work to be undone was going on.
type Span struct {
	Before, After ID
	// Until, if not zero, is when the work is known to have stopped, although After is later. A path whose ctime
	// (for a deleted one, its nearest folder's) is later may be someone else's change too, so it is a conflict.
	Until time.Time
	// Foreign is other work that may overlap the span. A path whose ctime falls within it is not the span's.
	Foreign []Foreign
}

// Foreign is a time in which someone else was at work in a folder.
type Foreign struct {
	Dir      string
	From, To time.Time
}

// Undo describes work to be undone. What changed outside its spans is someone else's.
type Undo struct {
	Scope        // part of what Spans[0].Before covers, under that snapshot's ignore rules
	Spans []Span // in order; Spans[0].Before is the state to go back to
	Now   ID     // just taken, with Since naming the others
}

// Difference is how the project differs from the start of an Undo. Paths are sorted.
type Difference struct {
	Changed   []string // by the spans alone
	Conflicts []string // by the spans and by someone else
	Others    []string // by someone else alone
	Commits   []string // with Whole: how the spans moved a HEAD that is not back, a line each
	Staged    []string // with Whole: paths that the spans staged or unstaged, where they did not move HEAD
}

// Restored is the outcome of a restore.
type Restored struct {
	Difference
	Displaced  []string  // the files that were put under aside
	Unrestored []Failure // empty only if a new comparison found Changed undone, and nothing else changed
}

// Failure is a path that was not put back.
type Failure struct {
	Path string
	Err  error // nil if it differs for no reason that we saw
}
