package main

import (
	"os"
	"slices"
	"strings"
)

// A role is the detail line that a command stands on.
type role string

const (
	command  role = "Run"
	verify   role = "Verify"
	rollback role = "Rollback"
	// damaged is no detail line. A command adds it once it has changed all its files.
	damaged role = "Damaged"
)

// An entry is the line that a command appends to the witness, such as "Run 1.2".
type entry string

func entryOf(r role, n *node) entry { return entry(string(r) + " " + n.id) }

// A transcript is the entries of a plan's commands, in order.
type transcript []entry

func readWitness(path string) (t transcript, err error) {
	data, err := os.ReadFile(path)
	for line := range strings.Lines(string(data)) {
		t = append(t, entry(strings.TrimSpace(line)))
	}
	return t, err
}

func (t transcript) has(r role, n *node) bool { return slices.Contains(t, entryOf(r, n)) }

// effects keeps the commands that must run once. A Verify may be repeated after an interruption.
func (t transcript) effects() transcript {
	return slices.DeleteFunc(slices.Clone(t), func(e entry) bool {
		return strings.HasPrefix(string(e), string(verify)) || strings.HasPrefix(string(e), string(damaged))
	})
}
