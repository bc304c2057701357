package workcopy

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// maxSiblings bounds the links in one mirrored folder.
const maxSiblings = 500

// mirror makes Dir, the folders that lead from there to the copy's top, and in each of them links to the other
// entries of the real folder, so that ../lib resolves. With prune it removes whatever else is there.
func (c *Copy) mirror(prune bool) error {
	if err := os.MkdirAll(filepath.Dir(c.options.Dir), 0o700); err != nil {
		return err
	}
	parent, err := openFolder(filepath.Dir(c.options.Dir))
	if err != nil {
		return err
	}
	at, err := parent.ensure(filepath.Base(c.options.Dir))
	parent.close()
	original, names := mirroredPart(c.Top())
	for _, name := range names {
		if err != nil {
			return err
		}
		parent = at
		err = syncLinks(parent, c.siblings(original, name), plainName(name), prune)
		if err == nil {
			at, err = parent.ensure(plainName(name))
		}
		parent.close()
		original = filepath.Join(original, name)
	}
	if err == nil {
		at.close()
	}
	return err
}

// siblings returns the links that mirror dir, by name. Own is the entry that leads to the checkout.
func (c *Copy) siblings(dir, own string) map[string]string {
	entries, _ := os.ReadDir(dir) // one that we cannot list has no mirror
	links := map[string]string{}
	for _, e := range entries {
		target := filepath.Join(dir, e.Name())
		if len(links) == maxSiblings || isOmitted(e.Name()) || slices.Contains(c.options.Skip, target) {
			continue
		}
		if e.Type() == fs.ModeSymlink { // another name for the checkout must lead to the copy
			if resolved, _ := filepath.EvalSymlinks(target); within(c.Top(), resolved) {
				target = c.CopyTop() + strings.TrimPrefix(resolved, c.Top())
			}
		}
		links[e.Name()] = target
	}
	links[own] = plainName(own)
	delete(links, plainName(own))
	delete(links, markerFile) // the checkout may itself be a copy
	return links
}

// syncLinks makes a folder hold the links, besides the entry keep.
func syncLinks(f folder, links map[string]string, keep string, prune bool) error {
	err := f.keepOnly(func(name string) bool {
		if target, err := f.readLink(name); err == nil && target == links[name] {
			delete(links, name)
			return true
		}
		return name == keep || name == markerFile || !prune
	})
	if err != nil {
		return err
	}
	for name, target := range links {
		if err := f.link(name, target); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return nil
}

// RemoveStrays undoes what was written beside the copy's top, as ../x. That never lands, so no check may rely on it.
func (c *Copy) RemoveStrays() error { return c.mirror(true) }

// Strays returns the files and folders that were written beside the top of a worktree, as paths from there.
func Strays(ctx context.Context, o Options) (paths []string, err error) {
	up := ""
	for inner := Layout(ctx, o).CopyTop; inner != o.Dir; inner = filepath.Dir(inner) {
		up = filepath.Join(up, "..")
		entries, err := os.ReadDir(filepath.Dir(inner))
		if err != nil {
			return nil, err
		}
		for _, e := range entries {
			isOurs := e.Name() == filepath.Base(inner) || strings.HasPrefix(e.Name(), ".planwatchd-")
			if !isOurs && e.Type() != fs.ModeSymlink {
				paths = append(paths, filepath.Join(up, e.Name()))
			}
		}
	}
	return paths, nil
}
