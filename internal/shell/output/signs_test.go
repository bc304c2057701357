package output_test

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"planwatchd/internal/shell/output"
)

func signsOf(printed string, status int) output.Signs {
	c := output.NewCommand(output.NewSecrets(nil), 0, nil)
	c.Feed([]byte(printed))
	c.Finish()
	c.NoteEnding(output.Ending{Status: status, Dir: "/project", Exists: func(path string) bool { return path == "./bad.sh" }})
	return c.Signs()
}

// realRun returns the output and status in a file of testdata/signs.
func realRun(t *testing.T, name string) (printed string, status int) {
	t.Helper()
	data, err := os.ReadFile("testdata/signs/" + name + ".txt")
	if err != nil {
		t.Fatal(err)
	}
	parts := strings.SplitN(string(data), "\n", 3)
	status, err = strconv.Atoi(strings.TrimPrefix(parts[1], "status "))
	if err != nil {
		t.Fatal(err)
	}
	return parts[2], status
}

func TestTheSignsOfRealTools(t *testing.T) {
	programs := map[string]string{
		"missing-module": "mypy", "missing-cargo-command": "cargo-nextest",
		"missing-interpreter-dash": "./bad.sh", "missing-interpreter-bash": "./bad.sh",
		"missing-path-dash": "/opt/notool", "missing-path-bash": "/opt/notool",
		"missing-locked-dash": "locked", "missing-locked-bash": "/project/bin/locked",
		"missing-mode-dash": "./locked.sh", "missing-mode-bash": "./locked.sh",
	}
	paths, _ := filepath.Glob("testdata/signs/*.txt")
	if len(paths) == 0 {
		t.Fatal("no fixtures")
	}
	for _, path := range paths {
		name := strings.TrimSuffix(filepath.Base(path), ".txt")
		words := strings.Split(name, "-")
		want := output.Signs{NoTests: words[1] == "empty" || words[1] == "skipped", TestFailed: words[1] == "fail"}
		if words[0] == "missing" {
			want.Missing = "notool"
		}
		if program, found := programs[name]; found {
			want.Missing = program
		}
		if got := signsOf(realRun(t, name)); got != want {
			t.Errorf("%s: got %+v, want %+v", name, got, want)
		}
	}
}

func TestOneRunnerWithTestsOutweighsAnotherWithout(t *testing.T) {
	tools := []string{"go-%", "node-%-tap", "node-%-spec", "jest-%", "vitest-%", "pytest-%", "unittest-%", "cargo-%"}
	for _, idle := range tools {
		empty, _ := realRun(t, strings.Replace(idle, "%", "empty", 1))
		others := []string{"  3 passing (4ms)\n", "2 examples, 0 failures\n", "[INFO] Tests run: 4, Failures: 0\n"}
		for _, busy := range tools {
			passing, _ := realRun(t, strings.Replace(busy, "%", "pass", 1))
			others = append(others, passing)
		}
		for _, passing := range others {
			if signsOf(empty+passing, 0).NoTests || signsOf(passing+empty, 0).NoTests {
				t.Errorf("no tests in\n%s%s", empty, passing)
			}
		}
	}
}

func TestWhatOnlyLooksLikeASign(t *testing.T) {
	const notFound = "sh: 1: tool: not found\n"
	for printed, status := range map[string]int{
		"":                          127,
		"OK\nok\n3 files in 0.2s\n": 0,
		"ERROR: build (stage)\n":    1,
		"✖ 3 problems (3 errors, 0 warnings)\n": 1,
		notFound:                               1,
		notFound + numbered("line %d\n", 50):   127,
		notFound + "sh: 2: ./new: not found\n": 127,
		notFound + "1 passed in 0.1s\n":        127,
		"sh: 1: /project/bin/new: not found\n": 127,
	} {
		if got := signsOf(printed, status); got != (output.Signs{}) {
			t.Errorf("%q with status %d: %+v", printed, status, got)
		}
	}
}
