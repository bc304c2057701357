package snapshot

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

func renameExclusive(fromDir int, from string, toDir int, to string) error {
	return unix.Renameat2(fromDir, from, toDir, to, unix.RENAME_NOREPLACE)
}

func syncFileSystem(fd int) error { return unix.Syncfs(fd) }

// hasWriter reports whether a program is known to have f's file open for writing.
func hasWriter(f *os.File) bool {
	_, err := unix.FcntlInt(f.Fd(), unix.F_SETLEASE, unix.F_RDLCK)
	if err == nil {
		_, _ = unix.FcntlInt(f.Fd(), unix.F_SETLEASE, unix.F_UNLCK)
	}
	var st unix.Statfs_t
	if !errors.Is(err, unix.EAGAIN) || unix.Fstatfs(int(f.Fd()), &st) != nil {
		return false
	}
	system := uint32(st.Type) // a network file system gives the same answer for other reasons
	return system != unix.NFS_SUPER_MAGIC && system != unix.CIFS_SUPER_MAGIC && system != unix.SMB2_SUPER_MAGIC
}
