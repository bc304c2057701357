package safefile

import (
	"io/fs"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"
	"testing"
)

func TestReadLimits(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	put(t, path, []byte("12345"))
	for _, limit := range []int64{5, 6, math.MaxInt64} {
		if data, info, err := Read(path, limit); err != nil || string(data) != "12345" || info.Size() != 5 {
			t.Errorf("Read(%d) = %q, %v", limit, data, err)
		}
	}
	data, info, err := Read(path, 4)
	wantErr(t, err, ErrTooLarge)
	if data != nil || info.Size() != 5 {
		t.Errorf("Read(4) = %q, size %d", data, info.Size())
	}
	for n, want := range map[int]string{0: "", 3: "123", 5: "12345", 9: "12345"} {
		if data, _, err := ReadHead(path, n); err != nil || string(data) != want {
			t.Errorf("ReadHead(%d) = %q, %v", n, data, err)
		}
	}
}

func TestReadFollowsAFileThatChangedSize(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	put(t, path, []byte("12345"))
	for _, stale := range []int64{0, 2, 9} {
		if data, err := readUpTo(open(t, path, os.O_RDONLY), stale, 100); err != nil || string(data) != "12345" {
			t.Errorf("expecting %d bytes: read %q, %v", stale, data, err)
		}
	}
}

func TestReadersNeverSeeAWriteInProgress(t *testing.T) {
	needLeases(t)
	r := newRace(t)
	read := make(chan []byte, 1)
	k := &rigged{}
	k.script(map[string]func(){"after page": func() {
		_, _, err := openRegular(r.Path, os.O_RDONLY)
		wantErr(t, err, ErrBusy)
		go func() {
			data, _, _ := Read(r.Path, math.MaxInt64)
			read <- data
		}()
	}})
	must(t, replacement{kernel: k, path: r.Path, old: r.Old, next: r.Next}.run(t.Context()))
	wantOnly(t, r.Path, <-read)
}

func TestOnlyRegularFilesAreOpened(t *testing.T) {
	r := newRace(t)
	for name, create := range map[string]func(path string) error{
		"symlink": func(path string) error { return os.Symlink(r.Path, path) },
		"FIFO":    func(path string) error { return syscall.Mkfifo(path, 0o644) },
		"folder":  func(path string) error { return os.Mkdir(path, 0o755) },
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "plan.md")
			must(t, create(path))
			_, _, err := Read(path, 1<<20)
			wantErr(t, err, ErrNotRegular)
			_, _, err = ReadHead(path, 10)
			wantErr(t, err, ErrNotRegular)
			wantErr(t, Replace(t.Context(), path, r.Old, r.Next, nil), ErrNotRegular)
			wantErr(t, Move(t.Context(), path, r.To, r.Old), ErrNotRegular)
			wantErr(t, Create(path, r.Next, 0o644), fs.ErrExist)
			wantOnly(t, r.Path, r.Old)
		})
	}
}

func TestWriteReplacesAndCreateDoesNot(t *testing.T) {
	path := filepath.Join(t.TempDir(), "state")
	must(t, Create(path, []byte("one"), 0o600))
	wantErr(t, Create(path, []byte("two"), 0o600), fs.ErrExist)
	wantOnly(t, path, []byte("one"))
	must(t, Write(path, []byte("three"), 0o600))
	wantOnly(t, path, []byte("three"))
	if mode := stat(t, path).Mode(); mode != 0o600 {
		t.Errorf("mode is %v", mode)
	}
	wantErr(t, Write(filepath.Join(path+".d", "state"), nil, 0o600), fs.ErrNotExist)
}

// Each flock belongs to its own descriptor, so goroutines contend as processes do.
func TestTwentyContendersLoseNoUpdate(t *testing.T) {
	const contenders, rounds = 20, 5
	dir := t.TempDir()
	path := filepath.Join(dir, "count")
	put(t, path, []byte("0"))
	increment := func() error {
		lock, err := LockDir(t.Context(), dir)
		if err != nil {
			return err
		}
		defer lock.Unlock()
		old, _, err := Read(path, 10)
		if err != nil {
			return err
		}
		n, _ := strconv.Atoi(string(old))
		return Replace(t.Context(), path, old, []byte(strconv.Itoa(n+1)), nil)
	}
	var all sync.WaitGroup
	for range contenders {
		all.Go(func() {
			for range rounds {
				if err := increment(); err != nil {
					t.Error(err)
				}
			}
		})
	}
	all.Wait()
	wantOnly(t, path, []byte(strconv.Itoa(contenders*rounds)))
}

func TestLocksExcludeAndAreNotInherited(t *testing.T) {
	dir := t.TempDir()
	for name, take := range map[string]func() (*Lock, error){
		"LockDir":  func() (*Lock, error) { return LockDir(ended(t), dir) },
		"LockFile": func() (*Lock, error) { return LockFile(t.Context(), filepath.Join(dir, "lock")) },
	} {
		t.Run(name, func(t *testing.T) {
			lock, err := take()
			must(t, err)
			_, err = take()
			wantErr(t, err, ErrLocked)

			child := exec.CommandContext(t.Context(), "sleep", "60")
			must(t, child.Start())
			t.Cleanup(func() { _ = child.Wait() })
			must(t, syscall.Close(lock.fd)) // as dying would
			eventually(t, "the lock to be free", func() bool {
				lock, err = take()
				return err == nil
			})
			lock.Unlock()
			lock.Unlock()
			lock, err = take()
			must(t, err)
			lock.Unlock()
		})
	}
}
