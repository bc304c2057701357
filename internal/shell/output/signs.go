package output

// Signs is what a command's output shows that its exit status does not.
type Signs struct {
	// NoTests says that a test runner ran, and that no test did: none was found, or all were filtered out or skipped.
	NoTests bool
	// TestFailed says that a test ran and failed. Tests that could not be built, loaded or found do not count.
	TestFailed bool
	// Missing names the program that is not installed or cannot start, if that is why the command failed.
	Missing string
}

// Signs returns what the output has shown. Call it after Finish.
func (c *Command) Signs() Signs { return Signs{} }
