package git

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"planwatchd/internal/base/safefile"
)

// IsTop reports whether the folder is the top of a work tree.
func (r Repo) IsTop() bool {
	_, top := r.locate()
	return top == r.Dir
}

// IsLinkedWorktree reports whether the folder is the top of a work tree that `git worktree add` made.
func (r Repo) IsLinkedWorktree() bool {
	dir, top := r.locate()
	return top == r.Dir && safefile.Exists(filepath.Join(dir, "commondir"))
}

// Governs reports whether the folder is in a work tree that does not ignore it.
func (r Repo) Governs(ctx context.Context) bool {
	_, top := r.locate()
	return top == r.Dir || top != "" && !r.Ignores(ctx, ".")
}

// lookUp runs a command whose exit status 1 means that there is no answer.
func (r Repo) lookUp(ctx context.Context, args ...string) (string, error) {
	out, err := r.run(ctx, nil, args...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 {
		return "", nil
	}
	return strings.TrimSuffix(out, "\n"), err
}

// UsesSHA256 reports whether git names objects by SHA-256 in the folder. Outside a repository it uses SHA-1.
func (r Repo) UsesSHA256(ctx context.Context) bool {
	format, _ := r.lookUp(ctx, "rev-parse", "--show-object-format")
	return format == "sha256"
}

// Head is what is checked out.
type Head struct {
	Commit string // "" before the first
	Branch string // "" when detached
}

// Head returns what is checked out.
func (r Repo) Head(ctx context.Context) (Head, error) {
	commit, err := r.lookUp(ctx, "rev-parse", "-q", "--verify", "HEAD")
	dir, _ := r.locate()
	branch := branchInFile(dir)
	if err == nil && branch == inReftable {
		branch, err = r.lookUp(ctx, "symbolic-ref", "-q", "HEAD")
	}
	return Head{commit, strings.TrimPrefix(branch, "refs/heads/")}, err
}

// CommitsBetween returns the latest commits that to has and from lacks, as "hash subject". From may be "".
func (r Repo) CommitsBetween(ctx context.Context, from, to string) []string {
	args := []string{"log", "-20", "-z", "--no-color", "--format=%h %s", to}
	if from != "" {
		args = append(args, "^"+from)
	}
	out, _ := r.run(ctx, nil, append(args, "--")...)
	return splitAtNUL(out)
}

// Index lists what is staged in the folder. Refreshing git's index does not change it.
type Index string

// Index reads what is staged.
func (r Repo) Index(ctx context.Context) (Index, error) {
	out, err := r.run(ctx, nil, "ls-files", "-z", "--stage")
	return Index(out), err
}

// All yields each path in order, with its mode, object and stage. An unmerged path comes once for each stage.
func (x Index) All(yield func(path, staged string) bool) {
	for line := range strings.SplitSeq(string(x), "\x00") {
		if staged, path, ok := strings.Cut(line, "\t"); ok && !yield(path, staged) {
			return
		}
	}
}

// Excludes is the ignore rules that reach a folder from outside it. Snapshots store it.
type Excludes struct {
	Files    []ExcludeFile // the weakest first
	FoldCase bool
}

// ExcludeFile is the text of a file of ignore patterns.
type ExcludeFile struct {
	Prefix string // leads from where the patterns apply to the folder: "", or a path that ends in a slash
	Text   string
}

// MaxExcludeFile is the size beyond which git does not read a file of patterns.
const MaxExcludeFile = 100 << 20

// Excludes reads the user's patterns and, if the folder is governed, those of the repository and the folders above.
func (r Repo) Excludes(ctx context.Context, governed bool) (Excludes, error) {
	dir, top := r.locate()
	if !governed {
		top = r.Dir
	}
	var foldCase string
	var caseErr error
	var asking sync.WaitGroup
	asking.Go(func() { foldCase, caseErr = r.setting(ctx, governed, "bool", "core.ignoreCase") })
	personal, fileErr := r.setting(ctx, governed, "path", "core.excludesFile")
	asking.Wait()
	if err := cmp.Or(caseErr, fileErr); err != nil {
		return Excludes{}, err
	}
	personal = strings.TrimSuffix(cmp.Or(personal, defaultExcludesFile()), "\x00")
	x := Excludes{FoldCase: foldCase == "true\x00"}
	add := func(file, appliesAt string) {
		if data, _, err := safefile.Read(file, MaxExcludeFile); err == nil {
			prefix := strings.TrimPrefix(r.Dir+"/", strings.TrimSuffix(appliesAt, "/")+"/")
			x.Files = append(x.Files, ExcludeFile{prefix, string(data)})
		}
	}
	add(resolve(top, personal), top)
	if !governed {
		return x, nil
	}
	if common, _, err := safefile.ReadHead(filepath.Join(dir, "commondir"), 4096); err == nil {
		dir = resolve(dir, strings.TrimSpace(string(common)))
	}
	add(resolve(dir, "info/exclude"), top)
	above := top
	for name := range strings.SplitSeq(strings.TrimPrefix(r.Dir, top), "/") {
		if name != "" {
			add(filepath.Join(above, ".gitignore"), above)
			above = filepath.Join(above, name)
		}
	}
	return x, nil
}

// setting returns a value as git interprets it, with a NUL after it, or "" if it is not set.
func (r Repo) setting(ctx context.Context, inRepository bool, valueType, name string) (string, error) {
	args := []string{"config", "-z", "--" + valueType, "--get", name}
	if !inRepository {
		args = append([]string{"--git-dir", os.DevNull}, args...)
	}
	return r.lookUp(ctx, args...)
}

func defaultExcludesFile() string {
	if config := os.Getenv("XDG_CONFIG_HOME"); config != "" {
		return filepath.Join(config, "git", "ignore")
	}
	return filepath.Join(os.Getenv("HOME"), ".config", "git", "ignore")
}

// resolve returns where a path leads from dir, or "" if nothing is there.
func resolve(dir, path string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	resolved, _ := filepath.EvalSymlinks(path)
	return resolved
}
