package store

import (
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"planwatchd/internal/rules/ledger"
)

// KnownRoots returns the roots that have a ledger, the last written first, and then those that are only registered.
func (s Store) KnownRoots() (roots []string) {
	entries, _ := os.ReadDir(filepath.Join(s.dir, "roots")) // no root has state
	written := map[string]time.Time{}
	for _, e := range entries {
		path := filepath.Join(s.dir, "roots", e.Name(), "ledger.json")
		var file registration // a ledger names its root in the same way
		_, loadErr := load(path, &file)
		if info, err := os.Stat(path); err == nil && loadErr == nil && hash(file.Root) == e.Name() {
			roots = append(roots, file.Root)
			written[file.Root] = info.ModTime()
		}
	}
	slices.SortFunc(roots, func(a, b string) int { return written[b].Compare(written[a]) })
	registered, _ := s.Roots() // `doctor` reports what cannot be read
	return append(roots, slices.DeleteFunc(registered, func(root string) bool { return !written[root].IsZero() })...)
}

type absenceFile struct {
	formatStamp
	ledger.Absence
}

func (r Root) absencePath() string { return filepath.Join(r.dir, "missing.json") }

// NoteMissing records that the root is missing at now, and returns for how long it has been.
func (r Root) NoteMissing(now ledger.Uptime) (ledger.Absence, error) {
	var file absenceFile
	if _, err := load(r.absencePath(), &file); err != nil {
		return ledger.Absence{}, err
	}
	file.Absence = file.StillMissing(now)
	if file.IsFinal() {
		_, _ = r.Ledger() // only a migration knows how to delete the files of an earlier format
	}
	return file.Absence, save(r.absencePath(), &file)
}

// NotePresent ends the root's absence, if it had one.
func (r Root) NotePresent() { _ = syscall.Unlink(r.absencePath()) }

// UsersFiles returns the folders of the root's state that hold the user's own files. They are never deleted.
func (r Root) UsersFiles() []string { return withContent(r.Displaced(), r.History()) }

// LargeDirs returns the folders that hold the plan's snapshots, patches and work log.
func (p Plan) LargeDirs() []string { return withContent(p.UndoDir(), p.patchesDir(), p.WorkLogDir()) }

// LargeDirs returns those of all the root's plans.
func (r Root) LargeDirs() (dirs []string) {
	for _, key := range r.PlanKeys() {
		dirs = append(dirs, r.Plan(key).LargeDirs()...)
	}
	return dirs
}

func withContent(dirs ...string) []string {
	return slices.DeleteFunc(dirs, func(dir string) bool {
		entries, _ := os.ReadDir(dir)
		return len(entries) == 0
	})
}

// Disposable returns all of the root's state but UsersFiles, and the journal of a write that was cut off, as when
// a disk is pulled out. The ledger is last, so that the root is found again if the deleting is cut off.
func (r Root) Disposable() (paths []string) {
	kept := []string{r.Displaced(), r.History()}
	if _, interrupted := r.InterruptedWrite(); interrupted {
		kept = append(kept, r.journal())
	}
	last := []string{r.absencePath(), r.ledgerPath()}
	entries, _ := os.ReadDir(r.dir) // it has no state
	for _, e := range entries {
		path := filepath.Join(r.dir, e.Name())
		if !slices.Contains(kept, path) && !slices.Contains(last, path) {
			paths = append(paths, path)
		}
	}
	return append(paths, last...)
}

// RemoveIfEmpty deletes the folder of the root's state, unless something is left in it.
func (r Root) RemoveIfEmpty() {
	for _, dir := range []string{r.Displaced(), r.History(), r.dir} {
		_ = syscall.Rmdir(dir)
	}
}
