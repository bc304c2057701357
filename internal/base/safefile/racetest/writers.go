package racetest

import (
	"errors"
	"os"
	"time"
)

// A Writer saves an edit as some kind of program does, taking no lock.
type Writer struct {
	Name string
	Save func(path string, edit []byte) error
}

// Writers returns the four ways in which editors, agents and shells save.
func Writers() []Writer {
	return []Writer{
		{"truncate", func(path string, edit []byte) error {
			return os.WriteFile(path, edit, 0o644)
		}},
		{"rename", func(path string, edit []byte) error {
			if err := os.WriteFile(path+".saving", edit, 0o644); err != nil {
				return err
			}
			return os.Rename(path+".saving", path)
		}},
		{"append", func(path string, edit []byte) error {
			return appendAfter(0, path, edit)
		}},
		{"slow writer", func(path string, edit []byte) error {
			return appendAfter(2*time.Millisecond, path, edit)
		}},
	}
}

// appendAfter pauses with the file open and still unchanged, so that no
// comparison can tell that an edit is coming.
func appendAfter(pause time.Duration, path string, edit []byte) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	time.Sleep(pause)
	_, err = f.Write(edit)
	return errors.Join(err, f.Close())
}
