package planfiles

import (
	"context"
	"io/fs"
	"path/filepath"
	"time"

	"planwatchd/internal/base/safefile"
	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format"
)

// Writer writes and moves a root's plans, and holds the root's lock.
type Writer struct {
	Workspace
	lock *safefile.Lock
}

// Lock excludes our other writers from the root. Agents and editors take no
// lock: safefile guards against them.
func (w Workspace) Lock(ctx context.Context) (*Writer, error) {
	lock, err := safefile.LockDir(ctx, w.Root)
	if err != nil {
		return nil, err
	}
	return &Writer{w, lock}, nil
}

// Unlock releases the lock. The Writer must not be used afterwards.
func (w *Writer) Unlock() { w.lock.Unlock() }

// Write replaces the plan with its next version, which f then holds. It returns
// safefile.ErrChanged if the file is no longer what was read. keep is given any
// edit that the write had to move out of the way. With contended, lines that
// were appended since are no such change, so a busy appender cannot starve us.
func (w *Writer) Write(
	ctx context.Context, f *File, next *format.Document, contended bool, keep func([]byte) error,
) error {
	replace := safefile.Replace
	if contended {
		replace = safefile.ReplacePrefix
	}
	if err := replace(ctx, f.target, f.Data, next.Data, keep); err != nil {
		return err
	}
	next.Plan.StepList.Unmet = f.Plan.StepList.Unmet
	f.Document = next
	f.ModTime = time.Now()
	return nil
}

// Repair finishes an interrupted write, if the file holds exactly what that
// write could have left. It reports whether it did.
func (w *Writer) Repair(ctx context.Context, path string, old, next []byte) (bool, error) {
	target, err := w.Resolve(path)
	if err != nil {
		return false, nil
	}
	current, _, err := safefile.Read(target, plan.MaxBytes)
	if err != nil || !safefile.Torn(current, old, next) {
		return false, nil
	}
	return true, safefile.Replace(ctx, target, current, next, nil)
}

// Create makes a new file with this mode, or with 0 the umask's. It returns fs.ErrExist if the path is taken.
func (w *Writer) Create(path string, data []byte, mode fs.FileMode) error {
	dir, err := w.makeDir(filepath.Dir(path))
	if err != nil {
		return err
	}
	return create(filepath.Join(dir, filepath.Base(path)), data, mode)
}

func create(target string, data []byte, mode fs.FileMode) error {
	if mode == 0 {
		return safefile.Create(target, data, 0o666)
	}
	return safefile.CreateWithMode(target, data, mode)
}

// Chmod gives the plan these permissions, which f then has.
func (w *Writer) Chmod(f *File, mode fs.FileMode) error {
	if mode == f.Mode {
		return nil
	}
	if err := safefile.Chmod(f.target, mode); err != nil {
		return err
	}
	f.Mode = mode
	return nil
}
