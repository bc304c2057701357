package workcopy

import (
	"bytes"
	"encoding/gob"
	"errors"
	"os"

	"golang.org/x/sys/unix"

	"planwatchd/internal/base/proc"
	"planwatchd/internal/work/git"
)

// A manifest records one Sync.
type manifest struct {
	Paths Paths
	Boot  string
	// Token is in the marker for as long as the copy is whole.
	Token  string
	Format git.ObjectFormat

	Entries    []*entry
	Rules      ignoreRules
	LeftBehind []LeftBehind
	Worktrees  []string          // the linked worktrees inside the checkout
	Edited     map[string]string // the committed blob of each path that was edited or deleted in the checkout
	Packs      []pack
	GitFile    stamp // for CarryOver: that of the worktree's .git

	byPath map[string]*entry
}

// notCopied returns the paths of the checkout that the copy lacks, though an agent could make them there.
func (m *manifest) notCopied() map[string]bool {
	set := setOf(m.Worktrees)
	for _, left := range m.LeftBehind {
		set[left.Path] = true
	}
	return set
}

func bootID() string {
	boot, _, _ := proc.Uptime()
	return boot
}

func encode(value any) []byte {
	var data bytes.Buffer
	_ = gob.NewEncoder(&data).Encode(value) // it fails only for a type that it cannot encode
	return data.Bytes()
}

func decodeFile(path string, value any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return gob.NewDecoder(bytes.NewReader(data)).Decode(value)
}

// writeVolatile replaces a file in a way that survives a kill. It does not wait for the disk.
func writeVolatile(path string, data []byte) error {
	if err := os.WriteFile(path+".new", data, 0o600); err != nil {
		return errors.Join(err, os.RemoveAll(path+".new"))
	}
	return os.Rename(path+".new", path)
}

func stampOf(path string) stamp {
	var st unix.Stat_t
	_ = unix.Lstat(path, &st) // a missing file has the zero stamp
	return statusOf(&st).Stamp
}

// readManifest returns a manifest of this copy, or ErrNoCopy.
func (c *Copy) readManifest(name string) (*manifest, error) {
	m := &manifest{}
	if decodeFile(c.state(name), m) != nil || m.Paths != c.layout() {
		return nil, ErrNoCopy
	}
	m.byPath = byPath(m.Entries)
	return m, nil
}

// load returns the manifest of the last Sync that got that far since the boot, or ErrNoCopy.
func (c *Copy) load() (*manifest, error) {
	if now := stampOf(c.state(manifestFile)); c.cached == nil || now != c.cachedStamp {
		c.cached, _ = c.readManifest(manifestFile)
		c.cachedStamp = now
	}
	if c.cached == nil || c.cached.Boot != bootID() {
		return nil, ErrNoCopy
	}
	return c.cached, nil
}

func (c *Copy) save(m *manifest) error {
	c.cached = nil
	if err := writeVolatile(c.state(manifestFile), encode(m)); err != nil {
		return err
	}
	c.cached = m
	c.cachedStamp = stampOf(c.state(manifestFile))
	return nil
}
