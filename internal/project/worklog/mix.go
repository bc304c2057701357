package worklog

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"planwatchd/internal/plan"
	"planwatchd/internal/rules/landing"
	"planwatchd/internal/rules/proof"
	workcopy "planwatchd/internal/work/copy"
	"planwatchd/internal/work/delta"
)

// ErrNoMix says that files could not be put back for an experiment, since something else has changed them.
var ErrNoMix = errors.New("old and new files could not be mixed")

// mix is some paths of a delta file that have been put back in the copy. With no paths, all have.
type mix struct {
	file  string
	paths []string
}

func (w *Writer) originalsFile() string { return w.entryFile("originals") }

// Changes sorts an action's saved work.
func (w *Writer) Changes(action plan.NodeKey, project proof.Project) (proof.Changes, error) {
	return sorted(w.savedFile(action), project)
}

func sorted(file string, project proof.Project) (proof.Changes, error) {
	if !exists(file) {
		return proof.Changes{}, nil
	}
	return withDelta(file, func(d *delta.Delta) (proof.Changes, error) {
		isInstalled := func(f delta.File) bool { return f.Class == landing.Dependency }
		changes := project.Sort(d.ChangeSet(func(f delta.File) bool { return !isInstalled(f) }), d.ChangeSet(isInstalled))
		changes.Any = len(d.Files) > 0
		return changes, nil
	})
}

// EarlierChanges sorts all that the plan has done, with the saved work of an action, to the check files which
// landed steps have changed.
func (w *Writer) EarlierChanges(
	ctx context.Context, action plan.NodeKey, project proof.Project,
) (proof.Changes, error) {
	live := w.h.filter(entry.isLive)
	files := w.filesOf(live)
	if exists(w.savedFile(action)) {
		files = append(files, w.savedFile(action))
	}
	var deltas []*delta.Delta
	wanted := map[string]bool{}
	for i, file := range files {
		d, err := delta.Open(file)
		if err != nil {
			return proof.Changes{}, err
		}
		defer d.Close()
		deltas = append(deltas, d)
		for _, f := range d.Files {
			isEarlier := i < len(live) && live[i].Kind == byAgent && f.Class != landing.Dependency
			if isEarlier && f.Before.Kind() != "" && project.MayBeCheckFile(f.Path) {
				wanted[f.Path] = true
			}
		}
	}
	if len(wanted) == 0 {
		return proof.Changes{}, nil
	}
	for _, d := range deltas {
		d.Files = withFolders(d.Files, func(path string) bool { return wanted[path] })
	}
	if _, err := delta.Compose(ctx, deltas, w.originalsFile()); err != nil {
		return proof.Changes{}, err
	}
	return sorted(w.originalsFile(), project)
}

// withFolders returns the wanted files, and the removals of the folders that held them.
func withFolders(files []delta.File, isWanted func(path string) bool) []delta.File {
	needed := map[string]bool{}
	for _, f := range files {
		for path := f.Path; isWanted(f.Path) && path != ""; path = path[:max(0, strings.LastIndexByte(path, '/'))] {
			needed[path] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(files), func(f delta.File) bool {
		return !needed[f.Path] || !isWanted(f.Path) && f.Before.Type != delta.Folder
	})
}

// OriginalsFingerprint returns that of the copy with some of EarlierChanges' files as they were before the plan.
func (w *Writer) OriginalsFingerprint(paths []string) (workcopy.Fingerprint, error) {
	return withDelta(w.originalsFile(), func(d *delta.Delta) (workcopy.Fingerprint, error) {
		sum, err := w.copy.Reverted(d.ChangeSet(func(f delta.File) bool { return slices.Contains(paths, f.Path) }))
		if err != nil {
			err = fmt.Errorf("%w: %w", ErrNoMix, err)
		}
		return sum, err
	})
}

// Mix has the copy hold an action's saved work with some files as they were. The next Resume makes the copy anew.
// OriginalChecks needs EarlierChanges before it.
func (w *Writer) Mix(ctx context.Context, action plan.NodeKey, m proof.Mix) error {
	next := &mix{w.savedFile(action), m.Old}
	if m.Purpose == proof.OriginalChecks {
		next.file = w.originalsFile()
	}
	if last := w.mixed; last != nil && last.file == next.file && slices.Equal(last.paths, next.paths) {
		return nil
	} else if last != nil {
		if err := w.applyToCopy(ctx, last, func(d *delta.Delta) *delta.Delta { return d }); err != nil {
			return err
		}
	}
	w.mixed = next
	w.Spoil()
	return w.applyToCopy(ctx, next, delta.Reverse)
}

func (w *Writer) applyToCopy(ctx context.Context, m *mix, turn func(*delta.Delta) *delta.Delta) error {
	conflicts, err := withDelta(m.file, func(d *delta.Delta) ([]string, error) {
		if len(m.paths) > 0 {
			wanted := map[string]bool{}
			for _, path := range m.paths {
				wanted[path] = true
			}
			d.Files = withFolders(d.Files, func(path string) bool { return wanted[path] })
		}
		return w.copy.Resume(ctx, turn(d))
	})
	if len(conflicts) > 0 || errors.Is(err, os.ErrNotExist) {
		return ErrNoMix
	}
	return err
}
