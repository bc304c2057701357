package store

import (
	"maps"
	"path/filepath"
	"sync"
	"syscall"

	"planwatchd/internal/rules/ledger"
)

// ledgerFile is the file of one root's ledger.
type ledgerFile struct {
	formatStamp
	ledger.Ledger
}

func (r Root) ledgerPath() string { return filepath.Join(r.dir, "ledger.json") }

// Ledger reads the root's ledger. With an error it returns an empty one that must not be saved.
func (r Root) Ledger() (*ledger.Ledger, error) {
	migrate := sync.OnceValue(func() error { return r.store.migrate(r.store, r.root) })
	if syscall.Access(r.MigrationMark(), 0) == nil {
		_ = migrate() // the error matters only if the ledger is still in an earlier format
	}
	file, err := loadCurrent[ledgerFile](r.ledgerPath(), migrate)
	if err != nil || file == nil || file.Plans == nil {
		return ledger.New(r.root), err
	}
	maps.DeleteFunc(file.Plans, func(_ string, record *ledger.Record) bool { return record == nil })
	return &file.Ledger, nil
}

// SaveLedger durably writes the root's ledger.
func (r Root) SaveLedger(l *ledger.Ledger) error {
	if err := r.ClaimName(); err != nil {
		return err
	}
	r.NotePresent()
	return r.WriteLedger(l)
}

// WriteLedger is SaveLedger for a root that may be missing, or that its folder does not have as its name.
func (r Root) WriteLedger(l *ledger.Ledger) error {
	err := save(r.ledgerPath(), &ledgerFile{Ledger: *l})
	if err == nil {
		r.cacheOwned(l)
	}
	return err
}

type endingsFile struct {
	formatStamp
	Endings ledger.Endings `json:"endings"`
}

func (r Root) endingsPath() string { return filepath.Join(r.dir, "ended.json") }

// Endings reads how the root's plans have ended. It is apart from the ledger, since few operations need it.
func (r Root) Endings() ledger.Endings {
	var file endingsFile
	_, _ = load(r.endingsPath(), &file) // without it, a plan that comes back is a new one
	return file.Endings
}

// SaveEndings durably writes them.
func (r Root) SaveEndings(endings ledger.Endings) error {
	return save(r.endingsPath(), &endingsFile{Endings: endings})
}
