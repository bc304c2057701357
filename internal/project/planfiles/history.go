package planfiles

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/safefile"
	"planwatchd/internal/base/text"
)

// History reads the archived plans, those in our state too, oldest first.
func (w Workspace) History() (files []*File) {
	for _, e := range w.listHistory() {
		if f := e.read(); f != nil {
			files = append(files, f)
		}
	}
	return files
}

// ArchivedAt returns the first archive whose path passes a test, or nil. It reads no other.
func (w Workspace) ArchivedAt(wanted func(path string) bool) *File {
	for _, e := range w.listHistory() {
		if !wanted(e.path) {
			continue
		}
		if f := e.read(); f != nil {
			return f
		}
	}
	return nil
}

// InHistory reports whether a path in the root is in a history folder. Our state may lie in the root.
func (w Workspace) InHistory(path string) bool {
	return Within(HistoryDir, path) || w.InStateHistory(w.Abs(path))
}

// HistoryObstacle names the link that keeps plans out of HistoryDir, and where it leads. It is "" if there is none.
func (w Workspace) HistoryObstacle() string {
	for path := HistoryDir; path != "."; path = filepath.Dir(path) {
		_, err := w.Resolve(path)
		if err == nil {
			return ""
		}
		if _, linkErr := os.Readlink(w.Abs(path)); linkErr != nil {
			continue
		}
		if fault.Is(err, fault.OutsideRoot) {
			return path + " is a link that leads out of the project"
		}
		return path + " is a link that cannot be followed"
	}
	return ""
}

// Archived returns the plan with this id, or with "" any plan, that was last put in the history.
// It returns nil if that was before since: a title without a date can be an earlier plan's id too.
func (w Workspace) Archived(id string, since time.Time) *File { return w.Catalog().Archived(id, since) }

// Archive moves the plan to the history and returns its new path. If someone
// has moved the same bytes there first, that is success.
func (w *Writer) Archive(ctx context.Context, f *File, now time.Time) (string, error) {
	move := func(to string) error { return safefile.Move(ctx, f.target, to, f.Data) }
	path, err := w.intoHistory(f.Plan.Title, now, move)
	if err != nil && !safefile.Exists(f.target) {
		if moved := w.Archived(f.Plan.ID, f.ModTime); moved != nil && bytes.Equal(moved.Data, f.Data) {
			return moved.Path, nil
		}
	}
	if _, statErr := os.Stat(w.Abs(f.Path)); err == nil && errors.Is(statErr, fs.ErrNotExist) {
		if _, linkErr := os.Readlink(w.Abs(f.Path)); linkErr == nil {
			err = os.Remove(w.Abs(f.Path)) // a link to where the plan was
		}
	}
	return path, err
}

// ArchiveCopy writes a version of a plan to the history, with its mode unless that is 0, and returns its path.
func (w *Writer) ArchiveCopy(title string, data []byte, mode fs.FileMode, now time.Time) (string, error) {
	return w.intoHistory(title, now, func(to string) error { return create(to, data, mode) })
}

// intoHistory has put make a file in HistoryDir or, if a link is in the way, in our state. It returns its path.
func (w *Writer) intoHistory(title string, now time.Time, put func(to string) error) (string, error) {
	stem := now.Format(time.DateOnly) + "-" + text.Slug(title)
	dir, err := w.makeDir(HistoryDir)
	if err == nil {
		name, err := w.putUnderFreeName(dir, stem, put)
		return filepath.Join(HistoryDir, name), err
	}
	obstacle := w.HistoryObstacle()
	if obstacle == "" || w.StateHistory == "" {
		return "", err
	}
	var name string
	err = os.MkdirAll(w.StateHistory, 0o700)
	if err == nil {
		name, err = w.putUnderFreeName(w.StateHistory, stem, put)
	}
	if err == nil || errors.Is(err, safefile.ErrChanged) || errors.Is(err, safefile.ErrBusy) {
		return filepath.Join(w.StateHistory, name), err
	}
	return "", fault.New(fault.Sandboxed, "%s, and archiving in planwatchd's state failed: %v", obstacle, err).
		WithHint("nothing was lost; make %s writable (an agent's sandbox may be in the way), "+
			"or replace the link with a folder", w.StateHistory)
}

// putUnderFreeName calls put with one name after another until it finds a free
// one. `restore` goes by the name alone, so it must be free in our state too.
func (w *Writer) putUnderFreeName(dir, stem string, put func(to string) error) (string, error) {
	name := stem + ".md"
	for n := 2; ; n++ {
		if w.StateHistory == "" || !safefile.Exists(filepath.Join(w.StateHistory, name)) {
			if err := put(filepath.Join(dir, name)); !errors.Is(err, fs.ErrExist) {
				return name, err
			}
		}
		name = stem + "-" + strconv.Itoa(n) + ".md"
	}
}
