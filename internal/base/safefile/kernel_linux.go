package safefile

import (
	"os"

	"golang.org/x/sys/unix"
)

// Sync makes f's data durable by the cheapest call that does.
func Sync(f *os.File) error {
	if err := retryOnEINTR(func() error { return unix.Fdatasync(int(f.Fd())) }); err != nil {
		return pathError("sync", f.Name(), err)
	}
	return nil
}

// syncInOrder gets f to the disk ahead of later writes. Linux has no cheaper call for that than a sync.
func syncInOrder(f *os.File) error { return f.Sync() }

func (host) shared(dir string) bool {
	var stat unix.Statfs_t
	if unix.Statfs(dir, &stat) != nil {
		return false
	}
	kind := uint32(stat.Type)
	return kind == unix.FUSE_SUPER_MAGIC || kind == unix.V9FS_MAGIC // virtiofs counts as FUSE
}

func (host) exchange(a, b string) error {
	return renameWith(a, b, func() error {
		return unix.Renameat2(unix.AT_FDCWD, a, unix.AT_FDCWD, b, unix.RENAME_EXCHANGE)
	})
}

func (host) renameNew(from, to string) error {
	return renameWith(from, to, func() error {
		return unix.Renameat2(unix.AT_FDCWD, from, unix.AT_FDCWD, to, unix.RENAME_NOREPLACE)
	})
}
