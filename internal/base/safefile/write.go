package safefile

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// Write replaces or creates path, atomically and durably. It is for files that
// nobody else edits; see [Replace] for the others. The umask applies to perm.
func Write(path string, data []byte, perm fs.FileMode) error {
	return publish(path, data, perm, nil, os.Rename)
}

// Create makes a file that appears whole and durable, or not at all. If path
// is taken it returns [fs.ErrExist]. The umask applies to perm.
func Create(path string, data []byte, perm fs.FileMode) error {
	return publish(path, data, perm, nil, func(temp, path string) error {
		return renameExclusive(host{}, temp, path)
	})
}

// publish writes a temporary file beside path and has rename put it there.
func publish(path string, data []byte, perm fs.FileMode, like fs.FileInfo, rename func(temp, path string) error) error {
	temp := sibling(path, withRandomSuffix("tmp"))
	if err := writeSynced(temp, data, perm, like); err != nil {
		return err
	}
	if err := rename(temp, path); err != nil {
		_ = os.Remove(temp)
		return err
	}
	return syncFolderOf(path)
}

// writeSynced writes a new file, or leaves none. The file reaches the disk before any later
// rename does, and is durable once its folder is synced. Unless like is nil, it takes
// like's exact mode and, as far as permitted, its owner.
func writeSynced(path string, data []byte, perm fs.FileMode, like fs.FileInfo) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	if err == nil && like != nil {
		err = copyOwnerAndMode(f, like)
	}
	if err == nil {
		err = syncInOrder(f)
	}
	err = errors.Join(err, f.Close())
	if err != nil {
		_ = os.Remove(path)
	}
	return err
}

func copyOwnerAndMode(f *os.File, like fs.FileInfo) error {
	uid, gid := owner(like)
	if f.Chown(uid, gid) != nil {
		_ = f.Chown(-1, gid)
	}
	// File systems without modes refuse every chmod.
	if info, err := f.Stat(); err == nil && info.Mode() == like.Mode() {
		return nil
	}
	return f.Chmod(like.Mode())
}

// renameExclusive renames a file that only we know by that name, never replacing path.
func renameExclusive(k kernel, private, path string) error {
	err := k.renameNew(private, path)
	if !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	err = k.link(private, path)
	if err == nil {
		return k.remove(private)
	}
	if errors.Is(err, fs.ErrExist) {
		return err
	}
	// Without hard links either, the name can only be claimed first.
	claim, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	claim.Close()
	return k.rename(private, path)
}

// syncFolderOf makes the name path durable, where the file system can.
func syncFolderOf(path string) error { return syncFolderWith((*os.File).Sync, path) }

func syncFolderWith(sync func(*os.File) error, path string) error {
	dir, err := os.OpenFile(filepath.Dir(path), os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return err
	}
	defer dir.Close()
	if err := sync(dir); err != nil && !unsupported(err) {
		return err
	}
	return nil
}

// sibling names a working file beside path. The name shows whose it is and
// what it belongs to, but does not share its extension.
func sibling(path, role string) string {
	const room = 200 // of the 255 bytes that a name may have
	dir, name := filepath.Split(path)
	if len(name) > room {
		name = strings.ToValidUTF8(name[:room], "")
	}
	return dir + name + ".planwatchd-" + role
}

func withRandomSuffix(role string) string {
	return fmt.Sprintf("%s-%012x", role, rand.Uint64()>>16)
}
