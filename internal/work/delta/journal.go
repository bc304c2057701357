package delta

import (
	"crypto/sha256"
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
)

// ownerAccess is what we need of a folder to change its entries.
const ownerAccess fs.FileMode = 0o700

// A journal holds what an Apply knew before it changed anything, and could not find out again after a kill.
type journal struct {
	// Key tells the journal of this delta and folder from one that an abandoned Apply left.
	Key [32]byte
	// Untouched has the paths that already were as wanted. A rollback must leave them.
	Untouched map[string]bool
	// ReadOnly has the modes of the folders that are made writable meanwhile.
	ReadOnly map[string]fs.FileMode

	begun bool
}

const journalSuffix = ".applying"

func (a *applier) journalPath() string { return a.delta.file.Name() + journalSuffix }

// IsHalfApplied reports whether an Apply of the delta in a file has begun, and has been neither finished nor put back.
func IsHalfApplied(path string) bool {
	_, err := os.Lstat(path + journalSuffix)
	return !errors.Is(err, fs.ErrNotExist)
}

// resumeJournal takes up the journal of a killed Apply, if there is one.
func (a *applier) resumeJournal() error {
	sum := sha256.New()
	fmt.Fprintln(sum, a.tree.root.Name())
	for _, it := range a.items {
		fmt.Fprintln(sum, it.spare, it.Before.Mode, it.After.Mode)
	}
	sum.Sum(a.journal.Key[:0])
	file, err := os.Open(a.journalPath())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return explain("read", a.journalPath(), err)
	}
	defer file.Close()
	var stored journal
	if gob.NewDecoder(file).Decode(&stored) != nil || stored.Key != a.journal.Key {
		return nil // nothing is changed until the journal is whole
	}
	a.journal = stored
	a.journal.begun = true
	return a.unlockFolders()
}

// beginJournal records the survey, unless an earlier Apply has.
func (a *applier) beginJournal() error {
	if a.journal.begun {
		return nil
	}
	a.journal.Untouched = map[string]bool{}
	a.journal.ReadOnly = map[string]fs.FileMode{}
	for _, it := range a.items {
		modeIsPending := it.now.Type == Folder && it.now == it.Before
		if it.holds(After) && !modeIsPending && !a.tree.exists(it.spare) {
			a.journal.Untouched[it.Path] = true
		}
	}
	for folder := range a.folders {
		_, stat, err := a.tree.stat(folder)
		if mode := fs.FileMode(stat.Mode).Perm(); err == nil && mode&ownerAccess != ownerAccess {
			a.journal.ReadOnly[folder] = mode
		}
	}
	if err := a.writeJournal(); err != nil {
		_ = os.Remove(a.journalPath())
		return explain("write", a.journalPath(), err)
	}
	a.journal.begun = true
	return a.unlockFolders()
}

func (a *applier) writeJournal() error {
	file, err := os.OpenFile(a.journalPath(), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := gob.NewEncoder(file).Encode(a.journal); err != nil {
		return err
	}
	return a.tree.sync(file, func(f *os.File) error { return errors.Join(f.Sync(), syncFolderOf(f.Name())) })
}

// unlockFolders makes read-only folders writable, those that the delta makes included.
func (a *applier) unlockFolders() error {
	modes := a.folderModes(After)
	for folder, mode := range modes {
		if _, wasReadOnly := a.journal.ReadOnly[folder]; !wasReadOnly && mode&ownerAccess == ownerAccess {
			continue
		}
		if err := a.tree.setFolderMode(folder, mode|ownerAccess); err != nil {
			return explain("write to", folder, err)
		}
	}
	return nil
}

// folderModes returns the modes that folders are to be left with.
func (a *applier) folderModes(side Side) map[string]fs.FileMode {
	modes := map[string]fs.FileMode{}
	for _, it := range a.items {
		if want := it.Version(side); want.Type == Folder && !a.journal.Untouched[it.Path] {
			modes[it.Path] = want.Mode
		}
	}
	for folder, mode := range a.journal.ReadOnly {
		if _, ok := modes[folder]; !ok {
			modes[folder] = mode
		}
	}
	return modes
}

func (a *applier) setFolderModes(side Side) error {
	a.tree.forget()
	modes := a.folderModes(side)
	for _, folder := range slices.Backward(slices.Sorted(maps.Keys(modes))) {
		err := a.tree.setFolderMode(folder, modes[folder])
		refused := errors.Is(err, fs.ErrPermission) || errors.Is(err, errors.ErrUnsupported) // as where there are no modes
		if err != nil && !refused {
			return explain("set the permissions of", folder, err)
		}
	}
	return nil
}

// endJournal gives the folders the modes of a side, and makes everything durable.
func (a *applier) endJournal(side Side) error {
	if err := a.setFolderModes(side); err != nil {
		return err
	}
	if err := a.sync(); err != nil {
		return err
	}
	return explain("remove", a.journalPath(), os.Remove(a.journalPath()))
}
