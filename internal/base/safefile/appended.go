package safefile

import (
	"bytes"
	"errors"
	"io"
	"os"
	"slices"
	"time"
)

// maxCatchUps limits how many times we reread a file that another program keeps appending to.
const maxCatchUps = 10

func endsLine(data []byte) bool { return bytes.HasSuffix(data, []byte("\n")) }

// absorbAppended adds to old and next what has been appended to the guarded file, if that
// is to stay, and returns it. The caller has yet to check that the file starts with old.
func (r *replacement) absorbAppended(g *guard) ([]byte, error) {
	if !r.keepsAppended {
		return nil, nil
	}
	rest, err := io.ReadAll(io.NewSectionReader(g.file, int64(len(r.old)), maxDisplaced))
	if err != nil || len(rest) == 0 {
		return nil, err
	}
	r.old = slices.Concat(r.old, rest)
	r.next = slices.Concat(r.next, rest)
	return rest, nil
}

// catchUp runs check, and retries it while the failure is due to appended lines. It adds those lines to old and
// next, and passes them to add.
func (r *replacement) catchUp(g *guard, check func() error, add func(rest []byte) error) error {
	err := check()
	for i := 0; i < maxCatchUps && errors.Is(err, ErrChanged); i++ {
		rest, readErr := r.absorbAppended(g)
		if len(rest) == 0 {
			return errors.Join(err, readErr)
		}
		if err := add(rest); err != nil {
			return err
		}
		err = check()
	}
	return err
}

// appendTo adds data at the end of the file, wherever other appenders have moved that.
func appendTo(path string, data []byte) error {
	f, _, err := openRegular(path, os.O_WRONLY|os.O_APPEND)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	return errors.Join(err, f.Close())
}

// syncAppended makes what appendTo added durable.
func syncAppended(path string) error {
	f, _, err := openToRead(path)
	if err != nil {
		return err
	}
	defer f.Close()
	return Sync(f)
}

// isNextWithAppends reports whether data is our new content, with at most some lines appended.
func (r replacement) isNextWithAppends(data []byte) bool {
	return bytes.Equal(data, r.next) || endsLine(r.next) && bytes.HasPrefix(data, r.next)
}

// copyAppendedBack runs after a swap is undone. It appends to path the lines that others appended to our new file,
// which is now the swap file again. It returns how much of the swap file is thereby preserved, and whether that
// file has stopped growing.
func (r replacement) copyAppendedBack() (safe []byte, quiet bool) {
	safe = r.next
	for i := range maxCatchUps {
		data, _, _ := Read(r.swapFile(), maxDisplaced)
		grew := len(data) > len(safe) && r.isNextWithAppends(data) && bytes.HasPrefix(data, safe)
		if !grew && i > 0 {
			return safe, true
		}
		if grew {
			if appendTo(r.path, data[len(safe):]) != nil || syncAppended(r.path) != nil {
				return safe, true // the swap file holds more than is safe, so it will be kept
			}
			safe = data
		}
		time.Sleep(lateWriterWait)
	}
	return safe, false
}
