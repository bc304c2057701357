package output

import (
	"strconv"
	"strings"

	"planwatchd/internal/base/lazyregexp"
)

// finding is what a line shows of a command's tests. The highest of them holds for the whole output.
type finding int

const (
	nothing   finding = iota
	noTests           // a runner had nothing to run
	someTests         // a test ran, or there are tests that could not be loaded
	failedTest
)

// testRuns follows what test runners report.
type testRuns struct {
	shown finding

	goPassed, goIdle bool // of the package whose verdict is to come: a test passed; one was skipped, or none matched
	unittest         unittestRun
}

// unittestRun is what unittest has printed before its verdict.
type unittestRun struct {
	passed, failed, counted bool
	count                   int
}

// runnerLine is one kind of line. Only a line that has the clue is matched against the pattern, for speed.
type runnerLine struct {
	clue    string
	pattern *lazyregexp.Regexp
	read    func(t *testRuns, match []string) finding
}

func means(f finding) func(*testRuns, []string) finding {
	return func(*testRuns, []string) finding { return f }
}

const (
	nodeFile     = `(?:/.*|\S+)\.[cm]?[jt]sx?`
	pytestCounts = `(?:no tests \w+|\d+ (?:passed|failed|skipped|deselected|xfailed|xpassed|errors?|warnings?)|` +
		`[\d/]+ tests? collected)`
)

// runnerLines is tried in order, and the first row that matches decides. A tab has become four spaces by now.
var runnerLines = []runnerLine{
	// go test
	{"--- FAIL: ", lazyregexp.New(`^ *--- FAIL: \S+ \(`), means(failedTest)},
	{"panic: test", lazyregexp.New(`^panic: test timed out`), means(failedTest)},
	{"--- ", lazyregexp.New(`^ *--- (PASS|SKIP): `), (*testRuns).readGoTest},
	{"testing: ", lazyregexp.New(`^testing: warning: (no tests to run)`), (*testRuns).readGoTest},
	{"ok  ", lazyregexp.New(`^ok {6}\S+ +(?:[\d.]+s|\(cached\))(.*)`), (*testRuns).readGoPackage},
	{"FAIL    ", lazyregexp.New(`^FAIL {4}\S+ +(?:[\d.]+s|\[\w+ failed\])`), means(someTests)},
	{"[no test files]", lazyregexp.New(`^\? +\S+ +\[no test files\]`), means(noTests)},
	{"coverage: 0.0%", lazyregexp.New(`^ {4}\S+ {8}coverage: `), means(noTests)},

	// node --test, which reports a file that it could not load as a test of that name
	{"not ok ", lazyregexp.New(`^not ok \d+ - ` + nodeFile + `$|^ *not ok .* # TODO`), means(someTests)},
	{"not ok ", lazyregexp.New(`^ *not ok \d+ `), means(failedTest)},
	{"✖ ", lazyregexp.New(`^✖ ` + nodeFile + ` \([\d.]+ms\)$`), means(someTests)},
	{"✖ ", lazyregexp.New(`^ *✖ .* \([\d.]+ms\)$`), means(failedTest)},
	{" pass ", lazyregexp.New(`^[#ℹ] pass +0$`), means(noTests)},
	{" pass ", lazyregexp.New(`^[#ℹ] pass +\d+$`), means(someTests)},

	// jest and vitest
	{"Test ", lazyregexp.New(`^ *Test (?:Suites:|Files) .* failed`), means(someTests)},
	{"Test ", lazyregexp.New(`^ *Test (?:Suites:|Files) `), means(nothing)}, // a file of skipped tests has "passed"
	{"Tests", lazyregexp.New(`^(?:Tests: +\d.* total| +Tests  (?:\d.*\(\d+\)|no tests))$`), readCounts},
	{"No test", lazyregexp.New(`^No test(?:s| files) found(?:, exiting| related to)`), means(noTests)},
	{" FAIL ", lazyregexp.New(`^ FAIL  \S+ > `), means(failedTest)},

	// pytest
	{"::", lazyregexp.New(`^(?:FAILED|ERROR) \S+\.py::`), means(failedTest)},
	{" ERROR at ", lazyregexp.New(`^_+ ERROR at (?:setup|teardown) of `), means(failedTest)},
	{" in ", lazyregexp.New(`^(?:=+ )?` + pytestCounts + `.* in [\d.]+(?:s| seconds)\b`), readCounts},

	// unittest
	{"_FailedTest", lazyregexp.New(`^ERROR: .*\(unittest\.loader\._FailedTest`), means(someTests)},
	{" (", lazyregexp.New(`^(?:FAIL|ERROR): \w+ \([\w.]+\)`), (*testRuns).readUnittestFailure},
	{".", lazyregexp.New(`^s*\.[.s]*$`), (*testRuns).readUnittestPass},
	{" ... ok", lazyregexp.New(` \.\.\. ok$`), (*testRuns).readUnittestPass},
	{"Ran ", lazyregexp.New(`^Ran (\d+) tests? in [\d.]+s$`), (*testRuns).readUnittestCount},
	{"OK", lazyregexp.New(`^OK(?: \(skipped=(\d+)\)| \(.*\))?$`), (*testRuns).readUnittestOK},

	// cargo test
	{"test result: ", lazyregexp.New(`^test result: \w+\. \d+ passed;.*`), readCounts},
	{"error: test failed", lazyregexp.New(`^error: test failed, to rerun`), means(failedTest)},

	// Other runners, so that their tests count beside an idle runner of the above.
	{" pass", lazyregexp.New(`\b[1-9]\d* (?:tests? )?pass(?:ed|ing)?\b`), means(someTests)},
	{" failure", lazyregexp.New(`^[1-9]\d* (?:examples?|runs|tests?), .*\d+ failure`), means(someTests)},
	{"Tests run: ", lazyregexp.New(`Tests run: [1-9]`), means(someTests)},
}

// add takes the next line, and returns what it shows.
func (t *testRuns) add(line string) finding {
	if strings.HasPrefix(line, `{"Time":`) { // go test -json
		line = strings.ReplaceAll(between(line, `"Output":"`, `\n"`), `\t`, "    ")
	}
	line = strings.TrimRight(line, " ")
	for i := range runnerLines {
		row := &runnerLines[i]
		if !strings.Contains(line, row.clue) {
			continue
		}
		if match := row.pattern.FindStringSubmatch(line); match != nil {
			found := row.read(t, match)
			t.shown = max(t.shown, found)
			return found
		}
	}
	return nothing
}

var (
	countsFailed = lazyregexp.New(`\b[1-9]\d* failed`)
	countsTests  = lazyregexp.New(`\b[1-9]\d* (?:passed|xfailed|xpassed|expected fail|error|measured)`)
)

// readCounts reads a summary such as "1 failed, 2 passed". An error there may be one of loading.
func readCounts(_ *testRuns, match []string) finding {
	switch {
	case countsFailed.MatchString(match[0]):
		return failedTest
	case countsTests.MatchString(match[0]):
		return someTests
	}
	return noTests
}

func (t *testRuns) readGoTest(match []string) finding {
	if match[1] == "PASS" {
		t.goPassed = true
	} else {
		t.goIdle = true
	}
	return nothing
}

// readGoPackage reads an "ok". Without -v, go test does not show that a test was skipped.
func (t *testRuns) readGoPackage(match []string) finding {
	isEmpty := t.goIdle && !t.goPassed || strings.Contains(match[1], "[no tests to run]")
	t.goPassed = false
	t.goIdle = false
	if isEmpty {
		return noTests
	}
	return someTests
}

// readUnittestFailure waits for the count, since other programs print such lines too.
func (t *testRuns) readUnittestFailure([]string) finding {
	t.unittest.failed = true
	return nothing
}

// readUnittestPass is needed since a skipped class counts as skipped but not as run.
func (t *testRuns) readUnittestPass([]string) finding {
	t.unittest.passed = true
	return nothing
}

func (t *testRuns) readUnittestCount(match []string) finding {
	run := t.unittest
	count, _ := strconv.Atoi(match[1])
	t.unittest = unittestRun{counted: true, count: count}
	switch {
	case run.failed:
		return failedTest
	case count == 0:
		return noTests
	case run.passed:
		return someTests
	}
	return nothing
}

func (t *testRuns) readUnittestOK(match []string) finding {
	run := t.unittest
	t.unittest = unittestRun{}
	skipped, _ := strconv.Atoi(match[1])
	switch {
	case !run.counted:
		return nothing
	case run.count > skipped:
		return someTests
	}
	return noTests
}
