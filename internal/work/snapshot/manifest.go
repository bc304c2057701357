package snapshot

import (
	"bufio"
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"

	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/safefile"
)

// A manifest is a line that gives the format, its header as gob, and its entries. Both keep any bytes in a name.
// The journal is the same, with no entries.
const (
	format     = 2
	formatLine = "planwatchd snapshot %d\n"

	manifestSuffix = ".manifest"
	wholeSuffix    = "-whole" // ends the ID of a snapshot of the whole tree
)

// A header is the part of a manifest that can be read without its entries.
type header struct {
	Taken time.Time
	// Gob stores the names of fields, so Views keeps its name.
	Views        []resolvedScope // its own, and then those that it took over from Request.Since
	Skip         []string
	Worktrees    []string              // other worktrees in the root
	Repositories map[string]repository // by their folder
	Commit       string                // holds the entries' blobs
}

type manifest struct {
	header
	entries entryList // each folder before what it holds
	byPath  map[string]int
}

// at returns the entry for a path, which is absent if there is none.
func (m *manifest) at(path string) entry {
	if m.byPath == nil {
		m.byPath = make(map[string]int, len(m.entries))
		for i := range m.entries {
			m.byPath[m.entries[i].Path] = i
		}
	}
	if i, ok := m.byPath[path]; ok {
		return m.entries[i]
	}
	return entry{Path: path}
}

// nearestAbove returns the closest entry above a path.
func (m *manifest) nearestAbove(path string) entry {
	for dir := range above(path) {
		if e := m.at(dir); e.Kind != absent {
			return e
		}
	}
	return entry{}
}

// hides reports whether a path lies in a folder that could not be read.
func (m *manifest) hides(path string) bool {
	e := m.nearestAbove(path)
	return e.Kind == folder && e.Unread
}

// newName returns a name that sorts by time.
func newName() string {
	return fmt.Sprintf("%016x%08x", time.Now().UnixNano(), rand.Uint32())
}

func (v *Vault) manifestFile(id ID) string {
	return filepath.Join(v.dir, filepath.Base(string(id)+manifestSuffix))
}

func (v *Vault) save(m *manifest) (ID, error) {
	id := ID(newName())
	if _, ok := m.wholeScope(); ok {
		id += wholeSuffix
	}
	if err := writeState(v.manifestFile(id), m.header, m.entries); err != nil {
		_ = os.Remove(v.manifestFile(id)) // it is there if only the last sync failed
		return "", err
	}
	return id, nil
}

func (v *Vault) load(id ID) (*manifest, error) {
	m := &manifest{}
	return m, readState(v.manifestFile(id), &m.header, &m.entries)
}

func (v *Vault) loadHeader(id ID) (header, error) {
	var h header
	err := readState(v.manifestFile(id), &h, nil)
	return h, err
}

// list returns the names of the vault's files that have a suffix, without it, the oldest first.
func (v *Vault) list(suffix string) ([]string, error) {
	files, err := os.ReadDir(v.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var names []string
	for _, f := range files {
		if name, ok := strings.CutSuffix(f.Name(), suffix); ok {
			names = append(names, name)
		}
	}
	return names, err
}

func writeState(name string, head any, entries entryList) error {
	start := bytes.NewBuffer(fmt.Appendf(nil, formatLine, format))
	if err := gob.NewEncoder(start).Encode(head); err != nil {
		return err
	}
	data, err := entries.appendTo(start.Bytes())
	if err != nil {
		return err
	}
	if err := makeFolder(filepath.Dir(name)); err != nil {
		return err
	}
	return safefile.Write(name, data, 0o600)
}

// readState reads what writeState wrote. Entries may be nil.
func readState(name string, head any, entries *entryList) error {
	f, err := os.Open(name)
	if errors.Is(err, fs.ErrNotExist) {
		return ErrMissing
	} else if err != nil {
		return err
	}
	defer f.Close()
	in := bufio.NewReader(f)
	var found int
	_, err = fmt.Fscanf(in, formatLine, &found)
	if found > format {
		return fault.New(fault.BadState, "%s is from a newer planwatchd (format %d)", name, found).
			WithHint("upgrade planwatchd")
	}
	if err == nil {
		err = gob.NewDecoder(in).Decode(head)
	}
	if err == nil && entries != nil {
		var rest bytes.Buffer
		if info, err := f.Stat(); err == nil {
			rest.Grow(int(info.Size()) + bytes.MinRead)
		}
		if _, err := rest.ReadFrom(in); err != nil {
			return err
		}
		err = entries.decode(rest.Bytes())
	}
	if err != nil {
		return fault.New(fault.BadState, "%s is damaged: %v", name, err)
	}
	return nil
}

// makeFolder durably makes a private folder outside the project, and those above it.
func makeFolder(dir string) error {
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := makeFolder(filepath.Dir(dir)); err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return syncFolder(filepath.Dir(dir))
}

func syncFolder(dir string) error {
	f, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer f.Close()
	return syncIfPossible(f)
}
