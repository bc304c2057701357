package store

import (
	"os"
	"path/filepath"
	"slices"

	"planwatchd/internal/approval"
)

// receiptFile is the file of what one grant approved.
type receiptFile struct {
	formatStamp
	approval.Receipt
}

func (r Root) receiptsDir() string { return filepath.Join(r.dir, "approved") }

func (r Root) receiptPath(g approval.Grant) string {
	return filepath.Join(r.receiptsDir(), key(g.Digest)+".json")
}

// SaveReceipt keeps what a grant approves.
func (r Root) SaveReceipt(g approval.Grant, receipt approval.Receipt) error {
	return save(r.receiptPath(g), &receiptFile{Receipt: receipt})
}

// Receipt returns what a grant approved, or nil if that cannot be read.
func (r Root) Receipt(g approval.Grant) *approval.Receipt {
	var file receiptFile
	if _, err := load(r.receiptPath(g), &file); err != nil || !file.Sound() {
		return nil
	}
	return &file.Receipt
}

// PruneReceipts deletes the receipts of all grants but these.
func (r Root) PruneReceipts(kept []approval.Grant) {
	entries, _ := os.ReadDir(r.receiptsDir()) // none were saved
	for _, e := range entries {
		path := filepath.Join(r.receiptsDir(), e.Name())
		if !slices.ContainsFunc(kept, func(g approval.Grant) bool { return r.receiptPath(g) == path }) {
			_ = os.Remove(path) // the next approval tries again
		}
	}
}
