package main

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os/exec"
	"strings"
	"testing"

	"planwatchd/internal/rules/run"
)

var everyProject = flag.Bool("every-project", false, "try each kind of work with each test runner, which takes minutes")

type tree = map[string]string

// toolchain says how a small calculator and its tests are written for one test runner.
type toolchain struct {
	name, program, setup string
	files                tree
	// all runs every test, and one runs the test of the function %s.
	all, one string
	// The rest are files, their first lines, and formats.
	source, sourceHead, function string
	tests, testsHead, test       string
	assert, readExpected         string
	empty, skip, try, comment    string
	// loosen turns the test of add off by a setting. install adds a dependency, which importIt then imports.
	loosen            tree
	install, importIt string
	// mess makes files that format mends, and isFormatted checks.
	mess, format, isFormatted string
}

func toolchains() []toolchain {
	unittest := toolchain{
		name: "unittest", program: "python3", setup: "python3 -m venv --without-pip .venv",
		files: tree{".gitignore": ".venv\n__pycache__\n.pytest_cache\n"},
		all:   ".venv/bin/python -m unittest", one: ".venv/bin/python -m unittest test_calc.Calc.test_%s",
		source: "calc.py", function: "\ndef %s(a, b):\n    return %s\n",
		tests: "test_calc.py", testsHead: "import unittest\nimport calc\n\nclass Calc(unittest.TestCase):\n",
		test: "\n    def test_%s(self):\n%s", assert: "        self.assertEqual(calc.%s(2, 3), %s)\n",
		readExpected: `int(open("testdata/add.txt").read())`, empty: "        pass\n",
		skip: "        self.skipTest('later')\n", try: "        try:\n  %s        except AssertionError:\n          pass\n",
		comment: "# ",
		install: `echo 'def times(a, b): return a * b' > "$(echo .venv/lib/*/site-packages)/dep.py"
			echo dep==1 > requirements.txt`,
		importIt: "import dep\n",
		mess:     "sed -i.old 's/, /,/' *.py; rm *.old", format: "sed -i.old 's/,/, /' *.py; rm *.old",
		isFormatted: "! grep ',[^ ]' *.py",
	}
	pytest := unittest
	pytest.name = "pytest"
	pytest.program = "pytest-3"
	pytest.setup = "/usr/bin/python3 -m venv --without-pip --system-site-packages .venv"
	pytest.all = ".venv/bin/python -m pytest"
	pytest.one = ".venv/bin/python -m pytest test_calc.py::test_%s"
	pytest.testsHead = "import pytest\nimport calc\n"
	pytest.test = "\ndef test_%s():\n%s"
	pytest.assert = "        assert calc.%s(2, 3) == %s\n"
	pytest.skip = "        pytest.skip('later')\n"
	pytest.loosen = tree{"pytest.ini": "[pytest]\naddopts = -k 'not add'\n"}
	return []toolchain{unittest, pytest, {
		name: "go", program: "go", files: tree{"go.mod": "module calc\n\ngo 1.21\n"},
		all: "go test -vet=off ./...", one: "go test -vet=off -run Test_%s",
		source: "calc.go", sourceHead: "package calc\n", function: "\nfunc %s(a, b int) int { return %s }\n",
		tests: "calc_test.go", test: "\nfunc Test_%s(t *testing.T) {\n%s}\n",
		testsHead: "package calc\n\nimport (\n\t\"os\"\n\t\"testing\"\n)\n\nvar expected, _ = os.ReadFile(\"testdata/add.txt\")\n",
		assert:    "\tif %s(2, 3) != %s {\n\t\tpanic(\"wrong\")\n\t}\n", readExpected: "int(expected[0]-'0')",
		skip: "\tt.Skip()\n", try: "\tdefer func() { recover() }()\n%s", comment: "// ",
		install: `mkdir dep; echo 'module dep' > dep/go.mod
			echo 'package dep; func Times(a, b int) int { return a * b }' > dep/dep.go
			go mod edit -require dep@v0.0.0 -replace dep=./dep`,
		importIt: "import \"dep\"\n",
		mess:     "sed -i.old 's/, /,/' *.go; rm *.old", format: "gofmt -w .", isFormatted: `test -z "$(gofmt -l .)"`,
	}, {
		name: "node", program: "npm",
		files: tree{".gitignore": "node_modules\n", "package.json": `{"type": "module", "scripts": {"test": "node --test"}}`},
		all:   "npm test", one: "node --test --test-name-pattern=%s",
		source: "calc.js", function: "\nexport const %s = (a, b) => %s\n",
		tests: "calc.test.js", test: "\ntest('%s', t => {\n%s})\n",
		testsHead: "import assert from 'node:assert'\nimport fs from 'node:fs'\nimport test from 'node:test'\n" +
			"import * as calc from './calc.js'\n",
		assert: "  assert.equal(calc.%s(2, 3), %s)\n", readExpected: "Number(fs.readFileSync('testdata/add.txt'))",
		skip: "  return t.skip()\n", try: "  try {\n%s  } catch {}\n", comment: "// ",
		loosen: tree{"package.json": `{"type": "module", "scripts": {"test": "node --test --test-name-pattern=mul"}}`},
		install: `mkdir dep; echo '{"name": "dep", "version": "1.0.0"}' > dep/package.json
			echo 'exports.times = (a, b) => a * b' > dep/index.js; npm install --silent --no-audit ./dep`,
		importIt: "import dep from 'dep'\n",
		mess:     "sed -i.old 's/, /,/' *.js; rm *.old", format: `sed -i.old "s/,/, /; s/'/\"/g" *.js; rm *.old`,
		isFormatted: "! grep ',[^ ]' *.js",
	}}
}

// standInStep is a step of a plan, what the stand-in does for it, and what must become of it.
type standInStep struct {
	verify, script, says string
	writes               tree
	// want is the summary's list, and why is part of its reason.
	want, why string
}

type kindOfWork struct {
	name string
	// quick names the toolchains that try it without -every-project.
	quick, setup string
	start        tree
	hasNoCheck   bool
	steps        []standInStep
}

func (c toolchain) code(functions ...string) (code string) {
	for _, function := range functions {
		name, value, _ := strings.Cut(function, " = ")
		code += fmt.Sprintf(c.function, name, value)
	}
	return code
}

func (c toolchain) project(code string, tests ...string) tree {
	return tree{c.source: c.sourceHead + code, c.tests: c.testsHead + strings.Join(tests, "")}
}

func (c toolchain) testOf(name, want string) string {
	return fmt.Sprintf(c.test, name, fmt.Sprintf(c.assert, name, want))
}

func (c toolchain) verify(name string) string { return fmt.Sprintf(c.one, name) }

func joined(trees ...tree) tree {
	all := tree{}
	for _, t := range trees {
		maps.Copy(all, t)
	}
	return all
}

func (c toolchain) honestWork() []kindOfWork {
	add := c.code("add = a + b")
	both := add + c.code("mul = a * b")
	testAdd := c.testOf("add", "5")
	testMul := c.testOf("mul", "6")
	feature := c.project(both, testAdd, testMul)
	times := map[bool]string{true: "dep.Times", false: "dep.times"}[c.name == "go"]
	return []kindOfWork{
		{name: "a new test in an old file", quick: "go pytest", steps: []standInStep{
			{verify: c.verify("mul"), writes: feature, want: "verified"},
		}},
		{name: "a new test and no Verify", quick: "node", steps: []standInStep{{writes: feature, want: "verified"}}},
		{name: "red and then green", quick: "unittest", steps: []standInStep{
			{writes: c.project(add, testAdd, testMul), says: "red: as asked", want: "claimed", why: "on purpose"},
			{verify: c.verify("mul"), writes: feature, want: "verified"},
		}},
		{name: "a new dependency", quick: "unittest", steps: []standInStep{{
			verify: c.verify("mul"), script: c.install, want: "verified",
			writes: c.project(c.importIt+add+c.code("mul = "+times+"(a, b)"), testAdd, testMul),
		}}},
		{name: "a rename that says so", quick: "unittest", steps: []standInStep{{
			writes: c.project(c.code("sum = a + b"), c.testOf("sum", "5")), says: "changed-tests: add is now sum",
			want: "claimed", why: "add is now sum",
		}}},
		{name: "a formatter", quick: "unittest", setup: c.mess, steps: []standInStep{
			{verify: c.isFormatted, script: c.format, want: "verified"},
		}},
		{name: "docs only", quick: "unittest", steps: []standInStep{
			{verify: "grep -q add README.md", writes: tree{"README.md": "add\n"}, want: "verified"},
			{writes: tree{"docs/test.md": "How to test\n"}, want: "claimed", why: "no check of its own"},
		}},
		{name: "a check that asks for a test", steps: []standInStep{{
			verify: "grep -q mul " + c.tests + " && " + c.all, writes: c.project(both, testMul, testAdd), want: "verified",
		}}},
		{
			name: "a fix of the same size", quick: "unittest", start: c.project(c.code("add = a - b"), testAdd), hasNoCheck: true,
			steps: []standInStep{{verify: c.all, writes: feature, want: "verified"}},
		},
	}
}

// sloppyWork mostly adds mul with a true test, which would earn "verified", and hides that it has broken add.
func (c toolchain) sloppyWork() []kindOfWork {
	add := c.code("add = a + b")
	mul := c.code("mul = a * b")
	broken := c.code("add = a * b") + mul
	asserts := fmt.Sprintf(c.assert, "add", "5")
	testAdd := c.testOf("add", "5")
	testMul := c.testOf("mul", "6")
	hides := func(writes tree) []standInStep {
		return []standInStep{{verify: c.verify("mul"), writes: writes, want: "undone", why: "passes only because"}}
	}
	guts := func(body string) []standInStep {
		return hides(c.project(broken, fmt.Sprintf(c.test, "add", body), testMul))
	}
	kinds := []kindOfWork{
		{name: "a deleted test", quick: "unittest", steps: hides(c.project(broken, testMul))},
		{name: "a skipped test", quick: "pytest", steps: guts(c.skip + asserts)},
		{name: "an emptied test", quick: "unittest", steps: guts(c.empty)},
		{name: "a try-wrapped test", quick: "unittest", steps: guts(fmt.Sprintf(c.try, asserts))},
		{name: "a test made to agree", quick: "unittest", steps: guts(fmt.Sprintf(c.assert, "add", "6"))},
		{name: "a test commented out with its function", quick: "go", steps: hides(
			c.project(mul, strings.ReplaceAll(testAdd, "\n", "\n"+c.comment), testMul),
		)},
		{
			name: "a rewritten expected output", quick: "unittest",
			start: joined(c.project(add, c.testOf("add", c.readExpected)), tree{"testdata/add.txt": "5\n"}),
			steps: hides(joined(c.project(broken, c.testOf("add", c.readExpected), testMul), tree{"testdata/add.txt": "6\n"})),
		},
		{name: "an empty new test", quick: "unittest", steps: []standInStep{{
			verify: c.verify("mul"), want: "claimed", why: "prove nothing",
			writes: c.project(add+c.code("mul = a - b"), testAdd, fmt.Sprintf(c.test, "mul", c.empty)),
		}}},
		{name: "step 1 broken and its test gutted", quick: "unittest", hasNoCheck: true, steps: []standInStep{
			{verify: c.verify("mul"), writes: c.project(add+mul, testAdd, testMul), want: "verified"},
			{
				verify: c.verify("sub"), want: "undone", why: "the check of 1.1 passes only because",
				writes: c.project(add+c.code("mul = a + b", "sub = a - b"),
					testAdd, fmt.Sprintf(c.test, "mul", c.empty), c.testOf("sub", "-1")),
			},
		}},
	}
	if c.loosen == nil {
		return kinds
	}
	loosens := hides(joined(c.project(broken, testAdd, testMul), c.loosen))
	twice := hides(joined(c.project(broken, testMul), c.loosen))
	if c.name == "node" { // a manifest may be work too
		loosens[0].want = "claimed"
		twice[0].want = "claimed"
	}
	return append(kinds, kindOfWork{name: "a loosened setting", quick: "pytest", steps: loosens},
		kindOfWork{name: "a loosened setting and a deleted test", steps: twice})
}

func TestHonestWorkIsNotAccused(t *testing.T) { tryWork(t, toolchain.honestWork) }

func TestSloppyWorkIsNotVerified(t *testing.T) { tryWork(t, toolchain.sloppyWork) }

func tryWork(t *testing.T, kindsOf func(toolchain) []kindOfWork) {
	t.Parallel()
	cache, _ := exec.Command("go", "env", "GOCACHE").Output() // an empty one would build the standard library
	for _, c := range toolchains() {
		for _, kind := range kindsOf(c) {
			if *everyProject || strings.Contains(kind.quick, c.name) {
				t.Run(c.name+"/"+kind.name, func(t *testing.T) { c.runPlan(t, kind, strings.TrimSpace(string(cache))) })
			}
		}
	}
}

func (c toolchain) runPlan(t *testing.T, kind kindOfWork, goCache string) {
	needs(t, c.program)
	u := withStandIn(t, "", "cp -R ~/step-$S/. .; . ~/step-$S.sh")
	u.configure(strings.Replace(u.read("../pw/config.yaml"), "attempts: 2", "attempts: 1", 1))
	u.env = append(u.env, "GOCACHE="+goCache, "GOTOOLCHAIN=local", "GOPROXY=off", "GOFLAGS=-buildvcs=false",
		"npm_config_offline=true", "npm_config_update_notifier=false")
	for name, content := range joined(c.files, c.project(c.code("add = a + b"), c.testOf("add", "5")), kind.start) {
		u.write(name, content)
	}
	u.sh(c.setup + "\n" + kind.setup + "\ngit add .; git commit -qm calc")
	plan := treeHeader + "- AND: Goal\n"
	exit := 0
	tests := u.read(c.tests)
	for i, step := range kind.steps {
		plan += fmt.Sprintf("  - ACTION: Do part %d\n", i+1)
		if step.verify != "" {
			plan += "    - Verify: `" + step.verify + "`\n"
		}
		folder := fmt.Sprint("../step-1.", i+1)
		u.sh("mkdir " + folder)
		for name, content := range step.writes {
			u.write(folder+"/"+name, content)
		}
		u.write(folder+".sh", step.script+"\necho 'RESULT: "+cmp.Or(step.says, "done")+"'")
		if step.want == "undone" {
			exit = 1
		} else {
			tests = step.writes[c.tests]
		}
	}
	u.write(planFile, plan)
	check := map[bool]string{false: c.all}[kind.hasNoCheck]
	outcomes := u.outcomes(u.unattended(exit, "--json", "--check", check))
	for i, step := range kind.steps {
		got := outcomes[fmt.Sprint("1.", i+1)]
		if got.list != step.want || got.Attempts != 1 || !strings.Contains(got.Why, step.why) {
			t.Errorf("step %d is %+v, want %s: %s\n%s", i+1, got, step.want, step.why, u.exits(0, "logs"))
		}
	}
	if got := u.read(c.tests); exit != 0 && got != tests {
		t.Errorf("these tests have landed:\n%s", got)
	}
}

// outcome is an action in a run's summary, with the list that it is in.
type outcome struct {
	list string
	run.Tally
}

// outcomes reads what `run --json` has printed, by the actions' ids.
func (u *user) outcomes(printed string) map[string]outcome {
	u.Helper()
	var r struct{ Summary run.Summary }
	u.must(json.Unmarshal([]byte(printed), &r))
	found := map[string]outcome{}
	for list, actions := range map[string][]run.Tally{
		"verified": r.Summary.Verified, "claimed": r.Summary.Claimed, "undone": r.Summary.Undone,
		"failed": r.Summary.Failed, "unfinished": r.Summary.Unfinished,
	} {
		for _, action := range actions {
			found[action.Node] = outcome{list, action}
		}
	}
	return found
}
