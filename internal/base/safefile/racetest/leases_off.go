//go:build darwin || noleases

package racetest

// HasLeases reports whether our own files in a folder can be leased.
func HasLeases(string) bool { return false }
