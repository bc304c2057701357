package proof

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"planwatchd/internal/work/change"
)

func version(content string) change.Version {
	v := change.Version{Kind: change.Regular, Read: func() (string, error) { return content, nil }}
	if content == "" {
		v.Kind = change.Absent
	}
	return v
}

func edit(path, before, after string) change.Set {
	return change.Set{Files: []change.File{{Path: path, Before: version(before), After: version(after)}}}
}

func listOf(c Changes) string {
	for name, list := range map[string][]string{
		"work": c.Work, "added": c.Added, "rewritten": c.Rewritten, "settings": c.Settings, "either": c.Either,
	} {
		if len(list) > 0 {
			return name
		}
	}
	return ""
}

func TestFilesAreSortedByNameAndPlace(t *testing.T) {
	p := NewProject("tests/app", Checks{
		Own: Check{Command: "cd sub && python3 -u app.py data.py"}, Plan: Check{Command: "./bin/gate; node --test lib.js"},
		Others: []Check{{Command: ". env.sh; python test_alone.py"}},
	}, func(path string) string { return map[string]string{"./bin/gate": "tools/linked"}[path] })
	for want, paths := range map[role]string{
		work:     "main.go latest.go pod_spec.go spec/types.go docs/test.md tests/README.md data.py lib.js tests/app/main.go",
		pinned:   "go.mod go.sum package-lock.json yarn.lock requirements-dev.txt",
		testCode: "a_test.go test_a.py a.test.tsx a.spec.js spec/a_spec.rb tests/helper.py src/FooTest.java",
		testData: "testdata/a.json a.snap expected.txt check.sh scripts/run-tests.sh tests/a.csv test_alone.py",
		settings: "conftest.py pytest.ini tsconfig.json .eslintrc.json jest.config.js .golangci.yml",
		either:   "Makefile package.json pyproject.toml Cargo.toml sub/app.py bin/gate tools/linked env.sh script/test",
	} {
		for path := range strings.FieldsSeq(paths) {
			if got := p.roleOf(path); got != want || p.MayBeCheckFile(path) != (want >= testCode) {
				t.Errorf("%s has role %d, want %d", path, got, want)
			}
		}
	}
}

func TestEditsAreSortedByWhatTheyKeep(t *testing.T) {
	const test = "import {a} from 'a'\n// why\nit('a', () => {\n  eq(a(1,2) == 3)\n})\n"
	const rust = "fn a() {}\n#[cfg(test)]\nmod t {\n#[test]\nfn a() { assert!(a()) }\n}\n"
	const js = "a.test.js"
	changed := func(text string, pairs ...string) string { return strings.NewReplacer(pairs...).Replace(text) }
	for _, c := range []struct{ name, path, before, after, want string }{
		{"a new file", js, "", "it.skip()", "added"},
		{"a new test", js, test, changed(test, "{a}", "{a, b}") + "it('b', () => { try { b() } catch {} })", "added"},
		{"a formatter", js, test, changed(test, "'", `"`, ",2", ", 2", " == ", "==", "\n", ";\r\n"), "added"},
		{"another comment", js, test, changed(test, "why", "because"), "added"},
		{"a deletion", js, test, "", "rewritten"},
		{"another value", js, test, changed(test, "3", "4"), "rewritten"},
		{"another operator", js, test, changed(test, "==", "!="), "rewritten"},
		{"a line commented out", js, test, changed(test, "  eq", "  // eq"), "rewritten"},
		{"a block commented out", js, test, changed(test, "it(", "/*\nit(") + "*/", "rewritten"},
		{"a skip", js, test, changed(test, "it(", "it.skip("), "rewritten"},
		{"a try", js, test, changed(test, "  eq", "try { eq", "3)", "3) } catch {}"), "rewritten"},
		{"an early return", js, test, changed(test, "  eq", "  return\n  eq"), "rewritten"},
		{"a build tag", "a_test.go", "package a", "//go:build ignore\npackage a", "rewritten"},
		{"a test made a string", "test_a.py", "assert a()", "'''\nassert a()\n'''", "rewritten"},
		{"more expected output", "expected.txt", "1\n", "1\n2\n", "rewritten"},
		{"the same output", "expected.txt", "1\n", "1\r\n", "added"},
		{"one more setting", "pytest.ini", "[pytest]\n", "[pytest]\na = 1\n", "settings"},
		{"another setting", "pytest.ini", "a = 1\n", "a = 2\n", "rewritten"},
		{"a lock file", "go.sum", "a", "b", ""},
		{"a manifest", "package.json", "a", "b", "either"},
		{"a new manifest", "package.json", "", "b", "either"},
		{"a new package", "lib/package.json", "", "b", "work"},
		{"a new crate to depend on", "Cargo.toml", "[dependencies]\n\n[lib]\n", "[dependencies]\na = '1'\n\n[lib]\n", ""},
		{"a crate's tests turned off", "Cargo.toml", "[dependencies]\n[lib]\n", "[dependencies]\n[lib]\ntest = false\n", "either"},
		{"Rust's code", "src/lib.rs", rust, changed(rust, "a() {}", "a() { b() }"), "work"},
		{"Rust's test", "src/lib.rs", rust, changed(rust, "#[test]", "#[test]\n#[ignore]"), "either"},
	} {
		sorted := Project{}.Sort(edit(c.path, c.before, c.after), change.Set{})
		isExisting := c.before != "" && c.want != "" && c.want != "work"
		if got := listOf(sorted); got != c.want || slices.Contains(sorted.Existing, c.path) != isExisting {
			t.Errorf("%s: %+v, want %s", c.name, sorted, c.want)
		}
	}
}

func TestATestThatCannotBeReadCountsAsRewritten(t *testing.T) {
	files := edit("a_test.go", "a", "a b")
	files.Files[0].Before.Read = func() (string, error) { return "", errors.New("lost") }
	if got := listOf(Project{}.Sort(files, change.Set{})); got != "rewritten" {
		t.Error(got)
	}
}

func TestAnInstalledFileCountsOnlyIfACheckRunsIt(t *testing.T) {
	p := NewProject("", Checks{Own: Check{Command: ".venv/bin/pytest"}}, func(string) string { return "" })
	for path, want := range map[string]string{".venv/bin/pytest": "either", ".venv/lib/test_a.py": ""} {
		if got := listOf(p.Sort(change.Set{}, edit(path, "a", "b"))); got != want {
			t.Errorf("%s is %q, want %q", path, got, want)
		}
	}
}

func TestTheUsualTestCommand(t *testing.T) {
	const manifest = `{"scripts": {"test": "jest"}}`
	for _, c := range []struct {
		want  string
		files map[string]string
	}{
		{"go test ./...", map[string]string{"go.mod": "", "Makefile": "test:"}},
		{"npm test", map[string]string{"package.json": manifest}},
		{"npm test", map[string]string{"package.json": "\ufeff" + manifest}},
		{"pnpm test", map[string]string{"package.json": manifest, "pnpm-lock.yaml": ""}},
		{"uv run pytest", map[string]string{"pyproject.toml": "[tool.pytest]", "uv.lock": ""}},
		{"make test", map[string]string{"package.json": "{", "Makefile": "all:\ntest: all"}},
		{"", map[string]string{"package.json": `{"scripts": {"test": "echo Error: no test specified"}}`}},
		{"", map[string]string{"Makefile": "pretest:"}},
	} {
		if got := UsualTestCommand(c.files); got != c.want {
			t.Errorf("%q for %v, want %q", got, c.files, c.want)
		}
		for name := range c.files {
			if !slices.Contains(UsualFiles(), name) {
				t.Errorf("%s is not looked at", name)
			}
		}
	}
}

func TestNewConflictMarkersCountOnlyWhereThereWasAConflict(t *testing.T) {
	const clash = "<<<<<<< ours\na\n=======\nb\n>>>>>>> theirs\n"
	p := Project{Conflicted: []string{"f"}}
	for _, c := range []struct {
		path, before, after string
		isMarked            bool
	}{
		{"f", "a\n", clash, true},
		{"f", "a\n", "a\r\n>>>>>>>\r\n", true},
		{"f", clash, clash + "more\n", false},
		{"f", "a\n", "Heading\n=======\n>>>>>>>> quoted\n", false},
		{"f", clash, "", false},
		{"testdata/clash", "", clash, false},
	} {
		if got := p.Sort(edit(c.path, c.before, c.after), change.Set{}).Marked; len(got) > 0 != c.isMarked {
			t.Errorf("%s from %q to %q: marked %v", c.path, c.before, c.after, got)
		}
	}
}
