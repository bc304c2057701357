package snapshot

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// A displacedDir is a folder outside the project that keeps files under their own paths. It replaces nothing.
type displacedDir struct {
	dir      string
	tree     *tree             // nil until it is needed
	folders  map[string]string // where each of the project's folders is
	unsynced map[string]bool
	taken    []string // the paths whose files it has been given
}

func newDisplacedDir(dir string) *displacedDir {
	return &displacedDir{dir: dir, folders: map[string]string{".": "."}, unsynced: map[string]bool{}}
}

func (s *displacedDir) close() {
	if s.tree != nil {
		s.tree.close()
	}
}

// numberedName returns the nth name to try for a file.
func numberedName(name string, n int) string {
	const room = 240 // of the 255 bytes that a name may have
	if n == 0 {
		return name
	}
	if len(name) > room {
		name = strings.ToValidUTF8(name[:room], "")
	}
	return name + "~" + strconv.Itoa(n)
}

// folder makes and opens the place for what is in one of the project's folders.
func (s *displacedDir) folder(dir string) (directory, error) {
	if s.tree == nil {
		err := makeFolder(s.dir)
		if err == nil {
			s.tree, err = openTree(s.dir)
		}
		if err != nil {
			return directory{}, err
		}
	}
	if known, ok := s.folders[dir]; ok {
		return s.tree.folder(known)
	}
	up, name := split(dir)
	parent, err := s.folder(up)
	for n := 0; err == nil; n++ {
		err = unix.Mkdirat(parent.fd, numberedName(name, n), ownerAccess)
		if e, _ := parent.stat(numberedName(name, n)); e.Kind == folder {
			s.folders[dir] = e.Path
			s.unsynced[parent.path] = true
			return s.tree.folder(e.Path)
		}
		if errors.Is(err, fs.ErrExist) {
			err = nil
		}
	}
	return directory{}, err
}

// take renames something to the first free name for path. It fails with EXDEV across file systems.
func (s *displacedDir) take(from directory, name, path string) error {
	dir, base := split(path)
	to, err := s.folder(dir)
	if err != nil {
		return err
	}
	for n := 0; ; n++ {
		err := from.rename(name, to, numberedName(base, n))
		if err == nil {
			s.taken = append(s.taken, path)
			s.unsynced[to.path] = true
			s.unsynced[join(to.path, numberedName(base, n))] = true
		}
		if !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
}

// add makes a file or link like e, which appears whole or not at all. Fill writes a file's content.
func (s *displacedDir) add(e entry, fill func(*os.File) error) error {
	dir, temp := split(workingPath(e.Path, "new"))
	d, err := s.folder(dir)
	if err != nil {
		return err
	}
	_ = d.remove(temp) // from an attempt that was killed
	e.Mode = e.Mode&0o777 | 0o400
	err = create(d, temp, e, fill)
	if err == nil {
		err = s.take(d, temp, e.Path)
	}
	if err != nil {
		_ = d.remove(temp)
	}
	return err
}

// holds reports whether an earlier attempt has saved the same content here.
func (s *displacedDir) holds(ctx context.Context, want entry) bool {
	if _, err := s.folder("."); err != nil {
		return false
	}
	e, _ := s.tree.stat(want.Path)
	if e.Kind == file {
		f, _, err := s.tree.openFile(want.Path)
		if err != nil {
			return false
		}
		defer f.Close()
		_ = hashFile(ctx, f, &e, "", nil) // a failed read gives a sum that does not match
	}
	return want.sameContent(e)
}

func (s *displacedDir) sync() error {
	if s.tree == nil {
		return nil
	}
	defer clear(s.unsynced)
	return s.tree.sync(s.unsynced)
}

// create makes a link like e, or a file with its mode and, where we may, its owner.
func create(d directory, name string, e entry, fill func(*os.File) error) error {
	if e.Kind == link {
		err := unix.Symlinkat(e.Link, d.fd, name)
		setOwner(d, name, e.Owner)
		return err
	}
	f, err := d.create(name)
	if err != nil {
		return err
	}
	err = fill(f)
	if err == nil {
		setOwner(d, name, e.Owner)
		_ = f.Chmod(fileMode(e.Mode)) // some file systems have no modes; the final comparison reports that
	}
	return errors.Join(err, f.Close())
}

// setOwner sets the owner, or failing that the group. The final comparison reports any that is still wrong.
func setOwner(d directory, name string, o owner) {
	if o.Known && unix.Fchownat(d.fd, name, int(o.UID), int(o.GID), unix.AT_SYMLINK_NOFOLLOW) != nil {
		_ = unix.Fchownat(d.fd, name, -1, int(o.GID), unix.AT_SYMLINK_NOFOLLOW)
	}
}
