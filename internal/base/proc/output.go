package proc

import (
	"os"
	"slices"
)

// OutputFiles returns the absolute paths of the files that this process's standard output and error end up in.
func OutputFiles() []string {
	paths := slices.Concat(outputPaths(1), outputPaths(2))
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(paths))), func(path string) bool {
		info, err := os.Lstat(path)
		return err != nil || !info.Mode().IsRegular()
	})
}
