package snapshot

import (
	"context"
	"crypto/sha256"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Take makes a durable snapshot. It changes nothing in the project, and if it fails it leaves nothing behind.
func (v *Vault) Take(ctx context.Context, r Request) (ID, error) {
	var earlier []resolvedScope
	for _, id := range r.Since {
		h, err := v.loadHeader(id)
		if err != nil {
			return "", err
		}
		earlier = addScopes(earlier, h.Views...)
	}
	own := resolvedScope{Whole: r.Whole, Named: map[string][]string{}}
	for _, name := range r.Paths {
		name = v.relative(name)
		paths, err := v.follow(name, v.lookUp)
		if err != nil {
			// The work may have added a link that leads out of the root. Use the path's earlier target.
			known, ok := namedIn(earlier, name)
			if !ok {
				return "", err
			}
			paths = known
		}
		own.Named[name] = paths
	}
	t, err := openTree(v.root)
	if err != nil {
		return "", err
	}
	defer t.close()
	v.removeUnfinished()
	pool := v.newMatcherPool(ctx)
	defer pool.close()
	var previous *manifest
	if len(r.Since) > 0 && !r.Whole { // otherwise today's rules settle most paths
		previous, err = v.load(slices.Max(r.Since))
		if err != nil {
			return "", err
		}
	}
	cache := make(chan []*manifest)
	go func() { cache <- v.loadCache(r.Since) }()
	w, err := v.walk(ctx, pool, t, own, earlier, previous)
	known := <-cache
	if err != nil {
		return "", err
	}
	named := newPathSet(pool, resolvedScope{Named: own.Named})
	return v.store(ctx, w, known, func(path string) bool {
		return named.includes(path, false) || r.Whole && !r.CompareOnly && !w.today.ignores(path, false)
	})
}

// look returns the kind of what is on disk at a path, and its name as the folder spells it. The path may lead anywhere.
func (v *Vault) lookUp(path string) entry {
	abs := filepath.Join(v.root, path)
	info, err := os.Lstat(abs)
	if err != nil || path == "." {
		return entry{Path: path}
	}
	e := entry{Path: path}
	if target, err := os.Readlink(abs); err == nil {
		e.Kind = link
		e.Link = target
	}
	if !filepath.IsLocal(path) {
		return e
	}
	// Some file systems find a name under other cases and accents than its own.
	dir, name := split(path)
	siblings, _ := os.ReadDir(filepath.Dir(abs))
	if !slices.ContainsFunc(siblings, func(s os.DirEntry) bool { return s.Name() == name }) {
		for _, sibling := range siblings {
			if other, err := sibling.Info(); err == nil && os.SameFile(info, other) {
				e.Path = join(dir, sibling.Name())
			}
		}
	}
	return e
}

// loadCache returns the manifests that are most likely to know the files as they are: the latest,
// the latest of the whole tree, and the latest to be compared with.
func (v *Vault) loadCache(since []ID) []*manifest {
	names, _ := v.list(manifestSuffix) // without a cache, the files are read
	var ids []ID
	for i, name := range slices.Backward(names) {
		whole := strings.HasSuffix(name, wholeSuffix)
		if whole || i == len(names)-1 {
			ids = append(ids, ID(name))
		}
		if whole {
			break
		}
	}
	if len(since) > 0 && !strings.HasSuffix(string(slices.Max(since)), wholeSuffix) {
		ids = append(ids, slices.Max(since))
	}
	var cache []*manifest
	for _, id := range slices.Compact(ids) {
		if m, err := v.load(id); err == nil {
			m.at(".") // builds the index while the walk goes on
			cache = append(cache, m)
		}
	}
	return cache
}

// store reads what the walk found, copies the files that toSave picks, and writes the manifest.
func (v *Vault) store(ctx context.Context, w *walker, cache []*manifest, toSave func(path string) bool) (ID, error) {
	p, err := v.openPacks()
	if err != nil {
		return "", err
	}
	defer p.discard()
	if err := v.readContent(ctx, w, cache, p, toSave); err != nil {
		return "", err
	}
	if w.pool.err != nil {
		return "", w.pool.err
	}
	for dir, index := range w.indexes {
		sum := sha256.Sum256([]byte(index))
		state := w.manifest.Repositories[dir]
		state.Index = string(sum[:])
		w.manifest.Repositories[dir] = state
		if !p.has(state.Index) {
			if _, err := p.add(ctx, strings.NewReader(string(index))); err != nil {
				return "", err
			}
		}
	}
	return v.publish(ctx, p, w.manifest)
}

func (v *Vault) publish(ctx context.Context, p *packs, m *manifest) (id ID, err error) {
	err = p.publish(func() (err error) {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		id, err = v.save(m)
		return err
	})
	return id, err
}

// rescan reads all that a snapshot covers again, and stores nothing.
func (v *Vault) rescan(ctx context.Context, pool *matcherPool, t *tree, start, now *manifest) (*manifest, error) {
	t.forget()
	w, err := v.walk(ctx, pool, t, resolvedScope{}, addScopes(slices.Clone(now.Views), start.Views...), now)
	if err != nil {
		return nil, err
	}
	err = v.readContent(ctx, w, []*manifest{now}, v.emptyPacks(), func(string) bool { return false })
	return w.manifest, err
}
