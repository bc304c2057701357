package snapshot

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

func renameExclusive(fromDir int, from string, toDir int, to string) error {
	return unix.RenameatxNp(fromDir, from, toDir, to, unix.RENAME_EXCL)
}

func syncFileSystem(int) error { return errors.ErrUnsupported }

func hasWriter(*os.File) bool { return false }
