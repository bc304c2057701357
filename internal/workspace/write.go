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

	"planwatchd/internal/plan"
	"planwatchd/internal/plan/document"
	"planwatchd/internal/safefile"
	"planwatchd/internal/text"
)

// Lock excludes our other writers from the project. Every function in this
// file needs it. Agents and editors take no lock: safefile guards against them.
func (p Project) Lock(ctx context.Context) (*safefile.Lock, error) {
	return safefile.LockDir(ctx, p.Root)
}

// Write replaces the plan with its next version, which f then holds. It returns
// safefile.ErrChanged if the file is no longer what was read. keep is given any
// edit that the write had to move out of the way.
func (p Project) Write(ctx context.Context, f *File, next *document.Document, keep func([]byte) error) error {
	if err := safefile.Replace(ctx, f.target, f.Data, next.Data, keep); err != nil {
		return err
	}
	next.Plan.Steps.Unmet = f.Plan.Steps.Unmet
	f.Document, f.ModTime = next, time.Now()
	return nil
}

// Repair finishes an interrupted write, if the file holds exactly what that
// write could have left. It reports whether it did.
func (p Project) Repair(ctx context.Context, path string, old, next []byte) (bool, error) {
	target, err := p.resolve(path)
	if err != nil {
		return false, nil
	}
	current, _, err := safefile.Read(target, plan.MaxBytes)
	if err != nil || !safefile.Torn(current, old, next) {
		return false, nil
	}
	return true, safefile.Replace(ctx, target, current, next, nil)
}

// Create makes a new file. It returns fs.ErrExist if the path is taken.
func (p Project) Create(path string, data []byte) error {
	dir, err := p.makeDir(filepath.Dir(path))
	if err != nil {
		return err
	}
	return safefile.Create(filepath.Join(dir, filepath.Base(path)), data, 0o666)
}

// Archive moves the plan to the history and returns its new path. If someone
// has moved the same bytes there first, that is success.
func (p Project) Archive(ctx context.Context, f *File, now time.Time) (string, error) {
	path, err := p.intoHistory(f.Plan.Title, now, func(to string) error { return safefile.Move(ctx, f.target, to, f.Data) })
	if err != nil && !exists(f.target) {
		if moved := p.Archived(f.Plan.ID, f.ModTime); moved != nil && bytes.Equal(moved.Data, f.Data) {
			return moved.Path, nil
		}
	}
	if _, statErr := os.Stat(p.Abs(f.Path)); err == nil && errors.Is(statErr, fs.ErrNotExist) {
		if _, linkErr := os.Readlink(p.Abs(f.Path)); linkErr == nil {
			err = os.Remove(p.Abs(f.Path)) // a link to where the plan was
		}
	}
	return path, err
}

// ArchiveCopy writes a version of a plan to the history and returns its path.
func (p Project) ArchiveCopy(title string, data []byte, now time.Time) (string, error) {
	return p.intoHistory(title, now, func(to string) error { return safefile.Create(to, data, 0o666) })
}

// intoHistory calls put with one name after another until it finds a free one.
func (p Project) intoHistory(title string, now time.Time, put func(to string) error) (string, error) {
	dir, err := p.makeDir(HistoryDir)
	if err != nil {
		return "", err
	}
	stem := now.Format(time.DateOnly) + "-" + text.Slug(title)
	for n, name := 2, stem+".md"; ; n, name = n+1, stem+"-"+strconv.Itoa(n)+".md" {
		if err := put(filepath.Join(dir, name)); !errors.Is(err, fs.ErrExist) {
			return filepath.Join(HistoryDir, name), err
		}
	}
}
