// Package delta stores what some work changed, with the content before and after, and merges that into a folder.
// Landing a step, taking it out again and resuming it are all that one merge.
//
// A delta is one zip file without compression, so that a person can get at it too:
// it has before/PATH and after/PATH for each changed file, and a manifest.
package delta

import (
	"archive/zip"
	"encoding/gob"
	"fmt"
	"io"
	"io/fs"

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

// File is one changed path.
type File struct {
	Path          string // from the top of the work tree, with slashes
	Class         landing.Class
	Before, After Version
}

// Side is one of the two versions of a File.
type Side string

// The sides.
const (
	Before Side = "before"
	After  Side = "after"
)

const manifestName = "manifest"

// Delta is a stored set of changes. Close it after use.
type Delta struct {
	Files []File // by path

	archive *zip.ReadCloser
	entries map[string]*zip.File
}

// Open reads the delta in a file.
func Open(path string) (*Delta, error) {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", path, err)
	}
	d := &Delta{archive: archive, entries: map[string]*zip.File{}}
	for _, entry := range archive.File {
		d.entries[entry.Name] = entry
	}
	manifest, err := d.open(manifestName)
	if err == nil {
		err = gob.NewDecoder(manifest).Decode(&d.Files)
	}
	if err != nil {
		d.Close()
		return nil, fmt.Errorf("reading %s: %w", path, err)
	}
	return d, nil
}

// Close ends the reading.
func (d *Delta) Close() { d.archive.Close() }

// Content opens a file's bytes or a link's target.
func (d *Delta) Content(f File, side Side) (io.ReadCloser, error) {
	return d.open(string(side) + "/" + f.Path)
}

func (d *Delta) open(name string) (io.ReadCloser, error) {
	entry := d.entries[name]
	if entry == nil {
		return nil, fs.ErrNotExist
	}
	return entry.Open()
}
