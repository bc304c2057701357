package runner

import (
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"planwatchd/internal/base/safefile"
	"planwatchd/internal/base/text"
	"planwatchd/internal/project/worklog"
	"planwatchd/internal/rules/landing"
	"planwatchd/internal/rules/proof"
	"planwatchd/internal/rules/run"
	workcopy "planwatchd/internal/work/copy"
	"planwatchd/internal/work/delta"
)

// weakening returns why one of a Judge's checks no longer proves anything, or "".
// Work that it cannot examine gets a reason too.
func (r *runner) weakening(d run.Directive, work *worklog.Writer) string {
	saved, err := work.Saved(d.Node.Key)
	if err != nil {
		return proof.CannotTell(text.Line(err.Error(), 200))
	} else if saved == nil {
		return ""
	}
	defer saved.Close()
	files := checkedFiles{copy: work.Copy(), checkout: r.exec.Run.WorkDir, since: d.Began, inSight: map[string]bool{}}
	changes := saved.ChangeSet(func(f delta.File) bool { return f.Class == landing.Work })
	for i, f := range changes.Files {
		changes.Files[i].Path, _ = filepath.Rel(files.checkout, filepath.Join(files.copy.Top(), f.Path)) // both are absolute
		files.inSight[changes.Files[i].Path] = true
	}
	changes.Unseen = d.Unreadable
	return proof.Find(commandsOf(d, work), changes, files)
}

// checkedFiles is the copy, as package proof reads it.
type checkedFiles struct {
	copy     *workcopy.Copy
	checkout string
	since    time.Time       // when the step began
	inSight  map[string]bool // the paths in the work's change.Set
}

func (c checkedFiles) abs(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(c.copy.WorkDir(), path)
}

func (c checkedFiles) Content(path string) string {
	const largest = 1 << 20
	data, _, err := safefile.Read(c.abs(path), largest)
	if err != nil {
		return ""
	}
	return string(data)
}

// Resolve gives what lies in the copy from the root's place there.
func (c checkedFiles) Resolve(path string) string {
	resolved, err := filepath.EvalSymlinks(c.abs(path))
	if err != nil {
		resolved = c.abs(path)
	}
	if inside, _ := filepath.Rel(c.copy.CopyTop(), resolved); !filepath.IsLocal(inside) {
		return resolved
	}
	fromRoot, _ := filepath.Rel(c.copy.WorkDir(), resolved) // both are absolute
	return fromRoot
}

func (c checkedFiles) Glob(pattern string) []string {
	paths, _ := filepath.Glob(c.abs(pattern)) // a bad pattern matches nothing
	for i := range paths {
		paths[i] = c.Resolve(paths[i])
	}
	return paths
}

// ChangedOutOfSight goes by a file's ctime. Copying sets that too, so a file of the copy must also differ from
// the checkout's.
func (c checkedFiles) ChangedOutOfSight(path string) bool {
	var st unix.Stat_t
	if c.inSight[path] || unix.Lstat(c.abs(path), &st) != nil || st.Mode&unix.S_IFMT == unix.S_IFDIR {
		return false
	}
	if !time.Unix(st.Ctim.Unix()).After(c.since) {
		return false
	}
	inside, _ := filepath.Rel(c.copy.CopyTop(), c.abs(path)) // both are absolute
	if !filepath.IsLocal(inside) {
		return filepath.IsAbs(path) || st.Mode&unix.S_IFMT != unix.S_IFLNK // we make the links beside the copy
	}
	original := rawContent(filepath.Join(c.copy.Top(), inside))
	copied := rawContent(c.abs(path))
	return original != copied && c.copy.Translate(original) != copied
}

// rawContent returns a link's target or a file's bytes, and "" for anything else.
func rawContent(path string) string {
	if target, err := os.Readlink(path); err == nil {
		return target
	}
	const largest = 256 << 20
	data, _, _ := safefile.Read(path, largest)
	return string(data)
}
