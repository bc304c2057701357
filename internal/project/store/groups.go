package store

import (
	"bytes"
	"fmt"
	"os"

	"planwatchd/internal/base/proc/procid"
)

// GroupNote tells whoever finds a run dead which process groups it left behind.
// It need not be durable: a crash that loses the note also ends those processes.
type GroupNote struct{ file *os.File }

// OpenGroupNote opens the note of a run.
func (s Store) OpenGroupNote(id int) (GroupNote, error) {
	f, err := os.OpenFile(s.logFile(id, ".group"), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	return GroupNote{f}, err
}

// Set replaces the noted leaders in one write. A line of zeros ends the list.
func (n GroupNote) Set(leaders []procid.ID) error {
	var lines []byte
	for _, leader := range leaders {
		lines = fmt.Appendf(lines, "%d %d %s %s\n", leader.PID, leader.Start, leader.Boot, leader.Namespace)
	}
	_, err := n.file.WriteAt(append(lines, "0 0\n"...), 0)
	return err
}

// Close closes the note.
func (n GroupNote) Close() error { return n.file.Close() }

// Groups returns the leaders that a run's note names.
func (s Store) Groups(id int) (leaders []procid.ID) {
	data, _ := os.ReadFile(s.logFile(id, ".group")) // without a note, no command has begun
	for line := range bytes.Lines(data) {
		var leader procid.ID
		_, _ = fmt.Sscan(string(line), &leader.PID, &leader.Start, &leader.Boot, &leader.Namespace)
		if !leader.Known() {
			break
		}
		leaders = append(leaders, leader)
	}
	return leaders
}
