package store

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"time"

	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/safefile"
	"planwatchd/internal/project/planfiles"
)

// A folder can have several paths, and its state is kept under one of them: its name. That is the
// path by which it was first given state, for as long as that path leads to it.

// namesFile lists the names of the folders that have one inode number, the latest first. Devices are
// renumbered, so the number only narrows the search: a name counts if it leads to the folder now.
type namesFile struct {
	formatStamp
	Names []string `json:"names"`
}

func (s Store) namesDir() string { return filepath.Join(s.dir, "names") }

// indexedMark exists once every root with state has been given its name. Without it the names are rebuilt.
func (s Store) indexedMark() string { return filepath.Join(s.namesDir(), "indexed") }

// namesOf returns the file for the folder at dir, or "" if there is no such folder, and the names in it.
func (s Store) namesOf(dir string) (path string, names []string) {
	var stat syscall.Stat_t
	if syscall.Stat(dir, &stat) != nil {
		return "", nil
	}
	path = filepath.Join(s.namesDir(), strconv.FormatUint(stat.Ino, 10)+".json")
	var file namesFile
	_, _ = load(path, &file) // without it, the folder is known by its path
	return path, file.Names
}

// nameAmong returns the first of the names that leads to the folder at dir, or "".
func nameAmong(names []string, dir string) string {
	for _, name := range names {
		if name == dir || planfiles.SameFolder(name, dir) && !hasLinks(name) {
			return name
		}
	}
	return ""
}

// hasLinks tells a path at which a folder was, and where a link has been left when it was moved.
func hasLinks(path string) bool {
	resolved, err := filepath.EvalSymlinks(path)
	return err != nil || resolved != path
}

// NameOf returns the path under which the folder at dir has its state, which is dir if it has none.
// dir must be absolute, and free of links.
func (s Store) NameOf(dir string) string {
	_, names := s.namesOf(dir)
	if name := nameAmong(names, dir); name != "" {
		return name
	}
	if syscall.Access(s.indexedMark(), 0) == nil {
		return dir
	}
	earlier := s.KnownRoots()
	if len(earlier) > 0 {
		_ = s.withNames(func() error { return nil }) // in a sandbox, that is left to the next reader
	}
	if name := nameAmong(earlier, dir); name != "" {
		return name
	}
	return dir
}

// withNames calls change under the lock of the names, once all state has a name.
func (s Store) withNames(change func() error) error {
	if err := os.MkdirAll(s.namesDir(), 0o700); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	lock, err := safefile.LockDir(ctx, s.namesDir())
	if err != nil {
		return err
	}
	defer lock.Unlock()
	if syscall.Access(s.indexedMark(), 0) != nil {
		for _, root := range s.KnownRoots() {
			if _, err := s.addName(root); err != nil {
				return err
			}
		}
		if err := os.WriteFile(s.indexedMark(), nil, 0o600); err != nil {
			return err
		}
	}
	return change()
}

// addName makes root the name of its folder, unless that has one or is missing, and returns the name.
func (s Store) addName(root string) (string, error) {
	path, names := s.namesOf(root)
	if name := nameAmong(names, root); name != "" {
		return name, nil
	}
	if path == "" || hasLinks(root) {
		return root, nil
	}
	data, err := encode(&namesFile{Names: slices.Insert(names, 0, root)})
	if err != nil {
		return root, err
	}
	// It is not synced, since a hook may have to name every root. The daemon puts back a name that a crash has lost.
	return root, replace(path, data)
}

// ClaimName makes the root's path the name of its folder. It fails if another spelling has become that first.
func (r Root) ClaimName() error {
	path, names := r.store.namesOf(r.root)
	name := nameAmong(names, r.root)
	if path != "" && name == "" {
		err := r.store.withNames(func() (err error) {
			name, err = r.store.addName(r.root)
			return err
		})
		if err != nil {
			return err
		}
	}
	if name != "" && name != r.root {
		return fault.New(fault.Conflict, "%s is the folder that planwatchd has come to know as %s", r.root, name).
			WithHint("give the command again")
	}
	return nil
}

// PruneNames drops the names of the missing folders that have no ledger any more.
func (s Store) PruneNames() error {
	return s.withNames(func() error {
		entries, _ := os.ReadDir(s.namesDir())
		for _, e := range entries {
			path := filepath.Join(s.namesDir(), e.Name())
			var file namesFile
			_, err := load(path, &file)
			if err == nil && len(file.Names) > 0 && !slices.ContainsFunc(file.Names, s.isInUse) {
				_ = os.Remove(path) // the next call tries again
			}
		}
		return nil
	})
}

func (s Store) isInUse(name string) bool {
	return !planfiles.IsMissing(name) || syscall.Access(s.Root(name).ledgerPath(), 0) == nil
}
