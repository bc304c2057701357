package workcopy

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"planwatchd/internal/work/git"
)

const (
	// maxInMemory is the size beyond which a file is large. A large file keeps the checkout's path,
	// is hashed only if git tracks it, and is in the throwaway repository only if a commit has it.
	maxInMemory = 32 << 20
	chunk       = 256 << 10
)

// A sourceError is a failure to read the checkout, which costs one file and not the whole copy.
type sourceError struct{ error }

func (e sourceError) Unwrap() error { return e.error }

// A transfer is how files get from the checkout to the copy.
type transfer struct {
	format   git.ObjectFormat
	forwards rewriter
	now      time.Time // the one new time
}

// timeOf returns the time that a file gets in the copy. What a build made or installed keeps its own,
// so that it is as outdated there as in the checkout. It is always older than the sources.
func (t transfer) timeOf(e *entry) time.Time {
	if e.isSource() {
		return t.now
	}
	return time.Unix(0, min(e.Status.Stamp.MTime, t.now.Add(-time.Millisecond).UnixNano()))
}

// copyAll makes entries in the copy, where only a folder may exist already. Parents come first.
// It returns the files that could not be read.
func (t transfer) copyAll(ctx context.Context, in trees, entries []*entry) (failed map[*entry]error, err error) {
	w := in.worker()
	defer w.close()
	var files []*entry
	for _, e := range entries {
		if !e.isFolder() {
			files = append(files, e)
		} else if err := w.makeFolder(e); err != nil {
			return nil, err
		}
	}
	failed = map[*entry]error{}
	var mu sync.Mutex
	err = each(ctx, in, files, func(w *worker, e *entry) error {
		err := t.copyOne(w, e)
		if _, ok := errors.AsType[sourceError](err); !ok {
			return err
		}
		mu.Lock()
		defer mu.Unlock()
		failed[e] = err
		return nil
	})
	return failed, err
}

func (w *worker) makeFolder(e *entry) error {
	parent, name, err := w.copy.at(e.Path)
	if err != nil {
		return err
	}
	if err := parent.mkdir(name); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	made, err := parent.descend(name)
	if err != nil {
		return err
	}
	defer made.close()
	return made.chmod(".", e.Status.usableMode())
}

// copyOne makes a file or link at a free path in the copy, and notes in e what it has written.
func (t transfer) copyOne(w *worker, e *entry) error {
	to, name, err := w.copy.at(e.Path)
	if err != nil {
		return err
	}
	e.CopyBlob = ""
	if e.isLink() {
		e.Blob = t.format.ID(git.BlobObject, []byte(e.Target))
		target := t.forwards.target(e.Target)
		if target != e.Target {
			e.CopyBlob = t.format.ID(git.BlobObject, []byte(target))
		}
		return to.link(name, target)
	}
	if err := t.copyFile(w, e, to, name); err != nil {
		return errors.Join(err, to.remove(name))
	}
	e.CopyStamp, err = to.setTime(name, t.timeOf(e))
	return err
}

func (t transfer) copyFile(w *worker, e *entry, to folder, name string) error {
	source, err := openSource(w, e)
	if err != nil {
		return err
	}
	defer source.Close()
	mode := e.Status.usableMode()
	size := e.Status.Stamp.Size
	cloned, err := w.clone(to, name, source, mode)
	if err != nil {
		return err
	}
	if size > maxInMemory {
		if !cloned {
			err = to.create(name, mode, func(file *os.File) error { return w.copyData(file, source, size) })
		}
		e.Blob = ""
		if err == nil && e.Tracked {
			e.Blob, err = w.hashFile(&w.copy, e.Path, t.format)
		}
		return err
	}
	var data []byte
	if cloned {
		data, err = w.readFile(&w.copy, e.Path) // the source may have changed since
	} else {
		data, err = w.read(source, size)
	}
	if err != nil {
		return sourceError{err}
	}
	e.Blob = t.format.ID(git.BlobObject, data)
	if cloned {
		if _, changes := t.forwards.text(data); e.Tracked || !changes {
			return nil
		}
		if err := to.remove(name); err != nil {
			return err
		}
	}
	return t.write(e, to, name, data)
}

// openSource opens a file of the checkout, and notes its stamp.
func openSource(w *worker, e *entry) (*os.File, error) {
	if e.Status.Stamp.Size > maxInMemory { // it will have no hash to fall back on
		time.Sleep(min(time.Until(e.Status.Stamp.settlesAt()), 3*time.Second))
	}
	from, name, err := w.checkout.at(e.Path)
	if err != nil {
		return nil, sourceError{err}
	}
	opened := time.Now()
	source, st, err := from.open(name)
	if errors.Is(err, unix.EMFILE) || errors.Is(err, unix.ENFILE) {
		return nil, err
	} else if err != nil {
		return nil, sourceError{err}
	}
	e.Status.Stamp = st.Stamp
	e.Status.onDisk = st.onDisk
	e.Settled = st.Stamp.Size > maxInMemory || opened.After(st.Stamp.settlesAt())
	return source, nil
}

// clone makes a reflink, if the file system can.
func (w *worker) clone(to folder, name string, source *os.File, mode fs.FileMode) (bool, error) {
	if w.noClones {
		return false, nil
	}
	if to.clone(name, source) == nil {
		return true, to.chmod(name, mode)
	}
	w.noClones = true
	return false, to.remove(name)
}

// write makes a file of the copy from its content in the checkout.
func (t transfer) write(e *entry, to folder, name string, data []byte) error {
	if !e.Tracked {
		var changed bool
		data, changed = t.forwards.text(data)
		if changed {
			e.CopyBlob = t.format.ID(git.BlobObject, data)
		}
	}
	if e.Status.onDisk >= e.Status.Stamp.Size {
		return to.write(name, e.Status.usableMode(), data)
	}
	return to.create(name, e.Status.usableMode(), func(file *os.File) error {
		return errors.Join(writeSparse(file, data, 0), file.Truncate(int64(len(data))))
	})
}

// copyData copies a large file, without reading or filling its holes.
func (w *worker) copyData(to, from *os.File, size int64) error {
	for offset := int64(0); offset < size; offset += chunk {
		next, err := from.Seek(offset, unix.SEEK_DATA)
		if errors.Is(err, unix.ENXIO) {
			break // the rest is a hole
		} else if err == nil {
			offset = next
		}
		data, err := w.read(io.NewSectionReader(from, offset, chunk), chunk)
		if err != nil {
			return sourceError{err}
		}
		if err := writeSparse(to, data, offset); err != nil {
			return err
		}
	}
	return to.Truncate(size)
}

// writeSparse writes data at an offset, but for its blocks of zeros.
func writeSparse(file *os.File, data []byte, offset int64) error {
	const block = 4096
	isZero := func(at int) bool { return at+block <= len(data) && [block]byte(data[at:]) == [block]byte{} }
	for start := 0; start < len(data); start += block {
		end := start
		for end < len(data) && !isZero(end) {
			end = min(end+block, len(data))
		}
		if _, err := file.WriteAt(data[start:end], offset+int64(start)); err != nil {
			return err
		}
		start = end
	}
	return nil
}
