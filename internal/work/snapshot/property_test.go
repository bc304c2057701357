package snapshot_test

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// A vandal makes and damages trees.
type vandal struct {
	*rig
	*rand.Rand
}

func pick[T any](v vandal, from ...T) T { return from[v.IntN(len(from))] }

// paths lists the project, less git's own files and the folders that must hold them.
func (v vandal) paths() (all, folders []string) {
	_ = filepath.WalkDir(v.root, func(path string, e fs.DirEntry, _ error) error {
		if e.Name() == ".git" {
			if e.IsDir() {
				return fs.SkipDir
			}
			return nil
		}
		if e.IsDir() {
			folders = append(folders, path)
		}
		if path != v.root && e.Name() != "sub" && e.Name() != "nested" {
			all = append(all, path)
		}
		return nil
	})
	return all, folders
}

func (v vandal) content() []byte {
	return fmt.Appendf(nil, "%d%s", v.Uint64(), pick(v, "\n", "\r\nline\r\n", "\x00\xff", "\n$Id$\n", strings.Repeat("long\n", 30000)))
}

func (v vandal) create(path string) {
	switch v.IntN(10) {
	case 0:
		_ = os.Symlink(pick(v, "a", "../b", "nowhere\xfe", v.root, v.top+"/outside", "."), path)
	case 1, 2, 3:
		_ = os.Mkdir(path, 0o755)
		_ = os.WriteFile(path+"/"+pick(v, "a", "in.txt"), v.content(), 0o644)
	case 4:
		_ = os.Mkdir(path, 0o750)
	case 5:
		_ = os.WriteFile(path, nil, 0o600)
	default:
		_ = os.WriteFile(path, v.content(), pick[fs.FileMode](v, 0o644, 0o755, 0o444))
	}
}

// change does one thing, which may fail as a command's would. Only damage may take away the right to read.
func (v vandal) change(damage bool) {
	all, folders := v.paths()
	fresh := pick(v, folders...) + "/" + pick(v, "a", "b", "c.txt", "d.txt", "with space", "new\nline", "bad\xff\xfe", "-rf", "é*[x]", `q"\`, "a~1", "n.md", strings.Repeat("n", 255))
	if _, err := os.Lstat(fresh); err != nil && (len(all) < 8 || v.IntN(3) == 0) {
		v.create(fresh)
		return
	}
	if len(all) == 0 {
		return
	}
	path := pick(v, all...)
	info, err := os.Lstat(path)
	if err != nil {
		return
	}
	regular := info.Mode().IsRegular()
	switch action := v.IntN(10); {
	case action == 0:
		_ = os.RemoveAll(path)
	case action <= 2 && os.RemoveAll(path) == nil:
		v.create(path)
	case action == 3:
		_ = os.Rename(path, fresh)
	case action == 4 && regular && info.Size() > 0:
		if data, err := os.ReadFile(path); err == nil {
			data[0]++
			_ = os.WriteFile(path, data, 0)
			_ = os.Chtimes(path, info.ModTime(), info.ModTime())
		}
	case action == 5 && regular:
		data, _ := os.ReadFile(path)
		_ = os.WriteFile(path, []byte(strings.ReplaceAll(string(data), "\r\n", "\n")), 0)
	case action == 6 && info.Mode()&fs.ModeSymlink == 0:
		_ = os.Chmod(path, pick[fs.FileMode](v, 0o700, 0o555, 0o777, 0o755|fs.ModeSetgid))
	case action == 7 && info.Mode()&fs.ModeSymlink == 0 && damage:
		_ = os.Chmod(path, pick[fs.FileMode](v, 0, 0o400, 0o300))
	case action == 8 && damage:
		_ = os.Lchown(path, 1234, 1234)
	case regular:
		_ = os.WriteFile(path, v.content(), 0)
	}
}

func (v vandal) changeMany(n int, damage bool) {
	for range n {
		v.change(damage)
	}
}

func (v vandal) build(withGit bool) {
	v.sh("mkdir ../outside; echo outside >../outside/a")
	v.changeMany(20, false)
	if withGit {
		v.sh(`git init -q --object-format=` + pick(v, "sha1", "sha1", "sha256") + `
			printf '*.txt text eol=crlf ident\n' >.gitattributes; commit first`)
		if v.IntN(2) == 0 {
			v.sh(`git init -q --object-format=$(git rev-parse --show-object-format) ../lib; (cd ../lib; echo 1 >a; commit lib)
				git submodule -q add ../lib sub; commit sub
				echo stashed >stashed; git add stashed; git stash -q
				git init -q nested; cd nested; echo 1 >b; commit nested`)
		}
		v.changeMany(8, false)
		v.sh("git add -A 2>/dev/null || :")
		v.changeMany(8, false)
		v.sh(`git config filter.x.clean "touch $HOME/outside/ran"; git config filter.x.smudge "touch $HOME/outside/ran"
			git config core.fsmonitor "touch $HOME/outside/ran"; mkdir -p .git/info; echo '* filter=x' >.git/info/attributes`)
	}
	must(v, syscall.Mkfifo(v.root+"/pipe", 0o640))
}

// TestRestoreUndoesRandomDamage runs more seeds with SNAPSHOT_SEEDS=N.
func TestRestoreUndoesRandomDamage(t *testing.T) {
	seeds, _ := strconv.Atoi(os.Getenv("SNAPSHOT_SEEDS"))
	for seed := range max(seeds, 16) {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			v := vandal{newRig(t), rand.New(rand.NewPCG(uint64(seed), 1))}
			v.build(seed%4 > 1)
			if seed%4 == 0 {
				t.Setenv("PATH", v.top)
			}
			if seed%3 == 0 {
				v.moveAsideToAnotherFileSystem()
			}
			start, outside := picture(t, v.root), picture(t, v.top+"/outside")
			had := contents(t, v.root)
			for range 2 { // the second round starts from a cache
				before := v.take(whole)
				v.wantPicture(start)
				v.changeMany(1+v.IntN(25), true)
				damaged := contents(t, v.root)
				v.restoreFully(v.undoFrom(before, whole))
				v.wantPicture(start)
				_ = os.MkdirAll(v.aside, 0o700)
				kept := contents(t, v.aside)
				for content := range damaged {
					if !had[content] && !kept[content] && content != "" {
						t.Errorf("lost %.40q", content)
					}
				}
			}
			if fmt.Sprint(picture(t, v.top+"/outside")) != fmt.Sprint(outside) {
				t.Error("something outside the project changed")
			}
		})
	}
}

// moveAsideToAnotherFileSystem reports whether there is one.
func (r *rig) moveAsideToAnotherFileSystem() bool {
	dir, err := os.MkdirTemp("/dev/shm", "snapshot-test-")
	if err != nil {
		return false
	}
	r.Cleanup(func() { _ = os.RemoveAll(dir) })
	r.aside = dir + "/aside"
	return true
}
