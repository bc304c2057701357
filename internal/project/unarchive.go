package project

import (
	"bytes"
	"os"
	"time"

	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/hint"
	"planwatchd/internal/base/text"
	"planwatchd/internal/plan"
	"planwatchd/internal/project/planfiles"
	"planwatchd/internal/rules/attempt"
)

// Unarchive moves a plan that has its key from the history to where it was, and returns that path.
func (tx *Tx) Unarchive(archived *planfiles.File) (string, error) {
	ending := tx.Read.endings().Latest(archived.Plan.Key)
	if ending == nil || !tx.Files.InHistory(archived.Path) {
		return "", fault.New(fault.NotFound, "there is no record of the work on %s", text.Quote(archived.Plan.Title, 80)).
			WithHint("%s lists its versions, and %s brings one back", hint.History, hint.Restore.With("VERSION"))
	}
	if tx.Files.Exists(ending.Path) {
		return "", fault.New(fault.Conflict, "%s cannot be reopened, since %s holds another plan now",
			text.Quote(archived.Plan.Title, 80), text.Escape(ending.Path)).
			WithHint("finish or archive that plan first, or move its file away for now")
	}
	saved := Copy{Path: ending.Path, Data: archived.Data, Mode: archived.Mode, Plan: archived.Plan.Key}
	if _, err := tx.PutBack(saved); err != nil {
		return "", err
	}
	tx.Read.AfterCommit(func() {
		path := tx.Files.Abs(archived.Path)
		if data, err := os.ReadFile(path); err == nil && bytes.Equal(data, archived.Data) {
			_ = os.Remove(path) // one that stays is as after `restore`
		}
	})
	return ending.Path, nil
}

// ByKey returns the plan with a key, with its nodes' keys, from its file or else from the history. It may be nil.
func (p *Project) ByKey(key plan.Key) (f *planfiles.File) {
	known := p.known()
	if path := known.PathOf(key); path != "" {
		f, _ = p.Files.Open(path, nil) // it may have been archived since
	}
	if e := known.absent.endings().Latest(key); f == nil && e != nil {
		f = p.Files.ArchivedAt(func(path string) bool { return path == e.Archive })
	}
	if f == nil {
		f = p.ArchiveOf(key, time.Time{})
	}
	if f == nil {
		return nil
	}
	p.Identify(f)
	if f.Plan.Key == "" && p.Files.InHistory(f.Path) { // its ending is not stored yet
		p.setKeys(f, key, known.Ledger)
	}
	if f.Plan.Key != key {
		return nil
	}
	return f
}

// LastEnded returns the keys of the plans that were archived last, the latest first.
func (p *Project) LastEnded(most int) (keys []plan.Key) {
	for _, e := range p.known().absent.endings() {
		if e.Archive != "" && len(keys) < most {
			keys = append(keys, e.Key)
		}
	}
	return keys
}

// AttemptsOf returns what has gone into the handed-over actions of the plan with a key, which may have ended.
func (p *Project) AttemptsOf(key plan.Key) *attempt.History {
	known := p.StoredLedger()
	if path := known.PathOf(key); path != "" {
		return known.Plans[path].Attempts
	}
	return p.state.Plan(key).Attempts()
}
