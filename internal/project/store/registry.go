package store

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

type registration struct {
	formatStamp
	Root string `json:"root"`
}

// RegistryDir changes whenever a root is added or removed.
func (s Store) RegistryDir() string { return filepath.Join(s.dir, "registry") }

func (s Store) registration(root string) string {
	return filepath.Join(s.RegistryDir(), hash(root)+".json")
}

// Registered reports whether root was added.
func (s Store) Registered(root string) bool { return syscall.Access(s.registration(root), 0) == nil }

// Register adds a root.
func (s Store) Register(root string) error {
	if err := s.Root(root).ClaimName(); err != nil {
		return err
	}
	return save(s.registration(root), &registration{Root: root})
}

// Unregister removes a root. Its state stays.
func (s Store) Unregister(root string) error { return os.Remove(s.registration(root)) }

// Roots returns the registered roots, and an error for those it could not read.
func (s Store) Roots() (roots []string, err error) {
	entries, err := os.ReadDir(s.RegistryDir())
	if isMissing(err) {
		return nil, nil
	}
	for _, e := range entries {
		var r registration
		if !strings.HasSuffix(e.Name(), ".json") {
			continue
		}
		if data, loadErr := load(filepath.Join(s.RegistryDir(), e.Name()), &r); loadErr != nil {
			err = errors.Join(err, loadErr)
		} else if data != nil {
			roots = append(roots, r.Root)
		}
	}
	slices.Sort(roots)
	return roots, err
}
