package workspace

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"planwatchd/internal/safefile"
	"planwatchd/internal/text"
)

// History reads the archived plans, oldest first.
func (w Workspace) History() []*File {
	dir, err := w.Resolve(HistoryDir)
	if err != nil {
		return nil
	}
	entries, _ := os.ReadDir(dir) // an unreadable history holds nothing that we can use
	var files []*File
	for _, e := range entries {
		if !IsMarkdown(e.Name()) {
			continue
		}
		if f, _ := load(filepath.Join(HistoryDir, e.Name()), filepath.Join(dir, e.Name()), true, nil); f != nil {
			files = append(files, f)
		}
	}
	return files
}

// Archived returns the plan with this id, or with "" any plan, that was last put in the history.
// It returns nil if that was before since: a title without a date can be an earlier plan's id too.
func (w Workspace) Archived(id string, since time.Time) (newest *File) {
	const fileClock = 10 * time.Millisecond // how far a file's times may lag
	since = since.Add(-fileClock)
	for _, f := range w.History() {
		var stat unix.Stat_t
		if id != "" && f.Plan.ID != id || unix.Lstat(f.target, &stat) != nil {
			continue
		}
		if arrived := time.Unix(stat.Ctim.Unix()); !arrived.Before(since) {
			newest = f
			since = arrived
		}
	}
	return newest
}

// Archive moves the plan to the history and returns its new path. If someone
// has moved the same bytes there first, that is success.
func (w *Writer) Archive(ctx context.Context, f *File, now time.Time) (string, error) {
	move := func(to string) error { return safefile.Move(ctx, f.target, to, f.Data) }
	path, err := w.intoHistory(f.Plan.Title, now, move)
	if err != nil && !exists(f.target) {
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

// ArchiveCopy writes a version of a plan to the history and returns its path.
func (w *Writer) ArchiveCopy(title string, data []byte, now time.Time) (string, error) {
	return w.intoHistory(title, now, func(to string) error { return safefile.Create(to, data, 0o666) })
}

// intoHistory calls put with one name after another until it finds a free one.
func (w *Writer) intoHistory(title string, now time.Time, put func(to string) error) (string, error) {
	dir, err := w.makeDir(HistoryDir)
	if err != nil {
		return "", err
	}
	stem := now.Format(time.DateOnly) + "-" + text.Slug(title)
	name := stem + ".md"
	for n := 2; ; n++ {
		if err := put(filepath.Join(dir, name)); !errors.Is(err, fs.ErrExist) {
			return filepath.Join(HistoryDir, name), err
		}
		name = stem + "-" + strconv.Itoa(n) + ".md"
	}
}
