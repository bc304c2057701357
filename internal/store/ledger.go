package store

import (
	"maps"
	"path/filepath"

	"planwatchd/internal/ledger"
)

// ledgerFile is the file of one root's ledger.
type ledgerFile struct {
	formatStamp
	*ledger.Ledger
}

func (r Root) ledgerPath() string { return filepath.Join(r.dir, "ledger.json") }

// Ledger reads the root's ledger. With an error it returns an empty one that must not be saved.
func (r Root) Ledger() (*ledger.Ledger, error) {
	file := ledgerFile{Ledger: ledger.New(r.root)}
	if _, err := load(r.ledgerPath(), &file); err != nil || file.Plans == nil {
		return ledger.New(r.root), err
	}
	maps.DeleteFunc(file.Plans, func(_ string, record *ledger.Record) bool { return record == nil })
	return file.Ledger, nil
}

// SaveLedger durably writes the root's ledger.
func (r Root) SaveLedger(l *ledger.Ledger) error { return save(r.ledgerPath(), &ledgerFile{Ledger: l}) }
