package delta

import (
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
	"golang.org/x/text/unicode/norm"

	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/safefile"
	"planwatchd/internal/base/text"
)

// special is a socket, a pipe or a device that is in the way. It is never stored.
const special Type = 255

// A tree reads a folder without following any link. What lies below a link or a file is absent.
type tree struct {
	root *os.File
	// recent holds the last two folders used, so that both sides of a rename stay open. Their names are their paths.
	recent [2]*os.File
	// aliased holds the paths that some file systems take for another of the delta's, such as Makefile and makefile.
	aliased map[string]bool
	// isScratch says that nobody else writes there, and that its files need not outlast a power cut.
	isScratch bool
	// intercept lets tests act before each change to the folder, or fail it.
	intercept func(operation string) error
}

// openTree opens dir, to work on these files. It refuses a path that leaves it, or enters a repository's own files.
func openTree(dir string, files []File) (*tree, error) {
	t := &tree{aliased: map[string]bool{}, intercept: func(string) error { return nil }}
	byFolded := map[string]string{}
	for _, f := range files {
		folded := strings.ToLower(norm.NFC.String(f.Path))
		for name := range strings.SplitSeq(folded, "/") {
			if name == "" || name == "." || name == ".." || name == ".git" {
				return nil, fault.New(fault.OutsideRoot, "%s is not a path in the work tree", text.Quote(f.Path, 200))
			}
		}
		if other, ok := byFolded[folded]; ok {
			t.aliased[other] = true
			t.aliased[f.Path] = true
		}
		byFolded[folded] = f.Path
	}
	var err error
	t.root, err = os.OpenFile(dir, os.O_RDONLY|unix.O_DIRECTORY, 0)
	return t, explain("open", dir, err)
}

func (t *tree) close() {
	t.forget()
	t.root.Close()
}

// forget closes the recent folders, which may have been moved or removed.
func (t *tree) forget() {
	for i, dir := range t.recent {
		if dir != nil {
			dir.Close()
			t.recent[i] = nil
		}
	}
}

// folder opens a folder, which stays open until two others have been asked for.
func (t *tree) folder(p string) (*os.File, error) {
	t.recent[0], t.recent[1] = t.recent[1], t.recent[0]
	if last := t.recent[1]; last != nil && last.Name() == p {
		t.recent[1] = t.recent[0]
		t.recent[0] = last
	}
	if dir := t.recent[0]; dir != nil && dir.Name() == p {
		return dir, nil
	}
	dir, err := t.walk(p)
	if err != nil {
		return nil, err
	}
	if t.recent[0] != nil {
		t.recent[0].Close()
	}
	t.recent[0] = dir
	return dir, nil
}

// walk opens a folder, one name at a time. The caller closes it.
func (t *tree) walk(p string) (*os.File, error) {
	parent := t.root
	if above := path.Dir(p); above != "." {
		var err error
		parent, err = t.walk(above)
		if err != nil {
			return nil, err
		}
		defer parent.Close()
	}
	if err := t.checkSpelling(p); err != nil {
		return nil, err
	}
	dir, err := openAt(safefile.At{Dir: parent, Name: path.Base(p)}, p, unix.O_RDONLY|unix.O_DIRECTORY)
	if errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ELOOP) {
		return nil, fs.ErrNotExist
	}
	return dir, err
}

func openAt(at safefile.At, name string, flags int) (*os.File, error) {
	for {
		fd, err := unix.Openat(at.FD(), at.Name, flags|unix.O_NOFOLLOW|unix.O_CLOEXEC|unix.O_NOCTTY, 0o600)
		if err == nil {
			return os.NewFile(uintptr(fd), name), nil
		}
		if !errors.Is(err, unix.EINTR) {
			return nil, err
		}
	}
}

// checkSpelling returns fs.ErrNotExist for an aliased path unless its folder lists exactly that name.
func (t *tree) checkSpelling(p string) error {
	if !t.aliased[p] {
		return nil
	}
	names, err := t.list(path.Dir(p))
	if err == nil && !slices.Contains(names, path.Base(p)) {
		return fs.ErrNotExist
	}
	return err
}

func (t *tree) list(p string) ([]string, error) {
	dir, err := t.walk(p)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return dir.Readdirnames(-1)
}

func (t *tree) at(p string) (safefile.At, error) {
	dir, err := t.folder(path.Dir(p))
	return safefile.At{Dir: dir, Name: path.Base(p)}, err
}

func (t *tree) stat(p string) (at safefile.At, stat unix.Stat_t, err error) {
	at, err = t.at(p)
	if err == nil {
		err = t.checkSpelling(p)
	}
	if err == nil {
		err = unix.Fstatat(at.FD(), at.Name, &stat, unix.AT_SYMLINK_NOFOLLOW)
	}
	return at, stat, err
}

func (t *tree) exists(p string) bool {
	_, _, err := t.stat(p)
	return err == nil
}

func (t *tree) sameFile(p, q string) bool {
	_, first, errFirst := t.stat(p)
	_, second, errSecond := t.stat(q)
	return errFirst == nil && errSecond == nil && first.Dev == second.Dev && first.Ino == second.Ino
}

// open returns the type and mode of a path and, for a file or a link, its content.
func (t *tree) open(p string) (Version, io.ReadCloser, error) {
	at, stat, err := t.stat(p)
	if err != nil {
		return Version{}, nil, err
	}
	mode := fs.FileMode(stat.Mode).Perm()
	switch stat.Mode & unix.S_IFMT {
	case unix.S_IFDIR:
		return Version{Type: Folder, Mode: mode}, nil, nil
	case unix.S_IFLNK:
		target := make([]byte, unix.PathMax)
		n, err := unix.Readlinkat(at.FD(), at.Name, target)
		return Version{Type: Link}, io.NopCloser(strings.NewReader(string(target[:max(n, 0)]))), err
	case unix.S_IFREG:
		file, err := openAt(at, p, unix.O_RDONLY|unix.O_NONBLOCK)
		return Version{Type: Regular, Mode: mode, Size: stat.Size}, file, err
	}
	return Version{Type: special}, nil, nil
}

// version reads a path, and reports whether some program had it open for writing.
func (t *tree) version(p string) (v Version, hasWriter bool, err error) {
	v, r, err := t.open(p)
	if errors.Is(err, fs.ErrNotExist) {
		return Version{}, false, nil
	}
	if err != nil || r == nil {
		return v, false, err
	}
	defer r.Close()
	if file, ok := r.(*os.File); ok {
		hasWriter = safefile.HasWriter(file) // asked first, so that all of a writer that has just left is read
	}
	sum := sha256.New()
	v.Size, err = stream(sum, r, v.Size)
	sum.Sum(v.Sum[:0])
	return v, hasWriter, err
}

func (t *tree) content(p string) (content, error) {
	v, _, err := t.version(p)
	return content{Version: v, open: func() (io.ReadCloser, error) {
		_, r, err := t.open(p)
		if errors.Is(err, fs.ErrNotExist) || err == nil && r == nil {
			err = errChanged
		}
		return r, err
	}}, explain("read", p, err)
}
