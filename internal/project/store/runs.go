package store

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/safefile"
	"planwatchd/internal/rules/run"
)

// runFile is the file of one run.
type runFile struct {
	formatStamp
	run.Record
}

// keptRuns bounds the records and logs of runs that are over.
const keptRuns = 100

// RunsDir changes whenever a run does.
func (s Store) RunsDir() string { return filepath.Join(s.dir, "runs") }

func (s Store) runPath(id int) string { return filepath.Join(s.RunsDir(), strconv.Itoa(id)+".json") }

func (s Store) logFile(id int, ext string) string {
	return filepath.Join(s.dir, "logs", strconv.Itoa(id)+ext)
}

func (s Store) runIDs() []int {
	entries, _ := os.ReadDir(s.RunsDir()) // nothing has run
	var ids []int
	for _, e := range entries {
		if id, err := strconv.Atoi(strings.TrimSuffix(e.Name(), ".json")); err == nil {
			ids = append(ids, id)
		}
	}
	slices.SortFunc(ids, cmp.Compare)
	return ids
}

// Run reads one run.
func (s Store) Run(id int) (*run.Record, error) {
	return s.run(id, map[string]error{})
}

// run reads one run. A root whose migration has an error in migrated is not tried again.
func (s Store) run(id int, migrated map[string]error) (*run.Record, error) {
	file, err := loadCurrent[runFile](s.runPath(id), func() error {
		var of registration // a run names its root in the same way
		if _, err := load(s.runPath(id), &of); err != nil {
			return err
		}
		if migrated[of.Root] == nil {
			migrated[of.Root] = s.migrate(s, of.Root)
		}
		return migrated[of.Root]
	})
	if err == nil && file == nil {
		err = fault.New(fault.NotFound, "there is no run %d", id).WithHint("`planwatchd queue` lists the runs")
	}
	if err != nil {
		return &run.Record{}, err
	}
	file.Log = s.logFile(id, ".log")
	return &file.Record, nil
}

// Runs returns the runs, oldest first, and an error for those it could not read.
func (s Store) Runs() (runs []*run.Record, err error) {
	migrated := map[string]error{}
	for _, id := range s.runIDs() {
		if r, loadErr := s.run(id, migrated); loadErr == nil {
			runs = append(runs, r)
		} else if !fault.Is(loadErr, fault.NotFound) && !errors.Is(err, loadErr) { // a root's runs share its error
			err = errors.Join(err, loadErr)
		}
	}
	return runs, err
}

// LockRuns must be held from reading a run to saving it.
func (s Store) LockRuns(ctx context.Context) (*safefile.Lock, error) {
	for _, dir := range []string{s.RunsDir(), filepath.Dir(s.logFile(0, ""))} {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return nil, err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	return safefile.LockDir(ctx, s.RunsDir())
}

// SaveRun writes a run. A new one gets the next id, and pushes out the oldest that is over.
func (s Store) SaveRun(r *run.Record, now time.Time) error {
	r.Updated = now
	if r.ID == 0 {
		ids := s.runIDs()
		r.ID = slices.Max(append(ids, 0)) + 1
		r.Created = now
		r.Log = s.logFile(r.ID, ".log")
		for _, id := range ids[:max(0, len(ids)-keptRuns+1)] {
			if old, err := s.Run(id); err == nil && !old.Active() {
				s.ClearActivity(id)
				for _, file := range []string{old.Log, s.logFile(id, ".group"), s.runPath(id)} {
					_ = os.Remove(file) // the next run tries again
				}
			}
		}
	}
	return save(s.runPath(r.ID), &runFile{Record: *r})
}
