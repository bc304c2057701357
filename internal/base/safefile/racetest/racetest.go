// Package racetest forces races between a way of changing a file and another
// program saving it, and counts the other program's edits that are lost.
package racetest

import (
	"bytes"
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"
)

// A Race is the files of one round. Path holds Old, and To is free.
type Race struct {
	Path, To  string
	Old, Next []byte
}

// A Method changes r.Path to r.Next or moves it to r.To, unless it sees the
// other program's edit. An error ends the measurement.
type Method func(r Race) (applied bool, err error)

// A Tally counts the outcomes of races.
type Tally struct {
	Applied int // the method went through
	Aside   int // the edit is whole, but in another file than Path
	Lost    int // the edit is whole in no file
	Stalled int // of the lost, those whose writer took StallLimit or longer
}

// StallLimit is how long a writer may take over a save that must survive without leases.
const StallLimit = 10 * time.Millisecond

// Run races method against writer n times, in the empty folder dir.
func Run(dir string, method Method, writer Writer, n int) (Tally, error) {
	old := bytes.Repeat([]byte("- ACTION: one of many [PENDING]\n"), 40)
	nexts := [][]byte{
		bytes.Replace(old, []byte("PENDING"), []byte("SUCCESS"), 1),
		bytes.Replace(old, []byte("PENDING"), []byte("FAILED"), 1),
		bytes.Replace(old, []byte("PENDING"), []byte("IN_PROGRESS"), 1),
	}
	edit := []byte("- ACTION: the edit that must survive [PENDING]\n")

	var tally Tally
	for i := range n {
		r := Race{
			Path: filepath.Join(dir, "plan.md"),
			To:   filepath.Join(dir, "archived.md"),
			Old:  old,
			Next: nexts[i%len(nexts)],
		}
		if err := os.WriteFile(r.Path, old, 0o644); err != nil {
			return tally, err
		}
		var took time.Duration
		applied, err := raceOnce(r, method, func() error {
			began := time.Now()
			err := writer.Save(r.Path, edit)
			took = time.Since(began)
			return err
		})
		if err != nil {
			return tally, err
		}
		holders, err := clearAndFindEdit(dir, edit)
		if err != nil {
			return tally, err
		}
		if applied {
			tally.Applied++
		}
		if len(holders) == 0 {
			tally.Lost++
			if took >= StallLimit {
				tally.Stalled++
			}
		} else if !slices.Contains(holders, r.Path) {
			tally.Aside++
		}
	}
	return tally, nil
}

// raceOnce starts both sides within a random lead of each other. The leads span
// from a system call to a sync, and a third of them are the writer's.
func raceOnce(r Race, method Method, save func() error) (applied bool, err error) {
	lead := rand.N(10 * time.Microsecond << rand.N(7))
	if rand.N(3) == 0 {
		lead = -lead
	}
	ready := make(chan time.Time)
	saved := make(chan error)
	go func() {
		start := time.Now().Add(100 * time.Microsecond)
		ready <- start
		spinUntil(start.Add(max(lead, 0)))
		saved <- save()
	}()
	spinUntil((<-ready).Add(max(-lead, 0)))
	applied, err = method(r)
	return applied, errors.Join(err, <-saved)
}

// spinUntil is more exact than sleeping, which is good to a millisecond only.
func spinUntil(t time.Time) {
	for time.Now().Before(t) {
		runtime.Gosched()
	}
}

// clearAndFindEdit empties dir and returns the files that held edit.
func clearAndFindEdit(dir string, edit []byte) (holders []string, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		data, err := os.ReadFile(path)
		if err := errors.Join(err, os.Remove(path)); err != nil {
			return nil, err
		}
		if bytes.Contains(data, edit) {
			holders = append(holders, path)
		}
	}
	return holders, nil
}

// Naive is the usual way to change a file: read it, write a temporary file and
// rename that. Its losses show that the races do collide.
func Naive(r Race) (applied bool, err error) {
	current, err := os.ReadFile(r.Path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && !bytes.Equal(current, r.Old) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	if err := os.WriteFile(r.Path+".tmp", r.Next, 0o644); err != nil {
		return false, err
	}
	return true, os.Rename(r.Path+".tmp", r.Path)
}
