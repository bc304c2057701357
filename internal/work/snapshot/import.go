package snapshot

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"planwatchd/internal/base/fault"
)

// ImportCopy makes a snapshot of a format-1 copy of the named paths. One that is absent there did not exist.
// Such a copy knows no owners, and not the target of a named link.
func (v *Vault) ImportCopy(ctx context.Context, copyDir string, paths []string) (ID, error) {
	t, err := openTree(copyDir)
	if errors.Is(err, fs.ErrNotExist) {
		return "", ErrMissing
	} else if err != nil {
		return "", err
	}
	defer t.close()
	pool := v.newMatcherPool(ctx)
	defer pool.close()
	w, err := v.walk(ctx, pool, t, resolvedScope{Named: map[string][]string{".": {"."}}}, nil, nil)
	if err != nil {
		return "", err
	}
	p, err := v.openPacks()
	if err != nil {
		return "", err
	}
	defer p.discard()
	copied := w.manifest.entries
	for i := range copied {
		if e := &copied[i]; e.Kind == file {
			if err := readFile(ctx, w, p, e, "", true); err != nil {
				return "", fmt.Errorf("saving %s: %w", e.Path, err)
			}
		}
	}
	own := resolvedScope{Named: map[string][]string{}}
	entries := map[string]entry{}
	for _, name := range paths {
		name = v.relative(name)
		target, err := v.followFolders(name)
		if err != nil {
			return "", err
		}
		own.Named[name] = []string{target}
		for dir := range above(target) {
			if entries[dir].Kind == absent {
				entries[dir] = entry{Path: dir, Kind: folder, Mode: 0o755}
			}
		}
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
	m := &manifest{header: header{Taken: w.manifest.Taken, Skip: v.skip, Views: []resolvedScope{own}}}
	m.setEntries(entries)
	return v.publish(ctx, p, m)
}

// followFolders returns where a path is, following the links above it but not the path itself.
func (v *Vault) followFolders(name string) (string, error) {
	dir, base := split(name)
	paths, err := v.follow(dir, v.lookUp)
	if err != nil || len(paths) == 0 || base == ".." || base == "." {
		return "", fault.New(fault.OutsideRoot, "%s leads out of the project", name)
	}
	return join(paths[len(paths)-1], base), nil
}

func (m *manifest) setEntries(entries map[string]entry) {
	m.entries = nil
	m.byPath = nil
	for _, path := range slices.SortedFunc(maps.Keys(entries), parentsFirst) {
		m.entries = append(m.entries, entries[path])
	}
}

// ImportFingerprints makes a compare-only snapshot of the whole tree from a format-1
// file of fingerprints. That has no ignore rules, so today's stand in.
func (v *Vault) ImportFingerprints(ctx context.Context, name string) (ID, error) {
	data, err := os.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		return "", ErrMissing
	} else if err != nil {
		return "", err
	}
	var prints map[string]string
	if err := json.Unmarshal(data, &prints); err != nil {
		return "", fault.New(fault.BadState, "%s is damaged: %v", name, err)
	}
	t, err := openTree(v.root)
	if err != nil {
		return "", err
	}
	defer t.close()
	pool := v.newMatcherPool(ctx)
	defer pool.close()
	w, err := v.walk(ctx, pool, t, resolvedScope{Whole: true}, nil, nil)
	if err != nil {
		return "", err
	}
	m := w.manifest
	entries := map[string]entry{}
	for _, e := range m.entries {
		// Format 1 wrote "?" for what is not UTF-8.
		if spelled := strings.ToValidUTF8(e.Path, "?"); spelled != e.Path && prints[spelled] != "" {
			entries[e.Path] = entry{Path: e.Path, Kind: file, Fingerprint: prints[spelled]}
		}
	}
	for path := range entries {
		delete(prints, strings.ToValidUTF8(path, "?"))
	}
	for path, fingerprint := range prints {
		if fingerprint == "folder" {
			m.Repositories[strings.TrimSuffix(path, "/")] = repository{Unread: true}
			continue
		}
		entries[path] = entry{Path: path, Kind: file, Fingerprint: fingerprint}
		if w.today.excludes(path, false) {
			w.today.track(path)
		}
	}
	if pool.err != nil {
		return "", pool.err
	}
	m.FilesOnly = true
	m.setEntries(entries)
	return v.publish(ctx, v.emptyPacks(), m)
}

// fingerprints returns what format 1 may have noted for an entry. It did not hash a large or unreadable file.
func fingerprints(e entry) []string {
	mode := fileMode(e.Mode)
	switch e.Kind {
	case link:
		return []string{"link " + string([]rune(e.Link))} // as JSON spells what is not UTF-8
	case fifo:
		mode |= fs.ModeNamedPipe
	case absent, folder:
		return nil
	case file:
	}
	const hashed = 12
	return []string{
		mode.String() + hex.EncodeToString([]byte(e.Sum[:min(hashed, len(e.Sum))])),
		fmt.Sprint(mode, e.Stamp.Size, e.Stamp.MTime),
	}
}
