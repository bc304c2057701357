package confine

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// cache is where a tool keeps what it has built or fetched: under the folder in a variable, or else in one of the
// home's. A folder of programs or settings, such as ~/.cargo/bin, is no cache.
type cache struct{ tool, variable, inHome, folders string }

func caches() []cache {
	all := []cache{
		{"sh", "XDG_CACHE_HOME", ".cache", "."},
		{"go", "GOCACHE", "", "."},
		{"go", "GOMODCACHE", "", "."},
		{"go", "GOPATH", "go", "pkg"},
		{"npm", "npm_config_cache", ".npm", "."},
		{"pnpm", "XDG_DATA_HOME", ".local/share", "pnpm/store"},
		{"yarn", "YARN_GLOBAL_FOLDER", ".yarn/berry", "."},
		{"bun", "BUN_INSTALL", ".bun", "install/cache"},
		{"pip", "PIP_CACHE_DIR", "", "."},
		{"uv", "UV_CACHE_DIR", "", "."},
		{"cargo", "CARGO_HOME", ".cargo", "registry git"},
		{"cargo", "CARGO_TARGET_DIR", "", "."},
		{"mvn", "", ".m2", "repository wrapper"},
		{"gradle", "GRADLE_USER_HOME", ".gradle", "caches daemon native wrapper .tmp"},
		{"dotnet", "NUGET_PACKAGES", ".nuget/packages", "."},
		{"ccache", "CCACHE_DIR", "", "."},
	}
	if runtime.GOOS == "darwin" {
		all = append(all, cache{"sh", "", "Library/Caches", "."}, cache{"pnpm", "", "Library/pnpm", "store"})
	}
	return all
}

// Caches returns the folders of build and package caches in an environment. A sandbox can allow only a folder that
// exists, so with create it makes those of the tools that are installed.
func Caches(getenv func(string) string, create bool) (folders []string) {
	for _, c := range caches() {
		top, _, _ := strings.Cut(getenv(c.variable), ":")
		if c.inHome != "" {
			top = cmp.Or(top, filepath.Join(getenv("HOME"), c.inHome))
		}
		if !filepath.IsAbs(top) {
			continue
		}
		for name := range strings.FieldsSeq(c.folders) {
			folders = append(folders, filepath.Join(top, name))
			if create && Find(c.tool, getenv("PATH")) != "" {
				_ = os.MkdirAll(filepath.Join(top, name), 0o755) // the tool could not have made it either
			}
		}
	}
	return Existing(folders...)
}

// Temporary returns the temporary folders of an environment.
func Temporary(getenv func(string) string) []string {
	return Existing("/tmp", "/var/tmp", getenv("TMPDIR"))
}

// Existing returns the real path, once, of each absolute path that exists.
func Existing(paths ...string) (found []string) {
	for _, path := range paths {
		resolved, err := filepath.EvalSymlinks(path)
		if err == nil && filepath.IsAbs(path) && !slices.Contains(found, resolved) {
			found = append(found, resolved)
		}
	}
	return found
}

// Find returns a program's path in the absolute folders of a PATH, or "".
func Find(program, searchPath string) string {
	for _, dir := range filepath.SplitList(searchPath) {
		if path, err := exec.LookPath(filepath.Join(dir, program)); err == nil && filepath.IsAbs(dir) {
			return path
		}
	}
	return ""
}

// Refuses reports whether only the rules keep this user from writing an absolute path.
func (r Rules) Refuses(path string) bool {
	existing := Resolve(path)
	for unix.Access(existing, unix.F_OK) != nil && existing != "/" {
		existing = filepath.Dir(existing)
	}
	return !r.Allows(path) && unix.Access(existing, unix.W_OK) == nil
}
