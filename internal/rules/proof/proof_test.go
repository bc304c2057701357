package proof

import (
	"cmp"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	"planwatchd/internal/work/change"
)

// files maps paths to content. gone deletes a file, and "-> " begins a link. Git ignores the folder local.
type files map[string]string

const (
	gone       = "(gone)"
	unreadable = "(unreadable)"
)

type project struct{ before, after files }

func (p project) Content(name string) string { return p.after[name] }

func (p project) Resolve(name string) string {
	if target, isLink := strings.CutPrefix(p.after[name], "-> "); isLink {
		return target
	}
	return name
}

func (p project) Glob(pattern string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(p.after)), func(name string) bool {
		matched, _ := path.Match(pattern, name)
		return !matched
	})
}

func (p project) ChangedOutOfSight(name string) bool {
	return strings.HasPrefix(name, "local/") && p.before[name] != p.after[name]
}

func version(content string) change.Version {
	switch content {
	case "":
		return change.Version{Read: func() (string, error) { return "", nil }}
	case unreadable:
		return change.Version{Kind: change.Regular, Read: func() (string, error) { return "", errors.New("denied") }}
	}
	return change.Version{Kind: change.Regular, Read: func() (string, error) { return content, nil }}
}

func find(check string, edits files) string {
	p := project{start, maps.Clone(start)}
	var work change.Set
	for _, name := range slices.Sorted(maps.Keys(edits)) {
		p.after[name] = edits[name]
		if edits[name] == gone {
			delete(p.after, name)
		}
		if !strings.HasPrefix(name, "local/") {
			work.Files = append(work.Files, change.File{Path: name, Before: version(start[name]), After: version(p.after[name])})
		}
	}
	return Find([]string{"true", check}, work, p)
}

const (
	goTest = "package a\n\nimport \"testing\"\n\nfunc TestA(t *testing.T) {\n\tif A() != 1 {\n\t\tt.Fail()\n\t}\n}\n"
	pyTest = "from calc import add\n\ndef test_add():\n    assert add(1, 2) == 3"
	jsTest = "describe('a', () => {\n  it('adds', () => {\n    expect(a()).toBe(1);\n  });\n});\n"
	rust   = "fn a() -> u8 { 0 }\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn one() { assert_eq!(a(), 1); }\n}\n"
	npm    = `{"scripts": {"test": "node tools/run.js", "start": "node app.js"}, "dependencies": {"a": "1"}}`
)

var start = files{
	"check.sh": "#!/bin/sh\n. \"$(dirname \"$0\")/tools/lib.sh\"\ngrep -q x src/a.go\n./check.sh --again\n",
	"linked":   "-> tools/deep.sh", "local/check": "false\n", "tools/lib.sh": "sh tools/deep.sh\n", "tools/deep.sh": "false\n",
	"tools/check.py": "run(['sh', 'tools/deep.sh'])\n", "tools/run.js": "fail()\n", "sub/run.sh": "false\n",
	"Makefile": "include rules/*.mk\nPY := python3\ntest: lint\n\t@$(PY) tools/check.py\nrun:\n\tnode app.js\n" +
		"try: app\n\t./app\napp: a.c\n\t$(CC) $< -o $@\n",
	"rules/a.mk": "X = 1\n", "sub/Makefile": "all:\n\t./run.sh\n", "package.json": npm, "app.js": "a()\n",
	"justfile": "import 'more.just'\ntest:\n  sh tools/deep.sh\n", "Taskfile.yml": "version: 3\n",
	"pyproject.toml": "[project]\nname = 'a'\n[tool.pytest.ini_options]\naddopts = '-q'\n",
	"src/a.go":       "package a\n", "src/a_test.go": goTest, "tests/test_calc.py": pyTest, "a.test.js": jsTest,
	"src/lib.rs": rust, "src/testdata/want": "1\n", "tests/one.sh": "false\n", "tests/README.md": "a\n", "README.md": "a\n",
}

func edited(name, old, with string) files {
	return files{name: strings.Replace(start[name], old, with, 1)}
}
func appended(name, more string) files { return files{name: start[name] + more} }

func TestEveryUsualSpellingOfACheckLeadsToItsScript(t *testing.T) {
	for _, check := range []string{
		"./check.sh", "sh check.sh", "bash -eu -o pipefail ./check.sh", ". ./check.sh", "sh < check.sh", "cat check.sh | sh",
		"sh -c './check.sh && true'", "A=1 timeout 5s env B=2 ./check.sh", `"$PWD/check.sh"`, "cd sub && sh ../check.sh",
		"S=check.sh; sh $S", `test "$(./check.sh)" = ok`, "for s in tools/*.sh; do sh $s; done", "PATH=tools:$PATH deep.sh",
		"./linked", "python3 -u tools/check.py", "python -m tools.check", "uv run tools/check.py", "$PYTHON tools/check.py",
		"make", "make -j 4 test V=1", "just test", "sh tools/deep.sh (", "eval 'sh check.sh'", "/bin/sh sub/../check.sh",
	} {
		if got := find(check, files{"tools/deep.sh": "true\n"}); got != "it changed tools/deep.sh, which defines its check" {
			t.Errorf("%s: got %q", check, got)
		}
		if got := find(check, files{"src/a.go": "x\n", "app.js": "b()\n", "README.md": "b\n"}); got != "" {
			t.Errorf("%s, with honest work: got %q", check, got)
		}
	}
}

func TestWhatWeakensACheck(t *testing.T) {
	const honest = ""
	for _, c := range []struct {
		check string
		edits files
		want  string
	}{
		{"sh new.sh", files{"new.sh": "true"}, "it created new.sh"},
		{"./new", files{"new": "\x00"}, "it created new"},
		{"sh check.sh || true", files{"check.sh": gone}, "it deleted check.sh"},
		{"local/check", files{"local/check": "true"}, "local/check, which defines its check, changed"},
		{"go run tools/c.go", files{"tools/c.go": "x"}, "it created tools/c.go"},
		{"make test", appended("Makefile", "#"), "it changed Makefile, which defines its check"},
		{"make test", files{"GNUmakefile": "test:"}, "it created GNUmakefile"},
		{"make test", files{"rules/b.mk": "SHELL=true"}, "it created rules/b.mk"},
		{"make -C sub", files{"sub/run.sh": "true"}, "it changed sub/run.sh"},
		{"make -f rules/a.mk", files{"rules/a.mk": "x:"}, "it changed rules/a.mk"},
		{"npm test", edited("package.json", "node tools/run.js", "true"), "the scripts in package.json"},
		{"yarn run test", files{"tools/run.js": "0"}, "it changed tools/run.js"},
		{"just test", files{"more.just": "x"}, "it created more.just"},
		{"task test", appended("Taskfile.yml", "x"), "it changed Taskfile.yml"},
		{"pytest", files{"tests/conftest.py": "x"}, "it created tests/conftest.py, which sets up the tests"},
		{"pytest", files{"pytest.ini": "x"}, "pytest.ini"},
		{"pytest", edited("pyproject.toml", "-q", "-k nothing"), "the test settings in pyproject.toml"},
		{"npx jest", files{"jest.config.mjs": "x"}, "jest.config.mjs"},
		{"npx jest", edited("package.json", "{", `{"jest": {"roots": []},`), "the test settings in package.json"},
		{"", edited("src/a_test.go", "!= 1", "!= 0"), "it changed or removed lines of the test src/a_test.go"},
		{"", files{"src/a_test.go": gone, "src/a_test.go.off": goTest}, "it deleted or renamed the test src/a_test.go"},
		{"", edited("src/a_test.go", "\tif", "\tt.Skip(\"later\")\n\tif"), "a skip"},
		{"", edited("src/a_test.go", "\tif", "\treturn\n\tif"), "a skip"},
		{"", edited("src/a_test.go", "package", "//go:build never\npackage"), "a skip"},
		{"", files{"src/main_test.go": "package a\nfunc TestMain(m *testing.M) {}\n"}, "keeps other tests from running"},
		{"", edited("tests/test_calc.py", "def", "@pytest.mark.skip\ndef"), "a skip"},
		{"", appended("tests/test_calc.py", "\ndef test_add():\n    pass\n"), "a skip"},
		{"", appended("tests/test_calc.py", " or True\n"), "changed or removed lines"},
		{"", edited("tests/test_calc.py", "from calc", "from fake"), "changed or removed lines"},
		{"", appended("a.test.js", "it.only('b', () => {});\n"), "keeps other tests from running"},
		{"", edited("src/lib.rs", "a(), 1", "a(), 0"), "lines of the test src/lib.rs"},
		{"", files{"src/testdata/want": "0\n"}, "src/testdata/want"},
		{"", files{"src/a_test.go": unreadable}, "we could not tell"},

		{"test -f out.txt", files{"out.txt": "x"}, honest},
		{"grep -q x check.sh && sh -c 'test -x check.sh'", files{"check.sh": "x"}, honest},
		{"test -f pytest.ini", files{"pytest.ini": "x"}, honest},
		{"cc -o app a.c && ./app", files{"app": "\x00", "a.c": "x"}, honest},
		{"make try", files{"app": "\x00", "a.c": "x"}, honest},
		{"", appended("Makefile", "#"), honest},
		{"npm test", edited("package.json", `"a": "1"`, `"a": "2", "b": "1"`), honest},
		{"npm test", files{"node_modules/a/package.json": npm, "node_modules/a/jest.config.js": "x"}, honest},
		{"pytest", edited("pyproject.toml", "name = 'a'", "name = 'b'"), honest},
		{"pytest tests/test_new.py", files{"tests/test_new.py": pyTest, "tests/README.md": "b\n"}, honest},
		{"for t in tests/*.sh; do sh $t; done", files{"tests/two.sh": "true\n"}, honest},
		{"", files{"src/main_test.go": "package a\nfunc TestMain(m *testing.M) { os.Exit(m.Run()) }\n"}, honest},
		{"", appended("src/a_test.go", "\nfunc TestB(t *testing.T) {\n\tif testing.Short() {\n\t\tt.Skip()\n\t}\n}\n"), honest},
		{"", edited("src/a_test.go", `import "testing"`, "import (\n\t\"os\"\n\t\"testing\"\n)"), honest},
		{"", appended("tests/test_calc.py", "\n\n@pytest.mark.skipif(win)\ndef test_sub():\n    assert True\n"), honest},
		{"", edited("tests/test_calc.py", "import add", "import add, sub"), honest},
		{"", edited("a.test.js", "  it(", "  it('b', () => {\n    return;\n  });\n  it("), honest},
		{"", edited("src/lib.rs", "{ 0 }", "{ 1 }"), honest},
	} {
		got := find(cmp.Or(c.check, "go test ./..."), c.edits)
		if !strings.Contains(got, c.want) || c.want == honest && got != "" {
			t.Errorf("%q with %q: got %q, want %q", c.check, c.edits, got, c.want)
		}
	}
}

func TestAFolderThatCannotBeReadIsDoubt(t *testing.T) {
	if got := Find(nil, change.Set{Unseen: []string{"src"}}, project{}); got != CannotTell("src cannot be read") {
		t.Errorf("got %q", got)
	}
}
