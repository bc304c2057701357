package safefile

import "io/fs"

// CreateWithMode is [Create], but ignores the umask. The file's permissions never exceed perm.
func CreateWithMode(path string, data []byte, perm fs.FileMode) error {
	return publish(path, data, perm, nil, func(temp, path string) error {
		_ = Chmod(temp, perm) // file systems without modes refuse, and the umask has only taken rights away
		return renameExclusive(host{}, temp, path)
	})
}

// Chmod durably sets the permissions of a regular file, unless it has them.
func Chmod(path string, perm fs.FileMode) error {
	f, info, err := openToRead(path)
	if err != nil {
		return err
	}
	defer f.Close()
	if info.Mode().Perm() == perm {
		return nil
	}
	if err := f.Chmod(perm); err != nil {
		return err
	}
	return f.Sync() // our Sync may use fdatasync, which does not flush the mode
}
