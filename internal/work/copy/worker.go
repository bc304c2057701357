package workcopy

import (
	"context"
	"encoding/hex"
	"errors"
	"io"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"planwatchd/internal/work/git"
)

// A cursor finds the folder of each path in a tree. It keeps the last one open, since paths come in order.
type cursor struct {
	top    folder
	dir    string
	last   folder
	isOpen bool
}

// at returns the folder that holds path, which is valid until the next call, and the name in it.
func (c *cursor) at(path string) (f folder, name string, err error) {
	dir, name := split(path)
	if !c.isOpen || dir != c.dir {
		c.close()
		c.last, err = c.top.descend(dir)
		c.dir = dir
		c.isOpen = err == nil
	}
	return c.last, name, err
}

func (c *cursor) close() {
	if c.isOpen {
		c.last.close()
		c.isOpen = false
	}
}

func (c *cursor) open(path string) (io.ReadCloser, status, error) {
	f, name, err := c.at(path)
	if err != nil {
		return nil, status{}, err
	}
	return f.open(name)
}

func (c *cursor) remove(path string) error {
	f, name, err := c.at(path)
	if isGone(err) {
		return nil
	} else if err != nil {
		return err
	}
	return f.remove(name)
}

// trees is the open tops of a checkout and of its copy.
type trees struct {
	checkout, copy folder
}

func (t trees) close() {
	t.checkout.close()
	t.copy.close()
}

// A worker has what one goroutine needs to read and write files of the two trees.
type worker struct {
	checkout, copy cursor
	buffer         []byte
	noClones       bool // the file system has refused one
}

func (t trees) worker() *worker {
	return &worker{checkout: cursor{top: t.checkout}, copy: cursor{top: t.copy}}
}

func (w *worker) close() {
	w.checkout.close()
	w.copy.close()
}

// read returns up to size bytes, which are valid until the worker reads again.
func (w *worker) read(r io.Reader, size int64) ([]byte, error) {
	w.buffer = slices.Grow(w.buffer[:0], int(size))[:size]
	n, err := io.ReadFull(r, w.buffer)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = nil
	}
	return w.buffer[:n], err
}

// readFile is read for the start of a file, up to maxInMemory.
func (w *worker) readFile(in *cursor, path string) ([]byte, error) {
	file, st, err := in.open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return w.read(file, min(st.Stamp.Size, maxInMemory))
}

// hashFile returns git's id for a file's bytes.
func (w *worker) hashFile(in *cursor, path string, format git.ObjectFormat) (string, error) {
	file, st, err := in.open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	h := format.NewHash(git.BlobObject, st.Stamp.Size)
	w.buffer = slices.Grow(w.buffer[:0], chunk)[:chunk]
	_, err = io.CopyBuffer(h, io.LimitReader(file, st.Stamp.Size), w.buffer)
	return hex.EncodeToString(h.Sum(nil)), err
}

func parallelism() int { return min(runtime.GOMAXPROCS(0), 8) }

// each calls do for the items, on several cores. It stops at the first error.
func each[T any](ctx context.Context, t trees, items []T, do func(*worker, T) error) error {
	const batch = 64 // neighbours share a folder
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var taken atomic.Int64
	var workers sync.WaitGroup
	for range min(parallelism(), (len(items)+batch-1)/batch) {
		workers.Go(func() {
			w := t.worker()
			defer w.close()
			for ctx.Err() == nil {
				start := int(taken.Add(batch)) - batch
				if start >= len(items) {
					return
				}
				for _, item := range items[start:min(start+batch, len(items))] {
					if err := do(w, item); err != nil {
						stop(err)
						return
					}
				}
			}
		})
	}
	workers.Wait()
	return context.Cause(ctx)
}
