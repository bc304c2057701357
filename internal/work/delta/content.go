package delta

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"maps"
	"slices"

	"planwatchd/internal/rules/landing"
)

var (
	errLost    = errors.New("its earlier content was not kept")
	errChanged = errors.New("it keeps changing while it is read")
)

// content is a version with a way to read it, wherever it is.
type content struct {
	Version
	open func() (io.ReadCloser, error) // nil if it is lost
}

func (d *Delta) content(f File, side Side) content {
	c := content{Version: f.Version(side)}
	if !c.Lost {
		c.open = func() (io.ReadCloser, error) { return d.Content(f, side) }
	}
	return c
}

func inMemory(data []byte) content {
	return content{
		Version: Version{Type: Regular, Size: int64(len(data)), Sum: sha256.Sum256(data)},
		open:    func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(data)), nil },
	}
}

func (c content) copyTo(w io.Writer) error {
	if c.Lost {
		return errLost
	}
	r, err := c.open()
	if err != nil {
		return err
	}
	defer r.Close()
	sum := sha256.New()
	if _, err := stream(io.MultiWriter(w, sum), r, c.Size); err != nil {
		return err
	}
	if [32]byte(sum.Sum(nil)) != c.Sum {
		return errChanged
	}
	return nil
}

// stream is io.Copy with a buffer that suits the expected size. Most files are far smaller than io.Copy's.
func stream(w io.Writer, r io.Reader, size int64) (int64, error) {
	return io.CopyBuffer(w, struct{ io.Reader }{r}, make([]byte, min(size+512, 256<<10)))
}

func (c content) read() ([]byte, error) {
	if !c.hasContent() {
		return nil, nil
	}
	var data bytes.Buffer
	err := c.copyTo(&data)
	return data.Bytes(), err
}

func (c content) source() Source { return Source{Type: c.Type, Mode: c.Mode, Open: c.open} }

// An entry is a File that is yet to be stored.
type entry struct {
	class         landing.Class
	before, after content
	shared        bool
}

// store writes a delta. It fails with errChanged if a content is no longer what its version says.
func store(ctx context.Context, dest string, entries map[string]entry, reinstalled []string) error {
	w, err := Create(dest)
	if err != nil {
		return explain("write", dest, err)
	}
	defer w.Discard()
	w.reinstalled = reinstalled
	for _, path := range slices.Sorted(maps.Keys(entries)) {
		e := entries[path]
		if e.before.Version == e.after.Version {
			continue
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		count := len(w.files)
		if err := w.Add(path, e.class, e.before.source(), e.after.source()); err != nil {
			return explain("save a copy of", path, err)
		}
		if len(w.files) == count || w.files[count].Before != e.before.Version || w.files[count].After != e.after.Version {
			return explain("read", path, errChanged)
		}
		w.files[count].Shared = e.shared
	}
	_, err = w.Commit()
	return explain("write", dest, err)
}
