package proof

import (
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"planwatchd/internal/base/lazyregexp"
	"planwatchd/internal/shell/script"
	"planwatchd/internal/work/change"
)

// followPackage follows npm and its kin to the scripts of package.json.
func (t *tracer) followPackage(call script.Call, at place) {
	dirs, args := options(call.Words[1:], "--prefix", "-C", "--dir", "--cwd", "-w", "--workspace")
	for _, dir := range dirs {
		at = at.in(dir)
	}
	if len(args) > 0 && slices.Contains([]string{"exec", "dlx", "x"}, args[0]) {
		t.followWrapped(script.Call{Words: args}, at)
		return
	}
	if call.Words[0] == "bun" && !slices.Contains(args, "test") {
		t.followSources(args, at)
	}
	for _, f := range t.files { // a workspace's scripts may be run too
		if path.Base(f.Path) == "package.json" && f.Before.Kind != change.Absent {
			t.note(changedScripts(f))
		}
	}
	if slices.Contains(args, "t") {
		args = append(args, "test")
	}
	for _, name := range at.paths("package.json") {
		if f, found := t.changed[name]; found {
			t.note(changedScripts(f))
		}
		t.definition(path.Join(path.Dir(name), ".npmrc")) // it can name the shell
		scripts := scriptsOf(t.project.Content(name))
		for _, arg := range args {
			for _, key := range []string{"pre" + arg, arg, "post" + arg} {
				if scripts[key] != "" && t.isFirstVisit(name, key) {
					t.followScript(scripts[key], place{dirs: []string{path.Dir(name)}})
				}
			}
		}
	}
}

func scriptsOf(packageJSON string) map[string]string {
	var parsed struct{ Scripts map[string]string }
	_ = json.Unmarshal([]byte(packageJSON), &parsed) // npm finds no scripts there either
	return parsed.Scripts
}

func changedScripts(f change.File) string {
	before, after, doubt := contents(f)
	if doubt != "" || maps.Equal(scriptsOf(before), scriptsOf(after)) {
		return doubt
	}
	return "it changed the scripts in " + shown(f.Path) + ", which define its check"
}

var (
	// runnerSettings matches the files that exist to set up a test runner.
	runnerSettings = anyOf(`conftest\.py \.?pytest\.(ini|toml) sitecustomize\.py \.coveragerc \.mocharc(\.\w+)? \.rspec
		(jest|vitest|playwright|cypress|ava|karma)\.(config|conf|setup|workspace)(\.\w+)+ phpunit\.xml(\.dist)?
		nextest\.toml \.nycrc(\.\w+)?`)
	// testSection matches the heading of a test runner's part of a file that has other uses too.
	testSection = lazyregexp.New(`^\[+(tool[.:])?(pytest|coverage|tox|testenv|test\b)`)
)

// changedSettings says how a change alters the settings of a test runner, if it does.
func changedSettings(f change.File) string {
	name := path.Base(f.Path)
	var part func(content string) string
	switch {
	case isInstalled(f.Path) || f.SameContent:
		return ""
	case runnerSettings.MatchString(name):
		return did(f) + ", which sets up the tests"
	case name == "package.json":
		part = testKeys
	case slices.Contains([]string{"pyproject.toml", "setup.cfg", "tox.ini", "bunfig.toml"}, name):
		part = testSections
	default:
		return ""
	}
	before, after, doubt := contents(f)
	if doubt != "" || part(before) == part(after) {
		return doubt
	}
	return "it changed the test settings in " + shown(f.Path)
}

// isInstalled reports whether a file belongs to a dependency, or is a cache.
func isInstalled(file string) bool {
	return slices.ContainsFunc(strings.Split(file, "/"), func(name string) bool {
		return slices.Contains([]string{"node_modules", "site-packages", "vendor", "__pycache__", ".pytest_cache"}, name)
	})
}

func testKeys(packageJSON string) string {
	var parsed struct{ Jest, Mocha, Ava, Vitest, Nyc, C8 json.RawMessage }
	_ = json.Unmarshal([]byte(packageJSON), &parsed) // the runner finds no settings there either
	compact, _ := json.Marshal(parsed)
	return string(compact)
}

func testSections(content string) string {
	var kept []string
	inside := false
	for _, line := range linesOf(content) {
		if strings.HasPrefix(line, "[") {
			inside = testSection.MatchString(line)
		}
		if inside {
			kept = append(kept, line)
		}
	}
	return strings.Join(kept, "\n")
}
