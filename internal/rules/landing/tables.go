package landing

import (
	"path"
	"slices"
	"strings"

	"planwatchd/internal/agent"
)

// isDependencyFolder reports whether a folder of this name holds installed packages.
// A common word counts only where git ignores the folder.
func isDependencyFolder(name string, ignored bool) bool {
	switch name {
	case "node_modules", "bower_components", "jspm_packages", ".pnpm-store",
		".venv", "venv", "site-packages", "__pypackages__", ".pixi",
		"vendor", "Pods", ".terraform":
		return true
	case "env", "deps", ".yarn":
		return ignored
	}
	return false
}

// isBuildFolder reports whether a folder of this name holds build output or caches, if git ignores it.
func isBuildFolder(name string) bool {
	switch name {
	case "build", "_build", ".build", "builddir", "dist", "dist-newstyle", "out", "target", "bin", "obj",
		"CMakeFiles", "DerivedData", "zig-out", ".zig-cache", ".gradle", ".dart_tool", ".stack-work",
		".next", ".nuxt", ".output", ".svelte-kit", ".angular", ".turbo", ".parcel-cache", ".vite", ".cache",
		"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".tox", ".nox",
		"coverage", "htmlcov", ".nyc_output":
		return true
	}
	return strings.HasPrefix(name, "cmake-build-") || strings.HasSuffix(name, ".egg-info")
}

// isBuildFile reports whether a file of this name is build output or a cache, if git ignores it.
func isBuildFile(name string) bool {
	switch path.Ext(name) {
	case ".o", ".d", ".pyc", ".class", ".gcda", ".gcno", ".tsbuildinfo", ".eslintcache", ".coverage", ".DS_Store":
		return true
	}
	return false
}

// isPackageCache reports whether a folder directly inside node_modules is a tool's cache, and no package.
func isPackageCache(name string) bool {
	return name == ".cache" || name == ".vite" || name == ".vite-temp" || name == ".tmp"
}

// AgentSettings lists the files and folders from which agents load hooks, MCP servers or permissions.
// They count in any folder of a project.
func AgentSettings() []string {
	paths := []string{ // those that no profile names
		".claude/hooks", ".codex/rules", ".cursor/cli.json", ".vscode/mcp.json",
	}
	for _, profile := range agent.Profiles() {
		paths = append(paths, profile.Headless.ProjectSettings...)
		if dir := profile.Settings.Dir; !strings.Contains(dir, "/") { // a project's folder is named like the user's
			for _, file := range profile.Settings.Files() {
				paths = append(paths, dir+"/"+file)
			}
		}
	}
	// Gemini reads .env, but so does the project, and a step must be able to make one.
	paths = slices.DeleteFunc(paths, func(p string) bool { return p == ".env" })
	slices.Sort(paths)
	return slices.Compact(paths)
}
