package snapshot

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// workingPrefix starts the names that a restore uses in the project for a moment. No snapshot lists them.
const workingPrefix = ".planwatchd-restoring-"

// workingPath returns a private name beside a path. The role is "new" for what
// is about to take its place, and "old" for what is on its way out.
func workingPath(path, role string) string {
	dir, name := split(path)
	sum := sha256.Sum256([]byte(name))
	return join(dir, fmt.Sprintf("%s%x.%s", workingPrefix, sum[:10], role))
}

// A journal says what a restore is about to touch. It stays if the restore is killed
// or fails, so that the next can tidy up, and tell our half-done work from someone else's.
type journal struct {
	Start  ID
	Begun  time.Time
	Paths  []string          // sorted
	Opened map[string]uint32 // the folders to which we gave ownerAccess, and their modes before
}

const ownerAccess = 0o700

func (v *Vault) journalFile() string { return filepath.Join(v.dir, "restoring") }

func (v *Vault) loadJournal() (journal, error) {
	var j journal
	if err := readState(v.journalFile(), &j, nil); !errors.Is(err, ErrMissing) {
		return j, err
	}
	return j, nil
}

// pruneJournal deletes the journal of a restore that will not be tried again, unless it left files to tidy.
func (v *Vault) pruneJournal(keep []ID) error {
	j, err := v.loadJournal()
	if err != nil || j.Start == "" || slices.Contains(keep, j.Start) {
		return err
	}
	j.Paths = slices.DeleteFunc(j.Paths, func(path string) bool {
		_, oldErr := os.Lstat(filepath.Join(v.root, workingPath(path, "old")))
		_, newErr := os.Lstat(filepath.Join(v.root, workingPath(path, "new")))
		return gone(oldErr) && gone(newErr)
	})
	if len(j.Paths) > 0 {
		return writeState(v.journalFile(), j, nil)
	}
	return os.Remove(v.journalFile())
}

// correctModes gives the folders that a snapshot found opened by us their own modes.
func (j journal) correctModes(m *manifest) {
	if m.Taken.Before(j.Begun) {
		return
	}
	for path, mode := range j.Opened {
		if e := m.at(path); e.Kind == folder && e.Mode == mode|ownerAccess {
			m.entries[m.byPath[path]].Mode = mode
		}
	}
}

// explains reports whether what a snapshot saw is a state through which the restore takes a path.
func (j journal) explains(m *manifest, want, is entry) bool {
	_, listed := slices.BinarySearch(j.Paths, is.Path)
	return listed && !m.Taken.Before(j.Begun) && (is.Kind == absent || want.sameContent(is))
}
