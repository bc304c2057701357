package workcopy

import (
	"io/fs"
	"time"

	"golang.org/x/sys/unix"

	"planwatchd/internal/rules/landing"
	"planwatchd/internal/work/delta"
)

// A stamp tells whether a file may have changed, without reading it.
type stamp struct {
	Inode              uint64
	Size, MTime, CTime int64
}

// settlesAt returns when the file system's clock has moved on from the stamp. Until then an edit can keep it.
func (s stamp) settlesAt() time.Time {
	tick := 50 * time.Millisecond
	if s.CTime%int64(time.Second) == 0 {
		tick = 3 * time.Second
	}
	return time.Unix(0, s.CTime).Add(tick)
}

// status is what the file system says of a path.
type status struct {
	Type  delta.Type
	Mode  fs.FileMode // the permissions of a file or folder
	Stamp stamp

	onDisk     int64
	hardLinked bool
}

func statusOf(st *unix.Stat_t) status {
	s := status{
		Mode:       fs.FileMode(st.Mode).Perm(),
		Stamp:      stamp{st.Ino, st.Size, st.Mtim.Nano(), st.Ctim.Nano()},
		onDisk:     st.Blocks * 512,
		hardLinked: st.Nlink > 1,
	}
	switch st.Mode & unix.S_IFMT {
	case unix.S_IFREG:
		s.Type = delta.Regular
	case unix.S_IFDIR:
		s.Type = delta.Folder
	case unix.S_IFLNK:
		s.Type = delta.Link
		s.Mode = 0
	}
	return s
}

// usableMode returns the mode that the path has in the copy, where we can always read files and change folders.
func (s status) usableMode() fs.FileMode {
	switch s.Type {
	case delta.Regular:
		return s.Mode | 0o400
	case delta.Folder:
		return s.Mode | 0o700
	default:
		return s.Mode
	}
}

// An entry is a file, link or folder. In a manifest it describes the checkout at the last Sync.
type entry struct {
	Path      string
	Status    status
	Target    string // of a link
	Tracked   bool
	IgnoredAt int  // the length of the outermost ignored path that is Path or holds it, or 0
	HoldsMore bool // the folder has something that is not listed

	// The rest is set by copying it.
	Settled   bool   // any later edit in the checkout changes the stamp
	Blob      string // git's id for the checkout's content, or "" for a large file that git does not track
	Committed bool   // the head commit has that content at this path
	CopyBlob  string // the id of the copy's content, if that differs
	CopyStamp stamp
	// Diverged says that it had to be put back when its content was no longer to be had.
	// The copy got the checkout's later content or, if Dropped is set, nothing.
	Diverged, Dropped bool

	// A walk sets these.
	parent   *entry
	children []*entry
	known    *entry // what the listing is compared with has this at the path
	hasGit   bool   // the folder has a .git
	excluded bool   // it has been taken out of the listing
}

func (e *entry) isFolder() bool { return e != nil && e.Status.Type == delta.Folder }
func (e *entry) isFile() bool   { return e != nil && e.Status.Type == delta.Regular }
func (e *entry) isLink() bool   { return e != nil && e.Status.Type == delta.Link }

func (e *entry) file() landing.File {
	return landing.File{Path: e.Path, Folder: e.isFolder(), Tracked: e.Tracked, IgnoredAt: e.Path[:e.IgnoredAt]}
}

func (e *entry) class() landing.Class {
	class, _ := landing.Classify(e.file())
	return class
}

func (e *entry) isSource() bool { return landing.IsSource(e.file()) }

// blobInCopy returns git's id for what was written to the copy.
func (e *entry) blobInCopy() string {
	if e.CopyBlob != "" {
		return e.CopyBlob
	}
	return e.Blob
}

// unchangedInCheckout reports whether now, from the checkout, is as e was, as far as that shows without reading it.
func (e *entry) unchangedInCheckout(now *entry) bool {
	return now != nil && e.Status.Type == now.Status.Type && e.Status.Mode == now.Status.Mode &&
		e.Target == now.Target && (!e.isFile() || e.Settled && e.Status.Stamp == now.Status.Stamp)
}

// unchangedInCopy is the same for an entry of the copy.
func (e *entry) unchangedInCopy(now *entry, forwards rewriter) bool {
	return now != nil && !e.Dropped && e.Status.Type == now.Status.Type &&
		e.Status.usableMode() == now.Status.usableMode() && (!e.isFile() || e.CopyStamp == now.Status.Stamp) &&
		(!e.isLink() || forwards.target(e.Target) == now.Target)
}

func byPath(entries []*entry) map[string]*entry {
	index := make(map[string]*entry, len(entries))
	for _, e := range entries {
		index[e.Path] = e
	}
	return index
}
