package branch

import (
	"context"
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"

	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/text"
	"planwatchd/internal/work/change"
	"planwatchd/internal/work/delta"
	"planwatchd/internal/work/git"
)

// store has git store one side of some files as `git add` would, and returns the tip's listing with those in it.
// Git reads them from a temporary work tree, since the real one has no Before, and may no longer have After.
func (b *branch) store(ctx context.Context, d *delta.Delta, files []delta.File, side delta.Side) (listing, error) {
	private, err := b.privateIndex(ctx, b.tip)
	if err != nil {
		return nil, err
	}
	private.GitDir = b.gitDir
	private.Dir = filepath.Join(b.scratch(), "tree")
	present, absent, err := extract(private.Dir, d, files, side)
	if err != nil {
		return nil, err
	}
	if err := surround(private.Dir, b.Dir, present, absent); err != nil {
		return nil, err
	}
	if err := updateIndex(ctx, private, absent, "--force-remove"); err != nil {
		return nil, err
	}
	if err := checkFilters(ctx, private, present); err != nil {
		return nil, err
	}
	if err := updateIndex(ctx, private, present, "--add", "--replace"); err != nil {
		return nil, filterFault(err)
	}
	stored, err := listIndex(ctx, private)
	for _, name := range present {
		if err == nil && stored[name] == "" { // git only warns
			err = fault.New(fault.Unsupported, "cannot commit %s: git refuses its name", text.Escape(name)).
				WithHint("run without --branch, or have git ignore that file")
		}
	}
	return stored, err
}

// extract writes one side of some files to a new folder.
func extract(dir string, d *delta.Delta, files []delta.File, side delta.Side) (present, absent []string, err error) {
	if err := os.Mkdir(dir, 0o700); err != nil {
		return nil, nil, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, nil, err
	}
	defer root.Close()
	for _, f := range files {
		if f.Version(side).Kind() == change.Absent {
			absent = append(absent, f.Path)
			continue
		}
		present = append(present, f.Path)
		if err := extractFile(root, d, f, side); err != nil {
			return nil, nil, fault.New(fault.Failed, "cannot commit %s: %v", text.Escape(f.Path), err)
		}
	}
	return present, absent, nil
}

func extractFile(root *os.Root, d *delta.Delta, f delta.File, side delta.Side) error {
	content, err := d.Content(f, side)
	if err != nil {
		return err
	}
	defer content.Close()
	if err := root.MkdirAll(path.Dir(f.Path), 0o700); err != nil {
		return err
	}
	if f.Version(side).Type == delta.Link {
		target, err := io.ReadAll(content)
		return errors.Join(err, root.Symlink(string(target), f.Path))
	}
	file, err := root.OpenFile(f.Path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, f.Version(side).Mode|0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}

// surround gives the extracted files their neighbours in the worktree at top, as links: a filter may be a script
// in the project, or read its settings there. Files of attributes are copied, since git follows no link to one.
func surround(dir, top string, present, absent []string) error {
	taken := map[string]bool{".git": true}
	folders := map[string]bool{}
	for _, name := range absent {
		taken[name] = true
	}
	for _, name := range present {
		for ; name != "."; name = path.Dir(name) {
			taken[name] = true
			folders[path.Dir(name)] = true
		}
	}
	for folder := range folders {
		entries, _ := os.ReadDir(filepath.Join(top, folder)) // it may be gone
		for _, entry := range entries {
			name := path.Join(folder, entry.Name())
			if taken[name] {
				continue
			}
			err := provide(filepath.Join(top, name), filepath.Join(dir, name), entry)
			if err != nil && !os.IsExist(err) { // where case is ignored, it may be an extracted file
				return err
			}
		}
	}
	return nil
}

func provide(original, standIn string, entry os.DirEntry) error {
	if entry.Name() != ".gitattributes" || !entry.Type().IsRegular() {
		return os.Symlink(original, standIn)
	}
	data, err := os.ReadFile(original)
	if err != nil {
		return err
	}
	return os.WriteFile(standIn, data, 0o600)
}

// checkFilters refuses a file that needs LFS or git-crypt where that is not set up.
// Git itself would commit it as it is: a huge file, or a secret in the clear.
func checkFilters(ctx context.Context, repo git.Committer, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	out, err := repo.Run(ctx, strings.Join(paths, "\x00")+"\x00", "check-attr", "-z", "--stdin", "filter")
	if err != nil {
		return err
	}
	checked := map[string]bool{}
	for fields := strings.Split(out, "\x00"); len(fields) >= 3; fields = fields[3:] { // path, attribute, value
		filter := fields[2]
		if checked[filter] || filter != "lfs" && !strings.HasPrefix(filter, "git-crypt") {
			continue
		}
		checked[filter] = true
		clean, _, errClean := repo.LookUp(ctx, "config", "--get", "filter."+filter+".clean")
		process, _, errProcess := repo.LookUp(ctx, "config", "--get", "filter."+filter+".process")
		if err := errors.Join(errClean, errProcess); err != nil {
			return err
		}
		if clean+process == "" {
			return fault.New(fault.BadConfig, "cannot commit %s: its filter %s is not set up",
				text.Escape(fields[0]), text.Escape(filter)).
				WithHint("run git lfs install or git-crypt unlock in the project, then try again")
		}
	}
	return nil
}
