package landing

import (
	"strings"
)

// File is a file, link or folder, and what git makes of it.
type File struct {
	Path    string // from the top of the work tree, with slashes
	Folder  bool
	Tracked bool // for a folder: it holds a tracked file
	// IgnoredAt is the outermost ignored path that is Path or holds it, or "" if git does not ignore Path.
	IgnoredAt string
}

// Classify returns a file's class, and the root of the thing that it is part of: its folder of dependencies
// or build output, or its outermost ignored folder. The root of Work is the file itself.
func Classify(f File) (class Class, root string) {
	if f.Tracked {
		return Work, f.Path
	}
	ignored := f.IgnoredAt != ""
	// A rule such as "build/*" ignores what a folder holds, and not the folder.
	ignoredFrom := strings.LastIndexByte(f.IgnoredAt, '/')
	for start, end := range f.folders {
		name := f.Path[start:end]
		isIgnored := ignored && end >= ignoredFrom
		switch {
		case isDependencyFolder(name, isIgnored):
			return f.classifyDependency(end)
		case isIgnored && isBuildFolder(name) && !f.ignoredAtDependency(end):
			return BuildOutput, f.Path[:end]
		}
	}
	if ignored && !f.Folder && isBuildFile(f.Path) && f.IgnoredAt == f.Path {
		return BuildOutput, f.Path
	}
	if ignored {
		return Ignored, f.IgnoredAt
	}
	return Work, f.Path
}

// folders yields where the name of each folder in the path starts and ends, the outermost first.
func (f File) folders(yield func(start, end int) bool) {
	start := 0
	for i := range len(f.Path) {
		if f.Path[i] == '/' {
			if !yield(start, i) {
				return
			}
			start = i + 1
		}
	}
	if f.Folder {
		yield(start, len(f.Path))
	}
}

// ignoredAtDependency reports whether the folder that ends there has sources, and only its packages are ignored.
func (f File) ignoredAtDependency(end int) bool {
	return len(f.IgnoredAt) > end && isDependencyFolder(f.IgnoredAt[end+1:], false)
}

func (f File) classifyDependency(end int) (Class, string) {
	root := f.Path[:end]
	child, _, _ := strings.Cut(strings.TrimPrefix(f.Path[end:], "/"), "/")
	if strings.HasSuffix(root, "node_modules") && isPackageCache(child) {
		return BuildOutput, root + "/" + child
	}
	return Dependency, root
}

// IsSource reports whether a build may read the file, as opposed to having made or installed it.
// What looks like build output is no source, even where nobody has told git to ignore it.
func IsSource(f File) bool {
	if f.Tracked || f.IgnoredAt != "" {
		return f.Tracked
	}
	for start, end := range f.folders {
		if name := f.Path[start:end]; isBuildFolder(name) || isDependencyFolder(name, false) {
			return false
		}
	}
	return !isBuildFile(f.Path)
}
