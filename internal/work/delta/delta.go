// Package delta stores what some work changed, with the content before and after, and merges that into a folder.
// Landing a step, taking it out again and resuming it are all that one merge.
//
// A delta is one zip file without compression, so that a person can get at it too:
// it has before/PATH and after/PATH for each changed file, and a manifest.
package delta

import (
	"archive/zip"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"planwatchd/internal/rules/landing"
)

// Type is what is at a path. The values are stored.
type Type uint8

// The types. Sockets, pipes and devices count as Absent.
const (
	Absent Type = iota
	Regular
	Link
	Folder
)

// Version is a path at one time. Two that are equal have the same content.
type Version struct {
	Type Type
	Mode fs.FileMode // the permissions of a file or folder
	// Size and Sum, a SHA-256, are those of a file's bytes or a link's target.
	Size int64
	Sum  [32]byte
	// Lost marks a Before whose content could no longer be had. It equals no content, and merges with none.
	Lost bool
}

// hasContent reports whether it is a file or a link.
func (v Version) hasContent() bool { return v.Type == Regular || v.Type == Link }

// sameContent reports whether two versions are equal but for their modes.
func (v Version) sameContent(other Version) bool {
	return v.Type == other.Type && v.Size == other.Size && v.Sum == other.Sum && !v.Lost && !other.Lost
}

// File is one changed path.
type File struct {
	Path          string // from the top of the work tree, with slashes
	Class         landing.Class
	Before, After Version
	// Shared says that After holds someone else's edit too, which Compose could not take out.
	Shared bool
}

// Side is one of the two versions of a File.
type Side string

// The sides.
const (
	Before Side = "before"
	After  Side = "after"
)

func (s Side) other() Side {
	if s == Before {
		return After
	}
	return Before
}

// Version returns one side.
func (f File) Version(side Side) Version {
	if side == Before {
		return f.Before
	}
	return f.After
}

const manifestName = "manifest"

// Delta is a stored set of changes. Close it after use.
type Delta struct {
	Files []File // by path
	// Reinstalled is set in a prepared reversal that leaves all dependencies as they are.
	// It names those that were changed again after the work.
	Reinstalled []string

	file     *os.File
	entries  map[string]*zip.File
	reversed bool
}

// Open reads the delta in a file.
func Open(path string) (*Delta, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", path, err)
	}
	d := &Delta{file: file, entries: map[string]*zip.File{}}
	if err := d.readIndex(); err != nil {
		d.Close()
		return nil, fmt.Errorf("reading %s: %w", path, err)
	}
	return d, nil
}

func (d *Delta) readIndex() error {
	info, err := d.file.Stat()
	if err != nil {
		return err
	}
	archive, err := zip.NewReader(d.file, info.Size())
	if err != nil {
		return err
	}
	for _, entry := range archive.File {
		d.entries[entry.Name] = entry
	}
	manifest, err := d.open(manifestName)
	if err != nil {
		return err
	}
	decoder := gob.NewDecoder(manifest)
	return errors.Join(decoder.Decode(&d.Files), decoder.Decode(&d.Reinstalled))
}

// Close ends the reading.
func (d *Delta) Close() { d.file.Close() }

// Reverse returns a view of d with the sides swapped. Closing either closes both.
func Reverse(d *Delta) *Delta {
	view := &Delta{Files: slices.Clone(d.Files), file: d.file, entries: d.entries, reversed: !d.reversed}
	for i, f := range d.Files {
		view.Files[i].Before = f.After
		view.Files[i].After = f.Before
	}
	return view
}

// Content opens a file's bytes or a link's target.
func (d *Delta) Content(f File, side Side) (io.ReadCloser, error) {
	if d.reversed {
		side = side.other()
	}
	return d.open(string(side) + "/" + f.Path)
}

func (d *Delta) open(name string) (io.ReadCloser, error) {
	entry := d.entries[name]
	if entry == nil {
		return nil, fs.ErrNotExist
	}
	return entry.Open()
}
