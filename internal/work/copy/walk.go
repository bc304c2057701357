package workcopy

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"planwatchd/internal/base/lazyregexp"
	"planwatchd/internal/work/delta"
	"planwatchd/internal/work/git"
)

// pythonCache is never copied. A .pyc records its source's time in whole seconds, so it can outlive a quick edit.
const pythonCache = "__pycache__"

// workingFile matches what a guarded write puts beside a file for a moment.
var workingFile = lazyregexp.New(`\.planwatchd-(swap|(tmp|kept)-[0-9a-f]{12}|[0-9a-f]{20})$`)

// isOmitted reports whether whatever has this name is neither copied nor compared.
func isOmitted(name string) bool {
	return strings.EqualFold(name, ".git") || name == pythonCache ||
		strings.Contains(name, ".planwatchd-") && workingFile.MatchString(name)
}

// A listing is the paths of a tree at one time.
type listing struct {
	top *entry
	// entries has each folder before what it holds. Files and links are in the order of git's index.
	entries []*entry
	// The paths that entries lacks. Omitted has those that isOmitted or Skip names, and sockets, pipes and devices.
	omitted, unreadable, worktrees []string
}

type walker struct {
	listing
	isCopy bool
	skip   map[string]bool
	cache  *sync.Map // Copy.names

	count   atomic.Int64
	slots   chan struct{}
	helpers sync.WaitGroup
	stop    context.CancelCauseFunc
	mu      sync.Mutex // guards the listing's paths
}

// walk lists a tree without reading its files. In the copy it also unlocks what the agent has locked.
func (c *Copy) walk(ctx context.Context, top folder, isCopy bool) (*listing, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	w := &walker{isCopy: isCopy, skip: c.skipped(), cache: &c.names, slots: make(chan struct{}, parallelism()), stop: stop}
	w.top = &entry{Status: status{Type: delta.Folder}}
	f, err := top.descend("")
	if err != nil {
		return nil, err
	}
	w.visit(ctx, f, w.top, make([]byte, 32<<10))
	w.helpers.Wait()
	w.entries = make([]*entry, 0, w.count.Load())
	w.flatten()
	return &w.listing, context.Cause(ctx)
}

// skipped returns the paths to skip, from the top.
func (c *Copy) skipped() map[string]bool {
	skip := map[string]bool{}
	for _, path := range append([]string{c.options.Dir, c.options.State}, c.options.Skip...) {
		for _, spelling := range []string{path, resolveExisting(path)} {
			if rest, ok := strings.CutPrefix(spelling, c.Top()+"/"); ok {
				skip[rest] = true
			}
		}
	}
	return skip
}

// visit fills in what a folder holds, and closes it.
func (w *walker) visit(ctx context.Context, f folder, e *entry, buffer []byte) {
	defer f.close()
	if ctx.Err() != nil {
		return
	}
	if err := w.list(f, e, buffer); err != nil {
		w.fail(e, err)
		return
	}
	for _, child := range e.children {
		if !child.isFolder() {
			continue
		}
		_, name := split(child.Path)
		inner, err := f.descend(name)
		if err != nil {
			w.fail(child, err)
			continue
		}
		select {
		case w.slots <- struct{}{}:
			w.helpers.Go(func() {
				w.visit(ctx, inner, child, make([]byte, 8<<10))
				<-w.slots
			})
		default:
			w.visit(ctx, inner, child, buffer)
		}
	}
}

// folderNames is what a folder holds for as long as it keeps a stamp.
type folderNames struct {
	stamp stamp
	names []string
}

// names reads a folder of the copy only if it has changed. The checkout's are always read, since
// it may lie on a share, whose folders can keep their times.
func (w *walker) names(f folder, e *entry, buffer []byte) ([]string, error) {
	now := e.Status.Stamp
	if !w.isCopy || e == w.top || !time.Now().After(now.settlesAt()) {
		return f.names(buffer)
	}
	if known, ok := w.cache.Load(e.Path); ok && known.(folderNames).stamp == now {
		return known.(folderNames).names, nil
	}
	names, err := f.names(buffer)
	if err == nil {
		slices.Sort(names) // nearly the index's order, which makes each later sort quick
		w.cache.Store(e.Path, folderNames{now, names})
	}
	return names, err
}

func (w *walker) list(f folder, e *entry, buffer []byte) error {
	names, err := w.names(f, e, buffer)
	if err != nil {
		return err
	}
	e.hasGit = slices.Contains(names, ".git")
	if e.hasGit && !w.isCopy && e != w.top && (git.Repo{Dir: f.path}).IsLinkedWorktree() {
		e.excluded = true
		w.note(&w.worktrees, e.Path)
		return nil
	}
	w.count.Add(int64(len(names)))
	children := make([]entry, len(names))
	e.children = make([]*entry, 0, len(names))
	for i, name := range names {
		child := &children[i]
		child.Path = join(e.Path, name)
		child.parent = e
		if !isOmitted(name) && !w.skip[child.Path] {
			err = w.describe(f, name, child)
		}
		switch {
		case isGone(err):
			err = nil
		case err != nil:
			return err
		case child.Status.Type == delta.Absent:
			e.HoldsMore = true
			w.note(&w.omitted, child.Path)
		default:
			e.children = append(e.children, child)
		}
	}
	slices.SortFunc(e.children, inIndexOrder)
	return nil
}

func (w *walker) describe(f folder, name string, e *entry) (err error) {
	e.Status, err = f.stat(name)
	if err == nil && e.isLink() {
		e.Target, err = f.readLink(name)
	}
	if err == nil && w.isCopy {
		f.unlock(name, e.Status)
	}
	return err
}

// inIndexOrder sorts the entries of one folder as git does: a folder's name counts as ending in a slash.
func inIndexOrder(a, b *entry) int {
	switch {
	case a.isFolder() && strings.HasPrefix(b.Path, a.Path):
		return strings.Compare(a.Path+"/", b.Path)
	case b.isFolder() && strings.HasPrefix(a.Path, b.Path):
		return strings.Compare(a.Path, b.Path+"/")
	}
	return strings.Compare(a.Path, b.Path)
}

// fail takes out a folder that could not be listed, or ends the walk if the folder is not the cause.
func (w *walker) fail(e *entry, err error) {
	e.excluded = true
	switch {
	case e != w.top && isGone(err):
	case e != w.top && errors.Is(err, fs.ErrPermission):
		w.note(&w.unreadable, e.Path)
	default:
		w.stop(err)
	}
}

func (w *walker) note(list *[]string, path string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	*list = append(*list, path)
}

// flatten makes entries anew, without those that are excluded.
func (l *listing) flatten() {
	l.entries = l.entries[:0]
	var add func(*entry)
	add = func(parent *entry) {
		count := len(parent.children)
		parent.children = slices.DeleteFunc(parent.children, func(e *entry) bool { return e.excluded })
		parent.HoldsMore = parent.HoldsMore || len(parent.children) < count
		for _, e := range parent.children {
			l.entries = append(l.entries, e)
			add(e)
		}
	}
	add(l.top)
}

// match ties each entry to the known one at its path. It returns how many of those it has found.
func (l *listing) match(known map[string]*entry) (found int) {
	for _, e := range l.entries {
		e.known = known[e.Path]
		if e.known != nil {
			found++
		}
	}
	return found
}

func setOf(lists ...[]string) map[string]bool {
	set := map[string]bool{}
	for _, path := range slices.Concat(lists...) {
		set[path] = true
	}
	return set
}
