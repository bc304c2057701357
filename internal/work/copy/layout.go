package workcopy

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/text"
	"planwatchd/internal/work/git"
)

// A script does not start if its interpreter's path has a space or about 256 bytes, and a venv's are in the copy.
const (
	maxDir  = 100
	maxName = 32
)

// mirroredLevels is how many of the checkout's parent folders are mirrored. Dir stands for the outermost.
const mirroredLevels = 3

// Paths says where a checkout and its copy lie.
type Paths struct {
	Top     string // of the checkout
	CopyTop string // of the copy, inside Options.Dir
	WorkDir string // the place of Options.Root in the copy
}

// Layout says where the copy is, or would be. It makes nothing.
func Layout(ctx context.Context, o Options) Paths {
	p := Paths{Top: topOf(ctx, o.Root), CopyTop: o.Dir}
	_, names := mirroredPart(p.Top)
	for _, name := range names {
		p.CopyTop = filepath.Join(p.CopyTop, plainName(name))
	}
	p.WorkDir = filepath.Join(p.CopyTop, strings.TrimPrefix(o.Root, p.Top))
	return p
}

// topOf returns the top of the work tree that governs root, or else root.
func topOf(ctx context.Context, root string) string {
	repo := git.Repo{Dir: root}
	if top := repo.WorkTreeTop(); top != "" && !isHome(top) && repo.Governs(ctx) {
		return top
	}
	return root
}

func isHome(dir string) bool {
	home, _ := os.UserHomeDir()
	resolved, _ := filepath.EvalSymlinks(home)
	return dir == resolved
}

// mirroredPart returns the outermost mirrored folder, and the names that lead from there to top.
func mirroredPart(top string) (outermost string, names []string) {
	for outermost = top; len(names) < mirroredLevels && outermost != "/"; outermost = filepath.Dir(outermost) {
		names = append([]string{filepath.Base(outermost)}, names...)
	}
	return outermost, names
}

// plainName shortens a folder's name, and replaces what a shell, a URL or a JSON string would have to escape.
func plainName(name string) string {
	name = strings.Map(func(r rune) rune {
		if r < 0x80 && isNameByte(byte(r)) {
			return r
		}
		return '_'
	}, name)
	return name[:min(len(name), maxName)]
}

// Place returns a folder for a copy: short, without spaces and outside the project. It is under stateDir if that
// fits, and else in a private temporary folder. The same arguments give the same folder. Only its parent is made.
func Place(stateDir, root, id string) (string, error) {
	private := fmt.Sprint("planwatchd-copies-", os.Geteuid())
	if dir := firstPlace(stateDir, root, id, [2]string{os.TempDir(), private}, [2]string{"/tmp", private}); dir != "" {
		return dir, nil
	}
	return "", fault.New(fault.Failed, "there is no place outside %s for its copy", text.Escape(root)).
		WithHint("set TMPDIR to a folder outside the project, with a short path and no spaces")
}

// LastingPlace is Place for a folder whose work may be nowhere else. It falls back on the home folder,
// and never on a temporary one, which a reboot may empty.
func LastingPlace(stateDir, root, id string) (string, error) {
	if dir := firstPlace(stateDir, root, id, [2]string{os.Getenv("HOME"), ".planwatchd-worktrees"}); dir != "" {
		return dir, nil
	}
	return "", fault.New(fault.Failed, "there is no lasting place outside %s for its worktree", text.Escape(root)).
		WithHint("set XDG_STATE_HOME or PLANWATCHD_HOME to a folder outside the project, with a short path and no spaces")
}

// firstPlace tries stateDir and then the fallbacks, each a folder and a name in it. It returns "" if none fits.
func firstPlace(stateDir, root, id string, fallbacks ...[2]string) string {
	top := topOf(context.Background(), root)
	sum := sha256.Sum256([]byte(stateDir + "\x00" + root + "\x00" + id))
	for _, place := range append([][2]string{{stateDir, "copies"}}, fallbacks...) {
		parent := filepath.Join(resolveExisting(place[0]), place[1])
		dir := fmt.Sprintf("%s/%x", parent, sum[:6])
		if isPlainPath(dir) && !within(top, dir) && makePrivate(parent) {
			return dir
		}
	}
	return ""
}

// resolveExisting resolves the links in as much of a path as exists.
func resolveExisting(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(resolveExisting(parent), filepath.Base(path))
	}
	return path
}

func isPlainPath(path string) bool {
	return filepath.IsAbs(path) && len(path) <= maxDir &&
		!strings.ContainsFunc(path, func(r rune) bool { return r != '/' && (r >= 0x80 || !isNameByte(byte(r))) })
}

// makePrivate reports whether dir is now a real folder that only we can use.
func makePrivate(dir string) bool {
	var st unix.Stat_t
	return os.MkdirAll(dir, 0o700) == nil && unix.Lstat(dir, &st) == nil &&
		st.Mode&unix.S_IFMT == unix.S_IFDIR && int(st.Uid) == os.Geteuid() && st.Mode&0o077 == 0
}

// within reports whether path is dir or lies in it.
func within(dir, path string) bool {
	rest, ok := strings.CutPrefix(path, dir)
	return ok && (rest == "" || rest[0] == '/' || dir == "/")
}

// split returns the folder and the name of a path from the top. The top's own path is "".
func split(path string) (dir, name string) {
	i := strings.LastIndexByte(path, '/')
	return path[:max(i, 0)], path[i+1:]
}

func join(dir, name string) string {
	if dir == "" {
		return name
	}
	return dir + "/" + name
}

// holder returns the member of a set that is path or holds it, or "".
func holder(set map[string]bool, path string) string {
	for path != "" && !set[path] {
		path, _ = split(path)
	}
	return path
}
