package delta

import (
	"archive/zip"
	"crypto/sha256"
	"encoding/gob"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"planwatchd/internal/rules/landing"
)

// Source is one version of a path, to be added to a delta. The zero value is Absent.
type Source struct {
	Type Type
	Mode fs.FileMode
	// Open gives a file's bytes or a link's target. For those types, nil means that the content is lost.
	Open func() (io.ReadCloser, error)
}

// Writer makes a delta. Call Discard when done, whether or not Commit has been called.
type Writer struct {
	// IsScratch says that the delta need not outlast a power cut.
	IsScratch bool

	path    string
	file    *os.File
	archive *zip.Writer
	files   []File

	reinstalled []string
}

// Create begins a delta. Nothing is at path, or an earlier delta stays there, until Commit.
func Create(path string) (*Writer, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	_ = os.Remove(path + ".new") // what a kill left may be a hard link to another delta
	file, err := os.OpenFile(path+".new", os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, err
	}
	return &Writer{path: path, file: file, archive: zip.NewWriter(file)}, nil
}

// Add stores a change. One whose versions turn out to be equal is left out of the manifest.
func (w *Writer) Add(path string, class landing.Class, before, after Source) (err error) {
	f := File{Path: path, Class: class}
	f.Before, err = w.store(Before, path, before)
	if err == nil {
		f.After, err = w.store(After, path, after)
	}
	if err == nil && f.Before != f.After {
		w.files = append(w.files, f)
	}
	return err
}

func (w *Writer) store(side Side, path string, source Source) (Version, error) {
	v := Version{Type: source.Type}
	if source.Type == Regular || source.Type == Folder {
		v.Mode = source.Mode.Perm()
	}
	if source.Type != Regular && source.Type != Link {
		return v, nil
	}
	if source.Open == nil {
		v.Lost = true
		return v, nil
	}
	content, err := source.Open()
	if err != nil {
		return v, err
	}
	defer content.Close()
	header := &zip.FileHeader{Name: string(side) + "/" + path, Method: zip.Store}
	header.SetMode(v.Mode | 0o400)
	entry, err := w.archive.CreateHeader(header)
	if err != nil {
		return v, err
	}
	sum := sha256.New()
	v.Size, err = io.Copy(io.MultiWriter(entry, sum), content)
	sum.Sum(v.Sum[:0])
	return v, err
}

// Commit makes the delta durable under its name, and returns its files.
func (w *Writer) Commit() ([]File, error) {
	slices.SortFunc(w.files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	manifest, err := w.archive.Create(manifestName)
	if err == nil {
		encoder := gob.NewEncoder(manifest)
		err = errors.Join(encoder.Encode(w.files), encoder.Encode(w.reinstalled), w.archive.Close())
	}
	if err == nil && w.isStored() {
		return w.files, syncFolderOf(w.path) // a killed Commit may not have
	}
	if err == nil && !w.IsScratch {
		err = w.file.Sync()
	}
	if err == nil {
		err = os.Rename(w.file.Name(), w.path)
	}
	if err != nil {
		return nil, err
	}
	if w.IsScratch {
		return w.files, nil
	}
	return w.files, syncFolderOf(w.path)
}

// isStored reports whether the same delta is at the path already, as after checks that have changed nothing.
func (w *Writer) isStored() bool {
	d, err := Open(w.path)
	if err != nil {
		return false
	}
	defer d.Close()
	return slices.Equal(d.Files, w.files) && slices.Equal(d.Reinstalled, w.reinstalled)
}

func syncFolderOf(path string) error {
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer dir.Close()
	return dir.Sync()
}

// Discard frees what a delta that was not committed has taken.
func (w *Writer) Discard() {
	w.file.Close()
	_ = os.Remove(w.file.Name()) // it is gone after Commit
}
