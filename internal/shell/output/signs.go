package output

// Signs is what a command's output shows that its exit status does not.
type Signs struct {
	// NoTests says that a test runner ran, and that no test did: none was found, or all were filtered out or skipped.
	// Tests that could not be built or loaded are not that.
	NoTests bool
	// TestFailed says that a test ran and failed. Tests that could not be built, loaded or found do not count.
	TestFailed bool
	// Missing names the program that is not installed or cannot start, if that is why the command failed.
	Missing string
}

// Ending is what Signs must know besides the output to name a missing program.
type Ending struct {
	Status int
	// Dir is the folder that the command ran in, and Exists reports whether a path relative to it exists.
	Dir    string
	Exists func(path string) bool
}

// NoteEnding says how the command ended. Without it the command counts as having passed.
func (c *Command) NoteEnding(ending Ending) { c.ending = ending }

// Signs returns what the output has shown. Call it after Finish.
func (c *Command) Signs() Signs {
	return Signs{
		NoTests:    c.tests.shown == noTests,
		TestFailed: c.tests.shown == failedTest,
		Missing:    c.missing.program(c.ending),
	}
}

func (c *Command) readSigns(line string) {
	if c.tests.add(line) > nothing {
		c.missing = missingProgram{} // a test printed that, or the command outlived it
	} else {
		c.missing.add(line)
	}
}
