package setup

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/safefile"
)

const (
	maxFileSize = 16 << 20
	writeWait   = 5 * time.Second
)

// file is a file as it was read. It need not exist.
type file struct {
	path   string
	target string // path with symlinks resolved, so that writing keeps them
	exists bool
	data   []byte
}

func readFile(path string) (file, error) {
	f := file{path: path, target: path, exists: safefile.Exists(path)}
	if !f.exists {
		return f, nil
	}
	var err error
	f.target, err = filepath.EvalSymlinks(path)
	if err == nil {
		f.data, _, err = safefile.Read(f.target, maxFileSize)
	}
	if err != nil {
		return f, fault.New(fault.BadConfig, "cannot read %s: %v", path, err).
			WithHint("make it a readable file, or a link to one, and try again")
	}
	return f, nil
}

// save writes next, unless the file has changed since it was read. A new file
// is private, because settings come to hold keys.
func (f file) save(ctx context.Context, next []byte) error {
	dir := filepath.Dir(f.target)
	if !f.exists {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return err
		}
		return safefile.Create(f.target, next, 0o600)
	}
	ctx, cancel := context.WithTimeout(ctx, writeWait)
	defer cancel()
	lock, err := safefile.LockDir(ctx, dir)
	if err != nil {
		return err
	}
	defer lock.Unlock()
	return safefile.Replace(ctx, f.target, f.data, next, nil)
}

func (f file) remove() error { return os.Remove(f.path) }

func cannotWrite(path string, err error) error {
	for _, contended := range []error{safefile.ErrChanged, safefile.ErrBusy, safefile.ErrLocked, fs.ErrExist} {
		if errors.Is(err, contended) {
			return fault.New(fault.Busy, "cannot change %s: %v", path, err).
				WithHint("try again; close the agent first if this goes on")
		}
	}
	return fault.New(fault.Failed, "cannot change %s: %v", path, err).
		WithHint("make the file and its folder writable, and try again")
}
