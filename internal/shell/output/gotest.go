package output

import (
	"strings"

	"planwatchd/internal/base/text"
)

// maxGoTests bounds how many unfinished tests' messages are remembered.
const maxGoTests = 1000

// goTests follows go test -v, which prints a test's messages before its verdict, mixed with other tests'.
type goTests struct {
	current  string
	messages map[string]string // the last of each unfinished test
	before   *cause            // the best cause when the current test started
}

func (g *goTests) note(message string) {
	if g.messages == nil || len(g.messages) >= maxGoTests {
		g.messages = map[string]string{}
	}
	g.messages[g.current] = text.Clip(message, 2*whyLength)
}

// recognizeGoTest says whether s is one of go test's own lines, and returns the cause that it starts, if any.
func (f *causeFinder) recognizeGoTest(s string) (c *cause, isGo bool) {
	g := &f.goTests
	switch {
	case startsWithAny(s, "=== RUN ", "=== CONT ", "=== NAME ", "=== PAUSE "):
		g.current = s[strings.LastIndexByte(s, ' ')+1:]
		g.before = f.best
	case startsWithAny(s, "--- PASS: ", "--- SKIP: "):
		delete(g.messages, between(s, ": ", " "))
		if g.current != "" && f.best != nil && f.best.rank < testReport {
			f.best = g.before
		}
		g.current = ""
		f.lastOutput = ""
	case strings.HasPrefix(s, "--- FAIL: "):
		name := between(s, ": ", " ")
		c = &cause{rank: testReport, subject: name, message: g.messages[name], reader: readGoTest}
		if best := f.best; best != nil && best.message == "" && strings.HasPrefix(name, best.subject+"/") {
			f.best = nil // the subtest tells more
		}
		delete(g.messages, name)
		g.current = ""
	case strings.HasPrefix(s, "FAIL    ") && !strings.Contains(s, " > "): // a package's verdict
		f.promoteCrash()
		g.current = ""
		c = &cause{rank: testName, subject: "FAIL " + between(s, "FAIL    ", " "), message: f.lastOutput}
		if f.best != nil && f.best.rank == mention { // the package gave up before a test could fail
			c.message = f.best.message
		}
	case g.current != "" && isGoMessage(s):
		g.note(s)
	case g.current != "" && continuesGoMessage(g.messages[g.current], s):
		g.note(g.messages[g.current] + " " + s)
	default:
		return nil, false
	}
	return c, true
}

// isGoMessage recognizes what t.Log and t.Error print, which look the same.
func isGoMessage(s string) bool {
	place, _, _ := strings.Cut(s, " ")
	_, row, _ := strings.Cut(place, ".go:")
	return isNumber(strings.TrimSuffix(row, ":"))
}

// continuesGoMessage reports whether s is the continuation of a message that ends in a colon.
func continuesGoMessage(message, s string) bool {
	return strings.HasSuffix(message, ":") && !strings.HasPrefix(s, "Error Trace:")
}

// readGoTest takes a test's last message, since logging comes before failing more often than after.
func readGoTest(c *cause, s string) reader {
	switch {
	case startsWithAny(s, "--- PASS: ", "--- SKIP: ") && c.message == "": // of its subtests
	case s == "FAIL", startsWithAny(s, "--- ", "=== ", "FAIL "):
		return nil
	case strings.HasPrefix(s, "panic: "):
		c.message = trimRecovered(s)
		return readGoPanic
	case isGoMessage(s):
		c.message = s
	case continuesGoMessage(c.message, s):
		c.appendMessage(s)
	}
	return readGoTest
}

// readGoPanic takes the test that timed out, or the first frame outside Go's own runtime.
func readGoPanic(c *cause, s string) reader {
	place, _, _ := strings.Cut(s, " ")
	switch {
	case s == "running tests:":
		return readTimedOutTest
	case strings.HasPrefix(s, "FAIL"):
		return nil
	case isGoMessage(s) && !containsAny(place, "runtime/", "testing/", "/src/internal/"):
		c.place = place
		return nil
	}
	return readGoPanic
}

func readTimedOutTest(c *cause, s string) reader {
	c.subject, _, _ = strings.Cut(s, " ")
	return nil
}

func trimRecovered(s string) string {
	s, _, _ = strings.Cut(s, " [recovered")
	return s
}
