package snapshot

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"time"
)

// Past is what is known of the project at a time when no snapshot was taken.
type Past struct {
	// Scope is what the snapshot covers. A named link does not stand for its target.
	Scope
	// Listing, unless it is nil, has every file of the Whole tree. It is enough for comparing, not for restoring.
	Listing map[string]Listed
	// Copy is a folder with the Copied ones of the Paths as they were. One that it lacks did not exist.
	Copy   string
	Copied []string
}

// Listed describes a file without its content.
type Listed struct {
	// IsFolder marks a folder whose files are not listed, such as a nested repository.
	IsFolder bool
	Link     string
	Mode     uint32 // as chmod takes it
	// Sum is the start of the content's SHA-256. Without it, Size and MTime stand in.
	Sum         []byte
	Size, MTime int64
}

// Reconstruct makes a snapshot of the past. Whatever is not known of that is taken to have been as it is now,
// the ignore rules included. HEAD and the index are not compared with it. If the root is missing, it is not Whole.
func (v *Vault) Reconstruct(ctx context.Context, past Past) (ID, error) {
	own := resolvedScope{Whole: past.Whole, Named: map[string][]string{}}
	for _, name := range past.Paths {
		own.Named[name] = []string{v.followFolders(name)}
	}
	pool := v.newMatcherPool(ctx)
	defer pool.close()
	w, err := v.present(ctx, pool, own)
	if err != nil {
		return "", err
	}
	entries := map[string]entry{}
	for _, e := range w.manifest.entries {
		entries[e.Path] = e
	}
	if past.Listing != nil && w.today != nil {
		w.applyListing(entries, past.Listing)
	}
	p, err := v.openPacks()
	if err != nil {
		return "", err
	}
	defer p.discard()
	if past.Copy != "" {
		copied, err := v.packCopy(ctx, pool, p, past.Copy)
		if err != nil {
			return "", err
		}
		for _, name := range past.Copied {
			applyCopy(entries, copied, name, v.followFolders(name))
		}
	}
	if pool.err != nil {
		return "", pool.err
	}
	m := &manifest{header: w.manifest.header}
	for dir := range m.Repositories {
		m.Repositories[dir] = repository{Unread: true}
	}
	for _, path := range slices.SortedFunc(maps.Keys(entries), parentsFirst) {
		m.entries = append(m.entries, entries[path])
	}
	return v.publish(ctx, p, m)
}

// followFolders returns where a path is, following the links above it unless they lead out of the root.
func (v *Vault) followFolders(name string) string {
	dir, base := split(name)
	paths, err := v.follow(dir, v.lookUp)
	if err != nil || len(paths) == 0 {
		return name
	}
	return join(paths[len(paths)-1], base)
}

// present lists and hashes what is in a scope now, and saves no content.
func (v *Vault) present(ctx context.Context, pool *matcherPool, own resolvedScope) (*walker, error) {
	t, err := openTree(v.root)
	if gone(err) {
		h := header{Taken: time.Now(), Skip: v.skip, Views: []resolvedScope{{Named: own.Named}}}
		return &walker{manifest: &manifest{header: h}}, nil
	} else if err != nil {
		return nil, err
	}
	defer t.close()
	w, err := v.walk(ctx, pool, t, own, nil, nil)
	if err != nil {
		return nil, err
	}
	return w, v.readContent(ctx, w, v.loadCache(nil), v.emptyPacks(), func(string) bool { return false })
}

// applyListing turns the entries of the walk into those of the listing's time.
func (w *walker) applyListing(entries map[string]entry, listing map[string]Listed) {
	var unlisted []string
	for path, listed := range listing {
		if listed.IsFolder {
			unlisted = append(unlisted, path)
		}
	}
	newFolders := map[string]bool{}
	for path, e := range entries {
		_, isListed := listing[path]
		if isListed || e.Kind == folder || e.Plan || withinAny(unlisted, path) || w.today.ignores(path, false) {
			continue
		}
		delete(entries, path)
		for dir := range above(path) {
			newFolders[dir] = true
		}
	}
	for path, listed := range listing {
		if !listed.IsFolder && w.today.excludes(path, false) {
			w.today.track(path)
		}
		if !listed.describes(entries[path]) {
			entries[path] = listed.entry(path)
		}
	}
	for _, path := range slices.Collect(maps.Keys(entries)) { // a folder is new only if all in it is
		if !newFolders[path] || entries[path].Kind != folder {
			addFoldersAbove(entries, path)
			for dir := range above(path) {
				delete(newFolders, dir)
			}
		}
	}
	delete(newFolders, ".")
	maps.DeleteFunc(entries, func(path string, e entry) bool { return newFolders[path] && e.Kind == folder })
}

func (l Listed) entry(path string) entry {
	switch {
	case l.IsFolder:
		return entry{Path: path, Kind: folder, Mode: 0o755}
	case l.Link != "":
		return entry{Path: path, Kind: link, Link: l.Link}
	}
	return entry{Path: path, Kind: file, Mode: l.Mode, Sum: string(l.Sum), Unread: l.Sum == nil}
}

// describes reports whether a path is now as it was listed.
func (l Listed) describes(now entry) bool {
	switch {
	case now.Plan:
		return true
	case l.IsFolder:
		return now.Kind == folder
	case l.Link == "" && l.Sum == nil:
		return now.Kind != absent && now.Mode == l.Mode && now.Stamp.Size == l.Size && now.Stamp.MTime == l.MTime
	}
	return l.entry(now.Path).matches(now)
}

// packCopy saves the content of a folder outside the project, and returns its entries.
func (v *Vault) packCopy(ctx context.Context, pool *matcherPool, p *packs, dir string) ([]entry, error) {
	t, err := openTree(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, ErrMissing
	} else if err != nil {
		return nil, err
	}
	defer t.close()
	w, err := v.walk(ctx, pool, t, resolvedScope{Named: map[string][]string{".": {"."}}}, nil, nil)
	if err != nil {
		return nil, err
	}
	for i := range w.manifest.entries {
		if e := &w.manifest.entries[i]; e.Kind == file {
			if err := readFile(ctx, w, p, e, "", true); err != nil {
				return nil, fmt.Errorf("saving %s: %w", e.Path, err)
			}
		}
	}
	return w.manifest.entries, nil
}

// applyCopy replaces the entries at target by those that a copy has at name. A copy knows no owners.
func applyCopy(entries map[string]entry, copied []entry, name, target string) {
	maps.DeleteFunc(entries, func(path string, _ entry) bool { return within(target, path) })
	addFoldersAbove(entries, target)
	for _, e := range copied {
		if within(name, e.Path) {
			e.Path = target + e.Path[len(name):]
			e.Owner = owner{}
			e.Stamp = stamp{}
			e.Settled = false
			entries[e.Path] = e
		}
	}
}

func addFoldersAbove(entries map[string]entry, path string) {
	for dir := range above(path) {
		if entries[dir].Kind != folder {
			entries[dir] = entry{Path: dir, Kind: folder, Mode: 0o755}
		}
	}
}
