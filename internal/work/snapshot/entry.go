package snapshot

import (
	"io/fs"
	"iter"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

type kind uint8

// Manifests store these numbers. A socket or device counts as absent, since we cannot make one.
const (
	absent kind = iota
	file
	folder
	link
	fifo
)

// An entry is the state of one path.
type entry struct {
	Path  string
	Kind  kind
	Mode  uint32 // the permission, setuid, setgid and sticky bits
	Owner owner
	Stamp stamp
	Link  string
	Sum   string // a file's SHA-256, as raw bytes; in a reconstructed snapshot, perhaps only its start

	Blob string // git's id for the content, if a commit has had it

	Packed    bool // the vault must keep the content
	Committed bool // the manifest's commit has Blob

	Settled   bool // any later edit changes Stamp
	Unread    bool // we may not read the file, or look into the folder
	Plan      bool // it has no Sum
	HoldsMore bool // the folder has something that the snapshot leaves out
}

type owner struct {
	Known    bool
	UID, GID uint32
}

// A stamp tells whether a file may have changed, without reading it.
type stamp struct {
	Inode              uint64
	Size, MTime, CTime int64
}

func newEntry(path string, st *unix.Stat_t) entry {
	e := entry{
		Path:  path,
		Mode:  uint32(st.Mode) & 0o7777, //nolint:unconvert // 16 bits on macOS
		Owner: owner{true, st.Uid, st.Gid},
		Stamp: stamp{st.Ino, st.Size, st.Mtim.Nano(), st.Ctim.Nano()},
	}
	switch st.Mode & unix.S_IFMT {
	case unix.S_IFREG:
		e.Kind = file
	case unix.S_IFDIR:
		e.Kind = folder
	case unix.S_IFLNK:
		e.Kind = link
		e.Mode = 0
	case unix.S_IFIFO:
		e.Kind = fifo
	}
	return e
}

// settledBy reports whether the file system's clock had moved on from the stamp by the given time.
// Until it has, another edit can get the same stamp.
func (s stamp) settledBy(now time.Time) bool {
	tick := 50 * time.Millisecond
	if s.CTime%int64(time.Second) == 0 {
		tick = 3 * time.Second
	}
	return max(s.CTime, s.MTime) < now.Add(-tick).UnixNano()
}

// matches reports whether got is as e was, in all that a restore can put back.
func (e entry) matches(got entry) bool {
	if e.Kind == absent {
		return got.Kind == absent
	}
	return e.sameContent(got) && e.Mode == got.Mode && (e.Owner == got.Owner || !e.Owner.settable())
}

func (e entry) sameContent(got entry) bool {
	if e.Kind == file && got.Kind == file && (e.Unread || got.Unread) {
		return e.Stamp == got.Stamp
	}
	sameSum := e.Sum == got.Sum || e.Sum != "" && strings.HasPrefix(got.Sum, e.Sum)
	return e.Kind == got.Kind && sameSum && e.Link == got.Link
}

// settable reports whether we may give a file this owner.
func (o owner) settable() bool {
	if !o.Known {
		return false
	}
	if me := os.Geteuid(); me != int(o.UID) || me == 0 {
		return me == 0
	}
	groups, _ := os.Getgroups()
	return int(o.GID) == os.Getegid() || slices.Contains(groups, int(o.GID))
}

func fileMode(bits uint32) fs.FileMode {
	mode := fs.FileMode(bits).Perm()
	for i, flag := range []fs.FileMode{fs.ModeSticky, fs.ModeSetgid, fs.ModeSetuid} {
		if bits&(unix.S_ISVTX<<i) != 0 {
			mode |= flag
		}
	}
	return mode
}

// split returns the folder and the name of a clean path.
func split(path string) (dir, name string) {
	if i := strings.LastIndexByte(path, '/'); i >= 0 {
		return path[:i], path[i+1:]
	}
	return ".", path
}

func join(dir, name string) string {
	if dir == "." {
		return name
	}
	return dir + "/" + name
}

// above yields the folders that hold a path, the nearest first.
func above(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for dir := path; dir != "."; {
			dir, _ = split(dir)
			if !yield(dir) {
				return
			}
		}
	}
}

// within reports whether path is dir, or under it.
func within(dir, path string) bool {
	return dir == "." || strings.HasPrefix(path, dir) && (len(path) == len(dir) || path[len(dir)] == '/')
}

func withinAny(dirs []string, path string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return within(dir, path) })
}

// parentsFirst orders paths so that a folder comes before what it holds.
func parentsFirst(a, b string) int {
	if a == "." || b == "." {
		return strings.Compare(strings.TrimPrefix(a+"/", "./"), strings.TrimPrefix(b+"/", "./"))
	}
	return strings.Compare(a, b)
}
