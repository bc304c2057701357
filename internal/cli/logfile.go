package cli

import (
	"os"
	"path/filepath"
)

const logCap = 2 << 20

// cappedFile is a log that starts over when it is full, keeping the last one as
// NAME.1. It truncates rather than renames, since launchd has the file open too.
type cappedFile struct{ *os.File }

func openCapped(path string) (cappedFile, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return cappedFile{}, err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return cappedFile{}, err
	}
	log := cappedFile{f}
	_ = log.startOverIfFull() // the first write tries again
	return log, nil
}

func (f cappedFile) startOverIfFull() error {
	if info, err := f.Stat(); err != nil || info.Size() <= logCap {
		return err
	}
	if old, err := os.ReadFile(f.Name()); err == nil {
		_ = os.WriteFile(f.Name()+".1", old, 0o600) // the cap matters more than the copy
	}
	return f.Truncate(0)
}

func (f cappedFile) Write(p []byte) (int, error) {
	if err := f.startOverIfFull(); err != nil {
		return 0, err
	}
	return f.File.Write(p)
}
