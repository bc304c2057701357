package store

import (
	"maps"
	"path/filepath"

	"planwatchd/internal/ledger"
	"planwatchd/internal/workspace"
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
	if file.Version < 2 && file.HasApprovals() {
		file.TieFormat1(r.firstFolder())
	}
	return file.Ledger, nil
}

// folderFile names the folder that was at the root's path when a ledger in format 1 was first read.
// It is apart from the ledger so that a reader, which holds no lock, can write it.
type folderFile struct {
	formatStamp
	ledger.Folder
}

// firstFolder returns the zero Folder, which is no real one, if it cannot tell.
func (r Root) firstFolder() ledger.Folder {
	path := filepath.Join(r.dir, "folder.json")
	var file folderFile
	data, err := load(path, &file)
	if err != nil {
		return ledger.Folder{}
	}
	if data == nil {
		file.Folder, err = workspace.Identify(r.root)
		if err == nil || isMissing(err) { // a folder that comes later is not the one that was approved
			_ = save(path, &file) // in a sandbox, that is left to the next reader
		}
	}
	return file.Folder
}

// SaveLedger durably writes the root's ledger.
func (r Root) SaveLedger(l *ledger.Ledger) error {
	if err := r.ClaimName(); err != nil {
		return err
	}
	r.NotePresent()
	err := save(r.ledgerPath(), &ledgerFile{Ledger: l})
	if err == nil {
		r.cacheOwned(l)
	}
	return err
}
