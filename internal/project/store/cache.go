package store

import (
	"encoding/json"
	"os"
	"path/filepath"

	"planwatchd/internal/rules/ledger"
)

// largeLedger is the size in bytes from which decoding a ledger would slow the prompt hook.
const largeLedger = 32 << 10

const ownedCache = "owned"

func (r Root) cachePath(name string) string { return filepath.Join(r.dir, "cache", hash(name)) }

// Cached returns what Cache was given, or nil. Whoever reads it must check that it still holds.
func (r Root) Cached(name string) []byte {
	data, _ := os.ReadFile(r.cachePath(name)) // it can be worked out again
	return data
}

// Cache keeps something that can be worked out again. It needs no lock, is not synced, and may fail.
// It makes no state for a root that has none.
func (r Root) Cache(name string, data []byte) {
	if _, err := os.Stat(r.dir); err == nil {
		replaceIfChanged(r.cachePath(name), data)
	}
}

// LedgerStamp tells one writing of the ledger from another.
type LedgerStamp struct {
	Size     int64 `json:"size"`
	Modified int64 `json:"modified"`
}

// LedgerStamp returns the present one.
func (r Root) LedgerStamp() LedgerStamp {
	info, err := os.Stat(r.ledgerPath())
	if err != nil {
		return LedgerStamp{}
	}
	return LedgerStamp{info.Size(), info.ModTime().UnixNano()}
}

// ownedExcerpt is the part of a large ledger that the prompt hook needs.
type ownedExcerpt struct {
	formatStamp
	Of     LedgerStamp    `json:"of"`
	Ledger *ledger.Ledger `json:"ledger"`
}

// cacheOwned is called with the ledger that has just been saved.
func (r Root) cacheOwned(l *ledger.Ledger) {
	stamp := r.LedgerStamp()
	if stamp.Size < largeLedger {
		return
	}
	if data, err := encode(&ownedExcerpt{Of: stamp, Ledger: l.OwnedOnly()}); err == nil {
		r.Cache(ownedCache, data)
	}
}

// OwnedLedger returns a ledger that has the record of every plan with an owner, and must not be saved.
// partial says that it lacks the others, of which there are many. It is empty if it cannot be read.
func (r Root) OwnedLedger() (l *ledger.Ledger, partial bool) {
	if stamp := r.LedgerStamp(); stamp.Size >= largeLedger {
		var excerpt ownedExcerpt
		err := json.Unmarshal(r.Cached(ownedCache), &excerpt)
		if err == nil && excerpt.Version == FormatVersion && excerpt.Of == stamp && excerpt.Ledger != nil {
			return excerpt.Ledger, true
		}
	}
	l, _ = r.Ledger() // reading works without our state
	return l, false
}
