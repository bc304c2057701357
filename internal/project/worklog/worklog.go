// Package worklog keeps what a plan's runs have changed, action by action, and moves an agent's work between its
// copy, our state and the checkout. Its folder holds:
//
//	log.json        the entries, and what is under way
//	ID.zip          an entry's delta: exactly what it changed in the checkout
//	saved-NODE.zip  a step's work that has not landed
//	clash-NODE.zip  such work that conflicted with the checkout, while another attempt does it again
//	stats.json      a cache of each patch's line counts, which any reader may replace
//	copy/, copy-N/  the state of package workcopy, for the run's own copy and for each lane
//
// Each change to the checkout is logged before it is made, so that Settle can finish it after a kill.
// Anyone may read a log. Only the holder of the plan's run lock, or of its root's lock while no run is live, writes.
package worklog

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/safefile"
	"planwatchd/internal/plan"
	"planwatchd/internal/project/store"
	"planwatchd/internal/rules/landing"
	"planwatchd/internal/rules/run"
)

// Log is the work log of one plan.
type Log struct{ dir string }

// Open returns the log in a folder, which need not exist. It reads nothing.
func Open(dir string) Log { return Log{dir} }

// kind says what made a change. The values are stored.
type kind string

const (
	byAgent    kind = "agent"
	byCommand  kind = "command" // or by the person whom a run on a branch waited for
	byRollback kind = "rollback"
)

// entry is one change to the checkout.
type entry struct {
	ID   string       `json:"id"`
	Node plan.NodeKey `json:"node"`
	Kind kind         `json:"kind"`
	// Pending says that its delta may not have been applied in full.
	Pending bool `json:"pending,omitempty"`
	// Reverses is the entry that this one takes out, if any.
	Reverses string `json:"reverses,omitempty"`
	// Rejects has the actions of which it takes out every entry that is live.
	Rejects []plan.NodeKey `json:"rejects,omitempty"`
	// Undone says that its action has been rolled back since.
	Undone    bool `json:"undone,omitempty"`
	Committed bool `json:"committed,omitempty"`
	// Deleted has the files that it removed, and whose content no commit had.
	Deleted []string `json:"deleted,omitempty"`
}

func (e entry) isLive() bool { return e.Kind != byRollback && !e.Undone }

// step is a handed-over action whose work has not landed.
type step struct {
	// Held is what its last attempt changed that may not land. Deleted is as in entry.
	Held    []landing.Held `json:"held,omitempty"`
	Deleted []string       `json:"deleted,omitempty"`
	// HasChanges says that a delta of it has files.
	HasChanges bool `json:"has_changes,omitempty"`
	// IsLost says that the copy went before its last attempt was saved.
	IsLost bool `json:"lost,omitempty"`
}

// uncaptured is work under way, whose changes are in no delta yet.
type uncaptured struct {
	Node plan.NodeKey `json:"node"`
	Kind kind         `json:"kind"`
	// Text is that of a landing.Step.
	Text string `json:"text,omitempty"`
}

// history is the content of log.json. Its methods do no I/O.
type history struct {
	Version int                    `json:"version"`
	Entries []entry                `json:"entries,omitempty"`
	Steps   map[plan.NodeKey]*step `json:"steps,omitempty"`
	// Lanes has each copy's part. The first is the run's own copy.
	Lanes []*lane `json:"lanes,omitempty"`
	// Site is nil while there is no copy.
	Site *Site `json:"site,omitempty"`
}

// lane is what is stored of one copy.
type lane struct {
	Uncaptured *uncaptured `json:"uncaptured,omitempty"`
	// BuiltFor is the step whose unlanded work the copy's build output may come from, or 0.
	BuiltFor plan.NodeKey `json:"built_for,omitempty"`
}

func (h *history) hasUncaptured() bool {
	return slices.ContainsFunc(h.Lanes, func(l *lane) bool { return l.Uncaptured != nil })
}

func (l Log) file() string { return filepath.Join(l.dir, "log.json") }

func (l Log) entryFile(id string) string { return filepath.Join(l.dir, id+".zip") }

func (l Log) savedFile(action plan.NodeKey) string { return l.entryFile(fmt.Sprint("saved-", action)) }

func (l Log) clashFile(action plan.NodeKey) string { return l.entryFile(fmt.Sprint("clash-", action)) }

// Exists reports whether any run has used the log.
func (l Log) Exists() bool { return exists(l.file()) }

func (l Log) load() (*history, error) {
	h := &history{Steps: map[plan.NodeKey]*step{}}
	data, err := os.ReadFile(l.file())
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return nil, err
	case json.Unmarshal(data, h) != nil:
		return nil, fault.New(fault.BadState, "%s is damaged", l.file()).
			WithHint("move its folder away; the zip files in it hold the plan's changes")
	case h.Version > store.FormatVersion:
		return nil, fault.New(fault.BadState, "%s was written by a newer planwatchd", l.file()).WithHint("upgrade planwatchd")
	}
	return h, nil
}

func (l Log) save(h *history) error {
	h.Version = store.FormatVersion
	data, err := json.Marshal(h)
	if err == nil {
		err = os.MkdirAll(l.dir, 0o700)
	}
	if err == nil {
		err = safefile.Write(l.file(), data, 0o600)
	}
	if err != nil {
		return fault.New(fault.Failed, "cannot write the plan's work log: %v", err).
			WithHint("free some disk space, or make planwatchd's state writable")
	}
	return nil
}

// noteRolledBack marks the entries of the actions that p says are rolled back, by whomever.
func (h *history) noteRolledBack(p *plan.Plan) (changed bool) {
	for i, e := range h.Entries {
		if n := p.Node(e.Node); e.isLive() && n != nil && n.RollbackState == plan.RollbackDone {
			h.Entries[i].Undone = true
			changed = true
		}
	}
	return changed
}

// NoteRetry records which actions of p are rolled back, before reopening them hides that.
func (l Log) NoteRetry(p *plan.Plan) error {
	h, err := l.load()
	if err != nil || !h.noteRolledBack(p) {
		return err
	}
	return l.save(h)
}

func (h *history) find(id string) *entry {
	if i := slices.IndexFunc(h.Entries, func(e entry) bool { return e.ID == id }); i >= 0 {
		return &h.Entries[i]
	}
	return nil
}

func (h *history) filter(keep func(entry) bool) []entry {
	return slices.DeleteFunc(slices.Clone(h.Entries), func(e entry) bool { return !keep(e) })
}

// MayHoldUnlanded reports whether a step's work is saved here and has not reached the checkout, or the log cannot say.
func (l Log) MayHoldUnlanded() bool {
	h, err := l.load()
	hasChanges := func(s *step) bool { return s.HasChanges }
	return err != nil || slices.ContainsFunc(slices.Collect(maps.Values(h.Steps)), hasChanges)
}

// Work says where the work of each action of p is.
func (l Log) Work(p *plan.Plan) (map[plan.NodeKey]run.Work, error) {
	h, err := l.load()
	if err != nil {
		return nil, err
	}
	return h.work(p), nil
}

func (h *history) work(p *plan.Plan) map[plan.NodeKey]run.Work {
	h.noteRolledBack(p)
	all := map[plan.NodeKey]run.Work{}
	for _, e := range h.Entries {
		w := all[e.Node]
		w.Uncommitted = w.Uncommitted || !e.Committed
		if e.Kind == byAgent {
			w.Landed = w.Landed || !e.Undone
			w.TakenOut = e.Undone
		}
		all[e.Node] = w
	}
	for key, s := range h.Steps {
		w := all[key]
		w.Attempted = true
		w.Unlanded = s.HasChanges
		w.IsLost = s.IsLost
		w.Held = s.Held
		all[key] = w
	}
	return all
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
