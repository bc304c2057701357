package store

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"planwatchd/internal/plan"
)

// Shift is a stretch of time in which a run was changing the files in a folder.
type Shift struct {
	Run  int       `json:"run"`
	Plan plan.Key  `json:"plan"`
	Dir  string    `json:"dir"`
	From time.Time `json:"from"`
	To   time.Time `json:"to,omitzero"`
}

const shiftsFile = "shifts.jsonl"

// NoteShift records that a shift has begun or, once it has its To, ended. The oldest are dropped in time.
func (r Root) NoteShift(shift Shift) error {
	line, err := json.Marshal(shift)
	if err != nil {
		return err
	}
	line = append(line, '\n')
	file := Lines{filepath.Join(r.dir, shiftsFile)}
	trim, err := file.Append(line)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return file.Write(line)
	case err == nil && trim:
		all := file.Read()
		_, newer, _ := bytes.Cut(all[len(all)/2:], []byte("\n"))
		return file.Write(newer)
	}
	return err
}

// Shifts returns the shifts of every root, in no order. One that is under way ends at now,
// and that of a run that was killed ends when the run last wrote to its log.
func (s Store) Shifts(now time.Time) (all []Shift) {
	type start struct {
		run  int
		time int64
	}
	latest := map[start]Shift{}
	roots, _ := os.ReadDir(filepath.Join(s.dir, "roots")) // nothing has run
	for _, root := range roots {
		for line := range bytes.Lines(Lines{filepath.Join(s.dir, "roots", root.Name(), shiftsFile)}.Read()) {
			var shift Shift
			if json.Unmarshal(line, &shift) != nil {
				continue // a crash has torn it
			}
			latest[start{shift.Run, shift.From.UnixNano()}] = shift
		}
	}
	for _, shift := range latest {
		if shift.To.IsZero() {
			shift.To = s.lastActive(shift.Run, now)
		}
		all = append(all, shift)
	}
	return all
}

func (s Store) lastActive(id int, now time.Time) time.Time {
	if r, err := s.Run(id); err == nil && s.IsExecuting(r) {
		return now
	}
	if info, err := os.Stat(s.logFile(id, ".log")); err == nil {
		return info.ModTime()
	}
	return time.Time{}
}
