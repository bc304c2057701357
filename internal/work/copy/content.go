package workcopy

import (
	"bytes"
	"context"
	"io"

	"planwatchd/internal/work/delta"
	"planwatchd/internal/work/git"
)

// contents finds the content of files for a delta.
type contents struct {
	*worker
	manifest *manifest
	store    git.Blobs
}

func (c *Copy) contents(t trees, m *manifest) *contents {
	return &contents{t.worker(), m, git.Blobs{Repo: git.Repo{Dir: c.state(storeDir)}}}
}

func (c *contents) close() {
	c.worker.close()
	c.store.Close()
}

type opener = func() (io.ReadCloser, error)

func fromMemory(data []byte) opener {
	return func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(data)), nil }
}

func fromFile(in *cursor, path string) opener {
	return func() (io.ReadCloser, error) {
		file, _, err := in.open(path)
		return file, err
	}
}

// before returns an entry as the checkout had it at the last Sync. Its content is valid until the next call.
func (c *contents) before(ctx context.Context, e *entry) delta.Source {
	if e == nil {
		return delta.Source{}
	}
	source := delta.Source{Type: e.Status.Type, Mode: e.Status.Mode}
	switch {
	case e.isLink():
		source.Open = fromMemory([]byte(e.Target))
	case !e.isFile():
	case e.Blob == "" || e.Status.Stamp.Size > maxInMemory:
		source.Open = c.byStamp(e)
	default:
		if data, ok := c.byHash(ctx, e); ok {
			source.Open = fromMemory(data)
		}
	}
	return source
}

// byStamp finds a tree in which a file has not been touched.
func (c *contents) byStamp(e *entry) opener {
	hasStamp := func(in *cursor, want stamp) bool {
		file, st, err := in.open(e.Path)
		return err == nil && file.Close() == nil && st.Stamp == want
	}
	switch {
	case hasStamp(&c.checkout, e.Status.Stamp):
		return fromFile(&c.checkout, e.Path)
	case !e.Diverged && hasStamp(&c.copy, e.CopyStamp):
		return fromFile(&c.copy, e.Path)
	}
	return nil
}

// byHash looks for a file's content in the checkout, the copy and the store.
func (c *contents) byHash(ctx context.Context, e *entry) ([]byte, bool) {
	matches := func(data []byte) bool { return c.manifest.Format.ID(git.BlobObject, data) == e.Blob }
	if data, err := c.readFile(&c.checkout, e.Path); err == nil && matches(data) {
		return data, true
	}
	original := func(data []byte) []byte {
		if e.CopyBlob != "" {
			return c.manifest.Paths.textInCheckout(data)
		}
		return data
	}
	if data, err := c.readFile(&c.copy, e.Path); err == nil && matches(original(data)) {
		return original(data), true
	}
	var stored bytes.Buffer
	err := c.store.Copy(ctx, &stored, e.blobInCopy())
	data := original(stored.Bytes())
	return data, err == nil && matches(data)
}

// after returns what a change has left in a tree. What comes from the copy gets the checkout's path back.
func (c *contents) after(ch *change, where side) delta.Source {
	e := ch.now
	if e == nil {
		return delta.Source{}
	}
	source := delta.Source{Type: e.Status.Type, Mode: e.Status.Mode}
	if where == inCheckout {
		source.Open = fromFile(&c.checkout, e.Path)
		if e.isLink() {
			source.Open = fromMemory([]byte(e.Target))
		}
		return source
	}
	source.Mode = e.Status.usableMode()
	if old := ch.before(); old != nil && old.Status.Type == e.Status.Type &&
		(old.Status.usableMode() == source.Mode || old == ch.occupant && e.isFolder()) {
		source.Mode = old.Status.Mode
	}
	switch {
	case e.isLink():
		source.Open = fromMemory([]byte(c.manifest.Paths.targetInCheckout(e.Target)))
	case e.Status.Stamp.Size > maxInMemory:
		source.Open = fromFile(&c.copy, e.Path)
	default:
		source.Open = func() (io.ReadCloser, error) {
			data, err := c.readFile(&c.copy, e.Path)
			return io.NopCloser(bytes.NewReader(c.manifest.Paths.textInCheckout(data))), err
		}
	}
	return source
}

// before returns what the checkout had at the change's path.
func (c *change) before() *entry {
	if c.old != nil {
		return c.old
	}
	return c.occupant
}

// writeDelta stores changes at dest.
func (c *contents) writeDelta(ctx context.Context, dest string, changes []*change, where side) ([]delta.File, error) {
	w, err := delta.Create(dest)
	if err != nil {
		return nil, err
	}
	defer w.Discard()
	for _, ch := range changes {
		if err := w.Add(ch.path, ch.subject().class(), c.before(ctx, ch.before()), c.after(ch, where)); err != nil {
			return nil, err
		}
		if err := ctx.Err(); err != nil { // without this, a git that was cancelled would make a content lost
			return nil, err
		}
	}
	return w.Commit()
}
