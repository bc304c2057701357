package output

import "strings"

// reader adds to a cause from the line that follows, and returns the reader of the next line, or nil.
type reader func(c *cause, s string) reader

func (c *cause) appendMessage(s string) { c.message = strings.TrimSpace(c.message + " " + s) }

// readMessage takes a message, the values that it compares, and the first frame of its stack that is the project's.
func readMessage(c *cause, s string) reader {
	switch {
	case startsWithAny(s, "at ", "❯ "):
		return readStack(c, s)
	case c.message == "", strings.HasSuffix(c.message, ":"), startsWithAny(s, "Expected", "Received"):
		c.appendMessage(s)
		return readMessage
	case c.rank == mention:
		return nil
	}
	return readStack
}

func readStack(c *cause, s string) reader {
	if startsWithAny(s, "● ", "✖ ", "✔ ", "FAIL ") { // the next test
		return nil
	}
	place := strings.Trim(s[strings.LastIndexByte(s, ' ')+1:], "()")
	isFrame := startsWithAny(s, "at ", "❯ ") && isNumber(place[strings.LastIndexByte(place, ':')+1:])
	if !isFrame || containsAny(place, "node:", "node_modules") {
		return readStack
	}
	c.place = place
	return nil
}

func readTAP(c *cause, s string) reader {
	key, value, _ := strings.Cut(s, ": ")
	switch {
	case s == "...", startsWithAny(s, "ok ", "not ok "):
		return nil
	case key == "location":
		c.place = strings.Trim(value, "'")
	case key == "error" && strings.HasPrefix(value, "|"):
		return readTAPMessage
	case key == "error", key == "message":
		c.appendMessage(unquote(value))
		return nil
	}
	return readTAP
}

func readTAPMessage(c *cause, s string) reader {
	if s == "..." || startsWithAny(s, "code: ", "name: ", "stack: ") {
		return nil
	}
	c.appendMessage(s)
	return readTAPMessage
}

func unquote(s string) string {
	if len(s) >= 2 && s[0] == s[len(s)-1] && startsWithAny(s, "'", `"`) {
		return s[1 : len(s)-1]
	}
	return s
}

func readPytest(c *cause, s string) reader {
	place, _, _ := strings.Cut(s, ": ")
	switch {
	case startsWithAny(s, "===", "---", "___"):
		return nil
	case strings.HasPrefix(s, "E  ") && c.message == "":
		c.appendMessage(s[1:])
	case isNumber(between(place, ".py:", " ")) && !strings.Contains(place, "/lib/python"):
		c.place = place
	}
	return readPytest
}

func readException(c *cause, s string) reader {
	if strings.HasPrefix(s, `File "`) {
		c.place = pythonPlace(s)
	}
	if !isException(s) {
		return readException
	}
	c.appendMessage(s)
	return nil
}

func pythonPlace(s string) string { return between(s, `"`, `"`) + ":" + between(s, `", line `, ",") }

func readCargoTest(c *cause, s string) reader {
	switch {
	case isRustPanic(s):
		c.place = rustPanicPlace(s)
		return readRustPanic
	case startsWithAny(s, "Error: ", "note: test did not panic"):
		c.appendMessage(s)
		return nil
	case s == "failures:", strings.HasPrefix(s, "---- "):
		return nil
	}
	return readCargoTest
}

func isRustPanic(s string) bool {
	return strings.HasPrefix(s, "thread '") && strings.Contains(s, " panicked at ")
}

func rustPanicPlace(s string) string {
	return strings.TrimSuffix(between(s, " panicked at ", " "), ":")
}

func readRustPanic(c *cause, s string) reader {
	if c.message != "" && !startsWithAny(s, "left: ", "right: ") {
		return nil
	}
	c.appendMessage(s)
	return readRustPanic
}

// readRustError takes the place that rustc gives on the line after an error.
func readRustError(c *cause, s string) reader {
	if place, found := strings.CutPrefix(s, "--> "); found {
		c.place = place
		c.rank = diagnostic
	} else if strings.HasSuffix(c.message, ":") {
		c.appendMessage(s)
	}
	return nil
}

// readNpm adds the rest of a wrapped sentence, or which dependency is in conflict.
func readNpm(c *cause, s string) reader {
	rest, isNpm := cutNpmPrefix(s)
	switch {
	case !isNpm || rest == "" && !strings.HasPrefix(c.message, "ERESOLVE"):
		return nil
	case !strings.HasPrefix(c.message, "ERESOLVE"):
		if !isPlain(c.message[strings.LastIndexByte(c.message, ' ')+1:]) || isBoilerplate(s) {
			return nil
		}
		c.appendMessage(rest)
	case strings.HasPrefix(rest, "peer") && strings.HasSuffix(c.message, ":"):
		c.appendMessage(rest)
		return nil
	case rest == "Could not resolve dependency:":
		c.message += ":"
	}
	return readNpm
}
