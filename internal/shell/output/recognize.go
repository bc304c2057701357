package output

import "strings"

// recognize returns the cause that starts at a line, or nil. s is the line without its indent.
func (f *causeFinder) recognize(line, s string) *cause {
	if c, isGo := f.recognizeGoTest(s); isGo {
		return c
	}
	if isPass(s) {
		f.notePass()
		return nil
	}
	if isBoilerplate(s) {
		return nil
	}
	f.lastOutput = s
	if c := f.recognizeFailedTest(s); c != nil {
		return c
	}
	if c := f.recognizeCrash(line, s); c != nil {
		return c
	}
	return recognizeError(s)
}

func isPass(s string) bool {
	if strings.Contains(s, " passed") && (startsWithAny(s, "Tests", "===") || strings.Contains(s, " passed in ")) {
		return !containsAny(s, "failed", "error") // a whole suite's summary
	}
	return s == "ok" || s == "# fail 0" || s == "ℹ fail 0" || strings.HasPrefix(s, "test result: ok") ||
		s == "PASS" || startsWithAny(s, "ok ", "PASS ", "PASSED", "✓ ", "✔ ", "√ ") ||
		strings.HasSuffix(s, " ... ok") || strings.Contains(s, "::") && strings.Contains(s, " PASSED")
}

// isBoilerplate says whether s only repeats that something failed, or gives advice.
func isBoilerplate(s string) bool {
	if rest, isNpm := cutNpmPrefix(s); isNpm {
		return rest == "" || startsWithAny(rest, "code ", "errno ", "syscall ", "path ", "command ", "workspace ",
			"location ", "Lifecycle script", "A complete log")
	}
	if strings.HasPrefix(s, "make") {
		return containsAny(s, "] Error ", ": Leaving directory", "Waiting for unfinished jobs", "not remade because")
	}
	if traced, isTrace := strings.CutPrefix(s, "+"); isTrace { // of `set -x`
		return startsWithAny(strings.TrimLeft(traced, "+"), " exit ", " return ")
	}
	return s == "FAIL" || startsWithAny(s, "exit status ", "npm notice", "Node.js v", "# Subtest: ")
}

func cutNpmPrefix(s string) (rest string, found bool) {
	for _, prefix := range []string{"npm error", "npm ERR!"} {
		if rest, found := strings.CutPrefix(s, prefix); found {
			return strings.TrimSpace(rest), true
		}
	}
	return s, false
}

func (f *causeFinder) recognizeFailedTest(s string) *cause {
	report := func(subject string, r reader) *cause { return &cause{rank: testReport, subject: subject, reader: r} }
	switch {
	case strings.HasPrefix(s, "==="):
		f.inPytest = containsAny(s, "= FAILURES =", "= ERRORS =")
	case f.inPytest && strings.HasPrefix(s, "_") && strings.HasSuffix(s, "_") && strings.Trim(s, "_ ") != "":
		return report(strings.TrimSpace(strings.Trim(s, "_")), readPytest)
	case startsWithAny(s, "FAIL: test", "ERROR: test") && strings.HasSuffix(s, ")"): // unittest
		return report(between(s, ": ", " "), readException)
	case strings.HasPrefix(s, "---- ") && strings.HasSuffix(s, " stdout ----"):
		return report(between(s, "---- ", " stdout ----"), readCargoTest)
	case strings.HasPrefix(s, "not ok ") && !containsAny(s, "# TODO", "# SKIP"):
		return report(strings.TrimLeft(s[len("not ok "):], digits+" -"), readTAP)
	case strings.HasPrefix(s, "✖ ") && strings.HasSuffix(s, "ms)"): // node:test
		return report(strings.TrimSpace(s[len("✖"):max(len("✖"), strings.LastIndex(s, " ("))]), readMessage)
	case strings.HasPrefix(s, "● ") && (strings.Contains(s, " › ") || f.sawJest) && s != "● Console":
		return report(s[len("● "):], readMessage)
	case strings.HasPrefix(s, "FAIL  ") && containsAny(s, " > ", " [ "): // vitest
		return report(strings.TrimSpace(s[len("FAIL"):]), readMessage)
	case strings.HasPrefix(s, "FAIL "):
		f.sawJest = true
		return &cause{rank: testName, message: s}
	case s == "FAILED", strings.HasSuffix(s, " ... FAILED"): // cargo, and pytest -s
		if f.best != nil && f.best.subject != "" {
			f.promoteCrash()
		}
		return &cause{rank: testName, message: s}
	case startsWithAny(s, "FAILED ", "ERROR ") && strings.Contains(s, "::"): // pytest's summary
		return &cause{rank: testName, message: s}
	}
	return nil
}

func (f *causeFinder) recognizeCrash(line, s string) *cause {
	switch {
	case strings.HasPrefix(s, `File "`) && strings.Contains(s, `", line `):
		if f.traceback == "" || !containsAny(s, "/lib/python", `"<frozen `) {
			f.traceback = pythonPlace(s)
		}
	case f.traceback != "" && line[0] != ' ':
		c := &cause{rank: crash, message: s, place: f.traceback}
		f.traceback = ""
		return c
	case startsWithAny(line, "panic: ", "fatal error: "):
		return &cause{rank: crash, message: trimRecovered(s), reader: readGoPanic}
	case isRustPanic(s):
		return &cause{rank: crash, subject: between(s, "'", "'"), place: rustPanicPlace(s), reader: readRustPanic}
	case strings.HasPrefix(s, "at ") && isException(f.previous):
		if f.best != nil && f.best.start == f.count-1 { // a stack shows that the line before was more than a mention
			f.best.rank = max(f.best.rank, crash)
		}
	case isException(s) && (f.previous == "^" || !strings.HasPrefix(s, "Error")):
		return &cause{rank: crash, message: s, reader: readMessage}
	}
	return nil
}

// isException recognizes "TypeError: …", "a.b.SomeException: …" and "AssertionError [CODE]: …".
func isException(s string) bool {
	name, _, found := strings.Cut(s, ": ")
	name, _, _ = strings.Cut(name, " [")
	return found && endsWithAny(name, "Error", "Exception") && !strings.Contains(name, " ")
}

func recognizeError(s string) *cause {
	if rest, isNpm := cutNpmPrefix(s); isNpm {
		return &cause{rank: mention, message: rest, reader: readNpm}
	}
	switch {
	case startsWithAny(s, "error[", "error: "):
		c := &cause{rank: mention, message: s, reader: readRustError}
		if strings.HasPrefix(s, "error[E") {
			c.rank = diagnostic
		}
		return c
	case isDiagnostic(s):
		return &cause{rank: diagnostic, message: s}
	case mentionsError(s):
		return &cause{rank: mention, message: s, reader: readMessage}
	}
	return nil
}

// isDiagnostic recognizes an error that starts with a file and line, and the linker's.
func isDiagnostic(s string) bool {
	place, rest, _ := strings.Cut(s, " ")
	if !strings.Contains(place, ".") {
		return false
	}
	if startsWithAny(rest, "undefined reference to", "multiple definition of") || strings.Contains(rest, "error TS") {
		return true
	}
	file, position, _ := strings.Cut(strings.TrimSuffix(place, ":"), ":")
	row, column, _ := strings.Cut(position, ":")
	if !isNumber(row) {
		return false
	}
	return startsWithAny(rest, "error:", "fatal error:") || strings.HasSuffix(file, ".go") && isNumber(column)
}

func mentionsError(s string) bool {
	if len(s) < len("error") {
		return false
	}
	if strings.HasPrefix(s, "make") && strings.Contains(s, ": *** ") {
		return true
	}
	lower := strings.ToLower(s)
	if containsAny(lower, "warning", "warn ", "no error", " 0 error") || strings.HasPrefix(lower, "0 error") {
		return false
	}
	return startsWithAny(lower, "error ", "fatal ", "e: ") || containsAny(s, "ERROR", "FATAL") ||
		containsAny(lower, "error:", " error ", "fatal:", "command not found", "segmentation fault") ||
		endsWithAny(lower, ": not found", ": permission denied", ": no such file or directory")
}
