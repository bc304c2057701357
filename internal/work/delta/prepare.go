package delta

import (
	"context"
	"errors"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
)

// Prepare merges d with what is in dir now, changing nothing in dir, and stores the exact result at dest: Before is
// what dir holds, and After is what it is to hold. Paths that are already as wanted are left out. With any conflict
// nothing is stored. Text edits to one file merge as `git merge-file` would, and markers never result.
//
// If the result is d itself, dest is a hard link to d's file.
func Prepare(ctx context.Context, d *Delta, dir, dest string) (conflicts []string, err error) {
	t, err := openTree(dir, d.Files)
	if err != nil {
		return nil, err
	}
	defer t.close()
	for range 3 {
		t.forget()
		p := preparation{delta: d, tree: t, entries: map[string]entry{}, conflicts: map[string]bool{}}
		err = p.run(ctx, dest)
		conflicts = slices.Sorted(maps.Keys(p.conflicts))
		if !errors.Is(err, errChanged) {
			break
		}
	}
	if err != nil {
		return nil, err
	}
	return conflicts, nil
}

type preparation struct {
	delta *Delta
	tree  *tree

	entries     map[string]entry // also those that change nothing
	conflicts   map[string]bool
	reinstalled []string
}

func (p *preparation) run(ctx context.Context, dest string) error {
	for _, f := range p.delta.Files {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := p.mergeFile(ctx, f); err != nil {
			return err
		}
	}
	p.keepReinstalled()
	for _, f := range slices.Backward(p.delta.Files) {
		if err := p.keepIfOccupied(f.Path); err != nil {
			return err
		}
	}
	for _, f := range p.delta.Files {
		if err := p.provideParents(f.Path); err != nil {
			return err
		}
	}
	if len(p.conflicts) > 0 || p.isUnmerged() && p.delta.link(dest) == nil {
		return nil
	}
	return store(ctx, dest, p.entries, p.reinstalled)
}

func (p *preparation) mergeFile(ctx context.Context, f File) error {
	now, err := p.tree.content(f.Path)
	if err != nil {
		return err
	}
	before := p.delta.content(f, Before)
	after := p.delta.content(f, After)
	result, ok := p.resolveGenerated(f, now)
	if !ok {
		result, ok, err = merge(ctx, before, now, after)
	}
	if err != nil {
		return explain("merge", f.Path, err)
	}
	if !ok {
		p.conflicts[f.Path] = true
		result = now
	}
	p.entries[f.Path] = entry{class: f.Class, before: now, after: result, shared: f.Shared}
	return nil
}

// leave drops the change to a path.
func (p *preparation) leave(name string) {
	e := p.entries[name]
	e.after = e.before
	p.entries[name] = e
}

// keepIfOccupied drops the removal of a folder that would not be empty. That is a conflict only if its name is needed.
func (p *preparation) keepIfOccupied(folder string) error {
	e := p.entries[folder]
	if e.before.Type != Folder || e.after.Type == Folder {
		return nil
	}
	names, err := p.tree.list(folder)
	if err != nil {
		return explain("read", folder, err)
	}
	var staying []string
	for _, name := range names {
		if child, ok := p.entries[folder+"/"+name]; !ok || child.after.Type != Absent {
			staying = append(staying, folder+"/"+name)
		}
	}
	if !slices.ContainsFunc(staying, func(name string) bool { return !isCache(e.class, name) }) {
		return p.removeCaches(e.class, staying)
	}
	if e.after.Type != Absent {
		p.conflicts[folder] = true
	}
	p.leave(folder)
	return nil
}

// provideParents adds the missing folders above a new path. A file or a link in their place is a conflict.
func (p *preparation) provideParents(name string) error {
	child := p.entries[name]
	if child.before.Type != Absent || child.after.Type == Absent {
		return nil
	}
	for folder := path.Dir(name); folder != "."; folder = path.Dir(folder) {
		e, ok := p.entries[folder]
		if !ok {
			now, err := p.tree.content(folder)
			if err != nil {
				return err
			}
			e = entry{class: child.class, before: now, after: now}
		}
		if e.after.Type == Absent {
			e.after = content{Version: Version{Type: Folder, Mode: 0o755}}
		}
		p.entries[folder] = e
		if e.after.Type != Folder && !p.conflicts[folder] {
			p.conflicts[name] = true
		}
	}
	return nil
}

// isUnmerged reports whether the result is exactly what the delta's file holds.
func (p *preparation) isUnmerged() bool {
	changes := 0
	for _, e := range p.entries {
		if e.before.Version != e.after.Version {
			changes++
		}
	}
	differs := func(f File) bool {
		e := p.entries[f.Path]
		return e.before.Version != f.Before || e.after.Version != f.After
	}
	return !p.delta.reversed && changes == len(p.delta.Files) && !slices.ContainsFunc(p.delta.Files, differs)
}

// link durably gives the delta's file a second name. A delta is never changed in place, so that is as good as a copy.
func (d *Delta) link(dest string) error {
	if err := os.MkdirAll(filepath.Dir(dest), 0o700); err != nil {
		return err
	}
	temp := dest + ".new"
	_ = os.Remove(temp)
	defer os.Remove(temp)
	if err := os.Link(d.file.Name(), temp); err != nil {
		return err
	}
	opened, errOpened := d.file.Stat()
	linked, errLinked := os.Stat(temp)
	if errOpened != nil || errLinked != nil || !os.SameFile(opened, linked) {
		return errChanged // another delta has taken its name
	}
	if err := os.Rename(temp, dest); err != nil {
		return err
	}
	return syncFolderOf(dest)
}
